package engine

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/strategy"
)

// A Maker joins one technique to a search that has yet to run, and returns nil if the options leave it out.
// Makers are called in their order. One that follows [Forward] may wrap the search's Strategy.
type Maker func(s *Search) (*Part, error)

// A Part is where the engine calls a technique. Any field may be nil.
// What runs under the scheduler's lock may use the search's Queue, and must be quick.
type Part struct {
	Explorer  Explorer
	Filter    Filter
	Generator Generator
	Backlog   Backlog // of one part at most

	// Lingers reports, under the lock, whether the Generator has work to do after the last state has ended. That must not last long.
	Lingers func() bool

	// Instrument adds to the configuration of a worker's machine, before the worker has one.
	Instrument func(w *Worker, config *machine.Config)
	// Start is shown the first state, from which all others fork or are rebuilt.
	Start func(s *machine.State)
	// Plan runs under the lock whenever a worker is about to get jobs.
	Plan func(w *Worker)
	// Interleave runs on a worker before each job.
	Interleave func(w *Worker)
	// Step runs a job whose entry has an Owner, and reports false if that is another part's.
	Step func(w *Worker, j *Job) (Report, bool)
	// Import is told of each input that has found new code, under the lock.
	Import func(f Find)
	// Exited is shown each path and each concrete run that has exited, on the worker, in a search with no goal. It must be quick.
	Exited func(w *Worker, s *machine.State)
	// Kept is told, on any worker, of the input of each case that is kept for what it covers, and of those of earlier runs.
	Kept func(in world.Input)

	// Classify says what a state stands for, if the part has made it other than a plain path.
	Classify func(s *machine.State) Standing
	// Verifier answers for the part's Incomplete states.
	Verifier Verifier

	// Shed runs under the lock when memory is short.
	Shed func()
	// Resume is given what earlier runs, or the rest of a cluster, have counted.
	Resume func(earlier *Statistics)
	// Count adds the part's own counts, under the lock.
	Count func(own *Statistics)
	// Conclude may add to the result, before it has a verdict.
	Conclude func(total *Statistics, r *Result)
}

// An Explorer runs waiting states ahead of the strategy's order. Its methods run under the lock.
//
// It finds entries by [Queue.Latest], by a filter's Hold, or by wrapping the search's Strategy, whose Add hears of each
// path that waits. It keeps them as tickets, since others take them too. A job of its own is not reported to the
// strategy's Ran, but the forks, and the entry if it waits again, go to Add as usual.
// There is a worked example in search/techniques/explorer_test.go.
type Explorer interface {
	// Choose returns a job, or one with no entry to pass. The entry must be one that waits or is held.
	// It is asked before the strategy, and again with isIdle set if that has none. It is not asked while a job goes on.
	Choose(w *Worker, isIdle bool) Job
	// Done is told of each step, whoever chose it, before its forks are filed: r.States has them, and r.Forks is still empty.
	Done(w *Worker, j *Job, r *Report)
}

// A Filter stands between the choice of a state and its run. Its methods run on the worker.
type Filter interface {
	Before(w *Worker, j *Job) Decision
	// After follows each step that no filter has held, once its cases are made.
	After(w *Worker, j *Job, r *Report)
}

// A Decision is a filter's. The first that is not Run holds.
type Decision uint8

// The decisions.
const (
	Run       Decision = iota
	Drop               // the state ends, and counts as no path
	Undecided          // the solver gave up on the state for now
	Hold               // the state goes on waiting, where only the filter's Explorer can pick it
)

// A Standing is a set of ways in which a state is other than a plain path.
type Standing uint8

// The standings.
const (
	Hypothetical Standing = 1 << iota // it did not begin at the program's start, so its witness is no input
	Incomplete                        // it has left out calls, so its input may not do as it does
	Unsaveable                        // its log does not describe it
)

// A Verifier follows up on what an Incomplete state seems to have found. Its methods run on the worker.
type Verifier interface {
	// Pending returns what the state has left out, or nil. A Candidate keeps that.
	Pending(s *machine.State) any
	// Missed is given a candidate with something pending, whose input has not borne it out.
	Missed(w *Worker, c Candidate)
	// NewEdge is told of an edge that the running state is the first to take.
	NewEdge(w *Worker, m *machine.Machine, from, to *machine.Unit)
}

// A Job is an entry that a worker is to run.
type Job struct {
	Entry *strategy.Entry
	// An explorer's job goes on until the path has so many instructions, or the work is spent. With zeros it is one step.
	Until, Work uint64
	// KeepsApart says that the state's paths are not to be merged.
	KeepsApart bool
	// Note is the explorer's own. By it, Done can tell its jobs from others.
	Note any

	isExplorers bool      // an explorer chose it
	slow        *slowSlot // if the slow queue did

	// start is the state before the step, for a checkpoint that is taken meanwhile.
	start      machine.Record
	isSaveable bool
}

// IsStrategys reports whether the strategy chose the job.
func (j *Job) IsStrategys() bool { return !j.isExplorers && j.slow == nil }

// A Report is what came of one step of a job.
type Report struct {
	strategy.Step
	// States are the forks, which a filter may add to.
	States   []*machine.State
	Decision Decision
	// Stop is what the machine said.
	Stop machine.Stop
	// IsWhole says that the step had no gap, and that a replay of the path would end as it did.
	IsWhole bool
	// HasMerged says that other paths have been joined to the state.
	HasMerged bool

	found []discovery
}

// A Find is an input that has found new code, or that the user gave.
type Find struct {
	Witness expr.Witness
	// Instructions is the length of the path up to its last new edge.
	Instructions uint64
	// Distance is the least from a new edge to a target. It is zero if no target has a place.
	Distance uint32
	// HasEdges is false if a step was new in some other way, or a given input in none.
	HasEdges, IsGiven bool
	// IsOutlier marks one that is new only in how far it moves an address.
	IsOutlier bool

	// Only a Backlog sets these. Edges are the hashes of all that the run takes.
	Edges      []uint32
	Acceptance Acceptance
	Progress   int // the target's landmarks that it passes
	// Skipped is how many of the Instructions it shares with like inputs, whose runs start behind them.
	Skipped uint64
	Worth   int // as in a Yield
}

// Acceptance says how well a program has taken an input: one for a status of 0, and one for nothing on standard error.
type Acceptance uint8

// Is reports whether a state has one of some standings.
func (s *Search) Is(state *machine.State, standings Standing) bool {
	for _, p := range s.parts {
		if p.Classify != nil && p.Classify(state)&standings != 0 {
			return true
		}
	}
	return false
}

func (s *Search) join(makers []Maker) error {
	for _, join := range makers {
		part, err := join(s)
		if err != nil {
			return err
		}
		if part == nil {
			continue
		}
		s.parts = append(s.parts, part)
		if part.Explorer != nil {
			s.scheduler.explorers = append(s.scheduler.explorers, part.Explorer)
		}
		if part.Generator != nil {
			s.scheduler.generators = append(s.scheduler.generators, part)
		}
		if part.Backlog != nil {
			s.backlog = part.Backlog
		}
		if part.Filter != nil {
			s.filters = append(s.filters, part.Filter)
		}
		if part.Verifier != nil {
			s.verifier = part.Verifier
		}
	}
	// The states go on from a generator's find, and are credited with all that lies behind it.
	worth, heaviest := 64.0, 1.0
	if !s.hasStates() {
		worth, heaviest = 2, 8
	}
	s.scheduler.strategy, s.scheduler.yields = s.Strategy, share.NewYields(len(s.scheduler.generators), worth, heaviest)
	return nil
}

func (s *Search) resumeParts(earlier *Statistics) {
	for _, p := range s.parts {
		if p.Resume != nil {
			p.Resume(earlier)
		}
	}
}

// firstState returns the state from which all paths fork.
func (w *Worker) firstState() *machine.State {
	state := w.InitialState()
	for _, p := range w.search.parts {
		if p.Start != nil {
			p.Start(state)
		}
	}
	return state
}
