package solver

import "github.com/binexec/binexec/internal/expr"

// Admits reports whether w satisfies p.
func (s *Solver) Admits(p *Path, w expr.Witness) bool {
	return p.everyByte(func(id uint32, state byteState) bool {
		s.stats.Work += 2
		if state.excluded.Has(w.Byte(id)) {
			return false
		}
		for _, cond := range state.group.appendConditions(nil) {
			if s.stats.Work += assumeWork; s.evaluator.Eval(cond, w) == 0 {
				return false
			}
		}
		return true
	})
}

// everyByte reports whether holds is true of each byte that p constrains.
func (p *Path) everyByte(holds func(id uint32, state byteState) bool) bool {
	if p == nil {
		return true
	}
	return holds(p.latestID, p.state(p.latestID)) && p.bytes.every(func(key expr.Hash, state byteState) bool {
		return uint32(key.Lo) == p.latestID || holds(uint32(key.Lo), state)
	})
}

func (t *trie[V]) every(holds func(key expr.Hash, value V) bool) bool {
	if t == nil {
		return true
	}
	for _, child := range t.children {
		if !child.every(holds) {
			return false
		}
	}
	return holds(t.key, t.value)
}
