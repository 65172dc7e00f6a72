package main

import (
	"context"

	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/valgrind"
)

// checkErrors asks valgrind about a case's heap errors. Errors of other kinds end in a signal, which the real run confirms.
func (t *tally) checkErrors(ctx context.Context, c *testcase.Case) error {
	errors := valgrind.HeapErrors(c)
	if len(errors) == 0 {
		return nil
	}
	report, err := valgrind.Run(ctx, c)
	if err != nil {
		return err
	}
	for _, e := range errors {
		t.Errors++
		if valgrind.Reports(report, e) {
			t.Agreed++
		} else {
			t.note(c, "valgrind does not see the "+e.Description)
		}
	}
	return nil
}
