package effects

import (
	"slices"
	"sort"

	"github.com/binexec/binexec/lift/ir"
)

const (
	numGeneral = ir.R15 + 1
	wordSize   = 8
)

// IsPreserved reports whether the ABI has a function leave r as it found it.
func IsPreserved(r ir.Reg) bool {
	return r == ir.RBX || r == ir.RSP || r == ir.RBP || r >= ir.R12 && r <= ir.GSBase || r == ir.Direction
}

// A slot is a part of the frame that was stored to as a whole.
type slot struct {
	Range
	value
}

func (s *slot) width() uint8 { return uint8(8 * (s.End - s.Start)) }

// A state is what is known at one point of a function.
type state struct {
	regs  [numGeneral]value
	slots []slot // in order, and disjoint
}

func entryState() *state {
	s := new(state)
	for r := range numGeneral {
		if s.regs[r] = unknown(64); IsPreserved(r) {
			s.regs[r] = somewhereIn(inCaller)
		}
	}
	for i, r := range ir.ArgumentRegisters() {
		s.regs[r] = value{roots: inArg(i)}
	}
	s.regs[ir.RSP] = value{roots: inFrame}
	return s
}

func (s *state) clone() *state { return &state{s.regs, slices.Clone(s.slots)} }

// overlap returns the bounds in s.slots of those that meet r.
func (s *state) overlap(r Range) (first, end int) {
	first = sort.Search(len(s.slots), func(i int) bool { return s.slots[i].End > r.Start })
	for end = first; end < len(s.slots) && s.slots[end].Start < r.End; {
		end++
	}
	return first, end
}

func (s *state) slotsIn(r Range) []slot {
	first, end := s.overlap(r)
	return s.slots[first:end]
}

// slotAt returns the slot that is just r, or nil.
func (s *state) slotAt(r Range) *slot {
	if found := s.slotsIn(r); len(found) == 1 && found[0].Range == r {
		return &found[0]
	}
	return nil
}

// merge makes s stand for other too, and reports whether it changed. It tells lose of the values that it stops tracking.
func (s *state) merge(other *state, combine func(old, next value, width uint8) value, lose func(value)) (changed bool) {
	update := func(old *value, next value, width uint8) {
		if v := combine(*old, next, width); v != *old {
			*old, changed = v, true
		}
	}
	for r := range s.regs {
		update(&s.regs[r], other.regs[r], 64)
	}
	for i := range s.slots {
		mine := &s.slots[i]
		if theirs := other.slotAt(mine.Range); theirs != nil {
			update(&mine.value, theirs.value, mine.width())
		} else {
			update(&mine.value, unknown(mine.width()), mine.width())
		}
	}
	for _, theirs := range other.slots {
		switch first, end := s.overlap(theirs.Range); {
		case theirs.isNumber() || s.slotAt(theirs.Range) != nil:
		case first == end:
			theirs.value = join(theirs.value, unknown(theirs.width()))
			s.slots, changed = slices.Insert(s.slots, first, theirs), true
		default:
			lose(theirs.value)
		}
	}
	return changed
}
