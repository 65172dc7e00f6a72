package track

import (
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// An origin says where a value comes from, if it has to do with a pointer. From firstObject on, it is an index of Tracker.objects.
type origin uint32

const (
	none   origin = iota
	mixed         // made of pointers in some way that says nothing
	stack         // the stack pointer or the frame pointer, plus a constant
	canary        // of the stack protector
	firstObject
)

// A tag is what travels with a value.
type tag struct {
	undefined uint64
	origin    origin
}

// farthest is less than any address, so a number below it is no pointer that has lost its origin.
const farthest = 1 << 22

func isSmall(n uint64) bool { return n+farthest < 2*farthest }

// originOf returns that of the result of statement i, of which some operand has one.
func (t *Tracker) originOf(p *plan, i int, values []memory.Value) origin {
	s := &p.code.Stmts[i]
	if s.Kind != ir.Compute && (s.Kind != ir.Packed || s.Lane != 64) {
		return mixed
	}
	x, y, result := t.tags[s.Args[0]].origin, t.tags[s.Args[1]].origin, values[i].Bits
	switch s.Op {
	case bv.ZExt, bv.SExt:
		return x
	case bv.Extract:
		if s.Low == 0 && s.Width >= 32 && x != stack {
			return x
		}
	case bv.Select:
		return t.tags[s.Args[2-values[s.Args[0]].Bits&1]].origin
	case bv.Ult, bv.Slt:
		return none
	case bv.Eq:
		if result != 0 {
			t.equate(x, y, values[s.Args[0]].Bits)
		}
		return none
	case bv.Add:
		if x == none {
			return t.advanced(p, i, s.Args[1], s.Args[0], values)
		} else if y == none {
			return t.advanced(p, i, s.Args[0], s.Args[1], values)
		}
	case bv.Sub:
		return t.difference(x, y, values[s.Args[0]].Bits, values[s.Args[1]].Bits)
	case bv.And, bv.Or, bv.Xor:
		return aligned(x, y, values[s.Args[0]].Bits, values[s.Args[1]].Bits, result)
	}
	return mixed
}

// advanced returns the origin of statement i, which adds a number to a pointer.
func (t *Tracker) advanced(p *plan, i int, pointer, number ir.Value, values []memory.Value) origin {
	from, added := t.tags[pointer].origin, &p.code.Stmts[number]
	switch {
	case from == stack && added.Kind == ir.Const:
		return stack
	case from == stack && isSmall(values[number].Bits):
		return t.takeLocal(p.addrOf(i), values[pointer].Bits+p.steps[i].laterOffset, false)
	case from < firstObject:
		return mixed
	case added.Op == bv.SExt && t.isLoadedThrough(p, added.Args[0], from): // a table of distances from itself
		return mixed
	case isSmall(values[number].Bits) || t.objects[from].holds(values[i].Bits, 0):
		return from
	}
	return mixed
}

func (t *Tracker) isLoadedThrough(p *plan, v ir.Value, from origin) bool {
	s := &p.code.Stmts[v]
	return s.Kind == ir.Load && s.Width == 32 && t.objects[from].kind == Global && t.tags[s.Args[0]].origin == from
}

func (t *Tracker) difference(x, y origin, left, right uint64) origin {
	switch {
	case y == none && x == stack:
		return stack // as alloca makes room
	case y == none && x >= firstObject && isSmall(right):
		return x
	case left == right:
		t.equate(x, y, left)
		return none
	case x == y && x != mixed:
		return none
	case t.isSameObject(x, y, right) || t.isSameObject(y, x, left):
		return none
	}
	return mixed
}

// isSameObject reports whether a pointer, of any origin but a mixed one, lies within the bounds of another.
func (t *Tracker) isSameObject(bounded, other origin, pointer uint64) bool {
	return bounded >= firstObject && other != mixed && t.objects[bounded].holds(pointer, 0) && !t.objects[bounded].isFreed
}

// aligned returns the origin of the result of a bitwise operator.
func aligned(x, y origin, left, right, result uint64) origin {
	const largestAlignment = 4096
	if x == none {
		x, y, left = y, x, right
	}
	switch {
	case y != none:
	case result-left+largestAlignment < 2*largestAlignment:
		return x
	case result < largestAlignment:
		return none
	}
	return mixed
}

// equate notes that two pointers have been found equal. From then on a compiler may use either for the other,
// though one is the end of a neighbour, or of a block that was freed.
func (t *Tracker) equate(x, y origin, pointer uint64) {
	if x == y {
		return
	}
	for _, pair := range [...][2]origin{{x, y}, {y, x}} {
		if pair[0] < firstObject {
			continue
		}
		o := &t.objects[pair[0]]
		if o.kind == Local && pointer == o.End || o.isFreed && pair[1] >= firstObject && !t.objects[pair[1]].isFreed {
			o.binding = unbounded
		}
	}
}
