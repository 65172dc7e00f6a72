package world

import (
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// An OutcomeKind says how a run ended.
type OutcomeKind string

// The ways in which a run ends.
const (
	Exited      OutcomeKind = "exit"
	Signalled   OutcomeKind = "signal"
	MemoryError OutcomeKind = "memory-error"
	TimedOut    OutcomeKind = "timeout"
	Idle        OutcomeKind = "idle" // the peer has hung up, and the server waits again
)

// An Outcome is the end of a run's first process.
type Outcome struct {
	Kind   OutcomeKind
	Status int      // of an exit
	Signal string   // of a death by signal, as "SIGSEGV"
	Stack  []string // innermost frame first; only the model knows it

	GoesIdle bool // after a memory error
}

// A Location is an instruction, named so that it holds wherever its module is loaded.
type Location struct {
	Module  string // the guest's path of the program or library
	Address uint64 // as objdump prints it
}

// A Frame is one level of a call stack. Outside every module, Module is empty and Address is that of the run.
type Frame struct {
	Location
	// Exact says that Address is the instruction that faulted or was interrupted, rather than a return address.
	Exact bool
	// Overflows, of the innermost frame, says that it faulted for want of stack.
	Overflows bool
}

// A Result is what a run did.
type Result struct {
	Outcome        Outcome
	Stdout, Stderr []byte
	Sent           []byte        // to the peer
	Files          []File        // the working directory afterwards, sorted by path
	Reached        []Location    // those of the watched instructions that were executed
	Consulted      Sources       // only the model knows it
	Errors         []BadAccess   // likewise
	Findings       []Finding     // likewise: its faults of every kind, memory errors included
	Frames         []Frame       // of the thread that a signal killed, innermost first, if they were asked for
	Waited         time.Duration // asleep or blocked, by the model's clock
	Limits         []Limit       // those that it met or asked about; only the model knows them
	Chance         string        // if set, only some runs of the input do this, depending on what this names
	ListedProc     bool          // it listed a directory of /proc whose names depend on the host
}

// Outputs returns the places of standard output, standard error and what was sent, in that order.
func (r *Result) Outputs() [3]*[]byte { return [...]*[]byte{&r.Stdout, &r.Stderr, &r.Sent} }

// TakeOutputs gives a result those of another.
func (r *Result) TakeOutputs(other Result) {
	for i, output := range r.Outputs() {
		*output = *other.Outputs()[i]
	}
}

// Abridged returns files with only the start of each, for a run whose bytes are not compared.
func Abridged(files []File) []File {
	const mostBytes = 4096
	short := slices.Clone(files)
	for i, f := range short {
		short[i].Data = slices.Clone(f.Data[:min(len(f.Data), mostBytes)])
	}
	return short
}

// MaxKept is the size up to which a result holds a file whole, unless the run started with a larger one.
const MaxKept = 4 << 20

// Digest returns the line that stands for the data of a larger file.
func Digest(data io.Reader) ([]byte, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, data)
	return fmt.Appendf(nil, "binexec: %d bytes with the SHA-256 %x\n", size, hash.Sum(nil)), err
}

// Forever is the wait of a run that nothing will wake.
const Forever = 100 * 365 * 24 * time.Hour

// Outwaits reports whether a native run was stopped while this one, of the same input, may have been waiting still.
func (r Result) Outwaits(native Result) bool {
	return native.Outcome.Kind == TimedOut && r.Waited > ShortWait
}

// ShortWait is the longest wait that every native run sits through.
const ShortWait = 250 * time.Millisecond

// Sources is a set of things that differ from one run of an input to the next.
type Sources uint8

// The sources.
const (
	Clock Sources = 1 << iota
	Randomness
	Host     // its processors, memory, file systems and inode numbers
	Schedule // of threads, processes, signals and timers
)

// sourceNames are in the order of the sources' bits.
func sourceNames() []string { return []string{"clock", "randomness", "host", "schedule"} }

// Names returns a word for each source in the set.
func (s Sources) Names() []string {
	var names []string
	for bit, name := range sourceNames() {
		if s&(1<<bit) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// ParseSources is the inverse of Names.
func ParseSources(names []string) (s Sources, err error) {
	for _, name := range names {
		bit := slices.Index(sourceNames(), name)
		if bit < 0 {
			return 0, fmt.Errorf("%+q is not one of %s", name, strings.Join(sourceNames(), ", "))
		}
		s |= 1 << bit
	}
	return s, nil
}

// A BadAccess is a memory error. Its stacks are innermost frame first.
type BadAccess struct {
	Kind        string   `json:"kind"` // such as "heap-overflow" or "double-free"
	Description string   `json:"description"`
	Stack       []string `json:"stack"`
	Allocated   []string `json:"allocated,omitempty"`
	Freed       []string `json:"freed,omitempty"`
}

// SetErrors gives a result its memory errors. The first becomes the outcome of a run that has ended, which keeps its status or signal.
func (r *Result) SetErrors(errors []BadAccess) {
	if r.Errors = errors; len(errors) > 0 && r.Outcome.Kind != TimedOut {
		r.Outcome.GoesIdle = r.Outcome.Native().Kind == Idle
		r.Outcome.Kind, r.Outcome.Stack = MemoryError, errors[0].Stack
	}
}
