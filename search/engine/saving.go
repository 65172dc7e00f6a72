package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/coverage"
)

const savedVersion = 1

// saved is the state in a checkpoint.
type saved struct {
	Version int `json:"version"`
	// Build is the one that can rebuild the states. It is empty until there are any.
	Build   string         `json:"build"`
	States  []batch        `json:"states"`
	Twins   []batch        `json:"twins"`
	Met     []string       `json:"met"` // the targets that the states need not answer for
	Account account        `json:"account"`
	Covered coverage.Saved `json:"covered"`
	Seen    coverage.Saved `json:"seen"`

	// The paths of the cases after LatestCase, and of those in Repeatable, may be among the states.
	LatestCase int   `json:"latest_case"`
	Repeatable []int `json:"repeatable"`
}

// A saver writes a search's checkpoints.
type saver struct {
	dir      *checkpoint.Dir
	identity checkpoint.Identity
	build    string
	mutex    sync.Mutex // held from a snapshot until it is saved
}

func (s *Search) identity() checkpoint.Identity {
	o := &s.options
	var targets []any
	for _, t := range slices.Concat(s.Targets(), s.avoid) {
		targets = append(targets, t.Text, t.Number)
		for _, place := range t.Places {
			targets = append(targets, place.Addr)
		}
	}
	named := slices.DeleteFunc(slices.Clone(o.Skip), func(text string) bool { return text == SkipAuto || text == SkipNone })
	slicing := ""
	if len(named) > 0 && o.Slice != "auto" {
		slicing = o.Slice
	}
	return checkpoint.Identify(s.program).
		With("--to, --avoid or --base", append(targets, len(s.goals), o.Base)...).
		With("--stub", o.Stubs).With("--skip or --slice", named, slicing).With("--keep", o.KeepAll)
}

// A snapshot is a search at one moment.
type snapshot struct {
	*frontier
	statement
	latestCase int
}

func (s *scheduler) snapshot() snapshot {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.takeSnapshot()
}

// takeSnapshot is called under the lock.
func (s *scheduler) takeSnapshot() snapshot {
	const mostTwins = batchSize // they are encoded once, not for each checkpoint
	if len(s.twins) > mostTwins {
		s.storeTwins()
	}
	shot := snapshot{s.frontier(), s.statement(), s.latestCase()}
	for _, h := range s.hands {
		if len(h.jobs) > 0 || h == s.absorbing {
			shot.latestCase = min(shot.latestCase, h.latestCase)
		}
	}
	return shot
}

// save writes a checkpoint, once the cases of the paths that it counts as finished have been written.
// If one of those has been lost, the last checkpoint stands.
func (s *Search) save(shot snapshot, account account, met []string) (err error) {
	if !s.cases.flush() {
		return nil
	}
	s.seen.Merge(s.explored.Save())
	state := saved{
		Version: savedVersion, Build: s.saver.build, Account: account, Met: met,
		Covered: s.confirmed.Save(), Seen: s.seen.Save(), LatestCase: shot.latestCase, Repeatable: s.earlier.repeatableCases,
	}
	if len(s.goals) == 0 || len(met) < len(s.goals) {
		if state.States, state.Twins, err = shot.pack(&depot{dir: s.saver.dir}); err != nil {
			return err
		}
	}
	var files []string
	for _, b := range slices.Concat(state.States, state.Twins) {
		files = append(files, b.File)
	}
	return s.saver.dir.Save(s.saver.identity, state, files)
}

func (s *Search) metTargets() (met []string) {
	for _, g := range s.goals {
		if g.met.Load() {
			met = append(met, g.Text)
		}
	}
	return met
}

// checkpoint saves a search that is under way, and returns the processor's time that this took, more or less.
func (s *Search) checkpoint() (cost time.Duration, err error) {
	s.saver.mutex.Lock()
	defer s.saver.mutex.Unlock()
	began := time.Now()
	shot := s.scheduler.snapshot()
	cost = time.Since(began)
	s.cases.flush() // waiting is no cost
	began = time.Now()
	err = s.save(shot, s.account(shot.statement, nil), s.metTargets())
	return cost + time.Since(began), err
}

// keepSaving writes checkpoints until ctx ends: each second, or less often if that would take over 4% of the time.
func (s *Search) keepSaving(ctx context.Context) {
	const leastPause, pauseToCost = time.Second, 25
	if s.saver == nil {
		return
	}
	due := time.Now().Add(leastPause)
	for now := range ticks(ctx, leastPause/10) {
		if now.Before(due) {
			continue
		}
		cost, err := s.checkpoint()
		s.scheduler.abort(err)
		due = time.Now().Add(max(leastPause, pauseToCost*cost))
	}
}
