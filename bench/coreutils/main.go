package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

type options struct {
	rig.Flags
	programs, flags, strategies string
	listings                    string
	limit                       time.Duration
	full, prune, again, infer   bool
}

func main() {
	var o options
	o.Register()
	flag.BoolVar(&o.full, "full", false, "take the 24 programs of KLEE's table, unless -programs names others")
	flag.StringVar(&o.programs, "programs", "", "`names` with commas between them, or the groups sample (the default), table, tuning, held-out and all")
	flag.DurationVar(&o.limit, "time", 0, "the limit of a run (default 60s; 15s for -prune without -full)")
	flag.StringVar(&o.flags, "flags", "", "more `options` for binexec cover, with spaces between them")
	flag.StringVar(&o.listings, "listings", "", "leave each program's annotated source, NAME.gcov, in this `directory`")
	flag.BoolVar(&o.infer, "infer", false, "give cover no input words, in place of KLEE's")
	flag.BoolVar(&o.again, "again", false, "run again what this build of binexec has run before")
	flag.BoolVar(&o.prune, "prune", false, "measure the time to the same coverage with pruning off and on")
	flag.StringVar(&o.strategies, "strategies", "klee,"+defaultStrategy, "for -prune: `names` with commas between them")
	rig.Main("coreutils", func(ctx context.Context) error { return o.withDefaults().run(ctx) })
}

func (o options) withDefaults() options {
	programs, limit := "sample", time.Minute
	if o.full {
		programs = "table"
	} else if o.prune {
		limit = 15 * time.Second
	}
	o.programs, o.limit = cmp.Or(o.programs, programs), cmp.Or(o.limit, limit)
	return o
}

func (o options) run(ctx context.Context) error {
	cores, err := o.Cores()
	switch {
	case err != nil:
		return err
	case o.limit < 0:
		return errors.New("-time must be more than zero")
	}
	known, err := installedSubjects()
	if err != nil {
		return err
	}
	subjects, err := choose(known, o.programs)
	if err != nil {
		return err
	}
	tree, err := rig.CoreutilsBuild{Name: "gcov", CFlags: "-g -O0 --coverage", Goal: "programs"}.Tree(ctx)
	if err != nil {
		return err
	}
	r, err := rig.New(o.Built)
	if err != nil {
		return err
	}
	defer r.Close()
	s, err := newSweep(o, r, tree)
	if err != nil {
		return err
	}
	return s.tabulate(ctx, cores, subjects)
}

// tabulate prints what it has even if it is interrupted.
func (s *sweep) tabulate(ctx context.Context, cores []rig.Core, subjects []subject) error {
	strategies, variants := strings.Split(s.strategies, ","), []variant{{}}
	if s.prune {
		variants = pruningVariants(strategies)
	}
	rows, err := s.measure(ctx, cores, subjects, variants)
	if len(rows) == 0 {
		return err
	}
	fmt.Printf("\n%s\n\n", strings.TrimSpace(fmt.Sprintf("binexec cover -j1 --time %gs %s", s.limit.Seconds(), s.flags)))
	if s.infer {
		fmt.Print("With no input words. KLEE had its own.\n\n")
	}
	if s.prune {
		printPruning(os.Stdout, rows, strategies)
	} else {
		printCoverage(os.Stdout, rows)
	}
	return err
}
