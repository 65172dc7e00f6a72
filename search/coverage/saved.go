package coverage

import (
	"maps"
	"slices"
)

// Saved is a Set's content, for a checkpoint or another process. Addresses are those of a run.
type Saved struct {
	Instructions []uint64    `json:"instructions,omitempty"`
	Edges        [][2]uint64 `json:"edges,omitempty"`
	// The instructions that have chosen with their condition true, and false.
	Held   []uint64 `json:"held,omitempty"`
	Failed []uint64 `json:"failed,omitempty"`
}

// Save returns a copy of the content.
func (s *Set) Save() Saved {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	saved := Saved{Instructions: slices.Collect(maps.Keys(s.instructions))}
	for e := range s.edges {
		saved.Edges = append(saved.Edges, [2]uint64{e.sourceEnd, e.target})
	}
	for o := range s.outcomes {
		if o.Holds {
			saved.Held = append(saved.Held, o.Addr)
		} else {
			saved.Failed = append(saved.Failed, o.Addr)
		}
	}
	return saved
}

// Merge adds what a set of the same program held, and reports whether an edge was new.
func (s *Set) Merge(saved Saved) (isNew bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	edges := len(s.edges)
	s.addInstructions(saved.Instructions)
	for _, e := range saved.Edges {
		s.edges[edge{e[0], e[1]}] = struct{}{}
	}
	for _, addr := range saved.Held {
		s.outcomes[Outcome{addr, true}] = true
	}
	for _, addr := range saved.Failed {
		s.outcomes[Outcome{addr, false}] = true
	}
	return len(s.edges) > edges
}
