// Package uop compiles IR blocks to the flat operations that the concrete
// interpreter runs.
//
// Dispatch is what an interpreter pays for, so each operation does as much
// arithmetic as comes free: it adds a constant, scales an index and masks its
// result. Operations ignore the bits of an operand above its width, which makes
// truncation cost nothing.
package uop

import (
	"math/bits"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// Slots are the guest's registers, then temporaries, then one that is always zero.
const (
	NumSlots = 256
	Zero     = NumSlots - 1
)

// A Code is an operation. In the comments, a, b, c and d are the contents of
// those slots, and an address is a + b<<Shift + Imm.
type Code uint8

// The operations.
const (
	AddImm     Code = iota // d = (a + Imm) & Mask; also moves, constants and masking
	Add                    // d = (a + b + Imm) & Mask
	Scale                  // d = (a + b<<Shift + Imm) & Mask
	Sub                    // d = (a - b + Imm) & Mask
	And                    // d = a & b & Mask
	Or                     // d = (a | b | Imm) & Mask
	Xor                    // d = (a ^ b ^ Imm) & Mask
	Mul                    // d = a * (b + Imm) & Mask
	ShrImm                 // d = a >> Shift & Mask
	SarImm                 // d = int64(a << Shift) >> Imm & Mask; also sign extension
	Shl                    // d = a << (b & Mask) & Mask
	Shr                    // d = a & Mask >> (b & Mask)
	Rot32                  // d = a rotated left by Shift
	Rot64                  // d = a rotated left by Shift
	Concat                 // d = (a << Shift | b & Imm) & Mask
	Merge                  // d = a &^ Mask | b & Mask
	Eq                     // d = (a == b + Imm, under Mask) ^ Flip
	Ult                    // d = (a < b + Imm, under Mask) ^ Flip
	Slt                    // d = (a << Shift < (b + Imm) << Shift, signed) ^ Flip
	Select                 // d = (a if c & 1, else b + Imm) & Mask
	Binary                 // d = Op on a and b + Imm, of Shift bits, under Mask
	Unary                  // d = Op on a & Mask, of Shift bits
	Packed                 // d = Op on lanes of Shift bits in a and b + Imm
	SignBits               // d = the signs of the lanes of Shift bits in a
	Interleave             // d = the lanes of Shift bits in a and b, in turns
	Argument               // argument Shift of the next Eval = a & Mask
	Eval                   // d = statement Imm on its arguments
	SetFlags               // FlagOp = Mask; FlagA = a; FlagB = b + Imm

	// These come before the arguments of an Eval. In the usual case they set d, and skip the next Flip operations.
	TryDouble // d = the fp.Op Shift on a and b, if the rounding mode c is to nearest
	TrySingle
	// TryExceptions gives none, if the inexact flag is set and a, b and c can raise no other. They are then zero, or
	// shifted left by Shift lie at most Mask above Imm.
	TryExceptions

	Load8 // d = the bytes at the address
	Load16
	Load32
	Load64
	Store8 // the bytes at the address = c + Mask
	Store16
	Store32
	Store64
	Trap        // leave the fast path if a & Mask is not zero
	Unspecified // d = 0; leave the fast path if a & Mask is not zero, and the state answers for other processors
	Guard       // leave the block unless a & Mask is Imm

	Jump       // to the block's target
	BranchEq   // as Eq; to the block's target if set, else to its end
	BranchUlt  // as Ult
	BranchSlt  // as Slt
	BranchTest // on (a & b & Mask == 0) ^ Flip
	Call       // to the block's target
	CallTo     // to a
	JumpTo     // to a
	Return     // to a
	Leave      // the block's exit needs the machine
)

// An Op is an operation with its operands.
type Op struct {
	Code       Code
	D, A, B, C uint8
	Shift      uint8
	Flip       uint8
	Inst       uint8 // the instruction to restart from, or a bv.Op
	Imm, Mask  uint64
}

// Operator returns the operator of a Binary, Unary or Packed operation.
func (op *Op) Operator() bv.Op { return bv.Op(op.Inst) }

// A RegSet is a set of registers.
type RegSet [2]uint64

// Has reports whether r is a member.
func (s *RegSet) Has(r ir.Reg) bool { return s[r/64%2]>>(r%64)&1 != 0 }

// Add makes r a member.
func (s *RegSet) Add(r ir.Reg) { s[r/64%2] |= 1 << (r % 64) }

// Remove takes r out.
func (s *RegSet) Remove(r ir.Reg) { s[r/64%2] &^= 1 << (r % 64) }

// Len returns the number of members.
func (s *RegSet) Len() int { return bits.OnesCount64(s[0]) + bits.OnesCount64(s[1]) }

// Meets reports whether the sets have a member in common.
func (s *RegSet) Meets(other *RegSet) bool { return s[0]&other[0]|s[1]&other[1] != 0 }

// Touched returns the registers that a block reads or writes.
func Touched(b *ir.Block) RegSet {
	var set RegSet
	for i := range b.Stmts {
		if s := &b.Stmts[i]; s.Kind == ir.Get || s.Kind == ir.Put {
			set.Add(s.Reg)
		}
	}
	for _, guard := range floatGuards(b) {
		set.Add(ir.Reg(guard.A))
	}
	return set
}
