package directed

import (
	"math"
	"slices"

	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/strategy"
)

// Strategy schedules the search. build makes the strategy for the states of one
// function. If forward is set, it runs the program's own paths, with half of the
// work; otherwise those wait until the search has led back to main.
func (s *Search) Strategy(build, forward strategy.Builder) strategy.Strategy {
	o := &origins{Search: s, build: build, started: map[*function]bool{}, running: map[*strategy.Entry]int{}}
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
	states strategy.Strategy // nil once the function has all the paths that it may
}

func (o *origin) next() *strategy.Entry {
	if len(o.knownPaths()) >= maxPaths {
		o.states = nil
		return nil
	}
	return o.states.Next()
}

type origins struct {
	*Search
	build   strategy.Builder
	program strategy.Strategy // of the real paths, unless a forward search has them
	started map[*function]bool
	active  []origin
	turns   share.Turns
	running map[*strategy.Entry]int
}

func (o *origins) start(f *function) {
	if o.started[f] || f == o.main && o.program == nil {
		return
	}
	states := o.program
	if f != o.main {
		state := o.base.Clone()
		state.SetNote(&trace{attempt: &attempt{origin: f, fresh: true}})
		e := strategy.NewEntry(state)
		states = o.build(o.Search)
		e.Owner = states
		e.Wait()
		states.Add(e)
	}
	o.started[f], o.active, o.turns = true, append(o.active, origin{f, states}), append(o.turns, 0)
}

func (o *origins) Add(e *strategy.Entry) {
	if o.program != nil {
		o.program.Add(e)
	}
}

func (o *origins) Next() (e *strategy.Entry) {
	o.mutex.Lock()
	solved := o.solved
	o.solved = nil
	o.mutex.Unlock()
	for _, f := range solved {
		for _, caller := range f.callers {
			o.start(caller)
		}
	}
	i := o.turns.Pick(func(i int) bool {
		e = o.active[i].next()
		return e != nil
	})
	if e != nil {
		o.running[e] = i
		return e
	}
	if len(o.running) > 0 || o.started[o.main] || o.program == nil {
		return nil
	}
	// The backward search has come to nothing, which proves nothing.
	o.start(o.main)
	return o.Next()
}

func (o *origins) Ran(e *strategy.Entry, step strategy.Step) bool {
	i := o.running[e]
	a := o.active[i]
	// Each call nearer to main is worth four times the work.
	o.turns.Charge(i, step.Work, math.Ldexp(1, -2*a.depth))
	if a.states != nil && a.states.Ran(e, step) && !step.Ended {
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
