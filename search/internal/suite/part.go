package suite

import (
	"math/rand/v2"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/share"
)

// A part has one task at a time, which owns all but the inbox. Between tasks, the scheduler's lock guards that.
type part struct {
	search *engine.Search
	inbox  inbox
	isBusy atomic.Bool

	meters   []*meter // by worker
	ledger   ledger
	asked    map[trait]uint64
	origins  []origin
	variants []variant
	donors   []expr.Witness  // the cases that succeed
	inputs   map[string]bool // of the cases
	turns    share.Turns     // by activity
	spent    [activities]uint64
	isLast   bool // the paths have run out
}

// The activities.
const (
	keeping = iota
	sampling
	varying
	activities
)

const (
	// The part gets one unit of work in so many. A search that runs out of paths gets lastWork more, for each activity.
	oneIn    = 25
	lastWork = 100 * solver.WorkPerMillisecond
	// caseWork stands for running a case natively and writing it.
	caseWork = 2 * solver.WorkPerMillisecond
	// Each variant is a copy of the whole input.
	largestInput = 1 << 14
)

// Join adds the cases to a search that keeps them for what they cover.
func Join(s *engine.Search) (*engine.Part, error) {
	if size := s.Program.Shape().Size(); !s.MakesSuite() || !s.Steering.Environment.WantsMutants || size == 0 || size > largestInput {
		return nil, nil
	}
	p := &part{search: s, meters: make([]*meter, s.Options.Jobs), ledger: newLedger(), inputs: map[string]bool{}, asked: map[trait]uint64{}, turns: make(share.Turns, activities)}
	return &engine.Part{Generator: p, Lingers: p.lingers, Exited: p.inbox.addEnded, Kept: p.inbox.addCase}, nil
}

// lingers is first called when the last path has ended. A search that had ended before it was resumed has had its turn.
func (p *part) lingers() bool {
	if p.isBusy.Load() {
		return true
	}
	if !p.isLast {
		p.isLast, p.spent = true, [activities]uint64{}
	}
	return p.inbox.hasSeenAPath.Load() && p.lastActivity() >= 0
}

// lastActivity has all candidates found before any is kept, so that few cases do. It returns -1 at the end.
func (p *part) lastActivity() int {
	for _, activity := range [...]int{sampling, varying, keeping} {
		if p.inbox.hasCases() {
			return keeping
		}
		if p.spent[activity] < lastWork && p.hasWork(activity) {
			return activity
		}
	}
	return -1
}

func (p *part) hasWork(activity int) bool {
	switch activity {
	case keeping:
		return p.inbox.hasCases() || len(p.ledger.waiting) > 0
	case sampling:
		return p.inbox.hasEnded()
	}
	return len(p.variants)+len(p.origins) > 0
}

// Next implements engine.Generator.
func (p *part) Next(w *engine.Worker) engine.Task {
	activity := -1
	switch {
	case p.isBusy.Load():
	case p.isLast:
		activity = p.lastActivity()
	case oneIn*(p.spent[keeping]+p.spent[sampling]+p.spent[varying]) < p.search.Queue.Work():
		activity = p.turns.Pick(p.hasWork)
	}
	if activity < 0 {
		return nil
	}
	p.isBusy.Store(true)
	return func() engine.Yield {
		defer p.isBusy.Store(false)
		if p.meters[w.Index] == nil {
			p.meters[w.Index] = newMeter(p.search, w)
		}
		t := p.meters[w.Index]
		before := t.machine.Work()
		work := p.do(activity, t) + t.machine.Work() - before + 1
		p.spent[activity] += work
		p.turns.Charge(activity, work, [...]float64{keeping: 2, sampling: 1, varying: 1}[activity])
		return engine.Yield{IsPromising: true} // it keeps to its own share
	}
}

// do returns the work that the meter has not counted.
func (p *part) do(activity int, t *meter) (work uint64) {
	switch {
	case activity == keeping:
		return p.keep(t)
	case activity == sampling:
		if c := t.measure(p.inbox.takeEnded(t.worker.Random)); c != nil && (p.ledger.offer(c) || p.isLast) {
			p.addOrigin(c)
		}
	case len(p.variants) > 0:
		v := takeAt(&p.variants, len(p.variants)-1)
		if c := t.measure(v.witness); c != nil {
			if v.acceptance != 0 && c.worth > fails {
				c.traits = append(c.traits, v.acceptance)
			}
			p.ledger.offer(c)
		}
	default:
		v := variation{meter: t, ledger: &p.ledger, asked: p.asked, origin: p.takeOrigin(t.worker.Random)}
		p.variants = v.derive(p.donors)
	}
	return 0
}

// keep learns the traits of a case or, once it knows them all, makes a case of the best candidate.
func (p *part) keep(t *meter) (work uint64) {
	shape := p.search.Program.Shape()
	if p.inbox.hasCases() {
		witness, _ := shape.Nearest(p.inbox.takeCase())
		p.inputs[string(witness.Bytes())] = true
		if c := t.measure(witness); c != nil {
			p.ledger.addCase(c)
			if p.addOrigin(c); c.worth > fails {
				p.donors = append(p.donors, witness)
			}
		}
		return 0
	}
	c := p.ledger.takeBest()
	if c == nil {
		return 0
	}
	p.ledger.addCase(c)
	if witness, _ := shape.Nearest(shape.Input(c.witness)); p.inputs[string(witness.Bytes())] {
		return 0 // an earlier run has kept it for an acceptance
	}
	return caseWork + t.worker.Runner.Keep(c.witness, c.instructions)
}

func (p *part) addOrigin(c *candidate) {
	const most = 4096
	if len(p.origins) < most {
		p.origins = append(p.origins, origin{c.witness, c.worth})
	}
}

// takeOrigin returns the best of a few.
func (p *part) takeOrigin(random *rand.Rand) origin {
	const rivals = 1
	best := random.IntN(len(p.origins))
	for range rivals {
		if other := random.IntN(len(p.origins)); p.origins[other].worth > p.origins[best].worth {
			best = other
		}
	}
	return takeAt(&p.origins, best)
}
