package target

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
)

// A Span is of addresses as objdump prints them.
type Span = interval.Range[uint64]

// A Level is one frame of a stack that is sought. A frame is at it if the instruction
// that it is in the middle of (the call, for a return address) ends or starts in a span.
type Level struct {
	Module string // the guest's path
	Spans  []Span
	// Calls says that the frame has called another. Otherwise it may have been interrupted, or be the last.
	Calls bool
	// Optional says that a real stack may lack the frame, as it does one that made a tail call.
	Optional bool
	// AfterGap says that frames which are not listed may lie between this one and those further in.
	AfterGap bool
}

// A CallStack is the part of a stack that is compared. Frames beyond its outermost are not.
type CallStack struct {
	Levels []Level // innermost first, without the runtime's
	// Callee is the entry of the runtime function that the innermost level has called, if that is known.
	Callee world.Location
	// Overflow says whether the fault is for want of stack.
	Overflow Likelihood
	// Recursion is met by any overflow in which a frame at one of these recurs. Levels then only lead the way there.
	Recursion []Level
	// MemoryError, with no signal, says that being there is not enough: the run must make a memory error there.
	MemoryError bool
	// IsInferred says that lines or names placed some frame, and its address did not bear them out.
	// The report may then be of a build in which they mean other code.
	IsInferred bool
	// Blind says why a search that finds nothing has not shown the fault to be absent, if that is so.
	Blind string

	isFault    bool
	anySignal  bool
	errorKinds []string // of the MemoryError; none stand for all
	access     *badAccess
	panic      *reportedPanic

	program *guest.Program
	places  []uint64 // the innermost level's, as addresses of a run
}

// FromStack returns the target of dying by a signal with a stack or, if signal is zero, of being there.
func FromStack(program *guest.Program, text string, signal int, stack CallStack) *Target {
	t := &Target{Text: text, Kind: Stack, Number: signal, Stack: &stack}
	if stack.program, stack.isFault = program, signal != 0; len(stack.Levels) == 0 {
		return t
	}
	places := stack.Levels[0].places(program)
	for _, p := range places {
		stack.places = append(stack.places, p.Module.Bias+p.Addr)
	}
	if signal == 0 {
		t.Places = places
	}
	return t
}

// inProgress returns an address within the instruction that a frame is executing.
func inProgress(f world.Frame) uint64 {
	if f.Exact {
		return f.Address
	}
	return f.Address - 1
}

func (l Level) covers(addr uint64) bool {
	return slices.ContainsFunc(l.Spans, func(s Span) bool { return s.Holds(addr) })
}

func (l Level) holds(f world.Frame) bool { return l.Module == f.Module && l.covers(inProgress(f)) }

// places returns, for each block of a level, the instruction at which a run is there.
func (l Level) places(program *guest.Program) []Place {
	m := program.Module(l.Module)
	if m == nil {
		return nil
	}
	var addrs []uint64
	for b, span := range blocksIn(m, l.Spans) {
		starts := m.Graph().Instructions(b)
		if i, _ := slices.BinarySearch(starts, span.Start); !l.Calls && i < len(starts) && starts[i] < span.End {
			addrs = append(addrs, starts[i])
		} else if b.Kind == cfg.Call && b.Addr+b.Size <= span.End {
			addrs = append(addrs, b.Last)
		}
	}
	return placesIn(m, addrs)
}

// Matches compares the frames of a run that died.
func (c *CallStack) Matches(frames []world.Frame) bool {
	if !c.Overflow.admits(frames) {
		return false
	}
	if slices.ContainsFunc(recurring(frames), func(f world.Frame) bool {
		return slices.ContainsFunc(c.Recursion, func(l Level) bool { return l.holds(f) })
	}) {
		return true
	}
	own, callee := split(c.program, frames)
	if callee != (world.Location{}) && c.Callee != (world.Location{}) && callee != c.Callee {
		return false
	}
	if len(c.Levels) == 0 {
		return len(frames) > 0 && frames[0].Module == "" // all that is known is that control was lost
	}
	return startsWith(own, c.Levels)
}

// IsAt reports whether the running state has the stack.
func (c *CallStack) IsAt(m *machine.Machine) bool {
	// A level's span may hold only the end of a call, which a state that is about to make it is in the middle of too.
	if len(c.Levels) > 0 && c.Levels[0].Calls && slices.Contains(c.places, m.PC()) {
		module := c.program.ModuleAt(m.PC())
		b := module.Graph().BlockAt(m.PC() - module.Bias)
		return c.hasCallers(m, c.frameAt(module.Bias+b.Addr+b.Size, false))
	}
	return len(c.Levels) > 0 && c.hasCallers(m, c.frameAt(m.PC(), true))
}

// frameAt names an address of a run. Outside the modules the frame is blank.
func (c *CallStack) frameAt(addr uint64, exact bool) world.Frame {
	if module := c.program.ModuleAt(addr); module != nil {
		return world.Frame{Location: Place{module, addr - module.Bias}.Location(), Exact: exact}
	}
	return world.Frame{}
}

// hasCallers reports whether a frame, with the running state's open calls, makes the stack.
func (c *CallStack) hasCallers(m *machine.Machine, innermost world.Frame) bool {
	frames := []world.Frame{innermost}
	for f := m.CallStack(); f != nil; f = f.Caller {
		frames = append(frames, c.frameAt(f.Return, false))
	}
	levels := slices.Clone(c.Levels)
	for i := 1; i < len(levels); i++ {
		// The shadow stack has only calls, so it lacks a frame that a signal interrupted.
		levels[i].Optional = levels[i].Optional || !levels[i].Calls
	}
	own, _ := split(c.program, frames)
	return startsWith(own, levels)
}

// startsWith reports whether the innermost frames are at the levels.
func startsWith(frames []world.Frame, levels []Level) bool {
	used := make([]bool, len(frames)+1) // the numbers of frames that the levels so far can account for
	used[0] = true
	for _, l := range levels {
		next, reachable := make([]bool, len(used)), false
		for i := range used {
			reachable = used[i] || reachable && l.AfterGap
			if reachable && l.Optional {
				next[i] = true
			}
			if reachable && i < len(frames) && l.holds(frames[i]) {
				next[i+1] = true
			}
		}
		if used = next; !slices.Contains(used, true) {
			return false
		}
	}
	return true
}
