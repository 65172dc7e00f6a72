package coverage

import "github.com/binexec/binexec/lift/ir"

// Size counts the instructions, edges and outcomes. It changes whenever the set does.
func (s *Set) Size() uint64 {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return uint64(len(s.instructions) + len(s.edges) + len(s.outcomes))
}

// HasAll reports whether the set has each instruction of a block, and its exits.
func (s *Set) HasAll(b *ir.Block) bool {
	for _, addr := range b.Insts {
		if !s.Has(addr) {
			return false
		}
	}
	return s.HasExits(b)
}

// HasExits reports whether the set has both sides of the branch, if a block ends in one.
func (s *Set) HasExits(b *ir.Block) bool {
	if b.Exit.Kind != ir.ExitBranch {
		return true
	}
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	_, hasTaken := s.edges[edge{b.End, b.Stmts[b.Exit.Target].Literal}]
	_, hasUntaken := s.edges[edge{b.End, b.End}]
	return hasTaken && hasUntaken
}

// HasOutcomes reports whether the set has both outcomes of the cmov or setcc at an address of a run.
func (s *Set) HasOutcomes(addr uint64) bool {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.outcomes[Outcome{addr, false}] && s.outcomes[Outcome{addr, true}]
}
