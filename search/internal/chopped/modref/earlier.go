package modref

import (
	"maps"
	"slices"
)

func (s *solver) addAnswer(h *holder, words []uint64) {
	for _, word := range words {
		var moved span
		if word&inexact != 0 {
			moved = anywhere()
		}
		addr := word &^ (inexact | resultOf)
		if word&resultOf != 0 && s.snapshot.earlier[addr].Effects.solution == nil {
			s.doubt = "it reads what an earlier call may have written"
			return
		}
		if word&resultOf != 0 {
			for _, p := range s.snapshot.earlier[addr].Effects.solution.returned {
				s.add(h, pointer{p.anchor, p.moved.plus(moved)})
			}
			continue
		}
		s.add(h, pointer{anchor{offset: int64(addr)}, moved})
		for _, call := range s.snapshot.earlier {
			if call.Arena.Holds(addr) && call.Effects.solution != nil {
				s.addBlocks(h, call.Effects.solution, addr, moved)
			}
		}
	}
}

// addBlocks adds the blocks of a skipped call that an address in its arena may belong to.
func (s *solver) addBlocks(h *holder, call *solution, addr uint64, moved span) {
	offset := anywhere()
	if extent := s.ask(extentOf, Range{Start: addr}); (Range{Start: extent[0], End: extent[1]}).Holds(addr) {
		offset = at(int64(addr - extent[0]))
	}
	for _, site := range slices.Sorted(maps.Keys(call.allocations)) {
		s.add(h, pointer{anchor{object: object{older, site}}, offset.plus(moved)})
	}
}

// inherit adds the pointers that skipped calls may have stored, which the snapshot lacks.
func (s *solver) inherit() {
	done := map[*solution]bool{}
	for _, call := range s.snapshot.earlier {
		if earlier := call.Effects.solution; earlier != nil && !done[earlier] {
			done[earlier] = true
			for _, left := range earlier.left {
				s.add(s.cellAt(left.place, true), left.pointer)
			}
		}
	}
}

// A leftPointer is one that a call may leave in memory.
type leftPointer struct {
	place   place
	pointer pointer
}

// afterReturn renames an object as later calls know it.
func afterReturn(o object) object {
	if o.kind == fresh {
		o.kind = older
	}
	return o
}

func lasting(h *holder) (pointers []pointer) {
	for _, p := range h.pointers {
		if p.object = afterReturn(p.object); p.kind != frame {
			pointers = append(pointers, p.pointer)
		}
	}
	return pointers
}

// bequeath records what inherit and addAnswer need.
func (s *solver) bequeath() {
	s.returned = lasting(&s.root.holders[s.root.results[0]])
	for _, o := range s.objects {
		for _, c := range s.memory[o].stored {
			for _, p := range lasting(c.holder) {
				if o.kind != frame {
					s.left = append(s.left, leftPointer{place{afterReturn(o), c.span}, p})
				}
			}
		}
	}
}
