package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

type options struct {
	rig.Flags
	programs, modes     string
	topics              string
	limit, computeLimit time.Duration
	full, again         bool
}

func (o options) pathsLimit() time.Duration { return o.limit / 2 }

// A standalone table runs its own programs, one after another. It is too quick to need resuming.
type standalone struct {
	name, title string
	measure     func(options, context.Context, rig.Core, *rig.Rig) ([][]string, error)
}

func standalones() []standalone {
	return []standalone{
		{"programs", "Concrete speed, on Debian's programs:", options.programsTable},
		{"mutants", "Runs a second, of the same mutants of one input:", options.mutantsTable},
		{"release", "This build beside release " + release + ":", options.releaseTable},
	}
}

func tableNames() []string {
	names := []string{modeRun, modePaths, modeReach}
	for _, table := range standalones() {
		names = append(names, table.name)
	}
	return names
}

func main() {
	var o options
	o.Register()
	flag.BoolVar(&o.full, "full", false, "take every program, not every other one, and longer limits")
	flag.StringVar(&o.programs, "programs", "", "take only these `names`, as the tables have them, with commas between them")
	flag.StringVar(&o.modes, "tables", strings.Join(tableNames(), ","), "`names` with commas between them")
	flag.StringVar(&o.topics, "topics", "", "in the table release, measure only these `names`, with commas between them")
	flag.DurationVar(&o.limit, "time", 0, "the limit for a target; paths are counted for half of it (default 14s; 30s with -full)")
	flag.DurationVar(&o.computeLimit, "compute-time", 30*time.Second, "the limit for compute.c")
	flag.BoolVar(&o.again, "again", false, "repeat the runs that have a saved result")
	rig.Main("peers", func(ctx context.Context) error {
		if o.full {
			o.limit = cmp.Or(o.limit, 30*time.Second)
		}
		o.limit = cmp.Or(o.limit, 14*time.Second)
		return o.run(ctx)
	})
}

// run prints what it has even if it is interrupted.
func (o options) run(ctx context.Context) error {
	cores, err := o.Cores()
	switch {
	case err != nil:
		return err
	case o.limit <= 0 || o.computeLimit <= 0:
		return errors.New("-time and -compute-time must be more than zero")
	}
	subjects, err := allSubjects(reachTargets)
	if err != nil {
		return err
	}
	if subjects, err = o.choose(subjects); err != nil {
		return err
	}
	results, err := rig.Cache("peers", "results")
	if err != nil {
		return err
	}
	dir, b := filepath.Dir(results), bench{options: o, journal: rig.Journal{Dir: results, Again: o.again}}
	for i := range subjects {
		if err := subjects[i].prepare(dir); err != nil {
			return err
		}
	}
	r, err := rig.New(o.Built)
	if err != nil {
		return err
	}
	defer r.Close()
	if err := o.printStandalones(ctx, cores[0], r); err != nil || len(subjects) == 0 {
		return err
	}
	tools, err := concreteTools(r)
	if err != nil {
		return err
	}
	python, err := installPeers(dir)
	if err != nil {
		return err
	}
	rows, jobs := b.plan(subjects, append(tools, peerTools(python)...))
	err = rig.RunJobs(ctx, cores, jobs)
	o.print(os.Stdout, rows)
	return err
}

func (o options) printStandalones(ctx context.Context, core rig.Core, r *rig.Rig) error {
	for _, s := range standalones() {
		if o.programs != "" || !slices.Contains(strings.Split(o.modes, ","), s.name) {
			continue
		}
		table, err := s.measure(o, ctx, core, r)
		if printTable(os.Stdout, s.title, table); err != nil {
			return err
		}
	}
	return nil
}

func (o options) choose(all []subject) (chosen []subject, err error) {
	modes, programs := strings.Split(o.modes, ","), strings.FieldsFunc(o.programs, func(r rune) bool { return r == ',' })
	for _, mode := range modes {
		if !slices.Contains(tableNames(), mode) {
			return nil, fmt.Errorf("-tables: %q is none of %s", mode, strings.Join(tableNames(), ", "))
		}
	}
	for _, name := range programs {
		if !slices.ContainsFunc(all, func(s subject) bool { return s.title() == name && slices.Contains(modes, s.Mode) }) {
			return nil, fmt.Errorf("-programs: the tables have no %q", name)
		}
	}
	for i, s := range all {
		wanted := slices.Contains(programs, s.title()) || len(programs) == 0 && (o.full || i%2 == 0)
		if wanted && slices.Contains(modes, s.Mode) {
			chosen = append(chosen, s)
		}
	}
	return chosen, nil
}

// plan returns the rows of the tables, and the jobs that fill them in.
func (b bench) plan(subjects []subject, tools []tool) (rows []row, jobs []rig.Job) {
	for _, s := range subjects {
		r := row{subject: s, results: map[string]*result{}}
		for _, t := range tools {
			if s.Mode != modeRun && !t.explores() {
				continue
			}
			slot := new(result)
			r.results[t.name] = slot
			jobs = append(jobs, func(ctx context.Context, core rig.Core) error {
				measured, err := b.measure(ctx, core, t, s)
				if err != nil {
					return fmt.Errorf("%s on %s: %w", t.name, s.title(), err)
				}
				*slot = measured
				return nil
			})
		}
		rows = append(rows, r)
	}
	return rows, jobs
}
