package solver

import (
	"cmp"
	"math"
	"slices"

	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// An enumeration tries every assignment, in the order of the input. It computes a
// step, and checks a condition, as soon as the last of its variables has a value.
type enumeration struct {
	*slice
	levels       []level
	live, isRoot []bool // for each step

	started, budget uint64 // of work
}

// A level is a variable that has a choice, and the steps that wait for it.
type level struct {
	variable int32
	choices  []byte
	steps    []int32
}

const maxSplits = 3

// enumerateFew settles what costs no more than the local searches would.
func (c *slice) enumerateFew() Verdict {
	const base, perStep = 300_000, 15_000
	if !c.prepare() {
		return Unsat
	}
	return c.enumerateCases(base+perStep*len(c.steps), maxSplits)
}

// enumerateMany settles what costs no more than bit-blasting would.
func (c *slice) enumerateMany() Verdict {
	const base, most = 500_000, 400_000_000
	if !c.prepare() {
		return Unsat
	}
	return c.enumerateCases(min(base+gateWork*c.difficulty(), most), maxSplits)
}

// enumerateCases first splits on conditions that choose between terms. A parser that
// may have skipped a sign leaves those, and only in each case are the digits known.
func (c *slice) enumerateCases(budget, splits int) Verdict {
	cond := int32(-1)
	for i, live := range c.liveSteps() {
		if st := &c.steps[i]; live && c.choosesByLeaf(st) && !c.sets[st.args[0]].IsExact() {
			if cond < 0 || c.inputs[c.steps[st.args[0]].variable] < c.inputs[c.steps[cond].variable] {
				cond = st.args[0]
			}
		}
	}
	if cond < 0 || splits == 0 {
		return c.enumerate(budget)
	}
	before, started := c.mark(), c.solver.stats.Work
	for value := range uint64(2) {
		verdict := Unsat
		if c.demand(cond, approx.Exact(value, 1)) && c.propagate() {
			verdict = c.enumerateCases(max(budget-int(c.solver.stats.Work-started), 0), splits-1)
		}
		if c.undo(before); verdict != Unsat {
			return verdict
		}
	}
	return Unsat
}

func (c *slice) choosesByLeaf(st *step) bool {
	return st.arity == 3 && st.e.Op() == bv.Select && c.steps[st.args[0]].table != nil
}

// liveSteps marks all steps but those in the arms that the domains rule out.
func (c *slice) liveSteps() []bool {
	live := make([]bool, len(c.steps))
	for _, root := range c.roots {
		live[root] = true
	}
	for i := range slices.Backward(live) {
		st := &c.steps[i]
		decided := c.choosesByLeaf(st) && c.sets[st.args[0]].IsExact()
		for j, arg := range st.operands() {
			live[arg] = live[arg] || live[i] && (!decided || uint64(j) != 1+c.sets[st.args[0]].Start)
		}
	}
	c.spend(len(live) * stepWork)
	return live
}

// enumerate gives up as soon as its progress shows that it would exceed the budget.
func (c *slice) enumerate(budget int) Verdict {
	const maxLevels, maxNumericalBits = 24, 32
	e := enumeration{slice: c, started: c.solver.stats.Work, budget: uint64(budget), live: c.liveSteps()}
	matters := make([]bool, len(c.bytes))
	for i, live := range e.live {
		if st := &c.steps[i]; live && st.table != nil && !matters[st.variable] && c.domains[st.variable].Len() > 1 {
			matters[st.variable], e.levels = true, append(e.levels, level{variable: st.variable})
		}
	}
	freedom := 0.0
	for _, l := range e.levels {
		freedom += math.Log2(float64(c.domains[l.variable].Len()))
	}
	if len(e.levels) > maxLevels || freedom > maxNumericalBits && c.isNumerical() { // no condition would prune early
		return Unknown
	}
	slices.SortFunc(e.levels, func(x, y level) int { return cmp.Compare(c.inputs[x.variable], c.inputs[y.variable]) })
	c.approach(c.start)
	if !e.arrange() {
		return Unsat
	}
	return e.from(0, 0, 1)
}

// arrange fills in the levels, and reports whether the conditions that wait for none hold.
func (e *enumeration) arrange() bool {
	depthOf, waits := make([]int, len(e.bytes)), make([]int, len(e.steps)) // a level plus one
	for i := range e.levels {
		l := &e.levels[i]
		current := e.bytes[l.variable]
		l.choices = e.domains[l.variable].minus(singleton(current)).appendRanked([]byte{current})
		depthOf[l.variable] = i + 1
		e.spend(len(l.choices))
	}
	for i := range e.steps {
		st := &e.steps[i]
		if !e.live[i] {
			continue
		}
		if st.table != nil {
			waits[i] = depthOf[st.variable]
		}
		for _, arg := range st.operands() {
			waits[i] = max(waits[i], waits[arg])
		}
		if waits[i] > 0 {
			e.levels[waits[i]-1].steps = append(e.levels[waits[i]-1].steps, int32(i))
		}
	}
	e.run(0, int32(len(e.steps)))
	e.spend(3 * len(e.steps) * stepWork)
	e.isRoot = make([]bool, len(e.steps))
	for _, root := range e.roots {
		if e.isRoot[root] = true; waits[root] == 0 && e.values[root] == 0 {
			return false
		}
	}
	return true
}

// from searches the levels from depth on, which are a share of all assignments. done is the share before them.
func (e *enumeration) from(depth int, done, share float64) Verdict {
	if depth == len(e.levels) {
		return Sat
	}
	trial := min(e.budget/32, 1_500_000) // spent whatever the progress
	if spent := e.solver.stats.Work - e.started; spent > trial+uint64(float64(e.budget)*done) || e.solver.expired() {
		return Unknown
	}
	l := &e.levels[depth]
	share /= float64(len(l.choices))
	for i, value := range l.choices {
		if e.bytes[l.variable] = value; !e.passes(l) {
			continue
		}
		if verdict := e.from(depth+1, done+float64(i)*share, share); verdict != Unsat {
			return verdict
		}
	}
	return Unsat
}

func (e *enumeration) passes(l *level) bool {
	for count, i := range l.steps {
		if e.run(i, i+1); e.isRoot[i] && e.values[i] == 0 {
			e.spend((count + 1) * stepWork)
			return false
		}
	}
	e.spend(len(l.steps) * stepWork)
	return true
}
