package target

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
)

// FromCrash returns the target of crashing as a process did. Its frames are innermost first.
func FromCrash(program *guest.Program, text string, signal int, frames []world.Frame) (*Target, error) {
	if len(frames) == 0 {
		return nil, errors.New("the call stack is empty, so there is nothing to head for")
	}
	own, callee := split(program, frames)
	stack := CallStack{Callee: callee}
	if frames[0].Overflows {
		stack.Overflow = Certain
	}
	if repeated := recurring(frames); len(repeated) > 0 {
		stack.Recursion = []Level{levelOf(repeated[0])}
		own = wayInto(own, repeated)
	} else if own = intact(program, own); len(own) == 0 && (frames[0].Module != "" || signal == 0) {
		return nil, fmt.Errorf("no frame of the call stack lies in %s or in a library other than the C runtime, so there is nothing to head for",
			program.Main().Name)
	}
	for _, f := range own {
		stack.Levels = append(stack.Levels, levelOf(f))
	}
	t := FromStack(program, text, signal, stack)
	t.HeapAbort = signal == int(syscall.SIGABRT) && allocatorDepth(program, frames) > 0
	return t, nil
}

func levelOf(f world.Frame) Level {
	return Level{Module: f.Module, Spans: []Span{interval.Of(inProgress(f), inProgress(f)+1)}, Calls: !f.Exact}
}

// split returns the frames that are the program's or its libraries', and the runtime function that the innermost called.
func split(program *guest.Program, frames []world.Frame) (own []world.Frame, callee world.Location) {
	for i := max(allocatorDepth(program, frames), chosenDepth(program, frames)); i < len(frames); i++ {
		f := frames[i]
		if m := program.Module(f.Module); !strings.HasPrefix(f.Module, "/") || m != nil && m.IsRuntime {
			continue
		}
		if len(own) == 0 && i > 0 {
			callee = publicFunction(program, frames[i-1])
		}
		own = append(own, f)
	}
	return own, callee
}

// publicFunction returns the entry of a runtime frame's function, if it is the same on every
// processor. The variants, such as __strlen_avx2, have no name or a reserved one.
func publicFunction(program *guest.Program, f world.Frame) world.Location {
	if m := program.Module(f.Module); m != nil && m.IsRuntime {
		symbol, ok := m.File.SymbolAt(inProgress(f))
		if ok && !symbol.Indirect && inProgress(f)-symbol.Addr < symbol.Size && !strings.HasPrefix(symbol.Name, "__") {
			return Place{m, symbol.Addr}.Location()
		}
	}
	return world.Location{}
}

// allocatorDepth returns how many of the innermost frames are glibc's allocator and its way to abort.
func allocatorDepth(program *guest.Program, frames []world.Frame) (depth int) {
	const longestAbort = 8 // frames from the allocator to the signal
	for i, f := range frames {
		m := program.Module(f.Module)
		switch {
		case m != nil && program.IsAllocator(m.Site(inProgress(f))):
			depth = i + 1
		case depth > 0 || i >= longestAbort || m != nil && !m.IsRuntime && !isStatic(program):
			return depth
		}
	}
	return depth
}

func isStatic(program *guest.Program) bool { return program.Main().File.Interpreter == "" }

// chosenDepth returns how many of a static program's innermost frames lie below a call through an IFUNC stub.
func chosenDepth(program *guest.Program, frames []world.Frame) int {
	const deepest = 6 // such routines call little
	if !isStatic(program) {
		return 0
	}
	graph := program.Main().Graph()
	for i := min(deepest, len(frames)-1); i > 0; i-- {
		call := graph.BlockAt(inProgress(frames[i]))
		if frames[i].Exact || call == nil || call.Callee == nil {
			continue
		}
		direct := tailCalled(call.Callee)
		inner := graph.BlockAt(inProgress(frames[i-1]))
		if slices.ContainsFunc(direct, isStub) && (inner == nil || isStub(inner.Function) || !slices.Contains(direct, inner.Function)) {
			return i
		}
	}
	return 0
}

func isStub(f *cfg.Function) bool { return f.Chooses }

// tailCalled returns a function and those that it may jump to, as far as stubs.
func tailCalled(f *cfg.Function) []*cfg.Function {
	found := []*cfg.Function{f}
	for i := 0; i < len(found); i++ {
		for _, b := range found[i].Blocks {
			if b.Kind == cfg.TailCall && b.Callee != nil && !isStub(found[i]) && !slices.Contains(found, b.Callee) {
				found = append(found, b.Callee)
			}
		}
	}
	return found
}

// intact cuts a stack at the first return address that follows no call: from there on it was overwritten, or misread.
func intact(program *guest.Program, frames []world.Frame) []world.Frame {
	for i, f := range frames {
		m := program.Module(f.Module)
		if m == nil || f.Exact || i+1 < len(frames) && frames[i+1].Exact { // the last is the way back from a signal handler
			continue
		}
		_, _, isCode := m.File.Code(inProgress(f))
		if b := m.Graph().BlockAt(inProgress(f)); !isCode || b != nil && (b.Kind != cfg.Call || b.Addr+b.Size != f.Address) {
			return frames[:i]
		}
	}
	return frames
}

// recurring returns the frames that fill a stack that has overflowed, the most frequent first, or else none.
func recurring(frames []world.Frame) []world.Frame {
	const fewRepeats = 4
	if len(frames) == 0 || !frames[0].Overflows {
		return nil
	}
	counts := map[world.Frame]int{}
	var repeated []world.Frame
	for _, f := range frames {
		if counts[f]++; counts[f] == max(fewRepeats, len(frames)/100) {
			repeated = append(repeated, f)
		}
	}
	slices.SortStableFunc(repeated, func(a, b world.Frame) int { return counts[b] - counts[a] })
	return repeated
}

// wayInto returns the frames of an overflowed stack from the outermost to the first return to the recursion's main frame.
func wayInto(own, repeated []world.Frame) []world.Frame {
	for i, f := range slices.Backward(own) {
		if f == repeated[0] {
			if slices.Contains(repeated, own[len(own)-1]) {
				return own[i : i+1] // the unwinder gave up inside the recursion
			}
			return own[i:]
		}
	}
	return own
}
