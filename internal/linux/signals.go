package linux

import (
	"math"
	"math/bits"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/internal/ir"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/world"
)

// A signalSet has bit n-1 set for signal n.
type signalSet uint64

const (
	signalSetSize = 8

	unstoppable signalSet = 1<<(unix.SIGKILL-1) | 1<<(unix.SIGSTOP-1)
	// harmless signals do nothing by default. Those of job control are among them, as the
	// guest's process group is orphaned.
	harmless signalSet = 1<<(unix.SIGCHLD-1) | 1<<(unix.SIGCONT-1) | 1<<(unix.SIGURG-1) | 1<<(unix.SIGWINCH-1) |
		1<<(unix.SIGTSTP-1) | 1<<(unix.SIGTTIN-1) | 1<<(unix.SIGTTOU-1)
)

func setOf(signal int) signalSet { return 1 << (signal - 1) }

// A signalAction is laid out as the kernel's struct sigaction.
type signalAction struct {
	handler, flags uint64
	_              uint64 // the restorer
	mask           signalSet
}

// The handlers that are not functions.
const (
	defaultHandler = iota
	ignoreHandler
)

// signalActions is immutable, and nil while all actions are the default.
type signalActions [world.MaxSignal]signalAction

func (a *signalActions) of(signal int) signalAction {
	if a == nil {
		return signalAction{}
	}
	return a[signal-1]
}

func (a *signalActions) ignores(signal int) bool {
	handler := a.of(signal).handler
	return handler == ignoreHandler || handler == defaultHandler && harmless&setOf(signal) != 0
}

// A signalStack is laid out as stack_t.
type signalStack struct {
	base  uint64
	flags uint32
	_     uint32
	size  uint64
}

// raise makes a signal pending. It is delivered when the system call returns.
func (k *Kernel) raise(signal int) { k.process.thread.pending |= setOf(signal) }

func (k *Kernel) deliverSignals(m *machine.Machine) {
	for t := &k.process.thread; t.pending&^t.blocked != 0 && !m.Finished(); {
		signal := bits.TrailingZeros64(uint64(t.pending&^t.blocked)) + 1
		t.pending &^= setOf(signal)
		switch {
		case k.process.actions.ignores(signal):
		case signal == int(unix.SIGSTOP):
			exhaust(m, "stopped by SIGSTOP")
		default:
			k.deliver(m, signal, k.process.actions.of(signal).handler)
		}
	}
}

func (k *Kernel) deliver(m *machine.Machine, signal int, handler uint64) {
	if handler != defaultHandler {
		m.Abandon("the handler of " + world.SignalName(signal) + " would run")
		return
	}
	m.Finish(machine.End{Kind: machine.Killed, Signal: signal})
}

// Fault implements machine.OS.
func (k *Kernel) Fault(m *machine.Machine, f machine.Fault) {
	signal := int(unix.SIGSEGV)
	switch f.Kind {
	case ir.FaultDivide:
		signal = int(unix.SIGFPE)
	case ir.FaultOpcode:
		signal = int(unix.SIGILL)
	case ir.FaultBreakpoint:
		signal = int(unix.SIGTRAP)
	}
	handler := k.process.actions.of(signal).handler
	if handler == ignoreHandler || k.process.thread.blocked&setOf(signal) != 0 {
		handler = defaultHandler // a fault cannot be put off
	}
	k.deliver(m, signal, handler)
}

// signal returns an argument that is a signal's number or zero.
func (c *call) signal(i int) (int, error) {
	signal := c.length(c.narrow(c.args[i], 32), world.MaxSignal+1)
	if signal > world.MaxSignal {
		return 0, syscall.EINVAL
	}
	return int(signal), nil
}

func (c *call) sigaction() (uint64, error) {
	newAddr, oldAddr := c.word(1), c.word(2)
	signal, err := c.signal(0)
	if err != nil || signal == 0 || c.word(3) != signalSetSize || newAddr != 0 && unstoppable&setOf(signal) != 0 {
		return 0, syscall.EINVAL
	}
	p := &c.process
	old := p.actions.of(signal)
	if newAddr != 0 {
		action, err := load[signalAction](c, newAddr)
		if err != nil {
			return 0, err
		}
		const knownFlags = 0xdc000807
		action.flags, action.mask = action.flags&knownFlags, action.mask&^unstoppable
		actions := new(signalActions)
		if p.actions != nil {
			*actions = *p.actions
		}
		actions[signal-1], p.actions = action, actions
		if actions.ignores(signal) {
			p.thread.pending &^= setOf(signal)
		}
	}
	return 0, storeOptional(c, oldAddr, old)
}

func (c *call) sigprocmask() (uint64, error) {
	how, newAddr, oldAddr := c.int(0), c.word(1), c.word(2)
	if c.word(3) != signalSetSize {
		return 0, syscall.EINVAL
	}
	t := &c.process.thread
	old := t.blocked
	if newAddr != 0 {
		set, err := load[signalSet](c, newAddr)
		switch set &^= unstoppable; {
		case err != nil:
			return 0, err
		case how == unix.SIG_BLOCK:
			t.blocked |= set
		case how == unix.SIG_UNBLOCK:
			t.blocked &^= set
		case how == unix.SIG_SETMASK:
			t.blocked = set
		default:
			return 0, syscall.EINVAL
		}
	}
	return 0, storeOptional(c, oldAddr, old)
}

func (c *call) sigpending() (uint64, error) { return 0, store(c, c.word(0), c.process.thread.pending) }

func (c *call) sigaltstack() (uint64, error) {
	const onStack, disabled, autoDisarm, minSize = 1, 2, 1 << 31, 2048
	newAddr, oldAddr := c.word(0), c.word(1)
	t := &c.process.thread
	old := signalStack{flags: disabled}
	if t.signalStack != nil {
		old = *t.signalStack
	}
	if newAddr != 0 {
		stack, err := load[signalStack](c, newAddr)
		switch mode := stack.flags &^ autoDisarm; {
		case err != nil:
			return 0, err
		case mode == disabled:
			t.signalStack = nil
		case mode > onStack:
			return 0, syscall.EINVAL
		case stack.size < minSize:
			return 0, syscall.ENOMEM
		default:
			t.signalStack = &signalStack{base: stack.base, flags: stack.flags & autoDisarm, size: stack.size}
		}
	}
	return 0, storeOptional(c, oldAddr, old)
}

func (c *call) kill() (uint64, error) {
	switch pid := c.narrow(c.args[0], 32); {
	case c.equals(pid, world.PID) || c.equals(pid, 0):
		return c.signalSelf(1)
	case c.equals(pid, world.ParentPID):
		_, err := c.signal(1) // init has no handlers, and so gets no signals
		return 0, err
	}
	return 0, syscall.ESRCH
}

func (c *call) tgkill() (uint64, error) {
	for i := range 2 {
		switch id := c.narrow(c.args[i], 32); {
		case c.equals(id, 0) || !c.below(id, math.MaxInt32+1):
			return 0, syscall.EINVAL
		case !c.equals(id, world.PID):
			return 0, syscall.ESRCH
		}
	}
	return c.signalSelf(2)
}

func (c *call) signalSelf(i int) (uint64, error) {
	signal, err := c.signal(i)
	if signal != 0 {
		c.raise(signal)
	}
	return 0, err
}
