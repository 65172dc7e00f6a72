package machine

// A fidelity says what a path does about shortcuts that may lose some of its descendants.
type fidelity uint8

const (
	untempted   fidelity = iota // it has met none
	approximate                 // it has taken one, and takes all
	exact                       // it stands in for a path that took one, and takes none
)

// TakeShortcut reports whether a hook may do something cheaper that can lose paths. The first time
// on a path, it forks an exact state, which starts the hook again and takes no shortcut from then on.
func (m *Machine) TakeShortcut() bool { return m.takeShortcut(false) }

// TakeAssumption is TakeShortcut for one that loses no input, but leaves out what else a real machine could do.
// The exact state's paths then repeat those of the original.
func (m *Machine) TakeAssumption() bool { return m.takeShortcut(true) }

func (m *Machine) takeShortcut(repeats bool) bool {
	s := m.state
	if s.fidelity == untempted && m.replay != nil && !m.replay.isAt(shortened) {
		s.RefuseShortcuts() // as the original was told to, between two decisions
	}
	if s.fidelity != untempted {
		return s.fidelity == approximate
	}
	m.decide(m.exprs.Bool(true), shortened)
	m.trace.fork(m.exprs.Bool(true), s.path)
	exactState := m.Snapshot()
	exactState.fidelity, exactState.repeats, exactState.forkSite = exact, repeats, m.pc
	exactState.log = s.log.opposite()
	s.fidelity = approximate
	m.forks = append(m.forks, exactState)
	m.follow(exactState)
	return true
}

// RefuseShortcuts makes a state that has taken no shortcut take none.
func (s *State) RefuseShortcuts() { s.fidelity = exact }

// IsApproximate reports whether s has taken a shortcut. Its exact state then answers for all its inputs.
func (s *State) IsApproximate() bool { return s.fidelity == approximate }

// RefusesShortcuts reports whether s is an exact state, or descends from one.
func (s *State) RefusesShortcuts() bool { return s.fidelity == exact }

// Repeats reports whether s only checks an assumption, on inputs whose paths have been counted.
func (s *State) Repeats() bool { return s.repeats }
