package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/binexec/binexec/bench/internal/rig"
)

type options struct {
	rig.Flags
	tables      string
	full, again bool
}

func main() {
	var o options
	flag.IntVar(&o.Parallel, "parallel", 1, "run `N` searches side by side")
	flag.StringVar(&o.tables, "tables", "cover,reach", "make the tables in this `list`")
	flag.BoolVar(&o.full, "full", false, "take more seeds and targets, and longer searches")
	flag.BoolVar(&o.again, "again", false, "run again what this build has run before")
	rig.Main("ablation", func(ctx context.Context) error { return o.run(ctx) })
}

// An experiment is what the tables have in common.
type experiment struct {
	subjects []subject
	cores    []rig.Core
	journal  rig.Journal
	full     bool
}

type table struct {
	name    string
	measure func(experiment, context.Context) ([][]string, error)
}

func (o options) run(ctx context.Context) error {
	known := []table{{"cover", experiment.coverTable}, {"reach", experiment.reachTable}}
	tables, err := rig.Pick("-tables", o.tables, known, func(t table) string { return t.name })
	if err != nil {
		return err
	}
	e, err := o.prepare()
	if err != nil {
		return err
	}
	for _, t := range tables {
		rows, err := t.measure(e, ctx)
		if err != nil {
			return err
		}
		fmt.Printf("\n%s\n\n", t.name)
		rig.PrintMarkdown(os.Stdout, rows)
	}
	return nil
}

func (o options) prepare() (e experiment, err error) {
	if e.cores, err = o.Cores(); err != nil {
		return e, err
	}
	// The journal goes by this program's own bytes, since the searches run in it.
	self, err := os.Executable()
	if err != nil {
		return e, err
	}
	if e.journal, err = (&rig.Rig{Binexec: self}).Journal("ablation", o.again); err != nil {
		return e, err
	}
	root, err := rig.Debian("sed", "grep", "mawk", "diffutils", "findutils", "gzip")
	if err != nil {
		return e, err
	}
	e.full = o.full
	e.subjects, err = subjects(root)
	return e, err
}

// journaled returns a job that measures a result, unless the journal has one for all that it depends on.
func journaled[T any](j rig.Journal, result *T, measure func(context.Context) (T, error), dependsOn ...any) rig.Job {
	return func(ctx context.Context, _ rig.Core) (err error) {
		*result, err = rig.Resume(j, rig.ShortHash(fmt.Appendln(nil, dependsOn...)), func() (T, error) { return measure(ctx) })
		return err
	}
}

func change(ratio float64) string { return fmt.Sprintf("%+.1f%%", 100*(ratio-1)) }
