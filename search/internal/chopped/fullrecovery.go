package chopped

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
)

// The reasons with which a full recovery ends, unless a call ends its path.
const (
	fullRecoveryPassed    = "every skipped call was recovered"
	fullRecoveryAbandoned = "a skipped call did not return"
)

// SkippedCalls stands for the calls that a path had yet to run whole, at some point of it.
type SkippedCalls struct{ record record }

// SkippedCallsOf returns a state's skipped calls. It is nil if there is none, and inside a full recovery or a slice.
func SkippedCallsOf(s *machine.State) *SkippedCalls {
	r := recordOf(s)
	if r.purpose != nil || r.recovery != nil && r.recovery.slice != nil || r.oldestOwed() == nil {
		return nil
	}
	return &SkippedCalls{r}
}

func (r *record) oldestOwed() (oldest *call) {
	for c := r.latest; c != nil; c = c.previous {
		if !r.calls[c.id].hasRunWhole() {
			oldest = c
		}
	}
	return oldest
}

// RecoverAll returns a state that runs some skipped calls whole and in order, under the path condition of
// that point. Where all of them return, its witness gets there in a real run. s is any later state of
// the path that is not running, and purpose is the caller's own and not nil.
func (e *Engine) RecoverAll(m *machine.Machine, s *machine.State, skipped *SkippedCalls, path *solver.Path, witness expr.Witness, purpose any) *machine.State {
	state, r := s.Reopen(path, witness), skipped.record
	r.purpose, r.lastToRecover = purpose, r.latest
	m.Enter(state, func() { e.continueFullRecovery(m, r) })
	return state
}

// FullRecoveryOf returns the purpose of the full recovery that a state is part of, or nil, and whether the state has passed it.
func FullRecoveryOf(s *machine.State) (purpose any, passed bool) {
	return recordOf(s).purpose, s.End().Reason == fullRecoveryPassed
}

func (e *Engine) continueFullRecovery(m *machine.Machine, r record) {
	r.latest = r.lastToRecover
	if c := r.oldestOwed(); c != nil {
		e.start(m, r, recovery{call: c})
		return
	}
	r.recovery = nil
	r.store(m.State())
	m.Finish(machine.End{Kind: machine.Dropped, Reason: fullRecoveryPassed})
}

func abandonFullRecovery(m *machine.Machine, r record) {
	r.recovery = nil
	r.store(m.State())
	m.Finish(machine.End{Kind: machine.Dropped, Reason: fullRecoveryAbandoned})
}
