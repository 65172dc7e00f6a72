package target

import (
	"cmp"
	"fmt"
	"slices"
	"syscall"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
)

// seekFault makes a report's target ask for what the report says has happened at its stack.
func (t *Target) seekFault() {
	c, r := t.Stack, t.Report
	c.isFault = true
	switch r.Event {
	case backtrace.Unstated:
		c.anySignal, c.MemoryError, t.Fault = true, true, "a fault"
	case backtrace.Killed, backtrace.StrayAccess:
		if c.anySignal, t.Fault = r.Signal == 0, "a fatal signal"; r.Signal != 0 {
			t.Fault = world.SignalName(r.Signal)
		}
	case backtrace.StackOverflow:
		t.Fault = "a stack overflow"
	case backtrace.Undefined:
		t.Fault, c.Blind = world.SignalName(r.Signal), "the report's fault is seen only if it raises a signal"
	case backtrace.HeapOverflow:
		t.Fault, c.errorKinds = "a heap overflow", []string{memcheck.Overflow, memcheck.Underflow}
	case backtrace.UseAfterFree:
		t.Fault, c.errorKinds = "a use after free", []string{memcheck.UseAfterFree}
		c.Blind = "once the memory is allocated again, a use after free is seen on some inputs only"
	case backtrace.DoubleFree:
		t.Fault, c.errorKinds = "a double free", []string{memcheck.DoubleFree}
	case backtrace.InvalidFree:
		t.Fault, c.errorKinds = "an invalid free", []string{memcheck.InvalidFree, memcheck.DoubleFree}
	case backtrace.VariableOverflow, backtrace.BadIndex:
		t.seekAccess()
	default:
		t.Fault, t.Unchecked = r.Error, "binexec does not check for such a fault"
	}
	if c.Overflow == Certain {
		t.Fault = "a stack overflow"
	}
	if c.MemoryError = c.MemoryError || len(c.errorKinds) > 0; len(c.errorKinds) > 0 && !c.program.ChecksHeap() {
		t.Unchecked = "the heap checks are off"
	}
	c.Blind = cmp.Or(t.Unchecked, c.Blind)
}

func (t *Target) seekAccess() {
	c, a := t.Stack, t.Report.Access
	if t.Fault = fmt.Sprintf("an access at offset %d of %s", a.Offset, a.Variable); a.Variable == "" {
		t.Fault = fmt.Sprintf("the index %d into an array of %d", a.Index, a.Length)
	}
	if c.access = newBadAccess(c.program, a, c.Levels); c.access == nil {
		t.Unchecked = "the symbols and debugging data of this build show no variable that it would leave"
		return
	}
	t.Places, c.Blind = c.access.places(), "only the report's own access is checked for, and not in every form that code can give it"
}

// IsArrival reports whether being there is all that it takes.
func (c *CallStack) IsArrival() bool { return !c.isFault && !c.MemoryError }

// IsMetAt reports whether the running state meets the stack's target at one of its places. It may fork.
func (c *CallStack) IsMetAt(m *machine.Machine) bool {
	if c.access != nil {
		return c.access.isMade(m, c)
	}
	return c.IsArrival() && c.IsAt(m)
}

// DiesBy reports whether a signal with the right stack meets the target.
func (t *Target) DiesBy(signal int) bool {
	faults := []syscall.Signal{syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGFPE, syscall.SIGILL, syscall.SIGBUS, syscall.SIGTRAP, syscall.SIGSYS}
	return t.Kind == Stack && signal != 0 && (signal == t.Number || t.Stack.anySignal && slices.Contains(faults, syscall.Signal(signal)))
}

// WantsFrames reports whether the target tells deaths apart by their stacks.
func (t *Target) WantsFrames() bool { return t.Kind == Stack && (t.Number != 0 || t.Stack.anySignal) }

// IsDeathOf reports whether a run died as the target asks, with its stack.
func (t *Target) IsDeathOf(r *world.Result) bool {
	signal, _ := world.SignalNumber(r.Outcome.Signal)
	return t.DiesBy(signal) && t.Stack.Matches(r.Frames) || t.WantsFindings() && slices.ContainsFunc(r.Findings, func(f world.Finding) bool {
		return t.HasStackOf(f) && (t.Stack.panic == nil || t.Stack.panic.hasGistOf(f.Description))
	})
}

// IsKindOf reports whether a finding is a panic or a caught signal, as the target wants.
func (t *Target) IsKindOf(f world.Finding) bool {
	signal, _ := world.SignalNumber(f.Signal)
	return t.Stack.panic != nil && f.Kind == world.PanicFinding || f.Caught != nil && t.DiesBy(signal)
}

// HasStackOf is IsKindOf for one with the target's stack. It passes over a panic's message, which is printed later.
func (t *Target) HasStackOf(f world.Finding) bool {
	if t.Stack.panic != nil {
		return t.IsKindOf(f) && t.Stack.panic.isAt(f.Stack)
	}
	return t.IsKindOf(f) && t.Stack.Matches(f.Caught)
}

// WantsFindings reports whether the target may be met by a run that ends otherwise than by its fault: a panic, or a signal that a handler caught.
func (t *Target) WantsFindings() bool {
	return t.Kind == Stack && t.Report != nil && (t.WantsFrames() || t.Stack != nil && t.Stack.panic != nil)
}

// IsErrorAt reports whether the running state meets the target by the memory error that it is making, or may make, at a site.
func (t *Target) IsErrorAt(m *machine.Machine, site machine.Site) bool {
	c := t.Stack
	if t.Kind != Stack || !c.MemoryError || !c.IsAt(m) {
		return false
	}
	return len(c.errorKinds) == 0 || !slices.ContainsFunc(c.program.Errors(m.State(), new(world.Result)), func(e memcheck.Error) bool {
		// A copy may leave both its blocks, and only one of those errors is recorded.
		isOpposite := !c.Levels[0].Calls && (e.Reads && t.Report.Access.Writes || !e.Reads && t.Report.Access.Reads)
		return e.Site == site && (isOpposite || !slices.Contains(c.errorKinds, e.Kind))
	})
}
