package techniques

import (
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// Each way to choose without a branch prints y or n in a column of its own. The last column cannot be y.
const choosing = `
#include <unistd.h>
static volatile unsigned never = 5;
static char moved(unsigned x, unsigned wanted) {
	unsigned result = 'n';
	asm("cmp %2, %1; cmove %3, %0" : "+r"(result) : "r"(x), "r"(wanted), "r"('y') : "cc");
	return result;
}
int main(void) {
	unsigned in[4], spread, result = 'n';
	unsigned char differs;
	char out[4];
	read(0, in, sizeof in);
	out[0] = moved(in[0], 0x12345678);
	asm("cmp $0x0badcafe, %1; jmp 1f; 1: setne %0" : "=q"(differs) : "r"(in[1]) : "cc");
	out[1] = 'y' - differs * ('y' - 'n');
	asm("cmp $1, %1; sbb %0, %0" : "=r"(spread) : "r"(in[2] - 0x5eed1234) : "cc");
	out[2] = 'n' + (spread & ('y' - 'n'));
	asm("cmp %2, %1; cmove %3, %0" : "+r"(result) : "r"(in[3] * 2), "r"(never), "r"('y') : "cc");
	out[3] = result;
	write(1, out, 4);
}`

func outputs(t *testing.T, r *engine.Result) (all []string) {
	t.Helper()
	for _, c := range cases(t, r) {
		all = append(all, string(c.Result.Stdout))
	}
	return all
}

func TestEachOutcomeOfABranchlessChoiceGetsACaseButNoPath(t *testing.T) {
	p := load(t, testbuild.C(t, choosing, "-O0", "-w"), "--sym-stdin", "16")
	result := run(t, p, engine.Options{Jobs: 1, Native: engine.NativeAuto})
	got := outputs(t, result)
	for column, want := range []string{"ny", "ny", "ny", "n"} {
		var seen []byte
		for _, out := range got {
			seen = append(seen, out[column])
		}
		if slices.Sort(seen); string(slices.Compact(seen)) != want {
			t.Errorf("column %d of %q lacks one of %q", column, got, want)
		}
	}
	if s := result.Summary; s.Verdict != engine.Exhausted || s.Paths != 1 || s.Diverged > 0 || len(got) > 4 {
		t.Errorf("%s, with %d paths, %d diverged, and cases %q", s.Verdict, s.Paths, s.Diverged, got)
	}
	if all := outputs(t, run(t, p, engine.Options{Jobs: 1, KeepAll: true})); len(all) != 1 {
		t.Errorf("keeping all, one path has the cases %q", all)
	}
}

// All edges are taken on any input of both letters, and the count is concrete on each path.
const counting = `
#include <unistd.h>
int main(void) {
	char in[6];
	unsigned pattern = 0, result = 'n';
	read(0, in, sizeof in);
	for (int i = 0; i < sizeof in; i++)
		if (in[i] == 'a') pattern |= 1 << i;
	asm("cmp $0x2d, %1; cmove %2, %0" : "+r"(result) : "r"(pattern), "r"('y') : "cc");
	write(1, &result, 1);
}`

func TestAConcreteOutcomeGetsACaseOnAPathWithNoNewEdge(t *testing.T) {
	p := load(t, testbuild.C(t, counting, "-O0", "-w"), "--sym-stdin", "6")
	for _, jobs := range []int{1, 3} {
		if got := outputs(t, run(t, p, engine.Options{Jobs: jobs})); strings.Count(strings.Join(got, ""), "y") != 1 {
			t.Errorf("%d jobs: the cases print %q", jobs, got)
		}
	}
}

const oneSided = `
int main(void) {
	unsigned sum = 0;
	for (unsigned i = 0; i < 500000; i++)
		asm("cmp $-1, %1; jmp 1f; 1: cmove %1, %0" : "+r"(sum) : "r"(i) : "cc");
	return sum;
}`

func TestAChoiceThatNeverChangesReturnsToTheFastPath(t *testing.T) {
	p := load(t, testbuild.C(t, oneSided, "-O0", "-w"))
	watched, unwatched := run(t, p, engine.Options{Jobs: 1}).Summary, run(t, p, engine.Options{Jobs: 1, KeepAll: true}).Summary
	if watched.Work > unwatched.Work+unwatched.Work/10 {
		t.Errorf("watching outcomes takes the work from %d to %d", unwatched.Work, watched.Work)
	}
}
