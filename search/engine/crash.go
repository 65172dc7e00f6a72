package engine

import (
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
)

// checkStack holds a state that a goal's signal has killed against the goal's stack.
func (d *detector) checkStack(g *Goal, state *machine.State) {
	// The state's own machine has yet to hand over its forks.
	if d.inspector == nil {
		d.inspector = machine.New(machine.Config{Code: d.worker.search.Code})
	}
	if !g.met.Load() && g.Stack.Matches(d.worker.search.Program.Frames(d.inspector, state)) {
		d.proposeIf(g, state, nil)
	} else {
		g.otherStacks.Add(1)
	}
}

// reportGaps keeps a report that may be of another build from being called unreachable merely because its lines are not this one's,
// and one whose fault may go unseen from being called so at all.
func (p *reporter) reportGaps() (gaps []testcase.Gap) {
	s := p.search
	for _, g := range s.Goals {
		if g.Gap != "" && !g.met.Load() {
			gaps = append(gaps, testcase.Gap{Reason: g.Gap, Place: s.Program.Main().Name, Count: 1})
		}
		if g.Kind != target.Stack || !g.Stack.IsInferred && g.Stack.Blind == "" || g.met.Load() {
			continue
		}
		reason, count := "the same fault with another stack; the report's lines may be another build's", g.otherStacks.Load()
		if g.Stack.Blind != "" {
			reason, count = g.Stack.Blind, 1
		} else if g.Stack.IsArrival() || g.Arrival != nil {
			reason, count = "the report's lines may be another build's", 1
		}
		if count > 0 {
			gaps = append(gaps, testcase.Gap{Reason: reason, Place: s.Program.Main().Name, Count: count})
		}
	}
	return gaps
}

// isAtPlace reports whether the running state meets a target by being at one of its places. It may fork.
func isAtPlace(t *target.Target, m *machine.Machine) bool {
	return t.Kind != target.Stack || t.Stack.IsMetAt(m)
}

// isErrorOf reports whether the running state meets a target by the memory error that it is making.
func isErrorOf(t *target.Target, m *machine.Machine, site machine.Site) bool {
	return t.Kind == target.Crash || guest.Kernel(m.State()).InFirstProcess() && t.IsErrorAt(m, site)
}

// partialMatches counts the memory errors that may lie behind a heap abort, by site.
type partialMatches struct {
	mutex          sync.Mutex
	seen, accepted map[machine.Site]int
	// How far states have written out of bounds, and runs from the start that were passed on.
	farthest    map[overflowKey]uint64
	farthestRun map[machine.Site]uint64
}

func newPartialMatches() *partialMatches {
	return &partialMatches{
		seen: map[machine.Site]int{}, accepted: map[machine.Site]int{},
		farthest: map[overflowKey]uint64{}, farthestRun: map[machine.Site]uint64{},
	}
}

// isWorthRunning counts an error. Where every path makes it, ever fewer are run from the start.
func (l *partialMatches) isWorthRunning(site machine.Site) bool {
	const always, rarest = 16, 256
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.seen[site]++
	n := l.seen[site]
	return n <= always || n&(n-1) == 0 || n%rarest == 0
}

// isNews reports whether a run's errors are among the first of their site, or go further out of bounds than any there.
func (l *partialMatches) isNews(run *replay) (news bool) {
	const firstFew = 3
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, e := range run.errors {
		l.accepted[e.Site]++
		news = news || l.accepted[e.Site] <= firstFew
	}
	for site, distance := range run.beyond {
		if distance > l.farthestRun[site] {
			l.farthestRun[site], news = distance, true
		}
	}
	return news && run.erred
}

// proposePartial notes a memory error that may lead to a goal's abort, if cond (unless nil) can hold.
func (d *detector) proposePartial(g *Goal, m *machine.Machine, site machine.Site, cond *expr.Expr) {
	if guest.Kernel(m.State()).InFirstProcess() && g.partialMatches.isWorthRunning(site) {
		d.proposeAsPartial(g, m.State(), cond)
	}
}

func (d *detector) proposeAsPartial(g *Goal, state *machine.State, cond *expr.Expr) {
	if seen, ok := d.candidateIf(g, state, cond); ok {
		seen.isPartial = true
		// Of a loop's many out-of-bounds writes the last says most.
		d.candidates = append(slices.DeleteFunc(d.candidates, func(other Candidate) bool { return other.Goal == g && other.isPartial }), seen)
	}
}

// offer shows Accept a run that meets a goal or may lead to it, and ends the search if it says so.
func (t *settler) offer(g *Goal, run *replay) {
	s := t.search
	t.accepting.Lock()
	defer t.accepting.Unlock()
	if s.accepted.Load() || !s.Options.Accept(run.input, &run.result) {
		return
	}
	s.accepted.Store(true)
	if run.meets(g.Target) {
		g.finding = &Finding{Target: g.Text, Case: &testcase.Case{Input: run.input, Result: run.result, Native: testcase.NotRun}}
		g.met.Store(true)
	}
	s.scheduler.onStop()
}
