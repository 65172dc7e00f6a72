package redundant

import "iter"

// A binding says that a location holds a value.
type binding[L, V comparable] struct {
	location L
	value    V
}

// An index finds, among many sets of bindings, those that a state agrees with. It is a decision
// tree (section 3.7 of the paper), of which a node is built only when a search passes through it.
// The zero value is empty. It is not safe for concurrent use, even by searches alone.
type index[L, V comparable, T any] struct {
	sets []*indexedSet[L, V, T] // all that lie under this node, oldest first
	// How many of the sets had come when the node was last searched, and when it last chose its location.
	placed, chosenAt int

	location L
	byValue  map[V]*index[L, V, T] // nil in a leaf
	unbound  *index[L, V, T]       // the sets that say nothing of the location
}

type indexedSet[L, V comparable, T any] struct {
	bindings []binding[L, V]
	item     T
}

// A lookup returns the value that a state has at a location.
type lookup[L, V comparable] func(L) V

// add files an item under bindings, which name no location twice. It keeps the slice, and reorders it.
func (x *index[L, V, T]) add(bindings []binding[L, V], item T) {
	x.sets = append(x.sets, &indexedSet[L, V, T]{bindings, item})
}

// matches returns the items of which every binding agrees with the state.
func (x *index[L, V, T]) matches(state lookup[L, V]) iter.Seq[T] {
	return func(yield func(T) bool) { x.search(state, yield) }
}

func (x *index[L, V, T]) search(state lookup[L, V], yield func(T) bool) (more bool) {
	if x == nil {
		return true
	}
	x.placeNewSets()
	if x.byValue == nil {
		for _, set := range x.sets {
			if set.agrees(state) && !yield(set.item) {
				return false
			}
		}
		return true
	}
	return x.byValue[state(x.location)].search(state, yield) && x.unbound.search(state, yield)
}

func (s *indexedSet[L, V, T]) agrees(state lookup[L, V]) bool {
	for i, b := range s.bindings {
		if state(b.location) != b.value {
			// What one state differs in, the next is likely to.
			s.bindings[0], s.bindings[i] = b, s.bindings[0]
			return false
		}
	}
	return true
}

// placeNewSets hands the sets that came since the last search down to the children.
func (x *index[L, V, T]) placeNewSets() {
	// Choosing reads every set, so a large node does it only when it has doubled.
	const small = 8
	if x.placed == len(x.sets) {
		return
	}
	if len(x.sets) <= small || len(x.sets) >= 2*x.chosenAt {
		x.chosenAt = len(x.sets)
		switch location, ok := x.bestSplit(); {
		case !ok:
			x.byValue, x.unbound = nil, nil
		case x.byValue == nil || location != x.location:
			*x = index[L, V, T]{sets: x.sets, chosenAt: x.chosenAt, location: location, byValue: map[V]*index[L, V, T]{}}
		}
	}
	if x.byValue != nil {
		for _, set := range x.sets[x.placed:] {
			child := x.childFor(set)
			child.sets = append(child.sets, set)
		}
	}
	x.placed = len(x.sets)
}

func (x *index[L, V, T]) childFor(set *indexedSet[L, V, T]) *index[L, V, T] {
	for _, b := range set.bindings {
		if b.location != x.location {
			continue
		}
		if x.byValue[b.value] == nil {
			x.byValue[b.value] = &index[L, V, T]{}
		}
		return x.byValue[b.value]
	}
	if x.unbound == nil {
		x.unbound = &index[L, V, T]{}
	}
	return x.unbound
}

// bestSplit returns the location with the most distinct values, and of those the one that most sets bind.
func (x *index[L, V, T]) bestSplit() (best L, ok bool) {
	// Every search also enters the unbound child, so a location that few sets bind saves nothing.
	const leastShare = 8
	if len(x.sets) < 2 {
		return best, false
	}
	type spread struct{ values, sets int }
	spreads := map[L]spread{}
	seen := map[binding[L, V]]bool{}
	for _, set := range x.sets {
		for _, b := range set.bindings {
			s := spreads[b.location]
			if s.sets++; !seen[b] {
				seen[b] = true
				s.values++
			}
			spreads[b.location] = s
		}
	}
	var most spread
	for _, set := range x.sets {
		for _, b := range set.bindings {
			s := spreads[b.location]
			divides := (s.values > 1 || s.sets < len(x.sets)) && s.sets*leastShare >= len(x.sets)
			if divides && (s.values > most.values || s.values == most.values && s.sets > most.sets) {
				best, most, ok = b.location, s, true
			}
		}
	}
	return best, ok
}
