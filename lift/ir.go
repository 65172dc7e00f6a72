package lift

import (
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
)

// A Block is the meaning of a run of instructions that is entered at the top. It has these fields and methods:
//
//	Insts      []uint64     the address of each instruction; never empty
//	End        uint64       the address after the last one
//	Stmts      []Stmt       in single-assignment form, over values of at most 64 bits
//	Exit       Exit
//	Conditions []Condition
//	ReadsFlags bool         it uses flags that were set before it, and so holds only while
//	FlagOp     uint64       the slot flags.op has this value
//
//	SuitsFloatMode(mode FloatMode) bool                 whether Lift gives this block for that mode too
//	Addr() uint64                                       the address of the first instruction
//	String() string                                     the statements of each instruction, under its address
//	Listing(heading func(addr uint64) string) string    likewise, under other headings
//	Eval(s *Stmt, operands *[4]uint64) uint64           the result of a Compute, Packed, SignBits, Interleave, Call or Unspecified
//	Validate() error
type Block = ir.Block

// A Stmt is one step of a block. Its Kind says which of its other fields count:
//
//	Kind    Kind
//	Inst    uint8      the index in Block.Insts of its instruction
//	Width   uint8      in bits: of the result, or of what is stored
//	Args    [4]Value   Operands() returns those in use
//	Literal uint64
//	Reg     Reg
//	Op      Op
//	Low     uint8
//	Lane    uint8
//	Func    Func
//	Fault   Fault
type Stmt = ir.Stmt

// A Value is the index in Block.Stmts of the statement that computes it.
type Value = ir.Value

// A Kind says what a statement does.
type Kind = ir.Kind

// The kinds of statement.
const (
	Const      Kind = ir.Const      // Literal
	Get        Kind = ir.Get        // Reg, as the block found it
	Put        Kind = ir.Put        // Reg = Args[0]
	Load       Kind = ir.Load       // Width bits at the address Args[0]
	Store      Kind = ir.Store      // Args[1] to the address Args[0]
	Compute    Kind = ir.Compute    // Op on Args; extract starts at bit Low
	Packed     Kind = ir.Packed     // Op on each pair of lanes of Lane bits
	SignBits   Kind = ir.SignBits   // the top bit of each lane of Lane bits
	Interleave Kind = ir.Interleave // the lanes of the 32-bit Args[0] and Args[1], in turns
	Call       Kind = ir.Call       // Func on Args
	Trap       Kind = ir.Trap       // raise Fault if the bit Args[0] is set; "#XM" first adds Args[1] to the slot sse.raised

	// Unspecified is zero, where a real processor may give any of the bits of Args[0].
	Unspecified Kind = ir.Unspecified
)

// A FloatMode says which floating-point exceptions are unmasked, and whether denormal numbers are flushed.
type FloatMode = ir.FloatMode

// FloatModeOf returns the mode that MXCSR and the x87's control word select.
func FloatModeOf(mxcsr, x87Control uint64) FloatMode { return ir.FloatModeOf(mxcsr, x87Control) }

// An Exit ends a block:
//
//	Kind   ExitKind
//	Target Value      if HasTarget()
//	Cond   Value
//	Fault  Fault
//	Text   string
type Exit = ir.Exit

// An ExitKind says how control leaves a block.
type ExitKind = ir.ExitKind

// The kinds of exit.
const (
	ExitJump      ExitKind = ir.ExitJump      // to Target
	ExitBranch    ExitKind = ir.ExitBranch    // to the constant Target if the bit Cond is set, else to End
	ExitCall      ExitKind = ir.ExitCall      // to Target, with End pushed
	ExitReturn    ExitKind = ir.ExitReturn    // to Target, which was popped
	ExitSyscall   ExitKind = ir.ExitSyscall   // the kernel sets rax, rcx and r11; then to End
	ExitCPUID     ExitKind = ir.ExitCPUID     // sets rax, rbx, rcx and rdx; then to End
	ExitXGetBV    ExitKind = ir.ExitXGetBV    // sets rax and rdx; then to End
	ExitTimestamp ExitKind = ir.ExitTimestamp // sets rax and rdx; then to End
	ExitFault     ExitKind = ir.ExitFault     // the last instruction always raises Fault
	ExitUnknown   ExitKind = ir.ExitUnknown   // the only instruction, Text, has no translation
)

// A Condition is a bit by which an instruction such as cmov chooses its result:
//
//	Inst    uint8   the index in Block.Insts
//	Bit     Value
//	Negated bool    the condition holds when Bit is clear
type Condition = ir.Condition

// These are told apart by their String methods, which give the names that a listing shows. Their numbers may change.
type (
	// A Reg is a 64-bit slot of the processor's state, such as "rax", "flags.a" or "xmm0.1".
	Reg = ir.Reg
	// An Op is an operator on bit-vectors, such as "add", "ult" or "extract".
	Op = bv.Op
	// A Func is a floating-point function.
	Func = fp.Func
	// A Fault is a processor exception, such as "#DE".
	Fault = ir.Fault
)
