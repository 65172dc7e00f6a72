package effects

import (
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/ir"
)

// facts hold of a function as a whole, whether its paths return or not.
type facts struct {
	results  [2]value // rax and rdx
	returned bool
	loads    Places // where it may pick up pointers that its caller tracks

	usedArgs, leakedArgs       roots
	frameEscapes, frameIsLent  bool
	leakedGlobals, lentGlobals Ranges

	lendsToLibrary bool // it gives libc a buffer or a function that any later call may use
	setsDirection  bool
}

func (f *facts) noteResult(results ...value) {
	for i, v := range results {
		if f.returned {
			v = join(f.results[i], v)
		}
		f.results[i] = v
	}
	f.returned = true
}

// A summary is what callers need to know of a function.
type summary struct {
	facts
	returning Set // on the paths that return
	unwinding Set // on all paths; only in a module that catches exceptions
}

// A function is the result of analysing one.
type function struct {
	summary
	blocks []blockResult // by position
	rounds int           // how often it has been analysed
}

type blockResult struct {
	effects *Set
	sp, bp  value     // on entry
	call    *callSite // nil unless the block ends in a call
}

// A solver finds the state at the start of each block of a function.
type solver struct {
	interpreter
	function *cfg.Function
	order    []*cfg.Block // reverse post-order
	rank     []int        // in order, by position
	units    [][]*ir.Block
	states   []*state
	stops    []int64 // the constants that branches compare with, where widening pauses
}

func (a *Analysis) analyse(f *cfg.Function) *function {
	result := &function{blocks: make([]blockResult, len(f.Blocks))}
	s := solver{interpreter: interpreter{analysis: a, layout: a.layout, facts: &result.facts}, function: f}
	s.prepare()
	// Two facts change what instructions do, wherever in the function they are found.
	for settled := false; !settled; {
		assumed := result.facts
		s.solve()
		settled = assumed.frameEscapes == result.frameEscapes && assumed.setsDirection == result.setsDirection
	}
	result.returned = false // results from before the states settled
	for _, b := range f.Blocks {
		result.blocks[b.Position] = s.replay(b)
	}
	result.returning = *result.region(f.Entry, nil)
	result.returning.restoreRegisters()
	if a.catches {
		s.unwinding = true
		for _, b := range f.Blocks {
			result.unwinding.add(s.replay(b).effects)
		}
		result.unwinding.MayHalt = result.returning.MayHalt
		result.unwinding.restoreRegisters()
	}
	return result
}

func (s *solver) prepare() {
	f := s.function
	s.units, s.rank = make([][]*ir.Block, len(f.Blocks)), make([]int, len(f.Blocks))
	var visit func(b *cfg.Block)
	visit = func(b *cfg.Block) {
		if s.units[b.Position] != nil {
			return
		}
		units := s.layout.liftUntil(b, b.Addr+b.Size)
		s.units[b.Position] = units
		if t, ok := testOf(units[len(units)-1]); ok && t.bound > 0 {
			s.stops = append(s.stops, t.bound-1, t.bound, t.bound+1)
		}
		for _, next := range b.Succs {
			visit(next)
		}
		s.order = append(s.order, b)
	}
	visit(f.Entry)
	slices.Reverse(s.order)
	for i, b := range s.order {
		s.rank[b.Position] = i
	}
	slices.Sort(s.stops)
	s.stops = slices.Compact(s.stops)
}

func (s *solver) solve() {
	s.states = make([]*state, len(s.function.Blocks))
	s.states[s.function.Entry.Position] = entryState()
	pending, widenings := make([]bool, len(s.order)), make([]int, len(s.order))
	pending[0] = true
	for i := 0; i >= 0; i = slices.Index(pending, true) {
		pending[i] = false
		b := s.order[i]
		s.run(b)
		for _, next := range b.Succs {
			j := s.rank[next.Position]
			combine := func(old, next value, _ uint8) value { return join(old, next) }
			if j <= i {
				combine = s.widening(widenings[j])
				widenings[j]++
			}
			pending[j] = s.flow(b, next, combine) || pending[j]
		}
	}
}

// widening returns how a loop's head takes in a state, when it has done so count times before.
func (s *solver) widening(count int) func(old, next value, width uint8) value {
	const patience = 12
	stops := s.stops
	if count > patience {
		stops = nil
	}
	return func(old, next value, width uint8) value { return widen(old, next, width, stops) }
}

func (s *solver) run(b *cfg.Block) {
	s.state, s.effects = s.states[b.Position].clone(), new(Set)
	s.runBlock(b, s.units[b.Position])
}

// flow passes the state at the end of b on to next, and reports whether that is news there.
func (s *solver) flow(b, next *cfg.Block, combine func(old, next value, width uint8) value) bool {
	leaving := s.clone()
	if units := s.units[b.Position]; b.Kind == cfg.Branch {
		s.refine(leaving, units[len(units)-1], next == b.Succs[0])
	}
	if known := s.states[next.Position]; known != nil {
		return known.merge(leaving, combine, s.leak)
	}
	s.states[next.Position] = leaving
	return true
}

// replay runs a block from its final state.
func (s *solver) replay(b *cfg.Block) blockResult {
	entry := s.states[b.Position]
	if entry == nil { // only an edge that was not recovered leads to it
		return blockResult{effects: anything()}
	}
	s.run(b)
	result := blockResult{effects: s.effects, sp: entry.regs[ir.RSP], bp: entry.regs[ir.RBP]}
	if b.Kind == cfg.Call || b.Kind == cfg.TailCall {
		site := s.atCall
		result.call = &site
	}
	return result
}

func mayReturn(b *cfg.Block) bool {
	return b.Kind == cfg.Return || b.Kind == cfg.TailCall && (b.Callee == nil || b.Callee.Returns) ||
		b.Kind == cfg.Switch && b.Unresolved
}

// region sums the blocks on the paths from one block up to join, or to the return if that is nil.
func (f *function) region(from, join *cfg.Block) *Set {
	set := &Set{function: from.Function, Arrives: from == join}
	reached := map[*cfg.Block]bool{}
	var arriving []*cfg.Block
	for work := []*cfg.Block{from}; len(work) > 0; work = work[1:] {
		b := work[0]
		if b == join || reached[b] {
			continue
		}
		reached[b] = true
		work = append(work, b.Succs...)
		leaves := len(b.Succs) == 0 || b.Kind == cfg.TailCall
		if join == nil && mayReturn(b) || slices.Contains(b.Succs, join) || b.Kind == cfg.Switch && b.Unresolved {
			arriving = append(arriving, b)
		}
		if f.blocks[b.Position].effects.MayHalt || leaves && (join != nil || !mayReturn(b)) {
			set.MayHalt = true
		}
	}
	for ; len(arriving) > 0; arriving = arriving[1:] {
		if b := arriving[0]; reached[b] {
			delete(reached, b)
			set.Arrives = true
			set.add(f.blocks[b.Position].effects)
			arriving = append(arriving, b.Preds...)
		}
	}
	return set
}
