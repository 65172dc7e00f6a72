package native

import (
	"errors"
	"runtime"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// Only what is written takes memory. A buffer has a part for the code that usually runs, and two for the rest.
const partSize, bufferSize = 16 << 20, 4 * partSize

// An Entry is the host's address of some generated code.
type Entry uintptr

// BodyOffset leads from the entry of a block to what follows its payment.
const BodyOffset = 10

// An Edge is one of the ways out of a block that can be linked to another.
type Edge uint8

// The edges.
const (
	ToEnd Edge = iota // of a call, when that returns
	ToTarget
	ToVariant // after a guard has failed
	NoEdge
)

// A Block is what is compiled.
type Block struct {
	ID   int32 // the caller's
	IR   *ir.Block
	Ops  []uop.Op
	Salt uint64
	// Target is that of a direct jump, branch or call. For a computed one it is the usual one, or zero.
	Target uint64
	// Touched must outlive the cache. If IsWatched is set, it is looked at on each run, and may change.
	Touched   *uop.RegSet
	IsWatched bool
	// Last is the edge that comes last. By it the block falls into the next, if that is added with Extend or Follow.
	Last Edge
}

// An Exit says where generated code has stopped.
type Exit struct {
	// Resume, unless zero, is where to go on once the operation is done. Otherwise the interpreter must do it and what follows.
	Resume Entry
	Block  int32
	// Op is the index of an operation, or BeforeBlock.
	Op int16
	// Edge, unless NoEdge, is the one that was to be taken, and can be given a Link.
	Edge        Edge
	jump, place uint32 // the end of the edge's jump, and where that leads while it has no link
	isPlain     bool   // the jump has no condition
}

// BeforeBlock stands for an operation when the budget is spent, or the block touches what is to be avoided.
const BeforeBlock = -1

// A Cache holds the generated code of one machine.
type Cache struct {
	generator
	buffer []byte
	origin uintptr // of the executable mapping
}

// New fails where the host refuses executable memory, or lacks an instruction that the code uses.
func New() (*Cache, error) {
	if !cpu.X86.HasSSE42 || !cpu.X86.HasPOPCNT {
		return nil, errors.New("the processor is older than x86-64-v2")
	}
	file, err := unix.MemfdCreate("binexec-code", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	defer unix.Close(file)
	if err := unix.Ftruncate(file, bufferSize); err != nil {
		return nil, err
	}
	c := new(Cache)
	var views [2][]byte
	for i, access := range [...]int{unix.PROT_READ | unix.PROT_WRITE, unix.PROT_READ | unix.PROT_EXEC} {
		if views[i], err = unix.Mmap(file, 0, bufferSize, access, unix.MAP_SHARED); err != nil {
			return nil, err
		}
		runtime.AddCleanup(c, func(view []byte) { _ = unix.Munmap(view) }, views[i])
	}
	c.buffer, c.origin = views[0], uintptr(unsafe.Pointer(&views[1][0]))
	return c, nil
}

// Reset forgets all code, and must come before any is added. Entries and exits that were handed out are then void.
func (c *Cache) Reset(layout Layout) {
	c.generator = generator{
		assembler: assembler{c.buffer[:0:partSize]}, spare: assembler{c.buffer[: partSize : 2*partSize]}, cold: assembler{c.buffer[:2*partSize]},
		layout: layout, origin: c.origin, exits: c.exits[:0],
	}
	c.gate()
	layout.Calls.Landing = Entry(c.origin + uintptr(c.landing))
	for i := range layout.Calls.List {
		layout.Calls.List[i].Code = layout.Calls.Landing
	}
}

// HasRoom reports whether a block can be added before a Reset.
func (c *Cache) HasRoom(b *Block) bool {
	const mostPerOp, mostPerBlock = 320, 1024 // in bytes
	need := mostPerOp*len(b.Ops) + mostPerBlock
	return len(c.code)+need <= cap(c.code) && len(c.spare.code)+need <= cap(c.spare.code) && len(c.cold.code)+2*need <= cap(c.cold.code)
}

// Add compiles a block.
func (c *Cache) Add(b *Block) Entry {
	const alignment, trap = 16, 0xcc
	for c.here()%alignment != 0 {
		c.bytes(trap)
	}
	return c.compile(b)
}

// Extend is like Add, for the block that the Last edge of the last one leads to. That edge adds one to counter, unless it is nil.
func (c *Cache) Extend(counter *uint32, b *Block) Entry {
	if c.code = c.code[:len(c.code)-jumpSize]; counter != nil {
		c.count(counter)
	}
	return c.compile(b)
}

// Counting returns code that adds one to a counter and goes on to other code, or zero if there is no room. The counter must outlive the cache.
func (c *Cache) Counting(counter *uint32, to Entry) Entry {
	if !c.HasRoom(new(Block)) {
		return 0
	}
	entry := c.entry()
	c.count(counter)
	c.jump(always, uint32(uintptr(to)-c.origin))
	return entry
}

// Follow is like Add, for the block that the Last edge of the last one may be linked to. That link then costs no jump.
func (c *Cache) Follow(b *Block) Entry { return c.compile(b) }

// Link has an exit's edge lead to other code from now on.
func (c *Cache) Link(from *Exit, to Entry) { c.lead(from, uint32(uintptr(to)-c.origin)) }

// Unlink undoes Link.
func (c *Cache) Unlink(from *Exit) { c.lead(from, from.place) }

func (c *Cache) lead(from *Exit, to uint32) {
	const nop = "\x0f\x1f\x44\x00\x00"
	switch start := from.jump - jumpSize; {
	case !from.isPlain:
		retarget(c.buffer, from.jump, to)
	case to == from.jump:
		copy(c.buffer[start:], nop)
	default:
		(&assembler{c.buffer[:start]}).jump(always, to)
	}
}

// Run runs code until it exits. If looks is not set, only watched blocks look at what is to be avoided. If returns
// is not set, each return exits. One that exits for want of a link also gives the edge of its call, which can be given one.
func (c *Cache) Run(from Entry, looks, returns bool) (exit, call *Exit) {
	const far, size = 1 << 62, uintptr(callSize)
	p, calls := c.layout.Private, c.layout.Calls
	p.bias, p.popped, p.returnedTo = 0, 8, 0
	if looks {
		p.bias = far
	}
	if !returns {
		p.popped = far
	}
	list := uintptr(unsafe.Pointer(&calls.List[0]))
	p.callsSP, p.fullCalls = list+size*uintptr(calls.Top), list+size
	exit = &c.exits[enter(c.origin, from, c.layout.base(), c.layout.Entries)]
	// A return may have matched the last element by chance.
	if calls.Top = min(int((p.callsSP-list)/size), len(calls.List)-1); p.returnedTo != 0 {
		call = &c.exits[p.returnedTo]
	}
	return exit, call
}

// enter calls the gate, which goes on to code, and returns the number of an exit.
//
//go:noescape
func enter(gate uintptr, code Entry, context, tlb unsafe.Pointer) uint32
