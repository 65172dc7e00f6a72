package native

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/uop"
)

// The starts of the opcodes on packed integers.
const sse2, sse4 opcode = 0x66000f00, 0x660f3800

// packedOpcodes returns an operator's for lanes of 8, 16, 32 and 64 bits, or zeros. Slt is "greater", and a shift has one count for all.
func packedOpcodes(operator bv.Op) [4]opcode {
	switch operator {
	case bv.Add:
		return [...]opcode{sse2 | 0xfc, sse2 | 0xfd, sse2 | 0xfe, sse2 | 0xd4}
	case bv.Sub:
		return [...]opcode{sse2 | 0xf8, sse2 | 0xf9, sse2 | 0xfa, sse2 | 0xfb}
	case bv.Mul:
		return [4]opcode{1: sse2 | 0xd5, 2: sse4 | 0x40}
	case bv.MulHighU:
		return [4]opcode{1: sse2 | 0xe4}
	case bv.MulHighS:
		return [4]opcode{1: sse2 | 0xe5}
	case bv.Eq:
		return [...]opcode{sse2 | 0x74, sse2 | 0x75, sse2 | 0x76, sse4 | 0x29}
	case bv.Slt:
		return [...]opcode{sse2 | 0x64, sse2 | 0x65, sse2 | 0x66, sse4 | 0x37}
	case bv.MinU:
		return [4]opcode{sse2 | 0xda, sse4 | 0x3a, sse4 | 0x3b}
	case bv.MaxU:
		return [4]opcode{sse2 | 0xde, sse4 | 0x3e, sse4 | 0x3f}
	case bv.MinS:
		return [4]opcode{sse4 | 0x38, sse2 | 0xea, sse4 | 0x39}
	case bv.MaxS:
		return [4]opcode{sse4 | 0x3c, sse2 | 0xee, sse4 | 0x3d}
	case bv.Shl:
		return [4]opcode{1: sse2 | 0xf1, 2: sse2 | 0xf2, 3: sse2 | 0xf3}
	case bv.LShr:
		return [4]opcode{1: sse2 | 0xd1, 2: sse2 | 0xd2, 3: sse2 | 0xd3}
	case bv.AShr:
		return [4]opcode{1: sse2 | 0xe1, 2: sse2 | 0xe2}
	}
	return [4]opcode{}
}

// packedForm returns the instruction for a Packed or an Interleave, or zero, and the constant to add to its second operand.
func packedForm(op *uop.Op) (code opcode, constant uint64) {
	switch size, operator := bits.TrailingZeros8(op.Shift/8), op.Operator(); {
	case !isHostWidth(op.Shift):
	case op.Code == uop.Interleave:
		return [4]opcode{sse2 | 0x60, sse2 | 0x61, sse2 | 0x62}[size], 0
	case operator < bv.Shl || operator > bv.AShr:
		return packedOpcodes(operator)[size], op.Imm
	case op.B == uop.Zero && bits.RotateLeft64(op.Imm, int(op.Shift)) == op.Imm:
		return packedOpcodes(operator)[size], op.Imm & bv.Mask(op.Shift)
	}
	return 0, 0
}

func isReversed(op *uop.Op) bool { return op.Code == uop.Packed && op.Operator() == bv.Slt }

func signsOpcode(op *uop.Op) opcode {
	return map[uint8]opcode{8: sse2 | 0xd7, 32: 0x0f50, 64: sse2 | 0x50}[op.Shift]
}

// lanes emits an operation on the lanes of one slot, or of two.
func (g *generator) lanes(op *uop.Op) bool {
	if op.Code == uop.SignBits {
		return g.signBits(op, signsOpcode(op))
	}
	code, constant := packedForm(op)
	if code == 0 {
		return false
	}
	first, second := xmm0, xmm1
	if isReversed(op) {
		first, second = second, first
	}
	g.emit(64, toVector, first, homeOf(op.A))
	if constant == 0 {
		g.emit(64, toVector, second, homeOf(op.B))
	} else {
		g.sum(64, rax, op.B, uop.Zero, 0, constant)
		g.emit(64, toVector, second, rax.operand())
	}
	g.emit(32, code, xmm0, xmm1.operand())
	g.emit(64, fromVector, xmm0, homeOf(op.D))
	return true
}

func (g *generator) signBits(op *uop.Op, code opcode) bool {
	if t := targetOf(op.D, uop.Zero); code != 0 {
		g.emit(64, toVector, xmm0, homeOf(op.A))
		g.emit(32, code, t, xmm0.operand())
		g.put(op.D, t)
	}
	return code != 0
}
