package machine

import (
	"errors"
	"slices"
)

// Why a state is not rebuilt.
var (
	ErrMismatch    = errors.New("the saved state does not fit this program and its inputs")
	ErrInterrupted = errors.New("the machine was interrupted")
)

// A replay feeds logged decisions to a state in place of its witness.
type replay struct {
	rest []choice
	last choice
}

// A switchTo unwinds an operation whose state the record does not follow. A nil
// state means that the record describes no side of it.
type switchTo struct{ state *State }

func (r *replay) isAt(kind decisionKind) bool { return len(r.rest) > 0 && r.rest[0].kind == kind }

func (r *replay) next(kind decisionKind, pc uint64) uint64 {
	if !r.isAt(kind) || r.rest[0].site != uint8(pc) {
		panic(switchTo{})
	}
	r.last, r.rest = r.rest[0], r.rest[1:]
	return r.last.value
}

// IsRebuilding reports whether the running state retraces a saved path, on which nothing is news.
func (m *Machine) IsRebuilding() bool { return m.replay != nil }

// follow leaves the running state for the one just forked, if a replay says so.
func (m *Machine) follow(other *State) {
	if m.replay != nil && other != nil && m.replay.last.other {
		panic(switchTo{other})
	}
}

// A Rebuilder recreates recorded states with no solver query. Each starts from
// where its path parts from the one before, so relatives are best rebuilt in a row.
type Rebuilder struct {
	machine *Machine
	// stages lie along the last path, whose choices these are. The first is the initial state.
	stages         []*State
	choices, spare []choice
}

// NewRebuilder returns a Rebuilder for the paths from a state. The machine must have the hooks that they ran with.
func (m *Machine) NewRebuilder(initial *State) *Rebuilder {
	return &Rebuilder{machine: m, stages: []*State{initial}}
}

// Rebuild returns a recorded state as it was just after its last fork. All that can follow from the two is the same.
func (b *Rebuilder) Rebuild(r Record) (*State, error) {
	if r.witness.Len() < b.stages[0].witness.Len() {
		return nil, ErrMismatch
	}
	m, s := b.machine, b.nearestStage(r).Clone()
	s.SetWitness(r.witness)
	untilLastFork := len(b.choices)
	for untilLastFork > 0 && !b.choices[untilLastFork-1].isFork() {
		untilLastFork--
	}
	m.replay = &replay{rest: b.choices[s.log.len():]}
	defer func() { m.replay, m.forks = nil, m.forks[:0] }()

	// Instructions are not counted quite alike by all machines, so they only stop a replay that has strayed.
	for farthest := 2*r.instructions + 1<<20; s.log.len() < untilLastFork; {
		if m.interrupted.Load() {
			return nil, ErrInterrupted
		}
		if s.end.Kind != 0 || s.instructions >= farthest {
			return nil, ErrMismatch
		}
		before := s.depth
		if s = m.replayStep(s, farthest-s.instructions); s == nil {
			return nil, ErrMismatch
		}
		if s.pending != nil && (len(m.replay.rest) > 0 || !r.pending) {
			s.path, s.pending = m.solver.Assume(s.path, s.pending), nil
		}
		if s.depth > before && s.log.len() < untilLastFork {
			b.stages = append(b.stages, s.Clone())
		}
	}
	if r.exact {
		s.RefuseShortcuts()
	}
	return s, nil
}

// nearestStage turns to the path of a record, and returns the last stage that lies on it.
func (b *Rebuilder) nearestStage(r Record) *State {
	previous := b.choices
	b.choices, b.spare = r.log.after(0, b.spare), previous
	common := 0
	// The last decision is always made again, since only then can it be left pending.
	for common < min(len(previous), len(b.choices)-1) && previous[common] == b.choices[common] {
		common++
	}
	b.stages = slices.DeleteFunc(b.stages, func(s *State) bool { return s.log.len() > common })
	return b.stages[len(b.stages)-1]
}

func (m *Machine) replayStep(s *State, budget uint64) (next *State) {
	defer func() {
		switch signal := recover().(type) {
		case nil:
		case switchTo:
			next = signal.state
		default:
			panic(signal)
		}
	}()
	m.Run(s, budget)
	return s
}
