package track

import (
	"slices"
	"strings"

	"github.com/binexec/binexec/lift/ir"
)

// A Kind says where an object lives.
type Kind uint8

// The kinds.
const (
	Heap Kind = iota
	Global
	Local
)

// Bounds are those of a block, a variable, or else a section or a frame.
type Bounds struct {
	Start, End uint64
	Name       string // "row, a local of main"; empty for a block
	IsVariable bool
}

func (b *Bounds) holds(addr, size uint64) bool {
	return addr-b.Start <= b.End-b.Start && size <= b.End-addr
}

type binding uint8

const (
	pending binding = iota // until the first access
	bounded
	unbounded
)

// An object is what the pointers of one origin may touch.
type object struct {
	Bounds
	kind    Kind
	binding binding
	isFreed bool
	// mayBeEnd says that the address may have been taken as the end of what lies before it.
	mayBeEnd bool
	depth    int32  // of a local's frame
	serial   uint32 // of that frame
	taken    Doubt
	base     uint64 // the address that was taken
	block    any
}

// A Doubt names an instruction that takes an address, and that address in its module or frame.
type Doubt struct{ pc, offset uint64 }

func (t *Tracker) add(o object) origin {
	t.objects = append(t.objects, o)
	return origin(len(t.objects) - 1)
}

func (t *Tracker) takeGlobal(pc, addr uint64) origin {
	return t.add(object{kind: Global, taken: Doubt{pc, addr}, base: addr, mayBeEnd: true})
}

func (t *Tracker) takeLocal(pc, addr uint64, mayBeEnd bool) origin {
	f := t.frames.top()
	if !f.isKnown {
		return mixed
	}
	return t.add(object{kind: Local, taken: Doubt{pc, addr - f.top}, base: addr, mayBeEnd: mayBeEnd, depth: int32(len(t.frames.open) - 1), serial: f.serial})
}

// boundsAt returns those around an address, among the objects of o's kind. isVoid says that no variable can be there.
func (t *Tracker) boundsAt(o *object, addr uint64) (b Bounds, isVoid bool) {
	if o.kind == Global {
		return t.layout.globalAt(addr)
	}
	if f := t.frames.find(o.depth, o.serial); f != nil {
		return f.boundsAt(t.layout, addr)
	}
	return Bounds{}, false
}

// bind settles an object's bounds at the first access through it.
func (t *Tracker) bind(o *object, addr uint64, writes bool) {
	named, _ := t.boundsAt(o, o.base)
	landing, isVoid := t.boundsAt(o, addr)
	switch {
	case named.End == 0 || !isVoid && o.mayMeanNeighbour(&named, addr):
	case named == landing:
		t.layout.confirm(o.taken)
	case !named.IsVariable && named.holds(addr, 1):
	case isVoid && (writes || o.kind == Global) || t.layout.IsSettled(o.taken) || t.isSuspected(&named):
		landing = named
	case !slices.Contains(t.doubts, o.taken):
		t.doubts = append(t.doubts, o.taken)
	}
	if o.Bounds, o.binding = landing, bounded; landing.End == 0 {
		o.binding = unbounded
	}
}

func (t *Tracker) isSuspected(b *Bounds) bool {
	return slices.ContainsFunc(t.Suspected, func(description string) bool { return strings.Contains(description, " "+b.Name) })
}

// check holds an access against the object that its pointer came from.
func (t *Tracker) check(from origin, addr, size uint64, writes bool) {
	o := &t.objects[from]
	if o.binding == pending {
		t.bind(o, addr, writes)
	}
	switch {
	case o.binding == unbounded:
	case o.isFreed:
		if o.holds(addr, 1) {
			t.stray(o, addr, size, writes)
		}
	case o.holds(addr, size):
		t.reaches.noteAccess(t.site(), addr-o.Start, o.End-addr-size)
	case addr-o.Start+farthest > o.End-o.Start+2*farthest: // only the low half of a pointer
	case o.kind == Local && !t.isStillThere(o):
		o.binding, o.base = pending, addr
	case !o.mayMeanNeighbour(&o.Bounds, addr):
		t.stray(o, addr, size, writes)
	default:
		if _, isVoid := t.boundsAt(o, addr); isVoid {
			t.stray(o, addr, size, writes)
		}
	}
}

// mayMeanNeighbour reports whether the address that was taken may stand for both the end of one object and the start of the next, and an access is on its other side.
func (o *object) mayMeanNeighbour(b *Bounds, addr uint64) bool {
	return o.mayBeEnd && (o.base == b.Start && addr < b.Start || o.base == b.End && addr >= b.End && b.IsVariable)
}

// isStillThere is false once a local has gone out of scope, since its place and its pointer may then serve another.
func (t *Tracker) isStillThere(o *object) bool {
	now, _ := t.boundsAt(o, max(o.Start, o.End-1))
	return now == o.Bounds
}

func (t *Tracker) stray(o *object, addr, size uint64, writes bool) {
	t.reporter.Stray(t.machine, t.place(), Stray{Bounds: o.Bounds, Kind: o.kind, Block: o.block, Addr: addr, Size: size, Writes: writes, IsOperand: t.plan == nil})
}

// Allocated is told, once the allocator has returned, of a block whose first kept bytes have their content.
func (t *Tracker) Allocated(block any, start, size, kept uint64) {
	from := t.blocks[start]
	if from == none { // or else it has only changed its size, and its pointers stay good
		from = t.add(object{binding: bounded})
		t.blocks[start] = from
	}
	t.objects[from].Bounds, t.objects[from].block = Bounds{Start: start, End: start + size}, block
	if kept < size {
		t.shadow.undefine(start+kept, size-kept)
	}
}

// Moved is told that the allocator has copied the content of a block.
func (t *Tracker) Moved(from, to, size uint64) {
	t.shadow.define(to, size)
	for at := uint64(0); at < min(size, mostUndefined); at += wordSize {
		t.shadow.store(to+at, wordSize, t.shadow.load(from+at, wordSize))
	}
}

// Returned says that a pointer to a block is the result of a call or, unless that is zero, has been stored at an address.
func (t *Tracker) Returned(start, at uint64) {
	if at != 0 {
		t.shadow.store(at, wordSize, tag{origin: t.blocks[start]})
	} else {
		t.registers[ir.RAX] = tag{origin: t.blocks[start]}
	}
}

// Freed is told of a block that is no more.
func (t *Tracker) Freed(block any, start uint64) {
	if from := t.blocks[start]; from != none {
		o := &t.objects[from]
		o.isFreed, o.block = true, block
		t.shadow.define(start, o.End-start)
		delete(t.blocks, start)
	}
}
