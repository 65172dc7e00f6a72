package sandbox

import (
	"fmt"
	"math"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// An injector makes system calls of the guest's first thread fail.
type injector struct {
	started bool // the program's entry point has been reached
	pending map[use]unix.Errno
	counts  map[uint64]int // by the call's number
}

type use struct {
	number uint64
	index  int
}

func newInjector(failures []world.Failure) (*injector, error) {
	in := &injector{pending: make(map[use]unix.Errno), counts: make(map[uint64]int)}
	calls := world.FallibleCalls()
	for _, f := range failures {
		i := slices.IndexFunc(calls, func(c world.FallibleCall) bool { return c.Name == f.Call })
		if i < 0 {
			return nil, fmt.Errorf("%+q is not a system call that can be made to fail", f.Call)
		}
		in.pending[use{calls[i].Number, f.Index}] = f.Errno
	}
	return in, nil
}

func (in *injector) isPending() bool { return len(in.pending) > 0 }

// inject counts a call that is being entered. If that is to fail, it changes the registers and reports so.
func (in *injector) inject(regs *unix.PtraceRegs) bool {
	if !in.started {
		return false
	}
	this := use{regs.Orig_rax, in.counts[regs.Orig_rax]}
	in.counts[this.number]++
	errno, fails := in.pending[this]
	if fails {
		delete(in.pending, this)
		regs.Orig_rax, regs.Rax = math.MaxUint64, -uint64(errno) // Linux skips call -1, and leaves the result alone
	}
	return fails
}

// returned takes back the count of a call that a signal interrupted, since it may be entered again.
func (in *injector) returned(regs *unix.PtraceRegs) {
	const restartSystemCall = 512
	if in.started && -regs.Rax == restartSystemCall {
		in.counts[regs.Orig_rax]--
	}
}
