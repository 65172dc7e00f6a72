package native

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/uop"
)

const (
	chunkSize = 1 << memory.ChunkBits

	entryBits  = 4
	entrySize  = int32(unsafe.Sizeof(memory.Entry{}))
	dataOffset = 8 // in an entry, after the tag
)

// The tables of the TLB.
const forLoads, forStores = 0, 1

func (g *generator) entries(table int32) int32 { return table * entrySize * int32(g.layout.Size) }

// access emits a load or a store.
func (g *generator) access(op *uop.Op) {
	size, table := sizeOf(op), int32(forLoads)
	if isStore(op) {
		table = forStores
	}
	if offset := int32(op.Imm % chunkSize); op.A == uop.Zero && op.B == uop.Zero && offset+size <= chunkSize {
		entry := g.entries(table) + int32(op.Imm/chunkSize&uint64(g.layout.Size-1))*entrySize
		g.calculateImm(64, cmp, tlb.at(entry), op.Imm-uint64(offset))
		g.jump(unequal, g.exitAndResume())
		g.emit(64, movFrom, rax, tlb.at(entry+dataOffset))
		g.move(op, rax.at(offset))
		return
	}
	refused := g.exitAndResume()
	data := g.lookUpChunk(rax, op, size, table, g.cold.here())
	g.cold.call(g.shadowChecks[table][bits.TrailingZeros32(uint32(size))])
	g.cold.jump(equal, g.here())
	if table == forLoads {
		g.emit(64, movFrom, rcx, data)
		g.move(op, rcx.indexed(rax, 0))
	} else {
		g.calculate(64, add, rax, data)
		g.move(op, rax.at(0))
	}
	done := g.here()
	if size == 1 {
		g.cold.jump(always, refused)
		return
	}
	g.aside(&g.cold, func() {
		g.call(g.gathers[table])
		g.jump(unequal, refused)
		if g.move(op, rax.at(0)); table == forStores {
			g.call(g.scatter)
		}
		g.jump(always, done)
	})
}

// lookUpChunk does what memory.Entry's Holds does. It sets r to the offset of an access in its chunk, and returns where the
// chunk's address lies, which needs rcx. If the entry does not hold the bytes, it jumps with r as the address XOR the tag.
func (g *generator) lookUpChunk(r register, op *uop.Op, size, table int32, refused uint32) (data operand) {
	g.sum(64, r, op.A, op.B, op.Shift, op.Imm)
	if cpu.X86.HasBMI2 {
		g.rotateRight32(rcx, r, memory.ChunkBits-entryBits)
	} else {
		g.emit(32, movFrom, rcx, r.operand())
		g.shift(32, shr, rcx, memory.ChunkBits-entryBits)
	}
	g.calculateImm(32, and, rcx.operand(), uint64(g.layout.Size-1)<<entryBits)
	g.calculate(64, xor, r, tlb.indexed(rcx, g.entries(table)))
	g.calculateImm(64, cmp, r.operand(), uint64(chunkSize-size))
	g.jump(above, refused)
	return tlb.indexed(rcx, g.entries(table)+dataOffset)
}

// move does a load or store at the host's address. It may need rcx, which only a load may have in the address.
func (g *generator) move(op *uop.Op, place operand) {
	switch width := uint8(8 * sizeOf(op)); {
	case !isStore(op):
		t := pinned(op.D)
		if t == absent {
			t = rcx
		}
		g.emit(max(32, width), [...]opcode{movzx8, movzx16, movFrom, movFrom}[op.Code-uop.Load8], t, place)
		g.put(op.D, t)
	case op.C == uop.Zero && fits(width, op.Mask):
		g.storeImm(width, place, op.Mask)
	case op.Mask == 0:
		g.emit(width, movTo, g.inRegister(op.C, rcx), place)
	default:
		if g.constant(rcx, op.Mask); op.C != uop.Zero {
			g.calculate(64, add, rcx, homeOf(op.C))
		}
		g.emit(width, movTo, rcx, place)
	}
}

// gather emits the routine for an access that a shadowCheck has refused. If that lies in two plain chunks, it
// copies the bytes around their border to the machine, points rax at the access there, and sets the zero flag.
func (g *generator) gather(table int32) (routine uint32) {
	const half = 8
	l, entry := &g.layout, tlb.indexed(rcx, g.entries(table))
	p, data := l.Private, tlb.indexed(rcx, entry.offset+dataOffset)
	refuse := g.here()
	g.calculateImm(32, or, rax.operand(), 1)
	g.ret()
	routine = g.here()
	g.calculateImm(64, sub, rax.operand(), memory.Shadowed+chunkSize-half)
	g.calculateImm(64, cmp, rax.operand(), half)
	g.jump(notBelow, refuse)
	g.emit(64, movTo, rax, field(l, &p.saved[0]))
	g.emit(64, movFrom, rax, data)
	g.emit(64, movTo, rax, field(l, &p.chunks[0]))
	g.emit(64, toVector, xmm0, rax.at(chunkSize-half))
	g.emit(64, movFrom, rax, entry)
	g.calculateImm(64, add, rax.operand(), chunkSize)
	g.calculateImm(32, add, rcx.operand(), uint64(entrySize))
	g.calculateImm(32, and, rcx.operand(), uint64(l.Size-1)<<entryBits)
	g.calculate(64, cmp, rax, entry)
	g.jump(unequal, refuse)
	g.emit(64, movFrom, rax, data)
	g.emit(64, movTo, rax, field(l, &p.chunks[1]))
	g.emit(32, toUpperHalf, xmm0, rax.at(0))
	g.emit(32, storeVector, xmm0, field(l, &p.border))
	g.emit(64, movFrom, rcx, field(l, &p.saved[0]))
	g.emit(64, lea, rax, context.indexed(rcx, field(l, &p.border).offset))
	g.ret()
	return routine
}

// scatterBorder emits the routine that writes back what gather has copied.
func (g *generator) scatterBorder() (routine uint32) {
	l, routine := &g.layout, g.here()
	for i, offset := range [...]int32{chunkSize - 8, 0} {
		g.emit(64, movFrom, rax, field(l, &l.Private.border[i]))
		g.emit(64, movFrom, rcx, field(l, &l.Private.chunks[i]))
		g.emit(64, movTo, rax, rcx.at(offset))
	}
	g.ret()
	return routine
}

// shadowCheck emits the routine for an access that lookUpChunk has refused. It sets the zero flag, and makes
// rax an offset, if the chunk has a shadow that marks none of the bytes. Under heap checks most chunks have one.
func (g *generator) shadowCheck(table int, size uint64) (routine uint32) {
	l, saved := &g.layout, [...]register{rcx, rdx}
	refuse := g.here()
	g.ret()
	routine = g.here()
	g.calculateImm(64, xor, rax.operand(), memory.Shadowed)
	g.calculateImm(64, cmp, rax.operand(), chunkSize-size)
	g.jump(above, refuse)
	for i, r := range saved {
		g.emit(64, movTo, r, field(l, &l.Private.saved[i]))
	}
	g.constant(rdx, uint64(uintptr(l.Shadows))+uint64(8*table*l.Size))
	g.shift(32, shr, rcx, 1)
	g.emit(64, movFrom, rdx, rdx.indexed(rcx, 0))
	g.emit(32, movFrom, rcx, rax.operand())
	g.shift(32, shr, rcx, 3)
	g.calculate(64, add, rcx, rdx.operand())
	g.constant(rdx, 0)
	for _, offset := range memory.MarkOffsets() {
		g.calculate(32, or, rdx, rcx.at(int32(offset)))
	}
	g.mask(rcx, rax.operand(), 7)
	g.emit(32, shiftByCL, shr, rdx.operand())
	g.testBits(rdx.operand(), 1<<size-1)
	for i, r := range saved {
		g.emit(64, movFrom, r, field(l, &l.Private.saved[i]))
	}
	g.ret()
	return routine
}
