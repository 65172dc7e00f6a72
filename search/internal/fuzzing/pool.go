package fuzzing

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/search/engine"
)

// A member is an input of a stream that is worth changing.
type member struct {
	data                  []byte
	instructions, skipped uint64
	distance              uint32
	acceptance            engine.Acceptance
	worth, progress       int

	// What its probe has shown.
	pairs      []pair
	read       []int // the offsets of the files
	wantsStdin bool

	titles int     // the edges for which it is the best input
	spent  float64 // work on its mutants
}

// weight stands for the time of a run.
func (m *member) weight() float64 { return float64(m.instructions - m.skipped + 20_000) }

// cost prefers the short and quick.
func (m *member) cost() float64 { return m.weight() * float64(len(m.data)+64) }

func (m *member) beats(other *member) bool {
	return other == nil || cmp.Or(cmp.Compare(m.progress, other.progress), cmp.Compare(m.acceptance, other.acceptance), cmp.Compare(other.cost(), m.cost())) > 0
}

// lead says how far it is ahead of its share of the work.
func (m *member) lead() float64 {
	return (m.spent + m.weight()) * math.Sqrt(m.weight()/float64(1+m.titles)) / float64(1+m.acceptance)
}

// A pool chooses among the inputs. Most of the work goes to those that are the best for some edge.
type pool struct {
	members, favoured []*member
	front             []*member          // those with the most progress, the shortest first
	best              map[uint32]*member // by edge
	bytes             int
}

// add reports whether the input is the best for some edge.
func (p *pool) add(m *member, edges []uint32) bool {
	const mostBytes = 64 << 20
	for _, e := range edges {
		if holder := p.best[e]; m.beats(holder) {
			if p.best[e], m.titles = m, m.titles+1; holder != nil {
				holder.titles--
			}
		}
	}
	if m.titles > 0 {
		p.favoured = append(p.favoured, m)
	}
	if m.progress > 0 {
		p.addToFront(m)
	}
	if p.bytes < mostBytes {
		p.members, p.bytes = append(p.members, m), p.bytes+len(m.data)
	}
	return m.titles > 0
}

// addToFront keeps some of the next best too, since the best may be a dead end.
func (p *pool) addToFront(m *member) {
	const fewest = 16
	at, _ := slices.BinarySearchFunc(p.front, m, func(a, b *member) int {
		return cmp.Or(cmp.Compare(b.progress, a.progress), cmp.Compare(len(a.data), len(b.data)))
	})
	p.front = slices.Insert(p.front, at, m)
	for len(p.front) > fewest && !p.isAtFront(p.front[len(p.front)-1]) {
		p.front = p.front[:len(p.front)-1]
	}
}

func (p *pool) isAtFront(m *member) bool {
	return len(p.front) > 0 && m.progress == p.front[0].progress
}

// choose returns the one of a few that is furthest behind, or at times the nearest to a target.
func (p *pool) choose(random *rand.Rand) (chosen *member) {
	const rivals = 8
	if len(p.front) > 0 && random.IntN(2) == 0 {
		return p.chooseAtFront(random)
	}
	byDistance, isAny := random.IntN(2) == 0, random.IntN(8) == 0
	for range rivals {
		m := p.anyFavoured(random)
		if isAny || m == nil {
			m = pick(random, p.members)
		}
		switch {
		case chosen == nil, byDistance && m.distance < chosen.distance:
			chosen = m
		case (!byDistance || m.distance == chosen.distance) && m.lead() < chosen.lead():
			chosen = m
		}
	}
	return chosen
}

// chooseAtFront prefers the short, since most of the others have only added what has no bearing on the target.
func (p *pool) chooseAtFront(random *rand.Rand) *member {
	one, other := p.front[anySize(random, len(p.front))-1], p.front[anySize(random, len(p.front))-1]
	if other.spent < one.spent {
		return other
	}
	return one
}

func (p *pool) anyFavoured(random *rand.Rand) *member {
	for len(p.favoured) > 0 {
		i, last := random.IntN(len(p.favoured)), len(p.favoured)-1
		if p.favoured[i].titles > 0 {
			return p.favoured[i]
		}
		p.favoured[i] = p.favoured[last]
		p.favoured = slices.Delete(p.favoured, last, last+1)
	}
	return nil
}
