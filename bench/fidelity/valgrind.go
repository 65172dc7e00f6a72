package main

import (
	"context"
	"fmt"

	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/valgrind"
)

// checkErrors asks valgrind about those of a case's memory errors whose places have not been checked.
// It cannot see overflows of variables, so those are listed to be read.
func (t *tally) checkErrors(ctx context.Context, c *testcase.Case, checked map[string]bool) (err error) {
	var report []byte
	for _, e := range c.Result.Errors {
		place := fmt.Sprint(e.Kind, e.Stack[:min(len(e.Stack), 2)])
		if checked[place] || e.Kind == memcheck.DivisionFault || e.Kind == memcheck.SmashedStack { // the real run confirms those
			continue
		}
		if checked[place] = true; report == nil {
			if report, err = valgrind.Run(ctx, c); err != nil {
				return err
			}
		}
		if t.Errors++; valgrind.Reports(report, e) {
			t.Agreed++
		} else {
			t.note(c, fmt.Sprintf("valgrind does not see the %s: %s; input %q", place, e.Description, c.Input.Stdin))
		}
	}
	return nil
}
