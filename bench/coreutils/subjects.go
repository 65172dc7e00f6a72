package main

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

//go:embed klee.tsv
var kleeTable string

// A baseline is what KLEE did on one program.
type baseline struct {
	percent      float64
	lines, paths int
	row          int // from 1
}

// A subject is a program of Debian's coreutils.
type subject struct {
	name, path string
	klee       *baseline // nil outside the table
}

// isHeldOut reports whether s is of the third of the table on which nothing is tuned.
func (s subject) isHeldOut() bool { return s.klee != nil && s.klee.row%3 == 0 }

func (s subject) label() string {
	if s.isHeldOut() {
		return s.name + " †"
	}
	return s.name
}

func baselines() (map[string]*baseline, error) {
	table := map[string]*baseline{}
	for line := range strings.Lines(kleeTable) {
		if strings.HasPrefix(line, "#") || strings.HasPrefix(line, "program\t") {
			continue
		}
		name, b := "", &baseline{row: len(table) + 1}
		if _, err := fmt.Sscan(line, &name, &b.percent, &b.lines, &b.paths); err != nil {
			return nil, fmt.Errorf("klee.tsv: %q: %w", line, err)
		}
		table[name] = b
	}
	return table, nil
}

func installedSubjects() ([]subject, error) {
	version, err := rig.Output("dpkg-query", "-W", "-f", "${Version}", "coreutils")
	if err != nil {
		return nil, err
	}
	if version != debianVersion {
		return nil, fmt.Errorf("coreutils %s is installed, but the benchmark is of Debian 12's %s", version, debianVersion)
	}
	paths, err := rig.DebianCoreutils()
	if err != nil {
		return nil, err
	}
	return subjectsAt(paths)
}

func subjectsAt(paths []string) (subjects []subject, err error) {
	table, err := baselines()
	for _, path := range paths {
		name := filepath.Base(path)
		subjects = append(subjects, subject{name, path, table[name]})
	}
	return subjects, err
}

// isCalled reports whether a word of -programs is the subject's name, or that of a group that holds it.
func (s subject) isCalled(word string) bool {
	switch word {
	case "all":
		return true
	case "table":
		return s.klee != nil
	case "tuning":
		return s.klee != nil && !s.isHeldOut()
	case "held-out":
		return s.isHeldOut()
	case "sample":
		return s.klee != nil && s.klee.row%4 == 1
	}
	return s.name == word
}

func choose(known []subject, list string) ([]subject, error) {
	words := strings.Split(list, ",")
	for _, word := range words {
		if !slices.ContainsFunc(known, func(s subject) bool { return s.isCalled(word) }) {
			return nil, fmt.Errorf("-programs: %q is no program of coreutils, nor one of sample, table, tuning, held-out and all", word)
		}
	}
	return slices.DeleteFunc(slices.Clone(known), func(s subject) bool { return !slices.ContainsFunc(words, s.isCalled) }), nil
}
