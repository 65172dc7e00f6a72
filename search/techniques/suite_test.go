package techniques

import (
	"fmt"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// It reads a duration such as 12h30m, and prints the seconds.
const durations = `
#include <stdio.h>
static long unit(int c) {
	switch (c) {
	case 's': return 1;
	case 'm': return 60;
	case 'h': return 3600;
	case 'd': return 86400;
	}
	return -1;
}
int main(void) {
	char text[16] = {0}, *p = text;
	long total = 0;
	fread(text, 1, 15, stdin);
	for (; *p && *p != '\n'; p++) {
		long n = 0;
		if (*p < '0' || *p > '9') return puts("digit expected"), 1;
		while (*p >= '0' && *p <= '9') n = n * 10 + (*p++ - '0');
		long u = unit(*p);
		if (u < 0) return puts("bad unit"), 1;
		if (*p == 'm' && n > 90) return puts("too many minutes"), 1;
		total += n * u;
	}
	if (total > 86400) puts("long");
	printf("%ld\n", total);
}`

func TestASuiteCatchesOneLineChanges(t *testing.T) {
	for _, level := range []string{"-O0", "-O2"} {
		result := run(t, load(t, testbuild.C(t, durations, level, "-w"), "--sym-stdin", "6"), engine.Options{Jobs: 1})
		suite := cases(t, result)
		if result.Summary.Verdict != engine.Exhausted || len(suite) > 70 {
			t.Errorf("%s: %s, with %d cases", level, result.Summary.Verdict, len(suite))
		}
		for _, change := range [][2]string{
			{"case 's'", "case 'w': return 604800; case 's'"},
			{"n > 90", "n >= 90"},
			{"total += n * u", "total |= n * u"},
			{"total += n * u", "total += (int)(n * u)"},
			{"total > 86400", "total > 86401"},
		} {
			changed, isCaught := load(t, testbuild.C(t, strings.Replace(durations, change[0], change[1], 1), level, "-w")), false
			for i := 0; i < len(suite) && !isCaught; i++ {
				got, _ := changed.Examine(t.Context(), suite[i].Input, 10_000_000, 0, nil)
				isCaught = string(got.Stdout) != string(suite[i].Result.Stdout)
			}
			if !isCaught {
				t.Errorf("%s: none of %q catches %q", level, stdins(t, result), change[1])
			}
		}
	}
}

// It prints an entry of a table for each digit.
const lookingUp = `
#include <unistd.h>
int main(void) {
	static const char table[8] = "ABCDEFGH";
	unsigned char in[4];
	read(0, in, sizeof in);
	for (int i = 0; i < sizeof in && in[i] - '0' < 8u; i++) write(1, (char[]){table[in[i] - '0']}, 1);
}`

func TestASuiteReadsEachEntryAndLoopsOnceAndTwice(t *testing.T) {
	got := outputs(t, run(t, load(t, testbuild.C(t, lookingUp, "-O0", "-w"), "--sym-stdin", "4"), engine.Options{Jobs: 1}))
	for _, entry := range "ABCDEFGH" {
		if !strings.ContainsRune(strings.Join(got, ""), entry) {
			t.Errorf("none of %q has %c", got, entry)
		}
	}
	for rounds := range 3 {
		if !slices.ContainsFunc(got, func(out string) bool { return len(out) == rounds }) {
			t.Errorf("none of %q has %d rounds", got, rounds)
		}
	}
}

func TestWorkersAndResumingRepeatNoCaseOfASuite(t *testing.T) {
	p := load(t, testbuild.C(t, durations, "-O2", "-w"), "--sym-stdin", "5")
	options := engine.Options{Jobs: 3, Native: engine.NativeOff, Out: filepath.Join(t.TempDir(), "out")}
	search := func(work uint64) []string {
		options.Work = work
		result := finish(t.Context(), t, prepare(t, p, options))
		options.Resume = true
		return stdins(t, result)
	}
	search(1_000_000)
	whole := search(0)
	if again := search(0); !reflect.DeepEqual(again, whole) {
		t.Errorf("resuming a search that has ended takes it from %d cases to %d", len(whole), len(again))
	}
	// Which unit follows the 90 in the case at that limit depends on the workers.
	if text := fmt.Sprint(whole); !regexp.MustCompile(`\D0*90[smhd]`).MatchString(text) || len(slices.Compact(slices.Clone(whole))) != len(whole) {
		t.Errorf("the cases are %q", whole)
	}
}
