package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// The modes of a task, each of which has a table.
const (
	modeRun   = "run"
	modePaths = "paths"
	modeReach = "reach"
)

// A task is what every tool is asked to do with a program. In Args and Stdin, each ? is a symbolic byte.
// The drivers get it as JSON.
type task struct {
	Mode      string   `json:"mode"`
	Program   string   `json:"program"`
	Args      []string `json:"args"`
	Stdin     string   `json:"stdin"`
	Address   *uint64  `json:"address"`
	Status    *int     `json:"status"`
	Libraries bool     `json:"libraries"` // angr's summaries of libc do not suffice
	Unicorn   bool     `json:"unicorn"`
}

// A subject is a row of a table.
type subject struct {
	task
	name     string // a source in testbins, or a program of coreutils
	optimise string // gcc's flag
	function string // the target, with offset
	offset   uint64
	paths    uint64 // how many there are, if that is known
}

func (s subject) title() string { return filepath.Base(s.name) }

func symbolic(size int) string { return strings.Repeat("?", size) }

// reachTargets is the benchmark of directed search, from which the targets in coreutils come.
const reachTargets = "bench/reach/targets.json"

// allSubjects follows rules that were set before anything was measured.
// Do not add or drop a program for its result.
func allSubjects(targetsFile string) ([]subject, error) {
	utilities, err := coreutilsSubjects(targetsFile)
	if err != nil {
		return nil, err
	}
	paths := []subject{
		{name: "workloads/tokens.c", optimise: "-O0", task: task{Stdin: symbolic(8)}, paths: 65536},
		{name: "workloads/records.c", optimise: "-O0", task: task{Stdin: symbolic(12)}, paths: 512},
		{name: "directed/arguments.c", optimise: "-O0", task: task{Stdin: symbolic(256)}},
		{name: "chop/tree.c", optimise: "-O0", task: task{Stdin: symbolic(64)}},
	}
	for i := 0; i < len(utilities); i += 3 {
		paths = append(paths, subject{name: utilities[i].name, task: utilities[i].task})
	}
	reach := append([]subject{
		{name: "chop/escape.c", optimise: "-O0", function: "target", task: task{Stdin: symbolic(1), Libraries: true}},
		{name: "chop/figure2.c", optimise: "-O0", function: "bug", task: task{Stdin: "a??"}},
		{name: "directed/callee.c", optimise: "-O0", function: "failure", task: task{Stdin: symbolic(8)}},
		{name: "directed/context.c", optimise: "-O0", function: "failure", task: task{Stdin: symbolic(8)}},
		{name: "engine/endless.c", optimise: "-O1", task: task{Stdin: symbolic(2), Status: new(5)}},
		{name: "engine/gaps.c", optimise: "-O1", task: task{Stdin: symbolic(1), Status: new(7)}},
		{name: "libc/counting.c", optimise: "-O0", task: task{Stdin: symbolic(1), Status: new(1)}},
		{name: "libc/printing.c", optimise: "-O1", task: task{Args: []string{"many"}, Stdin: symbolic(32), Status: new(1)}},
	}, utilities...)
	for i := range paths {
		paths[i].Mode = modePaths
	}
	for i := range reach {
		reach[i].Mode = modeReach
	}
	compute := subject{name: "workloads/compute.c", optimise: "-O2", task: task{Mode: modeRun}}
	return slices.Concat([]subject{compute}, paths, reach), nil
}

// coreutilsSubjects gives the first six targets as many arguments as their known inputs have.
func coreutilsSubjects(targetsFile string) (subjects []subject, err error) {
	const count, longArg, shortArg = 6, 10, 2
	var file struct {
		Targets []struct {
			Program, Function, Offset string
			Hit                       struct{ Args []string }
		}
	}
	data, err := os.ReadFile(targetsFile)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, fmt.Errorf("%s: %w", targetsFile, err)
	}
	for _, t := range file.Targets[:min(count, len(file.Targets))] {
		offset, err := strconv.ParseUint(t.Offset, 0, 64)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", targetsFile, err)
		}
		args := append([]string{symbolic(longArg)}, slices.Repeat([]string{symbolic(shortArg)}, len(t.Hit.Args)-1)...)
		subjects = append(subjects, subject{name: t.Program, function: t.Function, offset: offset, task: task{Args: args, Libraries: true}})
	}
	return subjects, nil
}

// prepare builds the program into dir, or installs it, and finds the target.
func (s *subject) prepare(dir string) error {
	if s.optimise == "" {
		installed, err := rig.Coreutils()
		if err != nil {
			return err
		}
		s.Program = filepath.Join(installed, s.name)
	} else {
		s.Program = filepath.Join(dir, strings.TrimSuffix(filepath.Base(s.name), ".c"))
		if err := rig.Command("gcc", s.optimise, "-w", "-o", s.Program, filepath.Join("testbins", s.name)); err != nil {
			return err
		}
	}
	if s.function == "" {
		return nil
	}
	file, err := elffile.Open(s.Program)
	if err != nil {
		return err
	}
	symbols := file.Symbols()
	i := slices.IndexFunc(symbols, func(symbol elffile.Symbol) bool { return symbol.Name == s.function })
	if i < 0 {
		return fmt.Errorf("%s has no function %s", s.Program, s.function)
	}
	s.Address = new(symbols[i].Addr + s.offset)
	return nil
}
