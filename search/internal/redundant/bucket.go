package redundant

import "github.com/binexec/binexec/binexec/expr"

// A bucket holds the summaries of one position. A location to which they all give one value, if any, is
// single-valued (section 3.5 of the paper): the bucket keeps that value, and the index never sees it.
//
// The paper watches every write for a second value. Here it is looked for only in a new summary
// and in a state that is about to be pruned, so running states pay nothing.
type bucket struct {
	index[location, expr.Hash, *summary]
	history map[location]history
}

// A history is what is known of a location that some summary depends on.
type history struct {
	value       expr.Hash
	first, last int32 // the range of the index's sets that leave it out
	hasVaried   bool  // so that none does any more
}

// file adds a summary, given a binding for each of its locations.
func (x *bucket) file(s *summary, bindings []binding[location, expr.Hash]) {
	var varying []binding[location, expr.Hash]
	number := int32(len(x.sets))
	for _, b := range bindings {
		h, isKnown := x.history[b.location]
		switch {
		case !isKnown:
			x.history[b.location] = history{value: b.value, first: number, last: number}
		case h.hasVaried:
			varying = append(varying, b)
		case h.value == b.value:
			h.last = number
			x.history[b.location] = h
		default:
			x.putBack(b.location)
			varying = append(varying, b)
		}
	}
	x.add(varying, s)
}

// confirms reports whether a state that the index has matched with a summary also agrees on what was left out of it.
func (x *bucket) confirms(s *summary, state lookup[location, expr.Hash]) bool {
	for l := range s.locations() {
		if h := x.history[l]; !h.hasVaried && state(l) != h.value {
			x.putBack(l)
			return false
		}
	}
	return true
}

// putBack binds a location in the summaries that left it out. The tree stays valid, even
// during a search: no node can have split on a location that no set has bound.
func (x *bucket) putBack(l location) {
	h := x.history[l]
	for _, set := range x.sets[h.first : h.last+1] {
		if set.item.has(l) {
			set.bindings = append(set.bindings, binding[location, expr.Hash]{l, h.value})
		}
	}
	x.history[l] = history{hasVaried: true}
}
