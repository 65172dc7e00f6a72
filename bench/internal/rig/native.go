package rig

import (
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// Sandbox returns one for a program, and the module by which to watch the program's addresses.
func Sandbox(program string, opts world.ViewOptions) (box *sandbox.Sandbox, module string, err error) {
	view, err := world.NewView(program, opts)
	if err != nil {
		return nil, "", err
	}
	box, err = sandbox.New(view)
	return box, view.Program, err
}

// Cases loads the cases of an output directory.
func Cases(out string) ([]*testcase.Case, error) {
	dirs, err := testcase.List(out)
	if err != nil {
		return nil, err
	}
	cases := make([]*testcase.Case, len(dirs))
	for i, dir := range dirs {
		if cases[i], err = testcase.Load(dir); err != nil {
			return nil, err
		}
	}
	return cases, nil
}
