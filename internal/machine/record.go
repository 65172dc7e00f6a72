package machine

import (
	"errors"
	"slices"

	"github.com/binexec/binexec/internal/expr"
)

// A Decision is a value that a path took from its witness: the side of a
// branch, or a value that was fixed.
type Decision struct {
	Value uint64
	// Other says that the path is the side of this branch that waited, and so has the opposite value.
	Other bool
}

type decision struct {
	Decision
	previous *decision
}

// A Record is all that is needed to rebuild a state from the initial one.
type Record struct {
	Decisions    []Decision
	Witness      []byte
	Pending      bool // the last decision has yet to be shown feasible
	Instructions uint64
}

// Record describes a state that is not running.
func (s *State) Record() Record {
	r := Record{Witness: s.witness.Bytes(), Pending: s.pending != nil, Instructions: s.instructions}
	for d := s.log; d != nil; d = d.previous {
		r.Decisions = append(r.Decisions, d.Decision)
	}
	slices.Reverse(r.Decisions)
	return r
}

// ErrMismatch says that a record does not describe a path of this program.
var ErrMismatch = errors.New("the saved state does not fit this program and its inputs")

// A replay feeds logged decisions to a state in place of its witness.
type replay struct {
	rest []Decision
	last Decision
}

// A switchTo unwinds an operation whose state the record does not follow. A nil
// state means that the record has run out.
type switchTo struct{ state *State }

func (r *replay) next() uint64 {
	if len(r.rest) == 0 {
		panic(switchTo{})
	}
	r.last, r.rest = r.rest[0], r.rest[1:]
	return r.last.Value
}

// follow leaves the running state for the one just forked, if a replay says so.
func (m *Machine) follow(other *State) {
	if m.replay != nil && other != nil && m.replay.last.Other {
		panic(switchTo{other})
	}
}

// Rebuild recreates a recorded state from the initial one, with no solver
// query. The machine must have the hooks that the state was made with.
func (m *Machine) Rebuild(initial *State, r Record) (*State, error) {
	if len(r.Witness) != initial.witness.Len() {
		return nil, ErrMismatch
	}
	m.replay = &replay{rest: r.Decisions}
	defer func() { m.replay = nil }()

	s := initial.Clone()
	s.SetWitness(expr.NewWitness(r.Witness))
	for len(m.replay.rest) > 0 || s.instructions < r.Instructions && s.pending == nil {
		if s.end.Kind != 0 || s.instructions > r.Instructions || m.interrupted.Load() {
			return nil, ErrMismatch
		}
		if s = m.replayStep(s, r.Instructions-s.instructions); s == nil {
			return nil, ErrMismatch
		}
		if s.pending != nil && (len(m.replay.rest) > 0 || !r.Pending) {
			s.path, s.pending = m.solver.Assume(s.path, s.pending), nil
		}
	}
	return s, nil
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
	m.Run(s, max(budget, 1))
	return s
}
