package linux

import (
	"math/bits"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
)

// Values of si_code.
const (
	sentByUser   = 0
	sentByKernel = 0x80
	sentByTimer  = -2
	sentToThread = -6
)

const (
	signalInfoSize = 128
	firstRealTime  = 32
	// maxQueued bounds the real-time signals that wait for one process or thread.
	maxQueued = 1024
)

// A signalInfo is the part of siginfo_t that the model fills.
type signalInfo struct {
	signal int
	code   int32
	sender uint64       // or a fault's address, or a timer and its overruns
	value  memory.Value // or a child's status
}

func (k *Kernel) encodeSignal(m *machine.Machine, s signalInfo) memory.Bytes {
	r := newRecord(m, signalInfoSize)
	r.set(0, 4, uint64(s.signal))
	r.set(8, 4, uint64(s.code))
	k.putSender(m, r, 16, s)
	r.put(24, 8, s.value)
	return r.Bytes
}

func senderOf(pid int) uint64 { return uint64(pid) | world.UID<<32 }

func (k *Kernel) sentSignal(signal int, code int32) signalInfo {
	return signalInfo{signal: signal, code: code, sender: senderOf(k.process.id)}
}

// A signalQueue is immutable.
type signalQueue []signalInfo

func (q signalQueue) set() (set signalSet) {
	for i := range q {
		set |= setOf(q[i].signal)
	}
	return set
}

func (q signalQueue) with(info signalInfo) signalQueue {
	if q.set()&setOf(info.signal) != 0 && (info.signal < firstRealTime || len(q) >= maxQueued) {
		return q
	}
	return appended(q, info)
}

func (q signalQueue) without(set signalSet) signalQueue {
	return without(q, func(info signalInfo) bool { return set&setOf(info.signal) != 0 })
}

// raise sends a signal to the running thread. It is delivered when the system call returns.
func (k *Kernel) raise(signal int) { k.signalThread(k.thread.id, k.sentSignal(signal, sentByUser)) }

func (k *Kernel) signalThread(id int, info signalInfo) {
	t := k.findThread(id)
	if t == nil {
		return
	}
	if k.noteSignal(t.process, t, &info); k.admit(t.process, t, info.signal) {
		t = k.editThread(id)
		t.pending = t.pending.with(info)
	}
}

func (k *Kernel) signalProcess(id int, info signalInfo) {
	if k.noteSignal(id, nil, &info); k.admit(id, k.findThread(id), info.signal) {
		p := k.editProcess(id)
		p.pending = p.pending.with(info)
	}
}

// admit does what a signal does on being sent, and reports whether it becomes pending. The thread may be nil.
func (k *Kernel) admit(id int, t *thread, signal int) bool {
	p := k.findProcess(id)
	switch {
	case signal == 0 || signal > world.MaxSignal || p == nil || p.state == zombie:
		return false
	case stopping&setOf(signal) != 0:
		k.discard(id, setOf(unix.SIGCONT))
	case signal == int(unix.SIGCONT):
		k.discard(id, stopping)
		if p.state == stopped {
			p = k.editProcess(id)
			p.state = running
			k.tellParent(p, childContinued, memory.Concrete(uint64(signal)))
		}
	}
	return !p.actions.ignores(signal) || t != nil && t.blocked&setOf(signal) != 0
}

// discard drops pending signals of a process and of its threads.
func (k *Kernel) discard(id int, set signalSet) {
	p := k.editProcess(id)
	p.pending = p.pending.without(set)
	for t := range k.allThreads {
		if t.process == id && t.pending.set()&set != 0 {
			k.editThread(t.id).pending = t.pending.without(set)
		}
	}
}

// deliverable returns the signals that a thread should take. The first thread of a
// process takes those that were sent to all, unless it blocks them.
func (k *Kernel) deliverable(p *process, t *thread) signalSet {
	shared := p.pending.set()
	if shared != 0 && t.id != p.id {
		if leader := k.findThread(p.id); leader != nil {
			shared &= leader.blocked | setOf(unix.SIGKILL)
		}
	}
	return (shared | t.pending.set()) &^ t.blocked
}

// firstOf returns the signal of a set that is taken first.
func (k *Kernel) firstOf(set signalSet) int {
	for _, preferred := range [...]signalSet{setOf(unix.SIGKILL), k.thread.pending.set(), synchronous} {
		if set&preferred != 0 {
			set &= preferred
		}
	}
	return bits.TrailingZeros64(uint64(set)) + 1
}

// take removes a pending signal of the running thread or its process.
func (k *Kernel) take(signal int) signalInfo {
	k.noteTaken()
	q := &k.thread.pending
	if q.set()&setOf(signal) == 0 {
		q = &k.process.pending
	}
	i := slices.IndexFunc(*q, func(info signalInfo) bool { return info.signal == signal })
	info := (*q)[i]
	*q = slices.Concat((*q)[:i], (*q)[i+1:])
	return info
}

// nextHandler returns the action of the first pending signal that would run a handler.
func (k *Kernel) nextHandler() (signalAction, bool) {
	set := k.deliverable(&k.process, &k.thread)
	if set != 0 {
		set &= k.process.actions.handled()
	}
	if set == 0 {
		return signalAction{}, false
	}
	return k.process.actions.of(k.firstOf(set)), true
}

// deliverSignals acts on the signals of the running thread, which is at pc, and returns where it goes on.
// Handlers are left to the system call of a thread that waits, since they change its result.
func (k *Kernel) deliverSignals(m *machine.Machine, pc uint64) uint64 {
	for !m.Finished() && !k.thread.hasExited {
		set := k.deliverable(&k.process, &k.thread)
		if k.process.state == stopped {
			set &= setOf(unix.SIGKILL)
		} else if set != 0 && k.thread.wait != nil {
			set &^= k.process.actions.handled()
		}
		if set == 0 {
			break
		}
		pc = k.deliver(m, pc, k.take(k.firstOf(set)), trap{})
	}
	if k.thread.wait == nil {
		k.restoreMask()
	}
	return pc
}

func (k *Kernel) deliver(m *machine.Machine, pc uint64, info signalInfo, cause trap) uint64 {
	p, signal := &k.process, info.signal
	k.noteTracedStop(m)
	switch action := p.actions.of(signal); {
	case p.actions.ignores(signal):
	case action.handler != defaultHandler:
		if k.catch(m, pc, info, cause) {
			return action.handler
		}
		if signal == int(unix.SIGSEGV) {
			p.actions = p.actions.with(signal, signalAction{})
		}
		return k.force(m, pc, signalInfo{signal: int(unix.SIGSEGV), code: sentByKernel}, trap{})
	case stopping&setOf(signal) == 0:
		k.noteDeath(m, info, cause)
		k.endProcess(m, machine.End{Kind: machine.Killed, Signal: signal})
	case signal == int(unix.SIGSTOP) || !k.isOrphaned(p.group):
		p.state = stopped
		k.tellParent(p, childStopped, memory.Concrete(uint64(signal)))
	}
	return pc
}

// force delivers a signal that cannot be put off or ignored.
func (k *Kernel) force(m *machine.Machine, pc uint64, info signalInfo, cause trap) uint64 {
	if p := &k.process; p.actions.ignores(info.signal) || k.thread.blocked&setOf(info.signal) != 0 {
		p.actions = p.actions.with(info.signal, signalAction{})
	}
	return k.deliver(m, pc, info, cause)
}

// A trap is what the processor says of a fault.
type trap struct{ vector, errorCode, addr uint64 }

const pageFaultVector = 14

// Fault implements machine.OS.
func (k *Kernel) Fault(m *machine.Machine, f machine.Fault) {
	const divideError, breakpoint, invalidOpcode, protection = 0, 3, 6, 13
	const integerDivision, illegalOperand = 1, 2
	pc := m.PC()
	info, cause := signalInfo{signal: int(unix.SIGSEGV), code: sentByKernel}, trap{vector: protection}
	switch f.Kind {
	case ir.FaultDivide:
		info, cause.vector = signalInfo{signal: int(unix.SIGFPE), code: integerDivision, sender: pc}, divideError
	case ir.FaultX87, ir.FaultSIMD:
		info, cause = floatFault(f, pc)
	case ir.FaultOpcode:
		info, cause.vector = signalInfo{signal: int(unix.SIGILL), code: illegalOperand, sender: pc}, invalidOpcode
	case ir.FaultBreakpoint:
		info.signal, cause.vector, pc = int(unix.SIGTRAP), breakpoint, afterBreakpoint(m.Memory(), pc)
	case ir.FaultPage:
		if isCanonical := int64(f.Addr)<<16>>16 == int64(f.Addr); isCanonical {
			info, cause = pageFault(m.Memory().RegionAt(f.Addr), f)
		}
	}
	k.proceed(m, k.force(m, pc, info, cause))
}

func afterBreakpoint(mem *memory.MMU, pc uint64) uint64 {
	const int3 = 0xcc
	if opcode, _ := mem.Load(pc, 1); opcode.Bits == int3 {
		return pc + 1
	}
	return pc + 2
}

func pageFault(r *memory.Region, f machine.Fault) (signalInfo, trap) {
	const unmapped, forbidden, noSuchAddress = 1, 2, 2
	const present, writing, user, fetching = 1, 2, 4, 16
	info := signalInfo{signal: int(unix.SIGSEGV), code: forbidden, sender: f.Addr}
	cause := trap{vector: pageFaultVector, errorCode: user, addr: f.Addr}
	switch {
	case r == nil, r.Flags&guardPages != 0:
		info.code = unmapped
	case r.Flags&pagesPastEnd != 0 && (&memory.Region{Perm: r.Withheld}).Allows(f.Access):
		info.signal, info.code = int(unix.SIGBUS), noSuchAddress
	case r.Perm != 0:
		cause.errorCode |= present
	}
	switch f.Access {
	case memory.Write:
		cause.errorCode |= writing
	case memory.Execute:
		cause.errorCode |= fetching
	}
	return info, cause
}
