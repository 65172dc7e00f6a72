package repro

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/target"
)

// The budget of one enlargement. It is counted in work, not by the clock, so that a search repeats.
const (
	enlargeRuns         = 4000
	enlargePatience     = 1200 // tries in a row that stray no further
	enlargeInstructions = 1_000_000_000
)

// bounds say what an enlarged input has in common with the first.
type bounds uint8

const (
	anyInput bounds = iota
	sameArguments
	sameShape // the program's
)

// An enlarger breeds inputs that make a memory error. It keeps one for each way of erring,
// not only the worst: whether the allocator notices also depends on sizes and on what is written.
type enlarger struct {
	editor *editor
	meter  *strayMeter
	random *rand.Rand
	pool   []specimen // those that stray furthest first
	ways   map[string]bool
	tried  map[uint64]bool
	seed   maphash.Seed
}

// enlarge changes an input that makes a memory error until it ends in the crash, in the model
// and to the satisfaction of confirms: what a wild memset spoils depends on the processor.
// If it fails, it returns the input that strayed furthest.
func enlarge(ctx context.Context, program *guest.Program, crash *target.Target, in world.Input, within bounds, confirms func(world.Input) bool) (world.Input, bool) {
	random := rand.New(rand.NewPCG(1, 1))
	e := &enlarger{
		editor: &editor{random: random, gains: map[field]int{}, keepsArguments: within == sameArguments}, meter: newStrayMeter(program), random: random,
		ways: map[string]bool{}, tried: map[uint64]bool{}, seed: maphash.MakeSeed(),
	}
	if within == sameShape {
		e.editor.shape = program.Shape()
	}
	first := e.meter.run(ctx, in)
	if crash.MetBy(&first.result) && confirms(in) {
		return in, true
	}
	e.admit(first)
	nextSplit, stop := iter.Pull(e.editor.splits(in))
	defer stop()
	for idle := 0; idle < enlargePatience && e.hasBudget() && ctx.Err() == nil; idle++ {
		child, edited := e.editor.vary(e.pick().input)
		if idle > enlargePatience/10 && idle%2 == 0 {
			if split, ok := nextSplit(); ok {
				child, edited = split, nil
			}
		}
		if !e.isUntried(child) {
			continue
		}
		s := e.meter.run(ctx, child)
		if crash.MetBy(&s.result) && confirms(child) {
			return child, true
		}
		if s.reach > e.pool[0].reach {
			idle = 0
		}
		if len(s.result.Errors) > 0 && e.admit(s) {
			e.editor.reward(edited)
		}
	}
	return e.pool[0].input, false
}

func (e *enlarger) hasBudget() bool {
	return len(e.tried) < enlargeRuns && e.meter.instructions < enlargeInstructions
}

func (e *enlarger) isUntried(in world.Input) bool {
	key := maphash.String(e.seed, fmt.Sprintf("%q %q %q %v", in.Argv, in.Env, in.Stdin, in.Files))
	seen := e.tried[key]
	e.tried[key] = true
	return !seen
}

// admit adds a specimen to the pool, and reports whether it errs in a new way. If not, it takes
// the place of its like, unless it is noisier, so that changes which pay only together can gather.
func (e *enlarger) admit(s specimen) (isNew bool) {
	s.result = world.Result{}
	if e.ways[s.way] {
		like := &e.pool[slices.IndexFunc(e.pool, func(old specimen) bool { return old.way == s.way })]
		if inputBytes(s.input) <= inputBytes(like.input)+slack && variety(s.input) <= variety(like.input) {
			like.input = s.input
		}
		return false
	}
	e.ways[s.way] = true
	e.pool = append(e.pool, s)
	slices.SortStableFunc(e.pool, func(a, b specimen) int { return cmp.Compare(b.reach, a.reach) })
	return true
}

// slack is how much an input may grow for nothing.
const slack = 8

// pick favours the head of the pool.
func (e *enlarger) pick() specimen {
	x := e.random.Float64()
	return e.pool[int(x*x*float64(len(e.pool)))]
}
