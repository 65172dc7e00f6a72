package modref

import "slices"

// A propagator passes pointers from holders to their users, until none gets any more.
type propagator struct {
	work  []news
	steps int
	doubt string // why it has given up
}

// A holder is what a node may point to.
type holder struct {
	pointers []held
	index    map[anchor]int // in pointers, from one, once they are many
	users    []func(pointer)
}

type held struct {
	pointer
	growth   uint8 // how often it has moved further
	isQueued bool
}

// find returns the index of an anchor, which it adds if it is new.
func (h *holder) find(p pointer) (i int, isNew bool) {
	const many = 12
	if h.index == nil {
		i = slices.IndexFunc(h.pointers, func(known held) bool { return known.anchor == p.anchor })
	} else {
		i = h.index[p.anchor] - 1
	}
	if i >= 0 {
		return i, false
	}
	if h.pointers = append(h.pointers, held{pointer: p}); len(h.pointers) == many {
		h.index = map[anchor]int{}
	}
	for i := len(h.index); h.index != nil && i < len(h.pointers); i++ {
		h.index[h.pointers[i].anchor] = i + 1
	}
	return len(h.pointers) - 1, true
}

type news struct {
	holder *holder
	index  int
}

func (s *propagator) add(h *holder, p pointer) {
	const patience = 5
	s.steps++
	i, isNew := h.find(p)
	known := &h.pointers[i]
	old := known.moved
	next := span{min(old.lo, p.moved.lo), max(old.hi, p.moved.hi)}
	if next == old && !isNew {
		return
	}
	if known.growth++; known.growth > patience {
		if next.lo < old.lo {
			next.lo = lowest
		}
		if next.hi > old.hi {
			next.hi = highest
		}
	}
	if known.moved = next; !known.isQueued {
		known.isQueued, s.work = true, append(s.work, news{h, i})
	}
}

// A source is the pointers of a holder, moved. That of the zero term has no holder.
type source struct {
	holder *holder
	moved  span
}

func (from source) plus(s span) source { return source{from.holder, from.moved.plus(s)} }

// each shows use every pointer that from has or will have.
func (s *propagator) each(from source, use func(pointer)) {
	if from.holder == nil {
		return
	}
	user := func(p pointer) { use(pointer{p.anchor, p.moved.plus(from.moved)}) }
	from.holder.users = append(from.holder.users, user)
	for _, p := range from.holder.pointers {
		user(p.pointer)
	}
}

func (s *propagator) flow(from source, to *holder) { s.each(from, func(p pointer) { s.add(to, p) }) }

func (s *propagator) run() {
	for ; len(s.work) > 0 && s.doubt == ""; s.work = s.work[1:] {
		h, i := s.work[0].holder, s.work[0].index
		h.pointers[i].isQueued = false
		for _, use := range h.users {
			use(h.pointers[i].pointer)
		}
		if s.steps > maxSteps {
			s.doubt = tooLarge
		}
	}
}

// maxSteps keeps a solution to some tens of milliseconds.
const maxSteps = 400_000

const tooLarge = "its pointers lead to too much"
