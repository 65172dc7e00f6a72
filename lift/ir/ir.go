// Package ir is the intermediate representation of x86-64 code: straight-line
// blocks in single-assignment form, over values of at most 64 bits.
//
// Load, Store, Trap and Unspecified statements are restart points. When one is reached, the
// registers hold what they held before its instruction began (dead flags
// aside), and running that instruction again from its start does no harm. A
// fault, a fork or a change of interpreter therefore needs only an address.
package ir

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// A Value is the index of the statement that computes it.
type Value uint16

// A Kind says what a statement does, and which of its fields count.
type Kind uint8

// The kinds of statement.
const (
	Const       Kind = iota // Literal
	Get                     // Reg as the block found it, 64 bits; precedes any Put of Reg
	Put                     // Reg = Args[0], 64 bits
	Load                    // Width (8, 16, 32 or 64) bits at address Args[0]
	Store                   // Args[1], of Width bits, to address Args[0]
	Compute                 // Op on Args; Extract starts at bit Low
	Packed                  // bv.Packed(Op, Lane, Args[0], Args[1])
	SignBits                // bv.SignBits(Lane, Args[0]), 64/Lane bits wide
	Interleave              // bv.Interleave(Lane, Args[0], Args[1])
	Call                    // Func on Args
	Trap                    // raise Fault if the bit Args[0] is set; FaultSIMD first sets the exception flags Args[1]
	Unspecified             // zero, where a real processor may give any bits of Args[0]: see Variation
)

// A Stmt is one step of a block.
type Stmt struct {
	Kind      Kind
	Op        bv.Op
	Width     uint8 // of the result, or of what is stored
	Low       uint8
	Lane      uint8
	Reg       Reg
	Fault     Fault
	Inst      uint8 // the index in Block.Insts of the instruction that it stems from
	Func      fp.Func
	Variation Variation
	Args      [4]Value
	Literal   uint64
}

// Operands returns the values that s uses.
func (s *Stmt) Operands() []Value {
	count := 1
	switch s.Kind {
	case Const, Get:
		count = 0
	case Store, Packed, Interleave:
		count = 2
	case Call:
		count = s.Func.Arity()
	case Trap:
		count += int(bv.Bool(s.Fault == FaultSIMD))
	case Compute:
		switch {
		case s.Op.IsBinary() || s.Op == bv.Concat:
			count = 2
		case s.Op == bv.Select || s.Op == bv.UDivWide || s.Op == bv.URemWide:
			count = 3
		}
	}
	return s.Args[:count]
}

// IsRestartPoint reports whether execution can leave the block at s.
func (s *Stmt) IsRestartPoint() bool {
	return s.Kind == Load || s.Kind == Store || s.Kind == Trap || s.Kind == Unspecified
}

// A Fault is a processor exception.
type Fault uint8

// The faults.
const (
	FaultPage       Fault = iota // raised by memory accesses, not by Trap
	FaultDivide                  // #DE
	FaultProtection              // #GP: a misaligned vector, a privileged instruction
	FaultOpcode                  // #UD
	FaultBreakpoint              // #BP
	FaultX87                     // #MF: an unmasked exception of an earlier x87 instruction
	FaultSIMD                    // #XM: an unmasked exception of SSE or AVX
	FaultUnmodelled              // no exception: the processor would go on in a way that has no translation
)

// An ExitKind says how control leaves a block.
type ExitKind uint8

// The exits. The last instruction's effects on registers and memory are in the
// statements, except where a comment lists them.
const (
	ExitJump      ExitKind = iota // to Target
	ExitBranch                    // to the constant Target if the bit Cond is set, else to End
	ExitCall                      // to Target, with End pushed
	ExitReturn                    // to Target, which was popped
	ExitSyscall                   // the kernel sets rax, rcx and r11; then to End
	ExitCPUID                     // sets rax, rbx, rcx and rdx; then to End
	ExitXGetBV                    // sets rax and rdx; then to End
	ExitTimestamp                 // sets rax and rdx; then to End
	ExitFault                     // the last instruction always raises Fault
	ExitUnknown                   // the block's only instruction, Text, has no semantics here
)

// An Exit ends a block.
type Exit struct {
	Kind   ExitKind
	Cond   Value
	Target Value
	Fault  Fault
	Text   string
}

// A Block is the meaning of a run of instructions that is entered at the top.
type Block struct {
	Insts []uint64 // the address of each instruction; never empty
	End   uint64   // the address after the last one
	Stmts []Stmt
	Exit  Exit

	Conditions []Condition

	// ReadsFlags says that the block uses flags that were set before it. It is
	// then valid only while the FlagOp slot holds FlagOp.
	ReadsFlags bool
	FlagOp     uint64

	// FloatModeMask has the bits of the mode that the block relies on, and FloatMode their values.
	FloatMode, FloatModeMask FloatMode
}

// Addr returns the address of the block's first instruction.
func (b *Block) Addr() uint64 { return b.Insts[0] }

// Last returns the address of the block's last instruction.
func (b *Block) Last() uint64 { return b.Insts[len(b.Insts)-1] }

// Eval computes a Compute, Packed, SignBits, Interleave, Call or Unspecified statement of b
// from concrete operands.
func (b *Block) Eval(s *Stmt, args *[4]uint64) uint64 {
	x, y := args[0], args[1]
	switch s.Kind {
	case Packed:
		return bv.Packed(s.Op, s.Lane, x, y)
	case SignBits:
		return bv.SignBits(s.Lane, x)
	case Interleave:
		return bv.Interleave(s.Lane, x, y)
	case Call:
		return s.Func.Eval(*args)
	case Unspecified:
		return 0
	}
	switch s.Op {
	case bv.ZExt:
		return x
	case bv.SExt:
		return uint64(bv.Signed(x, b.Stmts[s.Args[0]].Width)) & bv.Mask(s.Width)
	case bv.Extract:
		return x >> s.Low & bv.Mask(s.Width)
	case bv.Concat:
		return x<<b.Stmts[s.Args[1]].Width | y
	case bv.Select:
		return args[2-x&1]
	case bv.UDivWide, bv.URemWide:
		return bv.DivideWide(s.Op, x, y, args[2])
	}
	if s.Op.IsUnary() {
		return bv.Unary(s.Op, s.Width, x)
	}
	return bv.Binary(s.Op, b.Stmts[s.Args[0]].Width, x, y)
}
