package redundant

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

type assignment map[rune]int

func (a assignment) bindings() (all []binding[rune, int]) {
	for _, location := range slices.Sorted(maps.Keys(a)) {
		all = append(all, binding[rune, int]{location, a[location]})
	}
	return all
}

func (a assignment) lookup(location rune) int { return a[location] }

func TestIndexOnThePapersExample(t *testing.T) {
	var x index[rune, int, int]
	for i, set := range []assignment{
		{'x': 2, 'y': 4, 'u': 10},
		{'x': 2, 'y': 5, 'u': 10},
		{'x': 1, 'u': 10},
		{'x': 3, 'u': 11},
		{'x': 2, 'u': 11},
		{'x': 2, 'u': 10, 'w': 6},
		{'x': 2, 'u': 10, 'w': 7},
	} {
		x.add(set.bindings(), i+1)
		if i == 1 {
			if got := slices.Collect(x.matches(set.lookup)); !slices.Equal(got, []int{2}) || x.location != 'y' {
				t.Errorf("two sets split on %q and give %v", x.location, got)
			}
		}
	}
	if x.placed != 2 {
		t.Errorf("%d sets were placed, though the last search saw two", x.placed)
	}
	// The paper's search stops at the edge y=4, and so misses the fifth set, which says nothing of y.
	state := assignment{'x': 2, 'y': 4, 'z': 8, 'u': 11}
	if got := slices.Collect(x.matches(state.lookup)); !slices.Equal(got, []int{5}) {
		t.Errorf("matched %v", got)
	}
	if x.location != 'x' || len(x.byValue) != 3 {
		t.Errorf("the root splits on %q into %d", x.location, len(x.byValue))
	}
}

func randomAssignment(random *rand.Rand, percentBound int) assignment {
	a := assignment{}
	for location := 'a'; location < 'h'; location++ {
		if random.IntN(100) < percentBound {
			a[location] = random.IntN(1 + int(location-'a'))
		}
	}
	return a
}

func TestIndexFindsWhatAScanFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 50 {
		var x index[rune, int, int]
		var sets []assignment
		percentBound := random.IntN(101)
		for range 60 {
			for range random.IntN(5) {
				set := randomAssignment(random, percentBound)
				x.add(set.bindings(), len(sets))
				sets = append(sets, set)
			}
			state := randomAssignment(random, 90)
			var want []int
			for i, set := range sets {
				differs := func(b binding[rune, int]) bool { return state[b.location] != b.value }
				if !slices.ContainsFunc(set.bindings(), differs) {
					want = append(want, i)
				}
			}
			if got := slices.Sorted(x.matches(state.lookup)); !slices.Equal(got, want) {
				t.Fatalf("%v matches %v of %v, want %v", state, got, sets, want)
			}
		}
	}
}

func TestIndexLooksUpFewLocations(t *testing.T) {
	var x index[rune, int, int]
	for i := range 4096 {
		x.add(assignment{'a': 0, 'b': i % 16, 'c': i / 16 % 16, 'd': i / 256}.bindings(), i)
	}
	lookups, state := 0, assignment{'a': 0, 'b': 1, 'c': 2, 'd': 3}
	got := slices.Collect(x.matches(func(location rune) int {
		lookups++
		return state.lookup(location)
	}))
	if !slices.Equal(got, []int{0x321}) || lookups > 7 {
		t.Errorf("matched %#x in %d lookups", got, lookups)
	}
}
