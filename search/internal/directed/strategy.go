package directed

import (
	"cmp"
	"math"
	"slices"

	"github.com/binexec/binexec/search/strategy"
)

// Strategy schedules the search. build makes the strategy for the states of one
// function. If forward is set, it runs the program's own paths, with half of the
// work; otherwise those wait until the search has led back to main.
func (s *Search) Strategy(build, forward strategy.Builder) strategy.Strategy {
	o := &origins{Search: s, build: build, started: map[*function]bool{}, running: map[*strategy.Entry]*origin{}}
	if forward == nil {
		o.program = build(s)
	}
	for _, f := range s.first {
		o.start(f)
	}
	backward := strategy.InTurns(&followers{Search: s}, o)
	if forward == nil {
		return backward
	}
	return strategy.InTurns(backward, forward(s))
}

// An origin holds the states that started in one function.
type origin struct {
	*function
	states strategy.Strategy
	work   uint64
}

// urgency favours the functions nearest to main, each call nearer four times over, but starves none.
func (o *origin) urgency() float64 { return math.Ldexp(float64(o.work+1), 2*o.depth) }

type origins struct {
	*Search
	build   strategy.Builder
	program strategy.Strategy // of the real paths, unless a forward search has them
	started map[*function]bool
	active  []*origin
	running map[*strategy.Entry]*origin
}

func (o *origins) start(f *function) {
	if o.started[f] || f == o.main && o.program == nil {
		return
	}
	o.started[f] = true
	if f == o.main {
		o.active = append(o.active, &origin{function: f, states: o.program})
		return
	}
	state := o.base.Clone()
	state.SetNote(&trace{attempt: &attempt{origin: f, fresh: true}})
	e, states := strategy.NewEntry(state), o.build(o.Search)
	e.Owner = states
	e.Wait()
	states.Add(e)
	o.active = append(o.active, &origin{function: f, states: states})
}

func (o *origins) Add(e *strategy.Entry) {
	if o.program != nil {
		o.program.Add(e)
	}
}

func (o *origins) Next() *strategy.Entry {
	o.mutex.Lock()
	solved := o.solved
	o.solved = nil
	o.mutex.Unlock()
	for _, f := range solved {
		for _, caller := range f.callers {
			o.start(caller)
		}
	}
	o.active = slices.DeleteFunc(o.active, func(a *origin) bool { return len(a.knownPaths()) >= maxPaths })
	slices.SortStableFunc(o.active, func(a, b *origin) int { return cmp.Compare(a.urgency(), b.urgency()) })
	for _, a := range o.active {
		if e := a.states.Next(); e != nil {
			o.running[e] = a
			return e
		}
	}
	if len(o.running) > 0 || o.started[o.main] || o.program == nil {
		return nil
	}
	// The backward search has come to nothing, which proves nothing.
	o.start(o.main)
	return o.Next()
}

func (o *origins) Ran(e *strategy.Entry, step strategy.Step) bool {
	a := o.running[e]
	a.work += step.Work
	if a.states.Ran(e, step) && !step.Ended {
		return true
	}
	delete(o.running, e)
	return false
}

// followers runs each follower, and what forks from it, to the end before the next.
type followers struct {
	*Search
	family family
}

// A family keeps the waiting forks of followers.
type family struct{ waiting []*strategy.Entry }

func (f *family) Add(e *strategy.Entry) { f.waiting = append(f.waiting, e) }

func (*followers) Add(*strategy.Entry) {}

func (f *followers) Next() *strategy.Entry {
	for waiting := &f.family.waiting; len(*waiting) > 0; {
		e := (*waiting)[len(*waiting)-1]
		if *waiting = slices.Delete(*waiting, len(*waiting)-1, len(*waiting)); !isSpent(e.State) {
			return e
		}
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if len(f.followers) == 0 {
		return nil
	}
	e := strategy.NewEntry(f.followers[0])
	f.followers[0], f.followers, e.Owner = nil, f.followers[1:], &f.family
	return e
}

func (*followers) Ran(*strategy.Entry, strategy.Step) bool { return true }
