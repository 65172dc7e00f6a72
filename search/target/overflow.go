package target

import (
	"slices"
	"syscall"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/unwind"
	"github.com/binexec/binexec/posixmodel/world"
)

// A Likelihood says whether a fault is a stack overflow.
type Likelihood uint8

// Possible is for a report that does not tell, and whose stack is shorter than that of a runaway recursion.
const (
	Excluded Likelihood = iota
	Possible
	Certain
)

// admits reports whether a run's fault is of the right sort.
func (l Likelihood) admits(frames []world.Frame) bool {
	if len(frames) == 0 || !frames[0].Overflows {
		return l != Certain
	}
	return l == Certain || l == Possible && len(frames) < unwind.MaxFrames
}

// overflowOf judges a report's fault. depth is the outermost of its frames that recur, if any do.
func (r *resolver) overflowOf(report *backtrace.Report, frames []backtrace.Frame) (_ Likelihood, depth int, recurs bool) {
	const deep, fewRepeats = 512, 4
	counts, most := map[backtrace.Frame]int{}, 0
	for i, f := range frames {
		f.Number = 0
		if counts[f]++; counts[f] >= most {
			depth, most = i, counts[f]
		}
	}
	last := frames[len(frames)-1]
	outermost := last.Number
	last.Number = 0
	isCut := report.IsCut || counts[last] > 1 // a whole stack does not end in a recursion
	switch isDeep := most >= fewRepeats && (outermost >= deep || isCut && most >= len(frames)/3); {
	case report.Event == backtrace.StackOverflow && most < fewRepeats:
		return Certain, 0, true // valgrind and the kernel show one frame
	case report.Event == backtrace.StackOverflow:
		return Certain, depth, true
	case report.Event != backtrace.Killed && report.Event != backtrace.Unstated, report.Signal != 0 && report.Signal != int(syscall.SIGSEGV), !r.mayGrowStack(frames):
		return Excluded, 0, false
	case isDeep && (isCut || outermost >= unwind.MaxFrames):
		return Certain, depth, true
	default:
		return Possible, depth, isDeep
	}
}

// mayGrowStack is false if the report's addresses lead to an instruction that cannot be the first to touch a page of the stack.
func (r *resolver) mayGrowStack(frames []backtrace.Frame) bool {
	if len(r.placed[0]) == 0 || frames[0].Number != 0 || len(frames) > 1 && len(r.placed) < 2 {
		return true
	}
	m, addr := r.placed[0][0].Module, r.placed[0][0].Addr
	hasDynamicFrame := slices.ContainsFunc(instructionsIn(m, spansOf(holdersOf(m, []uint64{addr}))), func(in instruction) bool {
		_, byRegister := in.Args[1].(x86asm.Reg)
		return in.Op == x86asm.SUB && in.Args[0] == x86asm.RSP && byRegister
	})
	return hasDynamicFrame || slices.ContainsFunc(instructionsIn(m, []Span{interval.Of(addr, addr+1)}), func(in instruction) bool {
		return in.Op == x86asm.PUSH || in.Op == x86asm.CALL || slices.ContainsFunc(in.Args[:], func(arg x86asm.Arg) bool {
			mem, _ := arg.(x86asm.Mem)
			return mem.Base == x86asm.RSP || mem.Base == x86asm.RBP || mem.Segment == x86asm.ES
		})
	})
}
