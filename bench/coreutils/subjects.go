package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
)

// A subject is a program of Debian's coreutils.
type subject struct {
	name, path string
	klee       *rig.KLEEResult // nil outside the table
	isInSample bool
}

// isHeldOut reports whether s is of the third of the table on which nothing is tuned.
func (s subject) isHeldOut() bool { return s.klee != nil && s.klee.IsHeldOut }

func (s subject) label() string {
	if s.isHeldOut() {
		return s.name + " †"
	}
	return s.name
}

func installedSubjects() ([]subject, error) {
	version, err := rig.Output("dpkg-query", "-W", "-f", "${Version}", "coreutils")
	if err != nil {
		return nil, err
	}
	if version != rig.CoreutilsVersion {
		return nil, fmt.Errorf("coreutils %s is installed, but the benchmark is of Debian 12's %s", version, rig.CoreutilsVersion)
	}
	paths, err := rig.DebianCoreutils()
	if err != nil {
		return nil, err
	}
	return subjectsAt(paths)
}

func subjectsAt(paths []string) (subjects []subject, err error) {
	table, err := rig.KLEEResults()
	for _, path := range paths {
		s := subject{name: filepath.Base(path), path: path}
		if row := slices.IndexFunc(table, func(r rig.KLEEResult) bool { return r.Program == s.name }); row >= 0 {
			s.klee, s.isInSample = &table[row], row%4 == 0
		}
		subjects = append(subjects, s)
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
		return s.isInSample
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
