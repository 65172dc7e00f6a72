package machine

import "github.com/binexec/binexec/binexec/memory"

// An Origin is a state from which many short runs start on one machine, one after another.
type Origin struct {
	base, last *State
	memory     memory.Origin
}

// NewOrigin returns one for a state that is not running.
func NewOrigin(s *State) *Origin {
	base := s.Clone()
	return &Origin{base: base, last: base, memory: memory.NewOrigin(base.space)}
}

// Rewind returns a copy of an origin's state. That is cheaper to run than a clone, since it
// is made of the one before, which must not be used again. Clones of that one stay good.
func (m *Machine) Rewind(o *Origin) *State {
	s := o.base.Clone()
	s.space, o.last = m.mem.Rewind(&o.memory, o.last.space), s
	return s
}
