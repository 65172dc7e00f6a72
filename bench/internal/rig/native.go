package rig

import (
	"os"
	"path/filepath"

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

// NewInputs reads the files that match a pattern and have not been seen. It leaves an empty one for later, since it is being written.
func NewInputs(pattern string, seen map[string]bool) (inputs [][]byte) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		if seen[path] {
			continue
		}
		if input, _ := os.ReadFile(path); len(input) > 0 {
			inputs, seen[path] = append(inputs, input), true
		}
	}
	return inputs
}
