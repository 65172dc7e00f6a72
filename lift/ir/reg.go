package ir

import "fmt"

// A Reg is a 64-bit slot of processor state. Wider registers take several.
type Reg uint8

// The slots. General registers are in encoding order.
const (
	RAX Reg = iota
	RCX
	RDX
	RBX
	RSP
	RBP
	RSI
	RDI
	R8
	R9
	R10
	R11
	R12
	R13
	R14
	R15
	FSBase
	GSBase

	// The arithmetic flags are kept as the operation that last set them, and its operands.
	FlagOp // always concrete; FlagsExplicit or a value private to the lifter
	FlagA
	FlagB
	FlagC

	Direction // DF, as 0 or 1
	MXCSR     // without the exception flags

	// FirstWide is the first vector or x87 slot.
	FirstWide
)

// ArgumentRegisters returns those that hold a function's integer arguments, in order.
func ArgumentRegisters() []Reg { return []Reg{RDI, RSI, RDX, RCX, R8, R9} }

// The vector and x87 slots.
const (
	X87Control = FirstWide + 32 + iota
	X87Status  // with the top-of-stack field, and without the exception flags
	X87Tags    // bit i is set when st(i) holds a value

	Entropy Reg = 62 // the state of the generator behind rdrand and rdseed

	firstUpperLane Reg = 64
	firstX87       Reg = 96

	SystemFlags Reg = firstX87 + 16 // NT and ID, at their places in RFLAGS

	// NumRegs is the number of slots.
	NumRegs = 117
)

// The exception flags of a floating-point unit are the low six bits of its two slots, joined by "or".
// Arithmetic only ever adds to the second. A machine may therefore move bits from there to the first.
const (
	SSEFlags Reg = SystemFlags + 1 + iota
	X87Flags
	SSERaised
	X87Raised
)

// FlagsLost is a bit of SSEFlags and X87Flags that a machine sets when it has given up tracking them.
const FlagsLost = 1 << 8

// IsRaised reports whether r is SSERaised or X87Raised.
func (r Reg) IsRaised() bool { return r >= SSERaised }

// Flags returns the slot that goes with SSERaised or X87Raised.
func (r Reg) Flags() Reg { return r - SSERaised + SSEFlags }

// FlagsExplicit is the FlagOp under which FlagA holds the arithmetic flags as RFLAGS lays them out.
const FlagsExplicit = 0

// Vector returns the slot of one 64-bit quarter (0 to 3) of ymm<n>.
func Vector(n, quarter int) Reg {
	if quarter < 2 {
		return FirstWide + Reg(2*n+quarter)
	}
	return firstUpperLane + Reg(2*n+quarter-2)
}

// IsVector reports whether r is a quarter of a vector register.
func (r Reg) IsVector() bool {
	return r >= FirstWide && r < X87Control || r >= firstUpperLane && r < firstX87
}

// X87Significand returns the slot of the low 64 bits of st(i). Slots are
// numbered from the top of the stack, so a push moves their contents.
func X87Significand(i int) Reg { return firstX87 + Reg(2*i) }

// X87Exponent returns the slot of the sign and exponent of st(i).
func X87Exponent(i int) Reg { return firstX87 + Reg(2*i+1) }

var regNames = [...]string{
	"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
	"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
	"fs_base", "gs_base", "flags.op", "flags.a", "flags.b", "flags.c", "df", "mxcsr",
	X87Control: "x87.control", X87Status: "x87.status", X87Tags: "x87.tags", Entropy: "entropy",
	SystemFlags: "flags.system", SSEFlags: "sse.flags", X87Flags: "x87.flags", SSERaised: "sse.raised", X87Raised: "x87.raised",
}

func (r Reg) String() string {
	switch {
	case int(r) < len(regNames) && regNames[r] != "":
		return regNames[r]
	case r >= firstX87:
		return fmt.Sprintf("st%d.%s", (r-firstX87)/2, [...]string{"significand", "exponent"}[r%2])
	case r >= firstUpperLane:
		return fmt.Sprintf("ymm%d.%d", (r-firstUpperLane)/2, 2+r%2)
	}
	return fmt.Sprintf("xmm%d.%d", (r-FirstWide)/2, r%2)
}
