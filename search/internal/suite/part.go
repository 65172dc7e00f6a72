package suite

import (
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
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
	origins  []origin
	variants []variant
	hidden   hiddenBlocks
	inputs   map[string]bool // of the cases
	turns    share.Turns     // by activity
	spent    [activities]uint64
	isLast   bool // the paths have run out
}

const (
	// The part gets one unit of work in so many. A search that runs out of paths gets lastWork more, for each activity.
	oneIn    = 33
	lastWork = 100 * solver.WorkPerMillisecond
	// firstWork is left to the search for edges, which come quickly at first.
	firstWork = 500_000_000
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
	p := &part{search: s, meters: make([]*meter, s.Options.Jobs), ledger: newLedger(), inputs: map[string]bool{}, turns: make(share.Turns, activities)}
	p.hidden.known = map[*machine.Unit]worth{}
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
	if p.inbox.hasCases() {
		return keeping
	}
	for _, activity := range [...]int{sampling, varying, showing, keeping} {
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
	case showing:
		return len(p.hidden.blocks) > 0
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
	case firstWork+oneIn*(p.spent[keeping]+p.spent[sampling]+p.spent[varying]+p.spent[showing]) < p.search.Queue.Work():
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
		weights := [...]float64{keeping: 3, sampling: 1, varying: 1, showing: 2}
		p.turns.Charge(activity, work, weights[activity])
		return engine.Yield{IsPromising: true} // it keeps to its own share
	}
}
