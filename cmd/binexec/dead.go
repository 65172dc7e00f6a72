package main

import (
	"io"
	"path/filepath"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
)

func printDeadCode(out io.Writer, r *engine.Result) {
	dead := r.Summary.Dead
	if len(dead) == 0 {
		return
	}
	blocks := 0
	for _, f := range dead {
		blocks += f.Blocks
	}
	line(out, "No input of this shape reaches %s in %s:", plural(blocks, "block"), plural(len(dead), "function"))
	first, _ := listed(dead)
	for _, f := range first {
		line(out, "  %s", f.Describe(mostListed, filepath.Base))
	}
	line(out, "  the whole list is in %s", filepath.Join(r.Dir, testcase.DeadFile))
}
