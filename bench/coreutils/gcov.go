package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

// countLines replays the cases of out on tree/src/program, and measures the file that defines main.
func countLines(ctx context.Context, tree, program, out string) (rig.Lines, error) {
	if program == "install" {
		program = "ginstall"
	}
	cases, err := rig.Cases(out)
	if err != nil {
		return rig.Lines{}, err
	}
	files, err := rig.GcovBuild{Tree: tree, Objects: "src", Program: filepath.Join("src", program)}.Measure(ctx, cases)
	if err != nil {
		return rig.Lines{}, err
	}
	for _, file := range files {
		if strings.Contains(file.Listing, ":main (") {
			return file, nil
		}
	}
	return rig.Lines{}, errors.New("gcov lists no file that defines main")
}
