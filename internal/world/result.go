package world

// An OutcomeKind says how a run ended.
type OutcomeKind string

// The ways in which a run ends.
const (
	Exited      OutcomeKind = "exit"
	Signalled   OutcomeKind = "signal"
	MemoryError OutcomeKind = "memory-error"
	TimedOut    OutcomeKind = "timeout"
)

// An Outcome is the end of a run's first process.
type Outcome struct {
	Kind   OutcomeKind
	Status int      // of an exit
	Signal string   // of a death by signal, as "SIGSEGV"
	Stack  []string // innermost frame first; only the model knows it
}

// A Location is an instruction, named so that it holds wherever its module is loaded.
type Location struct {
	Module  string // the guest's path of the program or library
	Address uint64 // as objdump prints it
}

// A Result is what a run did.
type Result struct {
	Outcome        Outcome
	Stdout, Stderr []byte
	Files          []File      // the working directory afterwards, sorted by path
	Reached        []Location  // those of the watched instructions that were executed
	Consulted      Sources     // only the model knows it
	Errors         []BadAccess // likewise
}

// Sources is a set of things that differ from one run of an input to the next.
type Sources uint8

// The sources.
const (
	Clock Sources = 1 << iota
	Randomness
	Host // its processors, memory, file systems and inode numbers
)

// A BadAccess is a memory error. Its stacks are innermost frame first.
type BadAccess struct {
	Kind                    string // such as "heap-overflow" or "double-free"
	Description             string
	Stack, Allocated, Freed []string
}
