package linux

import (
	"slices"
	"syscall"

	"github.com/binexec/binexec/posixmodel/world"
)

// failureState counts the calls that could have been made to fail.
type failureState struct {
	started  bool     // the first thread has got to the program's entry point
	injected int      // how many have failed
	uses     []uint32 // by index into world.FallibleCalls
	current  int      // one more than that index for the call in progress, or zero
}

// injectedFailure reports whether the call is to fail without effect.
func (c *call) injectedFailure() (syscall.Errno, bool) {
	state := &c.inputs.failures
	if state.injected == c.shape.MaxFailures() || !c.inFirstThread() {
		return 0, false
	}
	state.started = state.started || c.comesFromProgram()
	which := slices.IndexFunc(world.FallibleCalls(), func(f world.FallibleCall) bool { return f.Name == c.name })
	if !state.started || which < 0 {
		return 0, false
	}
	errno := c.shape.Failure(c.m.Exprs(), c.m.Branch, which, int(state.usesOf(which)))
	if state.current = which + 1; errno != 0 {
		state.injected++
	}
	return errno, errno != 0
}

func (s *failureState) usesOf(which int) uint32 {
	if which < len(s.uses) {
		return s.uses[which]
	}
	return 0
}

// countUse follows the handler, since the other side of a fork in there asks about the same use again.
func (s *failureState) countUse() {
	if which := s.current - 1; which >= 0 {
		s.uses, s.current = replaced(s.uses, which, s.usesOf(which)+1), 0
	}
}

// comesFromProgram reports whether the outermost call is the program's own, and not its loader's.
func (c *call) comesFromProgram() bool {
	addr := c.m.PC()
	for frame := c.m.CallStack(); frame != nil; frame = frame.Caller {
		addr = frame.Return
	}
	region := c.mem.RegionAt(addr)
	return region != nil && region.File == c.host.program.backing
}
