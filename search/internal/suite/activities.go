package suite

import (
	"math/rand/v2"
	"slices"
)

// The activities.
const (
	keeping  = iota // cases
	sampling        // the runs of the search
	varying         // with the solver
	showing         // the effects of hidden blocks
	activities
)

// do returns the work that the meter has not counted.
func (p *part) do(activity int, t *meter) (work uint64) {
	switch {
	case activity == keeping:
		return p.keep(t)
	case activity == sampling:
		if c := t.measure(p.inbox.takeEnded(t.worker.Random), &p.ledger); c != nil && (p.ledger.offer(c) || p.isLast) {
			p.addOrigin(c)
		}
	case activity == showing:
		if v, shows := p.hidden.try(t, &p.ledger); shows {
			p.offer(t, v)
		}
	case len(p.variants) > 0:
		p.offer(t, takeAt(&p.variants, len(p.variants)-1))
	default:
		v := variation{meter: t, ledger: &p.ledger, origin: p.takeOrigin(t.worker.Random)}
		p.variants = v.derive()
	}
	return 0
}

func (p *part) offer(t *meter, v variant) {
	if c := t.measure(v.witness, &p.ledger); c != nil {
		if v.earned != 0 && c.ending != v.ending && !slices.Contains(c.traits, v.earned) {
			c.traits = append(c.traits, v.earned)
		}
		p.ledger.offer(c)
	}
}

// keep learns the traits of a case or, once it knows them all, makes a case of the best candidate.
func (p *part) keep(t *meter) (work uint64) {
	shape := p.search.Program.Shape()
	if p.inbox.hasCases() {
		witness, _ := shape.Nearest(p.inbox.takeCase())
		p.inputs[string(witness.Bytes())] = true
		if c := t.measure(witness, &p.ledger); c != nil {
			p.ledger.addCase(c)
			p.addOrigin(c)
			p.hidden.add(c, t, &p.ledger)
		}
		return 0
	}
	c := p.ledger.takeBest()
	if c == nil {
		return 0
	}
	p.ledger.addCase(c)
	if witness, _ := shape.Nearest(shape.Input(c.witness)); p.inputs[string(witness.Bytes())] {
		return 0 // it has its case, for a trait that one run does not show
	}
	return caseWork + t.worker.Runner.Keep(c.witness, c.instructions)
}

func (p *part) addOrigin(c *candidate) {
	const most = 4096
	if len(p.origins) < most {
		p.origins = append(p.origins, c.origin)
	}
}

// takeOrigin returns the better of two.
func (p *part) takeOrigin(random *rand.Rand) origin {
	one, other := random.IntN(len(p.origins)), random.IntN(len(p.origins))
	if p.origins[other].worth > p.origins[one].worth {
		one = other
	}
	return takeAt(&p.origins, one)
}
