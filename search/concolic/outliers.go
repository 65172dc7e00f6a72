package concolic

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/share"
)

// An access has an address that depends on the input.
type access struct {
	addr  *expr.Expr
	site  uint64
	index int // of the next choice
}

// noteAccess keeps an instruction's first access of a run, its fourth, its sixteenth and so on.
func (f *follower) noteAccess(m *machine.Machine, addr *expr.Expr) {
	count, _ := f.turns.At(expr.Hash{}.Mix(m.PC(), 1))
	if *count++; share.IsPowerOfFour(uint64(*count)) && !f.worker.isUncounted(m.PC()) {
		f.accesses = append(f.accesses, access{addr, m.PC(), len(f.choices)})
	}
}

// seekOutliers tries to take each access out of its object, if its path leaves it a range that no other has.
func (x *expansion) seekOutliers() {
	const rangesPerSite = 8
	for _, a := range x.accesses {
		if x.isPast(x.deadline) || a.addr.Depth() > deepestPremise {
			continue
		}
		path := x.pathTo(a.index)
		index, _ := expr.SplitOffset(a.addr) // which is the same wherever the block lies
		low, high := x.follower.Solver().Bounds(path, index)
		if _, isNew := x.attempts.claim(key(mix(mix(a.site, low), high)), x.round, 1); !isNew {
			continue
		}
		if _, ok := x.attempts.claim(key(mix(a.site, 1)), x.round, rangesPerSite); !ok {
			continue
		}
		for _, w := range x.search.Program.Outliers(x.follower.Machine, path, x.witness, a.addr) {
			data := x.finish(w)
			if result := x.attempt(data); result == kept || result == nothingNew {
				x.search.Steering.Publish(engine.Find{Witness: expr.NewWitness(data), Instructions: x.ran, IsOutlier: true})
			}
		}
	}
}
