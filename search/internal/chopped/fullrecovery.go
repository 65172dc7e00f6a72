package chopped

import "github.com/binexec/binexec/binexec/machine"

// The reasons with which a full recovery ends, unless a call ends its path.
const (
	fullRecoveryPassed    = "every skipped call was recovered"
	fullRecoveryAbandoned = "a skipped call did not return"
)

func (r *record) oldestOwed() (oldest *call) {
	for c := r.latest; c != nil; c = c.previous {
		if !r.calls[c.id].hasRunWhole() {
			oldest = c
		}
	}
	return oldest
}

// recoverAll returns a state that runs the skipped calls of a miss whole and in order, under the path condition of
// that point. Where all of them return, its witness gets there in a real run. s is any later state of the path that is not running.
func (e *Engine) recoverAll(m *machine.Machine, s *machine.State, purpose *miss) *machine.State {
	c := &purpose.candidate
	state, r := s.Reopen(c.Path, c.Witness), c.Pending.(record)
	r.purpose, r.lastToRecover = purpose, r.latest
	m.Enter(state, func() { e.continueFullRecovery(m, r) })
	return state
}

func (e *Engine) continueFullRecovery(m *machine.Machine, r record) {
	r.latest = r.lastToRecover
	if c := r.oldestOwed(); c != nil {
		e.start(m, r, recovery{call: c})
		return
	}
	endFullRecovery(m, r, fullRecoveryPassed)
}

func endFullRecovery(m *machine.Machine, r record, reason string) {
	r.recovery = nil
	r.store(m.State())
	m.Finish(machine.End{Kind: machine.Dropped, Reason: reason})
}
