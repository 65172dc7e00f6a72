package machine

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
)

// Branch returns the value of a one-bit condition on the running path. If the
// other value may be possible too, it forks a state for it, which starts the
// current hook, system call or instruction again.
func (m *Machine) Branch(cond *expr.Expr) bool {
	taken, other := m.fork(cond)
	m.follow(other)
	return taken
}

// fork is the one place where paths part. The running state keeps the side that
// its witness takes; the other, if any, waits with its condition pending.
func (m *Machine) fork(cond *expr.Expr) (taken bool, other *State) {
	cond = m.need(cond)
	if bit, ok := cond.Const(); ok {
		return bit != 0, nil
	}
	s := m.state
	if s.isConcrete {
		return m.evaluator.Eval(cond, s.witness) != 0, nil
	}
	if m.walk != nil {
		return m.choose(cond), nil
	}
	m.trace.consult(cond)
	if value, known := m.solver.Decide(s.path, cond); known {
		return value, nil
	}
	taken = m.decide(cond, branched) != 0
	negation := m.exprs.Not(cond)
	if !taken {
		cond, negation = negation, cond
	}
	m.stats.Forks++
	m.trace.fork(cond, s.path)
	s.forkSite = m.pc
	s.depth++
	other = m.Snapshot()
	other.pending = negation
	other.log = s.log.opposite()
	s.path = m.solver.Assume(s.path, cond)
	m.forks = append(m.forks, other)
	return taken, other
}

// sample returns e's value under the witness, and logs it.
func (m *Machine) sample(e *expr.Expr) uint64 { return m.decide(e, sampled) }

func (m *Machine) decide(e *expr.Expr, kind decisionKind) uint64 {
	s := m.state
	e = m.need(e)
	m.trace.consult(e)
	m.noteDependence(e)
	if m.strands != nil {
		m.strands.checkDecision(e)
	}
	var value uint64
	if m.replay != nil {
		value = m.replay.next(kind, m.pc)
	} else {
		value = m.evaluator.Eval(e, s.witness)
	}
	s.log = s.log.then(choice{value: value, kind: kind, site: uint8(m.pc)})
	return value
}

// Sample returns v's value under the witness, and leaves the path as it is. The
// value is logged, so what the state does next may depend on it.
func (m *Machine) Sample(v memory.Value) uint64 {
	if v.Sym == nil {
		return v.Bits
	}
	return m.sample(v.Sym)
}

// Assume adds a condition that the witness satisfies to the path.
func (m *Machine) Assume(cond *expr.Expr) {
	cond = m.need(cond)
	if m.walk != nil {
		m.fork(cond)
		return
	}
	m.trace.consult(cond)
	m.state.path = m.solver.Assume(m.state.path, cond)
}

// Constrain adds a condition to the path if the solver finds a witness for it. The
// rest of the path is given up unlogged, so such a state cannot be saved.
func (m *Machine) Constrain(cond *expr.Expr) bool {
	s := m.state
	witness, verdict := m.solver.Solve(s.path, s.witness, cond)
	if verdict == solver.Sat {
		s.path, s.witness = m.solver.Assume(s.path, cond), witness
	}
	return verdict == solver.Sat
}

// Prefer moves the witness to an input that meets cond, if the solver finds one, and leaves
// the path as it is. The state's course must not depend on the answer, which is not logged.
func (m *Machine) Prefer(cond *expr.Expr) bool {
	s := m.state
	if cond = m.need(cond); m.IsRebuilding() || m.giveUpStrand() || m.evaluator.Eval(cond, s.witness) != 0 {
		return true
	}
	var verdict solver.Verdict
	s.witness, verdict = m.solver.Solve(s.path, s.witness, cond)
	return verdict == solver.Sat
}

// Pin fixes v to the witness's value. If that may lose paths, it records a gap.
func (m *Machine) Pin(v memory.Value, reason string) uint64 {
	if v = m.Need(v); v.Sym == nil {
		return v.Bits
	}
	if m.walk != nil {
		return m.fix(v.Sym, m.walk.in)
	}
	value := m.sample(v.Sym)
	m.Assume(m.exprs.EqConst(v.Sym, value))
	m.Gap(reason)
	return value
}

// Enumerate returns v's value on the running path and forks for its other values. Those
// beyond limit are a surplus state's or, if there may be too many to try them all, a gap.
func (m *Machine) Enumerate(v memory.Value, limit int, reason string) uint64 {
	if v = m.Need(v); v.Sym == nil {
		return v.Bits
	}
	if m.walk != nil {
		return m.fix(v.Sym, m.walk.in)
	}
	value := m.sample(v.Sym)
	m.restrict(v.Sym, m.exprs.EqConst(v.Sym, value), limit, reason)
	return value
}

// restrict adds a condition on e that the witness satisfies, and forks a state that tries the
// operation again without it. The limit, at most 255, is as for Enumerate.
func (m *Machine) restrict(e, cond *expr.Expr, limit int, reason string) {
	_, other := m.fork(cond)
	if other == nil {
		return
	}
	other.retries = uint8(min(int(other.retries)+1, limit))
	switch {
	case int(other.retries) < limit:
	case m.hasFewValues(other.path, e):
		other.isSurplus = true
	default:
		other.excess = reason
	}
	m.follow(other)
}

// hasFewValues reports whether a search could try all of e's values.
func (m *Machine) hasFewValues(p *solver.Path, e *expr.Expr) bool {
	const few = 1 << 16
	if _, _, ok := m.solver.SoleByte(p, e); ok {
		return true
	}
	first, last := m.solver.Bounds(p, e)
	return (last-first)>>strideBitsOf(e) < few
}

// IsSurplus reports whether s has been forked for the values of an operand that are beyond its limit, and has not run since.
func (s *State) IsSurplus() bool { return s.isSurplus }

// Pending returns the condition that s has yet to be shown to meet, or nil.
func (s *State) Pending() *expr.Expr { return s.pending }

// Admits reports whether an input leads to a state that is not running.
func (m *Machine) Admits(s *State, w expr.Witness) bool {
	return m.solver.Admits(s.path, s.witness, w) && (s.pending == nil || m.evaluator.Eval(s.pending, w) != 0)
}

// Confirm settles a pending state: it finds a witness for it, or shows that
// there is none. Run does this itself when it has to.
func (m *Machine) Confirm(s *State) solver.Verdict {
	if s.pending == nil {
		return solver.Sat
	}
	witness, verdict := m.solver.Solve(s.path, s.witness, s.pending)
	if verdict == solver.Sat {
		s.path, s.witness, s.pending = m.solver.Assume(s.path, s.pending), witness, nil
	}
	return verdict
}
