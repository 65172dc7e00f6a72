package backtrace

// A Frame is one level of a stack. What the report leaves out is zero.
type Frame struct {
	Number   int // zero only if the frame is at the instruction that stopped
	Function string
	File     string
	Line     int
	Module   string
	// Address is a return address unless the frame was interrupted. It is the run's, or if
	// Relative is set, as objdump prints it for Module. Of the frames at one address, only the innermost has it.
	Address   uint64
	Relative  bool
	CodeStart uint64 // where the run had mapped the code of Module
	Code      string // the bytes at Address
	BuildID   string // of Module, in hexadecimal
	// IsTrampoline marks the way back from a signal handler. The next frame was interrupted.
	IsTrampoline bool
}

// A Report is the stack of the thread that a report is about, and what happened there.
type Report struct {
	Frames []Frame // innermost first, inlined ones too
	IsCut  bool    // the tool had more frames to show
	Event  Event
	Signal int    // that the event raises, if that is known
	Error  string // the tool's words for the event, or the message of a panic
	Access Access
}

// An Event is what a report says has happened.
type Event string

// The events.
const (
	Unstated      Event = ""        // the report is a bare stack
	Stopped       Event = "stopped" // by a breakpoint or a user
	Killed        Event = "killed"  // by a signal
	StrayAccess   Event = "stray-access"
	StackOverflow Event = "stack-overflow"
	// Undefined is behaviour that raises Signal in most builds, as a division by zero does.
	Undefined        Event = "undefined"
	HeapOverflow     Event = "heap-overflow"
	UseAfterFree     Event = "use-after-free"
	DoubleFree       Event = "double-free"
	InvalidFree      Event = "invalid-free"
	VariableOverflow Event = "variable-overflow"
	BadIndex         Event = "bad-index"
	Panic            Event = "panic"
	OtherFault       Event = "other"
)

// An Access is what a report says of a bad read or write.
type Access struct {
	Reads, Writes bool // neither, if it does not say

	// Of a VariableOverflow.
	Variable string
	Owner    string // the function, if the variable is a local one
	Offset   int64  // of the first bad byte

	// Of a BadIndex.
	Index, Length int64
}
