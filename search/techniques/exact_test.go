package techniques

import (
	"fmt"
	"slices"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// The status tells how many digits were printed, which no shortcut sees coming.
const measuring = `
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
	unsigned char in;
	read(0, &in, 1);
	printf("%d", in);
	if (in % 100 != 20) exit(0);
	if (__fpending(stdout) == 1) exit(1);
	if (__fpending(stdout) == 2) exit(2);
	if (__fpending(stdout) == 3) exit(3);
	exit(4);
}`

func TestTwinsCoverWhatQuietPrintingPassesOver(t *testing.T) {
	p := load(t, testbuild.C(t, measuring, "-O0", "-w"), "--sym-stdin", "1")
	for _, name := range []string{"auto", "dfs", "random-path", "klee"} {
		for _, jobs := range []int{1, 2} {
			t.Run(fmt.Sprint(name, " ", jobs), func(t *testing.T) {
				result := run(t, p, engine.Options{Strategy: name, Jobs: jobs})
				var got []int
				for _, c := range cases(t, result) {
					got = append(got, c.Result.Outcome.Status)
				}
				if slices.Sort(got); !slices.Equal(slices.Compact(got), []int{0, 2, 3}) || result.Summary.Verdict != engine.Exhausted {
					t.Errorf("%s with the statuses %v", result.Summary.Verdict, got)
				}
			})
		}
	}
}
