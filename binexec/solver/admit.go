package solver

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
)

// Admits reports whether w satisfies p, given another witness that does.
func (s *Solver) Admits(p *Path, known, w expr.Witness) bool {
	s.leaders = s.leaders[:0]
	for id := range w.Differences(known) {
		s.stats.Work += 4
		state := p.state(id)
		if state.excluded.Has(w.Byte(id)) {
			return false
		}
		if state.group != nil || state.parent != 0 {
			leader, _ := p.leader(id)
			s.leaders = append(s.leaders, leader)
		}
	}
	slices.Sort(s.leaders)
	for _, leader := range slices.Compact(s.leaders) {
		for _, cond := range p.state(leader).group.appendConditions(nil) {
			if s.stats.Work += assumeWork; s.evaluator.Eval(cond, w) == 0 {
				return false
			}
		}
	}
	return true
}
