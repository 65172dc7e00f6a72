package linux

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
)

// A signalSet has bit n-1 set for signal n.
type signalSet uint64

const (
	signalSetSize = 8

	unstoppable signalSet = 1<<(unix.SIGKILL-1) | 1<<(unix.SIGSTOP-1)
	// By default, harmless signals do nothing and stopping ones stop the process.
	harmless    signalSet = 1<<(unix.SIGCHLD-1) | 1<<(unix.SIGCONT-1) | 1<<(unix.SIGURG-1) | 1<<(unix.SIGWINCH-1)
	stopping    signalSet = 1<<(unix.SIGSTOP-1) | 1<<(unix.SIGTSTP-1) | 1<<(unix.SIGTTIN-1) | 1<<(unix.SIGTTOU-1)
	synchronous signalSet = 1<<(unix.SIGSEGV-1) | 1<<(unix.SIGBUS-1) | 1<<(unix.SIGILL-1) | 1<<(unix.SIGTRAP-1) |
		1<<(unix.SIGFPE-1) | 1<<(unix.SIGSYS-1)
)

func setOf[T ~int](signal T) signalSet { return 1 << (signal - 1) }

// A signalAction is laid out as the kernel's struct sigaction.
type signalAction struct {
	handler, flags, restorer uint64
	mask                     signalSet
}

// The handlers that are not functions.
const (
	defaultHandler = iota
	ignoreHandler
)

// The flags of an action.
const (
	noChildStops   = 1
	noZombies      = 2
	hasRestorer    = 1 << 26
	useSignalStack = 1 << 27
	restartCalls   = 1 << 28
	noDefer        = 1 << 30
	resetHandler   = 1 << 31
)

// signalActions is immutable, and nil while all actions are the default.
type signalActions [world.MaxSignal]signalAction

func (a *signalActions) of(signal int) signalAction {
	if a == nil {
		return signalAction{}
	}
	return a[signal-1]
}

func (a *signalActions) with(signal int, action signalAction) *signalActions {
	changed := new(signalActions)
	if a != nil {
		*changed = *a
	}
	changed[signal-1] = action
	return changed
}

func (a *signalActions) ignores(signal int) bool {
	handler := a.of(signal).handler
	return handler == ignoreHandler || handler == defaultHandler && harmless&setOf(signal) != 0
}

func (a *signalActions) handled() (set signalSet) {
	for signal := 1; signal <= world.MaxSignal; signal++ {
		if a.of(signal).handler > ignoreHandler {
			set |= setOf(signal)
		}
	}
	return set
}

func (a *signalActions) withoutHandlers() *signalActions {
	kept := new(signalActions)
	for i := range kept {
		if a.of(i+1).handler == ignoreHandler {
			kept[i].handler = ignoreHandler
		}
	}
	return kept
}

func (a *signalActions) reapsChildren() bool {
	action := a.of(int(unix.SIGCHLD))
	return action.handler == ignoreHandler || action.flags&noZombies != 0
}

// A signalStack is laid out as stack_t. A thread that has none has nil.
type signalStack struct {
	base  uint64
	flags uint32
	_     uint32
	size  uint64
}

const (
	stackInUse       = 1
	stackDisabled    = 2
	stackAutoDisarms = 1 << 31
)

func (s *signalStack) holds(sp uint64) bool {
	return s != nil && s.flags&stackAutoDisarms == 0 && sp > s.base && sp-s.base <= s.size
}

func (s *signalStack) orDisabled() signalStack {
	if s == nil {
		return signalStack{flags: stackDisabled}
	}
	return *s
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
		if p.actions = p.actions.with(signal, action); p.actions.ignores(signal) {
			c.discard(p.id, setOf(signal))
		}
	}
	return 0, storeOptional(c, oldAddr, old)
}

// loadSignals reads a set of the given size, less the signals that cannot be blocked.
func (c *call) loadSignals(addr, size uint64) (signalSet, error) {
	if size != signalSetSize {
		return 0, syscall.EINVAL
	}
	set, err := load[signalSet](c, addr)
	return set &^ unstoppable, err
}

func (c *call) sigprocmask() (uint64, error) {
	how, newAddr, oldAddr := c.int(0), c.word(1), c.word(2)
	if c.word(3) != signalSetSize {
		return 0, syscall.EINVAL
	}
	t := &c.thread
	old := t.blocked
	if newAddr != 0 {
		switch set, err := c.loadSignals(newAddr, signalSetSize); {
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

func (k *Kernel) pendingSignals() signalSet { return k.thread.pending.set() | k.process.pending.set() }

func (c *call) sigpending() (uint64, error) {
	return 0, store(c, c.word(0), c.pendingSignals()&c.thread.blocked)
}

// maskDuringCall replaces the signal mask until the call returns, unless addr is null.
func (c *call) maskDuringCall(addr, size uint64) error {
	t := &c.thread
	if addr == 0 || t.savedMask != nil {
		return nil
	}
	set, err := c.loadSignals(addr, size)
	if err == nil {
		old := t.blocked
		t.savedMask, t.blocked = &old, set
	}
	return err
}

func (k *Kernel) restoreMask() {
	if t := &k.thread; t.savedMask != nil {
		t.savedMask, t.blocked = nil, *t.savedMask
	}
}

func (c *call) pause() (uint64, error) {
	return 0, c.await(wait{deadline: never, onSignal: interruptible})
}

func (c *call) sigsuspend() (uint64, error) {
	if c.word(0) == 0 {
		return 0, syscall.EFAULT
	}
	if err := c.maskDuringCall(c.word(0), c.word(1)); err != nil {
		return 0, err
	}
	return c.pause()
}

// anyPending returns whether the thread that is running now has one of a set of signals.
func (k *Kernel) anyPending(set signalSet) func(*Kernel) bool {
	id := k.thread.id
	return func(k *Kernel) bool {
		t := k.findThread(id)
		return t != nil && (t.pending.set()|k.findProcess(t.process).pending.set())&set != 0
	}
}

func (c *call) sigtimedwait() (uint64, error) {
	infoAddr := c.word(1)
	set, err := c.loadSignals(c.word(0), c.word(3))
	if err != nil {
		return 0, err
	}
	deadline, err := c.timeout(c.word(2))
	if err != nil {
		return 0, err
	}
	if c.pendingSignals()&set == 0 {
		if err = c.await(wait{ready: c.anyPending(set), deadline: deadline, onSignal: interruptible}); errors.Is(err, syscall.ETIMEDOUT) {
			err = syscall.EAGAIN
		}
		return 0, err
	}
	info := c.take(c.firstOf(c.pendingSignals() & set))
	if infoAddr != 0 && !c.mem.Write(infoAddr, c.encodeSignal(c.m, info)) {
		return 0, syscall.EFAULT
	}
	return uint64(info.signal), nil
}

func (c *call) isOnSignalStack() bool {
	return c.thread.signalStack.holds(c.m.Pin(c.m.Reg(ir.RSP), "symbolic stack pointer"))
}

func (c *call) sigaltstack() (uint64, error) {
	newAddr, oldAddr := c.word(0), c.word(1)
	old := c.thread.signalStack.orDisabled()
	if c.isOnSignalStack() {
		old.flags |= stackInUse
	}
	if newAddr != 0 {
		stack, err := load[signalStack](c, newAddr)
		if err == nil {
			err = c.setSignalStack(stack)
		}
		if err != nil {
			return 0, err
		}
	}
	return 0, storeOptional(c, oldAddr, old)
}

func (c *call) setSignalStack(stack signalStack) error {
	const minSize = 2048
	switch mode := stack.flags &^ stackAutoDisarms; {
	case c.isOnSignalStack():
		return syscall.EPERM
	case mode == stackDisabled:
		c.thread.signalStack = nil
	case mode > stackInUse:
		return syscall.EINVAL
	case stack.size < minSize:
		return syscall.ENOMEM
	default:
		c.thread.signalStack = &signalStack{base: stack.base, flags: stack.flags & stackAutoDisarms, size: stack.size}
	}
	return nil
}
