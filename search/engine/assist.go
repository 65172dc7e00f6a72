package engine

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
)

// An assistant collects what a search finds on behalf of one elsewhere, which alone makes cases.
type assistant struct {
	*task
	finds []remoteFind
	hints [][]byte
	// sightings counts the finds that are of goals.
	sightings int
}

const (
	mostHints     = 32
	mostSightings = 64
)

// Assist does a task of a search that has a Crew, on one core. Of the local options it uses Crash, Memory, Work and Solver.
func Assist(ctx context.Context, program *guest.Program, local Options, data []byte) ([]byte, error) {
	t := new(task)
	if err := taskLabel.Unpack(data, t); err != nil {
		return nil, err
	}
	o := &t.Terms
	s, err := newSearch(program, Options{
		Targets: o.Targets, Avoid: o.Avoid, Stubs: o.Stubs, Skip: o.Skip, Base: o.Base, Seed: o.Seed, Prune: o.Prune, KeepAll: o.KeepAll,
		Strategy: o.Strategy, Slice: o.Slice, RecoveryStrategy: o.RecoveryStrategy, RecoveryShare: o.RecoveryShare,
		Crash: local.Crash, Memory: local.Memory, Work: local.Work, Solver: local.Solver, Jobs: 1,
	}, &assistant{task: t})
	if err != nil {
		return nil, err
	}
	if err := s.takeTask(t); err != nil {
		return nil, err
	}
	return s.assist(ctx)
}

func (s *Search) takeTask(t *task) error {
	isMisfit := func(witness []byte) bool { return len(witness) != s.program.Shape().Size() }
	if len(t.Met) != len(s.goals) || t.States.File != "" || slices.ContainsFunc(slices.Concat(t.Hints, t.Repeatable), isMisfit) {
		return errors.New("the task does not fit this program and its inputs")
	}
	for i, g := range s.goals {
		g.met.Store(t.Met[i])
	}
	s.explored.Merge(t.Covered)
	s.confirmed.Merge(t.Covered)
	for _, witness := range t.Repeatable {
		s.earlier.repeatable = append(s.earlier.repeatable, expr.NewWitness(witness))
	}
	s.scheduler.depot.add([]batch{t.States}, nil)
	return nil
}

// assist lets each step finish when the time is up: one that is cut short would leave a gap.
func (s *Search) assist(ctx context.Context) ([]byte, error) {
	exploring, stop := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer stop()
	s.scheduler.onStop = stop
	context.AfterFunc(exploring, s.scheduler.stop)
	watchers.Go(func() { s.watchMemory(exploring) })

	a, workers := s.assistant, s.newWorkers(exploring, exploring)
	s.share(workers, len(a.Hints), func(w *worker, i int) { w.scoutGiven(expr.NewWitness(a.Hints[i])) })
	defer time.AfterFunc(a.Time, s.scheduler.stop).Stop()
	workers[0].run()
	if err := errors.Join(ctx.Err(), s.scheduler.failure()); err != nil {
		return nil, err
	}

	shot := s.scheduler.snapshot()
	r := reply{Account: s.account(shot.statement, workers), Seen: s.explored.Save(), Finds: a.finds, Hints: a.hints, HasAdvanced: s.scheduler.hasAdvanced}
	r.Account.Summary.Seconds, r.Account.Summary.Timeline = 0, nil // they are the starter's to tell
	var err error
	if r.States, r.Twins, err = shot.pack(new(depot)); err != nil {
		return nil, err
	}
	return replyLabel.Pack(&r), nil
}

func (a *assistant) collect(run *rerun, always bool) {
	a.finds = append(a.finds, remoteFind{Witness: run.witness.Bytes(), Instructions: run.instructions, Always: always, Goal: -1})
}

// collectSighting ends the task, since the search may now be over.
func (s *Search) collectSighting(seen sighting, run *rerun) {
	a := s.assistant
	find := remoteFind{
		Witness: run.witness.Bytes(), Instructions: run.instructions, Goal: slices.Index(s.goals, seen.goal), Site: seen.site, IsLead: seen.isLead,
	}
	if slices.ContainsFunc(a.finds, func(f remoteFind) bool { return f.Goal == find.Goal && bytes.Equal(f.Witness, find.Witness) }) {
		return
	}
	a.finds = append(a.finds, find)
	if a.sightings++; !a.IsPatient || a.sightings >= mostSightings {
		s.scheduler.stop()
	}
}

// hint notes a state that has found new code.
func (a *assistant) hint(state *machine.State) {
	a.hints = keepLatest(append(a.hints, state.Witness().Bytes()))
}

func keepLatest(hints [][]byte) [][]byte { return hints[max(0, len(hints)-mostHints):] }
