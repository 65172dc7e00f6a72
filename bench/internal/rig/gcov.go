package rig

import (
	"bytes"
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

	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// Lines are the coverage of a source file.
type Lines struct {
	Source         string
	Covered, Total int
	Listing        string // as gcov annotates the file
}

// Percent is the share that is covered.
func (l Lines) Percent() float64 { return 100 * float64(l.Covered) / float64(max(l.Total, 1)) }

// A GcovBuild is a tree that was built with --coverage.
type GcovBuild struct {
	Tree             string
	Objects, Program string // in the tree: the directory whose objects count, and the executable
}

// Measure replays cases in the sandbox, and returns the coverage of each source file.
func (b GcovBuild) Measure(ctx context.Context, cases []*testcase.Case) ([]Lines, error) {
	counters, err := os.MkdirTemp("", "counters")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(counters)
	if err := replay(ctx, filepath.Join(b.Tree, b.Program), cases, counters); err != nil {
		return nil, err
	}
	files, err := pairWithNotes(counters, filepath.Join(b.Tree, b.Objects))
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, errors.New("no case left any counters")
	}
	gcov := exec.CommandContext(ctx, "gcov", append([]string{"--stdout"}, files...)...)
	gcov.Dir = b.Tree
	var messages strings.Builder
	gcov.Stderr = &messages
	listings, err := gcov.Output()
	if err != nil {
		return nil, fmt.Errorf("gcov: %w: %s", err, &messages)
	}
	return readListings(string(listings)), nil
}

// replay gives the cases a directory of their own for counters, so that any number of replays can share a build.
func replay(ctx context.Context, program string, cases []*testcase.Case, counters string) error {
	box, _, err := Sandbox(program, world.ViewOptions{})
	if err != nil {
		return err
	}
	defer box.Close()
	sound := map[string][]byte{}
	for _, c := range cases {
		in := c.Input
		in.Env = append(slices.Clone(in.Env), "GCOV_PREFIX="+counters)
		if _, err := box.Run(ctx, in, sandbox.Options{Writable: []string{counters}, Timeout: sandbox.TimeoutFor(c.Result)}); err != nil {
			return fmt.Errorf("replaying %q: %w", c.Input.Argv, err)
		}
		if err := undoDamage(counters, sound); err != nil {
			return err
		}
	}
	return nil
}

// undoDamage puts back the counter files that the last case has spoilt, as a failing call can while they are written.
// sound holds the last good content of each.
func undoDamage(counters string, sound map[string][]byte) error {
	const magic = "adcg"
	return filepath.WalkDir(counters, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".gcda") || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		switch {
		case err != nil:
			return err
		case bytes.HasPrefix(data, []byte(magic)):
			sound[path] = data
			return nil
		case sound[path] == nil:
			return os.Remove(path)
		}
		return os.WriteFile(path, sound[path], 0o600)
	})
}

// pairWithNotes returns the counter files of the objects in src, having put the compiler's notes beside them.
func pairWithNotes(counters, src string) (files []string, err error) {
	err = filepath.WalkDir(counters, func(path string, entry fs.DirEntry, err error) error {
		stem, isCounters := strings.CutSuffix(path, ".gcda")
		if err != nil || !isCounters || !entry.Type().IsRegular() || filepath.Base(filepath.Dir(path)) != filepath.Base(src) {
			return err
		}
		files = append(files, path)
		return os.Symlink(filepath.Join(src, filepath.Base(stem)+".gcno"), stem+".gcno")
	})
	return files, err
}

// readListings reads gcov's listings, in which a line is COUNT:NUMBER:TEXT.
func readListings(listings string) (files []Lines) {
	const heading = "        -:    0:Source:"
	for _, listing := range strings.Split(listings, heading)[1:] {
		file, last := Lines{Listing: heading + listing}, 0
		file.Source, _, _ = strings.Cut(listing, "\n")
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
			if file.Total++; runs != "#####" && runs != "=====" {
				file.Covered++
			}
		}
		files = append(files, file)
	}
	return files
}
