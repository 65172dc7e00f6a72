package fuzzing

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/expr"
)

// NearMisses holds inputs that get to where a crash is sought, with its stack, but do not crash.
// What they lack may be several things that are each nothing new, so coverage cannot lead to it.
// Instead, any mutant that still gets there may take an older one's place. It is safe for concurrent use.
type NearMisses struct {
	mutex  sync.Mutex
	inputs []Mutant
	hasAny atomic.Bool // workers ask at every step, and must not meet at the lock
}

// Add keeps an input that got there after so many instructions.
func (n *NearMisses) Add(random *rand.Rand, w expr.Witness, instructions uint64) {
	const most = 256
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.hasAny.Store(true)
	if len(n.inputs) < most {
		n.inputs = append(n.inputs, Mutant{Witness: w, Instructions: instructions})
	} else {
		n.inputs[random.IntN(most)] = Mutant{Witness: w, Instructions: instructions}
	}
}

// IsEmpty reports whether no input has got there.
func (n *NearMisses) IsEmpty() bool { return !n.hasAny.Load() }

// pick returns the quicker of two inputs, lest they drift towards ever longer runs.
func (n *NearMisses) pick(random *rand.Rand) Mutant {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	a, b := pick(random, n.inputs), pick(random, n.inputs)
	if 2*b.Instructions < a.Instructions {
		return b
	}
	return a
}

// MutantOf returns a changed copy of one of the near misses, which must not be empty.
func (c *Corpus) MutantOf(near *NearMisses, random *rand.Rand) Mutant {
	p := near.pick(random)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	e := c.editorOf(p.Witness, random)
	if random.IntN(2) == 0 {
		e.Rechoose(random)
	}
	if edited := random.IntN(2) == 0 && e.swapOption() || random.IntN(3) == 0 && e.pushToLimit(); !edited {
		e.edit()
	}
	return Mutant{Witness: e.Fit(random), Instructions: p.Instructions}
}

// swapOption puts a short option into a run of them, beside the others or in the place of one.
func (e *editor) swapOption() bool {
	short := slices.DeleteFunc(slices.Clone(e.options), func(o option) bool { return o.isLong() || o.takesValue })
	if len(short) == 0 || len(e.Arguments) == 0 {
		return false
	}
	run := &e.Arguments[e.random.IntN(len(e.Arguments))]
	if !isShortOption(*run) {
		return false
	}
	from := 1 + e.random.IntN(len(*run)-1)
	to := from + 1
	if len(*run) < e.room && e.random.IntN(2) == 0 {
		to = from
	}
	*run = slices.Replace(*run, from, to, pick(e.random, short).name[1])
	return true
}

// pushToLimit replaces one of the input's decimal numbers, with its sign, by one of the limits.
func (e *editor) pushToLimit() bool {
	texts := e.Arguments
	if e.random.IntN(len(e.Arguments)+len(e.Texts)+1) >= len(e.Arguments) {
		texts = e.Texts
	}
	if len(texts) == 0 {
		return false
	}
	text := &texts[e.random.IntN(len(texts))]
	hasNumber := decimal.Match(*text)
	*text = withLimit(e.random, *text)
	return hasNumber
}
