package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
)

// A lineCount is the coverage of one source file.
type lineCount struct {
	Covered, Total int
	Listing        string // as gcov annotates the file
}

func (c lineCount) percent() float64 { return 100 * float64(c.Covered) / float64(max(c.Total, 1)) }

// countLines replays the cases of out on tree/src/program, and measures the file that defines main.
func countLines(ctx context.Context, tree, program, out string) (lineCount, error) {
	if program == "install" {
		program = "ginstall"
	}
	counters, err := os.MkdirTemp("", "counters")
	if err != nil {
		return lineCount{}, err
	}
	defer os.RemoveAll(counters)
	if err := replay(ctx, filepath.Join(tree, "src", program), out, counters); err != nil {
		return lineCount{}, err
	}
	files, err := pairWithNotes(counters, filepath.Join(tree, "src"))
	if err != nil {
		return lineCount{}, err
	}
	if len(files) == 0 {
		return lineCount{}, errors.New("no case left any counters")
	}
	gcov := exec.CommandContext(ctx, "gcov", append([]string{"--stdout"}, files...)...)
	gcov.Dir = tree
	listings, err := gcov.Output()
	if err != nil {
		return lineCount{}, fmt.Errorf("gcov: %w", err)
	}
	return countMainFile(string(listings))
}

// replay gives the cases a directory of their own for counters, so that any number of replays can share a build.
func replay(ctx context.Context, program, out, counters string) error {
	cases, err := rig.Cases(out)
	if err != nil {
		return err
	}
	box, _, err := rig.Sandbox(program, world.ViewOptions{})
	if err != nil {
		return err
	}
	defer box.Close()
	for _, c := range cases {
		c.Input.Env = append(slices.Clone(c.Input.Env), "GCOV_PREFIX="+counters)
		if _, err := box.Run(ctx, c.Input, sandbox.Options{Writable: []string{counters}, Timeout: sandbox.TimeoutFor(c.Result)}); err != nil {
			return fmt.Errorf("replaying %q: %w", c.Input.Argv, err)
		}
	}
	return nil
}

// pairWithNotes returns the counter files of the objects in src, having put the compiler's notes beside them.
func pairWithNotes(counters, src string) (files []string, err error) {
	err = filepath.WalkDir(counters, func(path string, entry fs.DirEntry, err error) error {
		stem, isCounters := strings.CutSuffix(path, ".gcda")
		if err != nil || !isCounters || !entry.Type().IsRegular() || filepath.Base(filepath.Dir(path)) != "src" {
			return err
		}
		files = append(files, path)
		return os.Symlink(filepath.Join(src, filepath.Base(stem)+".gcno"), stem+".gcno")
	})
	return files, err
}

// countMainFile reads gcov's listings, in which a line is COUNT:NUMBER:TEXT.
func countMainFile(listings string) (lineCount, error) {
	const heading = "        -:    0:Source:"
	for listing := range strings.SplitSeq(listings, heading) {
		count, hasMain, last := lineCount{Listing: heading + listing}, false, 0
		for line := range strings.Lines(listing) {
			fields := strings.SplitN(line, ":", 3)
			if len(fields) < 3 {
				continue
			}
			// Where a macro makes several functions of a line, the line is listed again for each.
			number, err := strconv.Atoi(strings.TrimSpace(fields[1]))
			if err != nil || number <= last {
				continue
			}
			last = number
			runs := strings.TrimSpace(fields[0])
			if runs == "-" {
				continue
			}
			hasMain = hasMain || strings.HasPrefix(fields[2], "main (")
			if count.Total++; runs != "#####" && runs != "=====" {
				count.Covered++
			}
		}
		if hasMain {
			return count, nil
		}
	}
	return lineCount{}, errors.New("gcov lists no file that defines main")
}
