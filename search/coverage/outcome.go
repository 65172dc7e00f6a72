package coverage

import "github.com/binexec/binexec/binexec/machine"

// An Outcome is one of the two ways in which a cmov, a setcc or their like can choose.
// A compiler makes these of branches, so each may stand for source lines of its own.
type Outcome struct {
	Addr  uint64 // in a run
	Holds bool
}

// LacksOutcome reports whether the set could hold an outcome of an instruction in a block, but does not.
func (s *Set) LacksOutcome(in *machine.Unit, o Outcome) bool {
	if !s.counts(in) {
		return false
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return !s.outcomes[o]
}

// AddOutcome records an outcome, and reports whether it is new.
func (s *Set) AddOutcome(in *machine.Unit, o Outcome) bool {
	if !s.LacksOutcome(in, o) {
		return false
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	isNew := !s.outcomes[o]
	s.outcomes[o] = true
	return isNew
}
