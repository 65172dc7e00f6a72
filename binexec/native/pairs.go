package native

import (
	"slices"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// A pair is two operations in a row that do the same to neighbouring slots, as for the halves of a vector. It becomes
// one of the host's vector instructions. Its result is stored at once, and also kept in a register for the next pairs.

const (
	firstKept                               register = 2
	movaps, loadVector, punpcklqdq, shiftQs opcode   = 0x0f28, 0x0f10, sse2 | 0x6c, sse2 | 0x73
	paddq, psubq, pand, por, pxor           opcode   = sse2 | 0xd4, sse2 | 0xfb, sse2 | 0xdb, sse2 | 0xeb, sse2 | 0xef
)

// keptPairs says what the registers from firstKept on hold.
type keptPairs struct {
	slots [12]uint8 // the lower of two; or zero, which is no vector's
	next  int
}

// drop forgets the pairs that have a slot.
func (k *keptPairs) drop(slot uint8) {
	for i, low := range k.slots {
		if slot-low < 2 {
			k.slots[i] = 0
		}
	}
}

// take returns the register that was taken longest ago, for a pair.
func (k *keptPairs) take(low uint8) register {
	k.next = (k.next + 1) % len(k.slots)
	k.slots[k.next] = low
	return firstKept + register(k.next)
}

func areNeighbours(low, high uint8) bool {
	return high == low+1 && (ir.Reg(low).IsVector() || low >= uop.FirstVectorTemporary) && high != uop.Zero && pinned(high) == absent
}

func areOperands(low, high uint8) bool {
	return areNeighbours(low, high) || low == uop.Zero && high == uop.Zero
}

// isPair reports whether an operation and the next are one, if the host has the instruction.
func isPair(low, high *uop.Op) bool {
	moved := *high
	moved.D, moved.A, moved.B = low.D, low.A, low.B
	return moved == *low && areNeighbours(low.D, high.D) && areOperands(low.A, high.A) && areOperands(low.B, high.B) && high.A != low.D && high.B != low.D
}

// loadHalves has a load for each. One of both would stall if they had been stored apart.
func (a *assembler) loadHalves(r register, low uint8) {
	a.emit(64, toVector, r, inMemory(low))
	a.emit(32, toUpperHalf, r, inMemory(low+1))
}

// pairIn returns a register that holds two slots, and must not be changed. For the zero slot that is xmm1.
func (g *generator) pairIn(low uint8) operand {
	if low == uop.Zero {
		return g.twice(0)
	}
	if i := slices.Index(g.kept.slots[:], low); i >= 0 {
		return (firstKept + register(i)).operand()
	}
	r := g.kept.take(low)
	g.loadHalves(r, low)
	return r.operand()
}

// twice puts a constant in both halves of xmm1.
func (g *generator) twice(constant uint64) operand {
	if constant == 0 {
		g.emit(32, pxor, xmm1, xmm1.operand())
	} else {
		g.constant(rax, constant)
		g.emit(64, toVector, xmm1, rax.operand())
		g.emit(32, punpcklqdq, xmm1, xmm1.operand())
	}
	return xmm1.operand()
}

// putPair stores xmm0 in two slots.
func (g *generator) putPair(low uint8) {
	g.kept.drop(low)
	g.kept.drop(low + 1)
	g.emit(32, storeVector, xmm0, inMemory(low))
	g.emit(32, movaps, g.kept.take(low), xmm0.operand())
}

// pair emits the operation in hand and the next, if it can.
func (g *generator) pair() bool {
	op := &g.block.Ops[g.index]
	switch {
	case op.Code > uop.SignBits:
		return false
	case op.Code == uop.SignBits:
		return g.signsOfPair()
	case !isPair(op, &g.block.Ops[g.index+1]):
		return false
	case op.Code == uop.Packed && !g.packedPair(op), op.Code != uop.Packed && !g.wordPair(op):
		return false
	}
	g.putPair(op.D)
	g.index++
	return true
}

func (g *generator) packedPair(op *uop.Op) bool {
	code, constant := packedForm(op)
	if code == 0 || op.B != uop.Zero && constant != 0 {
		return false
	}
	operands := [...]func() operand{func() operand { return g.pairIn(op.A) }, func() operand { return g.pairIn(op.B) }}
	if op.B == uop.Zero {
		operands[1] = func() operand { return g.twice(constant) }
	}
	if isReversed(op) {
		slices.Reverse(operands[:])
	}
	g.emit(32, movaps, xmm0, operands[0]())
	g.emit(32, code, xmm0, operands[1]())
	return true
}

// wordPair emits a pair of operations on whole slots.
func (g *generator) wordPair(op *uop.Op) bool {
	const right, left = 2, 6
	shift := func(direction register, slot uint8) {
		g.emit(32, movaps, xmm0, g.pairIn(slot))
		g.emit(32, shiftQs, direction, xmm0.operand())
		g.bytes(op.Shift & 63)
	}
	withConstant := paddq
	switch op.Code {
	case uop.AddImm:
		g.emit(32, movaps, xmm0, g.pairIn(op.A))
	case uop.Scale:
		if shift(left, op.B); op.A != uop.Zero {
			g.emit(32, paddq, xmm0, g.pairIn(op.A))
		}
	case uop.ShrImm:
		shift(right, op.A)
		withConstant = 0
	case uop.Add, uop.Sub, uop.And, uop.Or, uop.Xor:
		code := [...]opcode{uop.Add: paddq, uop.Sub: psubq, uop.And: pand, uop.Or: por, uop.Xor: pxor}[op.Code]
		withConstant = [...]opcode{uop.Add: paddq, uop.Sub: paddq, uop.Or: por, uop.Xor: pxor}[op.Code]
		if g.emit(32, movaps, xmm0, g.pairIn(op.A)); op.B != uop.Zero || op.Code == uop.And {
			g.emit(32, code, xmm0, g.pairIn(op.B))
		}
	default:
		return false
	}
	if op.Imm != 0 && withConstant != 0 {
		g.emit(32, withConstant, xmm0, g.twice(op.Imm))
	}
	if op.Mask != allBits {
		g.emit(32, pand, xmm0, g.twice(op.Mask))
	}
	return true
}

// signsOfPair emits two SignBits and the Concat that joins them, if only that wants their results.
func (g *generator) signsOfPair() bool {
	ops := g.block.Ops[g.index:]
	if len(ops) < 4 || ops[1].Code != uop.SignBits || ops[2].Code != uop.Concat {
		return false
	}
	high, low, joined, lanes := &ops[0], &ops[1], &ops[2], 64/max(ops[0].Shift, 1)
	want := uop.Op{Code: uop.Concat, D: joined.D, A: high.D, B: low.D, C: joined.C, Shift: lanes, Imm: 1<<lanes - 1, Mask: 1<<(2*lanes) - 1}
	isSpent := func(slot uint8) bool { return slot == joined.D || isDead(slot, ops[3:]) }
	if *joined != want || low.Shift != high.Shift || signsOpcode(low) == 0 || !areNeighbours(low.A, high.A) ||
		high.D == low.D || high.D == low.A || !isSpent(high.D) || !isSpent(low.D) {
		return false
	}
	t := targetOf(joined.D, uop.Zero)
	g.emit(32, signsOpcode(low), t, g.pairIn(low.A))
	g.put(joined.D, t)
	g.kept.drop(joined.D)
	g.index += 2
	return true
}

// accessPair emits the access in hand and the next, which lies eight bytes on, if they are of neighbouring slots.
func (g *generator) accessPair(place operand) bool {
	switch low, high := &g.block.Ops[g.index], &g.block.Ops[g.index+1]; {
	case low.Code == uop.Load64 && high.Code == uop.Load64 && areNeighbours(low.D, high.D):
		g.emit(32, loadVector, xmm0, place)
		g.putPair(low.D)
	case low.Code == uop.Store64 && high.Code == uop.Store64 && areOperands(low.C, high.C) && low.Mask|high.Mask == 0:
		g.emit(32, storeVector, g.pairIn(low.C).base, place)
	default:
		return false
	}
	g.index++
	return true
}
