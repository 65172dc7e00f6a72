package rig

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"
	"sync"
	"time"
)

// A Contest gives this build of binexec and its peers equal time on a list of programs, every third of which is held out of tuning.
type Contest struct {
	Flags
	Limit           time.Duration
	Options         string // for this build
	Programs, Tools string
	Again           bool

	Rig *Rig
}

// An Entrant is a tool of a Contest, whose result on a program P is an R.
type Entrant[P, R any] struct {
	Name    string
	Key     func(P) (string, error) // of all that the result depends on
	Measure func(context.Context, Core, P) (*R, error)
}

// Register adds the flags to the command line.
func (c *Contest) Register(limit time.Duration, tools string) {
	c.Flags.Register()
	flag.DurationVar(&c.Limit, "time", limit, "the limit of a run")
	flag.StringVar(&c.Programs, "programs", "all", "`names` with commas between them, or the groups all, tuning and held-out")
	flag.StringVar(&c.Tools, "tools", tools, "`names` with commas between them")
	flag.StringVar(&c.Options, "flags", "", "more `options` for this build of binexec, with spaces between them")
	flag.BoolVar(&c.Again, "again", false, "run again what has a saved result")
}

func isHeldOut(index int) bool { return index%3 == 2 }

// chosen returns the indices of the names that -programs asks for.
func (c *Contest) chosen(names []string) (indices []int, err error) {
	words, err := Pick("-programs", c.Programs, append(slices.Clone(names), "all", "tuning", "held-out"), strings.Clone)
	for i, name := range names {
		group := "tuning"
		if isHeldOut(i) {
			group = "held-out"
		}
		if slices.Contains(words, name) || slices.Contains(words, group) || slices.Contains(words, "all") {
			indices = append(indices, i)
		}
	}
	return indices, err
}

// Compete prepares the chosen programs, and runs the chosen tools on them. It returns what it has even with an error.
func Compete[P fmt.Stringer, R any](ctx context.Context, c *Contest, cache string, programs []P,
	prepare func(P, context.Context) error, tools []Entrant[P, R],
) ([]Row[R], error) {
	var names []string
	for _, p := range programs {
		names = append(names, p.String())
	}
	cores, coresErr := c.Cores()
	chosen, programsErr := c.chosen(names)
	tools, err := Pick("-tools", c.Tools, tools, func(t Entrant[P, R]) string { return t.Name })
	if c.Limit < time.Second {
		err = errors.New("-time must be a second or more")
	}
	if err := cmp.Or(coresErr, programsErr, err); err != nil {
		return nil, err
	}
	journal := Journal{Again: c.Again}
	if journal.Dir, err = Cache(cache, "results"); err != nil {
		return nil, err
	}
	if c.Rig, err = New(c.Built); err != nil {
		return nil, err
	}
	defer c.Rig.Close()

	var rows []Row[R]
	var jobs []Job
	var filling sync.Mutex
	for _, i := range chosen {
		if err := prepare(programs[i], ctx); err != nil {
			return nil, err
		}
		row := Row[R]{names[i], isHeldOut(i), map[string]*R{}}
		rows = append(rows, row)
		for _, tool := range tools {
			jobs = append(jobs, func(ctx context.Context, core Core) error {
				result, err := tool.resume(ctx, core, journal, programs[i])
				if err != nil {
					return fmt.Errorf("%s, %s: %w", row.Name, tool.Name, err)
				}
				log.Printf("%s, %s: %v", row.Name, tool.Name, result)
				filling.Lock()
				defer filling.Unlock()
				row.Results[tool.Name] = result
				return nil
			})
		}
	}
	return rows, RunJobs(ctx, cores, jobs)
}

func (e Entrant[P, R]) resume(ctx context.Context, core Core, journal Journal, program P) (*R, error) {
	key, err := e.Key(program)
	if err != nil {
		return nil, err
	}
	return Resume(journal, fmt.Sprint(program, "-", e.Name, "-", key), func() (*R, error) { return e.Measure(ctx, core, program) })
}

// Key names a result by the settings and files that it depends on.
func Key(settings any, files ...string) (string, error) {
	digest, err := Digest(files...)
	return ShortHash(fmt.Append(nil, digest, settings)), err
}
