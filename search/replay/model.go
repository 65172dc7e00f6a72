package replay

import (
	"context"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/harness"
	"github.com/binexec/binexec/search/testcase"
)

// InModel loads the program of the case that came from dir, and shows it to use with the case as it is to be run here and now.
func (r *Replayer) InModel(ctx context.Context, dir string, recorded *testcase.Case, use func(*guest.Program, *testcase.Case) error) error {
	c, moved := r.adapt(dir, recorded)
	driven, err := harness.Make(c.Program, c.Entry)
	if err != nil {
		return err
	}
	defer driven.Remove()
	view := viewOptions(c, moved.extra)
	view.Image = driven.Path
	program, err := guest.LoadIn(ctx, c.Program, c.Entry, view)
	if err != nil {
		return err
	}
	return use(program, c)
}
