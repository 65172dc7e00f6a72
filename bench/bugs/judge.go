package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

// sanitize returns what the sanitizer's build says of an input, in the sandbox.
func (t target) sanitize(ctx context.Context, core rig.Core, input []byte) (report []byte, err error) {
	result, err := rig.Fuzzing{
		Script: `"$1" in/*`, Args: []string{t.program("libfuzzer")}, Corpus: [][]byte{input},
		Env: []string{"ASAN_OPTIONS=detect_leaks=0"}, Directories: []string{t.dir}, Limit: 10 * time.Second,
	}.Run(ctx, core)
	return result.Stderr, err
}

// innermost returns the first three functions of a sanitizer's report.
func innermost(report []byte) (functions []string) {
	if at := regexp.MustCompile(`ERROR: AddressSanitizer`).FindIndex(report); at != nil {
		for _, frame := range regexp.MustCompile(`(?m)^ +#\d+ 0x\w+ (?:in (\S+))?`).FindAllSubmatch(report[at[0]:], 3) {
			functions = append(functions, string(frame[1]))
		}
	}
	return functions
}

func (b bug) isIn(report []byte) bool {
	return slices.ContainsFunc(innermost(report), regexp.MustCompile("^("+b.place+")$").MatchString)
}

// prove checks that the bug is there, and that the starting input has no error.
func (t target) prove(ctx context.Context, core rig.Core) error {
	report, err := t.sanitize(ctx, core, []byte(t.proof))
	if err != nil {
		return err
	}
	if !t.isIn(report) {
		return fmt.Errorf("on the proof, the sanitizer does not fire in %s but in %q:\n%s", t.place, innermost(report), rig.Tail(report))
	}
	if report, err = t.sanitize(ctx, core, []byte(t.start)); err == nil && innermost(report) != nil {
		err = fmt.Errorf("on the starting input, the sanitizer fires in %q", innermost(report))
	}
	return err
}
