package ir

// A FloatMode holds the control bits that decide which statements a floating-point
// instruction needs, each flipped so that zero is the mode in which a program starts.
type FloatMode uint32

// The parts of a FloatMode.
const (
	// X87Mode is the exception masks, at their places in the control word.
	X87Mode FloatMode = 0x003f
	// SSEMode is flush-to-zero, the exception masks and denormals-are-zero, at their places in MXCSR.
	SSEMode FloatMode = 0x9fc0
	// AnyFloatMode asks for a block that reads the control registers as it runs.
	AnyFloatMode FloatMode = 1 << 16
)

// The control registers as a program finds them.
const (
	InitialMXCSR      = 0x1f80
	InitialX87Control = 0x037f
)

// FloatModeOf returns the mode that the two control registers select.
func FloatModeOf(mxcsr, x87Control uint64) FloatMode {
	return FloatMode(mxcsr^InitialMXCSR)&SSEMode | FloatMode(x87Control^InitialX87Control)&X87Mode
}

// MXCSR returns the bits of that register that SSEMode covers.
func (m FloatMode) MXCSR() uint64 { return uint64((m ^ InitialMXCSR) & SSEMode) }

// X87Control returns the bits of that register that X87Mode covers.
func (m FloatMode) X87Control() uint64 { return uint64((m ^ InitialX87Control) & X87Mode) }

// TrapsOnInexact reports whether that exception of SSE is unmasked.
func (m FloatMode) TrapsOnInexact() bool { return m&(1<<12) != 0 }

// SuitsFloatMode reports whether b is the block to run in a mode.
func (b *Block) SuitsFloatMode(mode FloatMode) bool { return mode&b.FloatModeMask == b.FloatMode }
