package machine

import (
	"math"

	"github.com/binexec/binexec/binexec/native"
	"github.com/binexec/binexec/lift/ir"
)

// A Frame is a call that has not returned. Frames are immutable and shared between states.
type Frame struct {
	Return uint64 // the address after the call
	Callee uint64 // the call's target; tail calls do not change it
	SP     uint64 // where Return was pushed
	Caller *Frame
	Depth  int
}

// A callStack follows calls without allocating: frames become a linked list
// only when someone asks. A frame lives as long as its return address is on the
// stack, so longjmp and exceptions need no care.
type callStack struct {
	older  *Frame
	recent []native.Call // the first open of them have not returned
	open   int
}

func (c *callStack) reset(top *Frame) { c.older, c.open = top, 0 }

// reserve makes sure that the next push succeeds.
func (c *callStack) reserve() {
	if c.open == len(c.recent) {
		// Generated code looks at the call before the first, and so needs no test for an empty list.
		longer := make([]native.Call, 1+2*c.open+16)
		longer[0].SP = math.MaxUint64
		copy(longer[1:], c.recent)
		c.recent = longer[1:]
	}
}

// push records a call, unless that would need memory.
func (c *callStack) push(returnTo, callee, sp uint64) bool {
	c.unwindRecent(sp + 1)
	if c.open == len(c.recent) {
		return false
	}
	c.recent[c.open] = native.Call{Return: returnTo, Callee: callee, SP: sp}
	c.open++
	return true
}

// unwind drops the frames below sp.
func (c *callStack) unwind(sp uint64) {
	c.unwindRecent(sp)
	c.unwindOlder(sp)
}

func (c *callStack) unwindRecent(sp uint64) {
	for c.open > 0 && c.recent[c.open-1].SP < sp {
		c.open--
	}
}

// CallStack returns the running thread's innermost frame, or nil.
func (m *Machine) CallStack() *Frame {
	c := &m.calls
	if !m.symbolic.Has(ir.RSP) {
		c.unwind(m.slots[ir.RSP])
	}
	for _, call := range c.recent[:c.open] {
		c.unwindOlder(call.SP + 1)
		frame := &Frame{Return: call.Return, Callee: call.Callee, SP: call.SP, Caller: c.older, Depth: 1}
		if c.older != nil {
			frame.Depth += c.older.Depth
		}
		c.older = frame
	}
	c.open = 0
	return c.older
}

func (c *callStack) unwindOlder(sp uint64) {
	for c.older != nil && c.older.SP < sp {
		c.older = c.older.Caller
	}
}

// ForgetCalls empties the running thread's call stack.
func (m *Machine) ForgetCalls() { m.calls.reset(nil) }

// NoteCall records a call that the OS has made, whose return address is at sp.
func (m *Machine) NoteCall(returnTo, callee, sp uint64) {
	m.calls.reserve()
	m.calls.push(returnTo, callee, sp)
}

// MayHaveReturnedFrom reports whether the return that has just popped sp may have ended a
// call that pushed another address there. Ended calls are remembered only for a while.
func (m *Machine) MayHaveReturnedFrom(sp uint64, known *Frame) bool {
	if c := &m.calls; c.open < len(c.recent) && c.recent[c.open].SP == sp {
		return c.recent[c.open].Return != m.pc
	}
	for _, f := range [...]*Frame{known, m.state.context.calls} {
		for f != nil && f.SP < sp {
			f = f.Caller
		}
		if f != nil && f.SP == sp {
			return f.Return != m.pc
		}
	}
	return false
}
