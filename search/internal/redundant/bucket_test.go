package redundant

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/ir"
)

type snapshot map[location]expr.Hash

func (s snapshot) lookup(l location) expr.Hash { return s[l] }

func (s snapshot) fileOn(x *bucket, of *summary) {
	var bindings []binding[location, expr.Hash]
	for l := range of.locations() {
		bindings = append(bindings, binding[location, expr.Hash]{l, s[l]})
	}
	x.file(of, bindings)
}

func TestSingleValuedLocationsAreLeftOutUntilTheyVary(t *testing.T) {
	const summaries, words = 10, 100
	x := &bucket{history: map[location]history{}}
	counter, late := location{word: word{0, 0xff}}, location{word: word{wordSize, 0xff}}
	for i := range uint64(summaries) {
		s := new(summary)
		s.addMemory(0, words*wordSize)
		snapshot{counter: {Lo: i}}.fileOn(x, s)
	}
	expectBindings := func(want int) {
		t.Helper()
		for i, set := range x.sets {
			if len(set.bindings) != want {
				t.Errorf("summary %d binds %d locations, want %d", i, len(set.bindings), want)
			}
		}
	}
	expectBindings(1)
	if x.confirms(x.sets[0].item, snapshot{late: {Lo: 1}}.lookup) {
		t.Error("a state with a second value matches")
	}
	expectBindings(2)
}

// randomSummary also returns a root for it, in which the later locations seldom vary.
func randomSummary(random *rand.Rand) (*summary, snapshot) {
	s, root := new(summary), snapshot{}
	for i := range 4 {
		if random.IntN(2) == 0 {
			s.regs.Add(ir.Reg(i))
		}
		at := uint64(i) * wordSize
		s.addMemory(at, uint64(random.IntN(3))*4)
		for _, l := range []location{{reg: ir.Reg(i)}, {word: word{at, 0x0f}}, {word: word{at, 0xff}}} {
			if random.IntN(2<<(2*i)) == 0 {
				root[l] = expr.Hash{Lo: 1}
			}
		}
	}
	return s, root
}

func TestABucketFindsWhatAScanFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 100 {
		x, roots := &bucket{history: map[location]history{}}, map[*summary]snapshot{}
		for range 60 {
			s, state := randomSummary(random)
			var got []*summary
			for candidate := range x.matches(state.lookup) {
				if x.confirms(candidate, state.lookup) {
					got = append(got, candidate)
				}
			}
			for old, root := range roots {
				differs := slices.ContainsFunc(slices.Collect(old.locations()), func(l location) bool { return root[l] != state[l] })
				if slices.Contains(got, old) == differs {
					t.Fatalf("%v against %v on %v: matched is %v", state, root, slices.Collect(old.locations()), differs)
				}
			}
			if random.IntN(2) == 0 {
				state.fileOn(x, s)
				roots[s] = state
			}
		}
	}
}
