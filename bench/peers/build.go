package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/search/testcase"
)

// A build is one of the two that the table release compares.
type build struct {
	binexec string
	dir     string // for scratch files
	core    rig.Core
}

// run runs binexec. A status other than zero is no error.
func (b build) run(ctx context.Context, args ...string) (rig.Usage, error) {
	return rig.Measure(ctx, []rig.Core{b.core}, b.binexec, args...)
}

// search runs a searching command with one job, and discards its cases.
func (b build) search(ctx context.Context, command string, args ...string) (summary testcase.Summary, used rig.Usage, err error) {
	out := filepath.Join(b.dir, "out")
	defer os.RemoveAll(out)
	used, err = b.run(ctx, append([]string{command, "--json", "-j1", "-o", out}, args...)...)
	if err == nil && json.Unmarshal(used.Stdout, &summary) != nil {
		err = fmt.Errorf("binexec %s %q gave no summary: %s", command, args, bytes.TrimSpace(used.Stderr))
	}
	return summary, used, err
}
