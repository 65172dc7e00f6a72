package chopped

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
)

// The reasons with which an audit ends, unless a call ends its path.
const (
	auditPassed    = "every skipped call was recovered"
	auditAbandoned = "a skipped call did not return"
)

// A Debt stands for the calls that a path had yet to run whole, at some point of it.
type Debt struct{ record record }

// DebtOf returns a state's debt. It is nil if there is none, and inside an audit or a slice.
func DebtOf(s *machine.State) *Debt {
	r := recordOf(s)
	if r.audit != nil || r.recovery != nil && r.recovery.slice != nil || r.oldestOwed() == nil {
		return nil
	}
	return &Debt{r}
}

func (r *record) oldestOwed() (oldest *call) {
	for c := r.latest; c != nil; c = c.previous {
		if !r.calls[c.id].hasRunWhole() {
			oldest = c
		}
	}
	return oldest
}

// Audit returns a state that runs the calls of a debt whole and in order, under the path condition of
// that point. Where all of them return, its witness gets there in a real run. s is any later state of
// the path that is not running, and purpose is the caller's own and not nil.
func (e *Engine) Audit(m *machine.Machine, s *machine.State, debt *Debt, path *solver.Path, witness expr.Witness, purpose any) *machine.State {
	audit, r := s.Reopen(path, witness), debt.record
	r.audit, r.audited = purpose, r.latest
	m.Enter(audit, func() { e.continueAudit(m, r) })
	return audit
}

// AuditOf returns the purpose of the audit that a state is part of, or nil, and whether the state has passed it.
func AuditOf(s *machine.State) (purpose any, passed bool) {
	return recordOf(s).audit, s.End().Reason == auditPassed
}

func (e *Engine) continueAudit(m *machine.Machine, r record) {
	r.latest = r.audited
	if c := r.oldestOwed(); c != nil {
		e.start(m, r, recovery{call: c})
		return
	}
	r.recovery = nil
	r.store(m.State())
	m.Finish(machine.End{Kind: machine.Dropped, Reason: auditPassed})
}

func abandonAudit(m *machine.Machine, r record) {
	r.recovery = nil
	r.store(m.State())
	m.Finish(machine.End{Kind: machine.Dropped, Reason: auditAbandoned})
}
