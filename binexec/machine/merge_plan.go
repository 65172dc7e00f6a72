package machine

import (
	"cmp"
	"math/bits"

	"github.com/binexec/binexec/binexec/expr"
)

// A branch earns work to spend on strands by forking, and by the forks that merging has saved there.
const (
	firstMergeCredit = -4 * creditPerFork
	creditPerFork    = 100
	creditPerSaved   = 100_000
	mostMergeCredit  = 1 << 20
)

// A mergeSite is what a machine has learnt of merging at one branch or jump.
type mergeSite struct {
	credit          int64
	plans, failures uint
	// usual is where strands last met, and usualCount how many did.
	usual      stop
	usualCount int
}

func (m *Machine) mergeSite() *mergeSite {
	site := m.merger.sites[m.pc]
	if site == nil {
		site = &mergeSite{credit: firstMergeCredit}
		m.merger.sites[m.pc] = site
	}
	return site
}

// earn counts a fork, and reports whether the site can afford to try merging.
func (s *mergeSite) earn() bool {
	s.credit += creditPerFork
	return s.credit > 0
}

// planMerge returns the strands that are to be joined, if any, and where they are.
func (m *Machine) planMerge() (at stop, members []*strand) {
	t, site := m.merger.strands, m.mergeSite()
	work := t.machine.Work()
	if at = site.usual; site.usualCount > 1 {
		members = t.gather(at, nil)
	}
	if len(members) < max(site.usualCount, 2) || bits.OnesCount(site.plans) == 1 {
		if better := t.findStop(); better != (stop{}) && (better != at || members == nil) {
			at, members = better, t.gather(better, nil)
		}
	}
	site.usual, site.usualCount = at, len(members)
	if len(members) > 1 {
		cells, uses := t.compare(members), t.usesAt(at.pc)
		if !m.config.Merging.IsEager {
			uses.learn(t, members[0], cells)
		}
		members = largestAlike(members, cells, uses.isHard)
	}
	if len(members) < 2 {
		members = nil
	}
	site.pay(t.machine.Work()-work, max(len(members)-1, 0))
	return at, members
}

// pay counts an attempt. The first failures cost little, since they are mostly for code that has yet to be covered.
func (s *mergeSite) pay(work uint64, saved int) {
	if s.plans++; saved == 0 {
		s.failures++
		work = min(work, creditPerFork<<min(s.failures, 32))
	}
	s.credit = min(s.credit+creditPerSaved*int64(saved)-int64(work), mostMergeCredit)
}

// findStop returns the first stop that most strands pass once they have done forking, or zero if no two meet.
func (t *strands) findStop() (best stop) {
	type tally struct {
		strands, distance int
		last              *strand
		precedesFork      bool
	}
	tallies := map[stop]tally{}
	t.explore(nil, func(s *strand, at stop) bool {
		s.tail = append(s.tail, at)
		return true
	}, func(s *strand) {
		for _, at := range s.tail {
			tallies[at] = tally{precedesFork: true}
		}
	}, func(s *strand) {
		for i, at := range s.tail {
			if n := tallies[at]; !n.precedesFork && n.last != s {
				tallies[at] = tally{strands: n.strands + 1, distance: n.distance + i, last: s}
			}
		}
	})
	most := tally{strands: 1}
	for at, n := range tallies {
		if cmp.Or(cmp.Compare(n.strands, most.strands), cmp.Compare(most.distance, n.distance),
			cmp.Compare(best.pc, at.pc), cmp.Compare(best.sp, at.sp), cmp.Compare(best.flagOp, at.flagOp)) > 0 {
			best, most = at, n
		}
	}
	return best
}

// largestAlike returns the most strands that are in the same calls, and agree on the cells that are to stay as they are.
func largestAlike(members []*strand, cells []cell, isHard map[cell]bool) (largest []*strand) {
	type likeness struct {
		position Position
		values   expr.Hash
	}
	groups := map[likeness][]*strand{}
	for _, s := range members {
		key := likeness{position: s.Position()}
		for i, c := range cells {
			if !isHard[c] && c.canBeSymbolic() {
				continue
			}
			v := s.contents[i]
			key.values = key.values.Mix(v.Bits, 0)
			if v.Sym != nil {
				key.values = key.values.Mix(v.Sym.Hash().Lo, v.Sym.Hash().Hi)
			}
		}
		if groups[key] = append(groups[key], s); len(groups[key]) > len(largest) {
			largest = groups[key]
		}
	}
	return largest
}
