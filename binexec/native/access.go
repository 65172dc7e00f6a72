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

// translate does what memory.Entry's Holds and At do, in one of the two tables. The operand that it returns needs rax, and rcx if mayIndex is set.
func (g *generator) translate(op *uop.Op, size uint64, table int32, mayIndex bool) operand {
	slots := uint64(g.layout.Size - 1)
	entries := table * entrySize * int32(g.layout.Size)
	if offset := op.Imm % chunkSize; op.A == uop.Zero && op.B == uop.Zero && offset+size <= chunkSize {
		entries += int32(op.Imm/chunkSize&slots) * entrySize
		g.calculateImm(64, cmp, tlb.at(entries), op.Imm-offset)
		g.jump(unequal, g.exitAndResume())
		g.emit(64, movFrom, rax, tlb.at(entries+dataOffset))
		return rax.at(int32(offset))
	}
	g.sum(64, rax, op.A, op.B, op.Shift, op.Imm)
	if cpu.X86.HasBMI2 {
		g.rotateRight32(rcx, rax, memory.ChunkBits-entryBits)
	} else {
		g.emit(32, movFrom, rcx, rax.operand())
		g.shift(32, shr, rcx, memory.ChunkBits-entryBits)
	}
	g.calculateImm(32, and, rcx.operand(), slots<<entryBits)
	g.calculate(64, xor, rax, tlb.indexed(rcx, entries))
	g.calculateImm(64, cmp, rax.operand(), chunkSize-size)
	g.jump(above, g.cold.here())
	g.cold.call(g.shadowChecks[table][bits.TrailingZeros64(size)])
	g.cold.jump(equal, g.here())
	if g.exitAndResume(); mayIndex {
		g.emit(64, movFrom, rcx, tlb.indexed(rcx, entries+dataOffset))
		return rcx.indexed(rax, 0)
	}
	g.calculate(64, add, rax, tlb.indexed(rcx, entries+dataOffset))
	return rax.at(0)
}

func (g *generator) load(op *uop.Op) {
	kind, t := op.Code-uop.Load8, targetOf(op.D, uop.Zero)
	g.emit(max(32, uint8(8)<<kind), [...]opcode{movzx8, movzx16, movFrom, movFrom}[kind], t, g.translate(op, 1<<kind, 0, true))
	g.put(op.D, t)
}

func (g *generator) store(op *uop.Op) {
	width := uint8(8) << (op.Code - uop.Store8)
	place := g.translate(op, uint64(width/8), 1, false)
	switch {
	case op.C == uop.Zero && fits(width, op.Mask):
		g.storeImm(width, place, op.Mask)
	case op.Mask == 0:
		g.emit(width, movTo, g.inRegister(op.C, rcx), place)
	default:
		g.constant(rcx, op.Mask)
		if op.C != uop.Zero {
			g.calculate(64, add, rcx, homeOf(op.C))
		}
		g.emit(width, movTo, rcx, place)
	}
}

// shadowCheck emits the routine for an access that translate has refused. It sets the zero flag, and makes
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
