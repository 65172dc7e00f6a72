package modref

import (
	"slices"

	"github.com/binexec/binexec/lift/ir"
)

// An object is a piece of state. Its id tells those of a kind apart.
type object struct {
	kind kind
	id   uint64
}

type kind uint8

const (
	existing kind = iota // the memory at the call, with addresses for offsets
	frame                // of all runs of the function at id
	fresh                // the blocks that the instruction at id allocates
	older                // those that it allocated in calls that are still skipped
	library              // what libc keeps to itself
	kernel
	allocator

	// Anchors of these kinds point into existing memory.
	named  // an address in an instruction
	thread // the thread pointer
	errno
)

// An anchor is where a pointer started. Arithmetic does not take it out of the variable, frame or block there.
type anchor struct {
	object
	offset int64
}

// A place is some bytes of an object.
type place struct {
	object
	span
}

// A pointer is an anchor, and how far it may have moved.
type pointer struct {
	anchor
	moved span
}

// A cell stands for the pointers that are stored to a place, or loaded from it.
type cell struct {
	span
	holder *holder
}

type cells struct{ stored, loaded []cell }

// A solver finds what each node may point to, in no order of execution. It starts from the pointers of a snapshot.
type solver struct {
	*solution
	propagator
	snapshot *snapshot
	answers  map[question][]uint64
	log      []answered
	memory   map[object]*cells
	objects  []object // the keys of memory, in order
}

func (s *solver) ask(about topic, r Range) []uint64 {
	q := question{about, r}
	answer, ok := s.answers[q]
	if !ok {
		answer = s.snapshot.answer(q)
		s.answers[q], s.log = answer, append(s.log, answered{q, answer})
	}
	return answer
}

// placeOf returns the bytes that an access through p may touch.
func (s *solver) placeOf(p pointer, bytes span) place {
	const smallSpan = 1 << 10
	touched, addr := p.moved.plus(bytes).plus(at(p.offset)), uint64(p.offset)
	switch {
	case p.kind == frame:
		return place{p.object, touched.within(span{lowest, -1})}
	case p.kind == library:
		return place{p.object, anywhere()}
	case p.kind == errno:
		return place{span: span{p.offset, p.offset + 3}}
	case p.kind == fresh || p.kind == older:
		return place{p.object, touched.within(span{0, highest})}
	case touched.isShorterThan(smallSpan) && (p.kind == named || p.moved.lo == p.moved.hi):
		return place{span: touched}
	}
	if m := s.snapshot.analysis.moduleAt(addr); p.kind == named && m != nil {
		return place{span: touched.within(spanOf(m.extent(addr, true)))}
	}
	extent := s.ask(extentOf, Range{Start: addr})
	return place{span: touched.within(spanOf(Range{Start: extent[0], End: extent[1]}))}
}

// cellAt returns the holder of what is stored to a place, or loaded from it.
func (s *solver) cellAt(p place, stores bool) *holder {
	c := s.memory[p.object]
	if c == nil {
		c = new(cells)
		s.memory[p.object], s.objects = c, append(s.objects, p.object)
	}
	own, others := &c.loaded, c.stored
	if stores {
		own, others = &c.stored, c.loaded
	}
	if i := slices.IndexFunc(*own, func(c cell) bool { return c.span == p.span }); i >= 0 {
		return (*own)[i].holder
	}
	h := new(holder)
	*own = append(*own, cell{p.span, h})
	s.steps += len(others) / 16
	for _, other := range others {
		switch {
		case !other.meets(p.span):
		case stores:
			s.flow(source{holder: h}, other.holder)
		default:
			s.flow(source{holder: other.holder}, h)
		}
	}
	switch {
	case stores:
	case p.kind == library:
		s.add(h, pointer{anchor: anchor{object: p.object}})
	case p.kind == existing && !p.isEmpty():
		if s.steps += int(uint64(p.hi-p.lo) / wordSize); s.steps <= maxSteps {
			s.addAnswer(h, s.ask(inMemory, Range{Start: uint64(p.lo), End: uint64(p.hi) + 1}))
		}
	}
	return h
}

func (s *solver) addRegister(h *holder, r ir.Reg) {
	s.addAnswer(h, s.ask(inRegister, Range{Start: uint64(r)}))
}
