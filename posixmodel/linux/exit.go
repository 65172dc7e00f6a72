package linux

import (
	"math"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

// The values of si_code for SIGCHLD.
const (
	childExited    = 1
	childKilled    = 2
	childStopped   = 5
	childContinued = 6
)

func (c *call) exitGroup() (uint64, error) {
	c.endProcess(c.m, machine.End{Kind: machine.Exited, Status: c.narrow(c.args[0], 8)})
	return 0, nil
}

func (c *call) exit() (uint64, error) {
	if c.threadCount() == 1 {
		return c.exitGroup()
	}
	c.releaseThread(c.m, &c.thread)
	c.noteThreadExit()
	c.thread.hasExited = true
	return 0, nil
}

// threadCount returns the number of threads in the running process.
func (k *Kernel) threadCount() (count int) {
	for t := range k.allThreads {
		if t.process == k.process.id {
			count++
		}
	}
	return count
}

// leaveSpace is the part that exit and execve share: it ends the other threads of the
// running process, and hands its memory to whoever else uses it.
func (k *Kernel) leaveSpace(m *machine.Machine) {
	k.noteLeaving()
	for t := range k.allThreads {
		if t.process == k.process.id {
			k.releaseThread(m, t)
		}
	}
	k.threads = without(k.threads, func(t *thread) bool { return t.process == k.process.id })
	k.parkSpace(m.Memory())
	k.process.addressSpace, k.process.holdsParent = addressSpace{spaceID: k.newSpaceID()}, false
}

// endProcess ends the running process, and the path if that is the first.
func (k *Kernel) endProcess(m *machine.Machine, end machine.End) {
	if k.InFirstProcess() {
		k.syncShared(m.Memory(), always)
		m.Finish(end)
		return
	}
	k.leaveSpace(m)
	m.Memory().Resume(memory.Space{})
	for fd := range k.process.descriptors {
		k.release(fd)
	}
	k.noteProcessEnd()
	k.orphanChildren()
	p := &k.process
	k.thread.hasExited, p.state, p.timers, p.pending = true, zombie, nil, nil
	if end.Kind == machine.Killed {
		k.tellParent(p, childKilled, memory.Concrete(uint64(end.Signal)))
	} else {
		k.tellParent(p, childExited, end.Status)
	}
	parent := k.findProcess(p.parent)
	if parent == nil || p.exitSignal == int(unix.SIGCHLD) && parent.actions.reapsChildren() {
		p.state = reaped
	}
}

// orphanChildren gives the running process's children to init, which reaps them at once.
func (k *Kernel) orphanChildren() {
	for _, p := range k.processes {
		switch {
		case p.parent != k.process.id:
		case p.state == zombie:
			k.reap(p.id)
		default:
			k.editProcess(p.id).parent = world.ParentPID
			k.signalProcess(p.id, k.sentSignal(p.parentDeathSignal, sentByUser))
		}
	}
}

func (k *Kernel) reap(id int) {
	k.processes = without(k.processes, func(p *process) bool { return p.id == id })
}

// tellParent records a change for wait to find. The caller may change p.
func (k *Kernel) tellParent(p *process, code int32, status memory.Value) {
	info := signalInfo{signal: int(unix.SIGCHLD), code: code, sender: senderOf(p.id), value: status}
	p.news = &info
	parent := k.findProcess(p.parent)
	if parent == nil {
		return
	}
	k.editProcess(parent.id).childChanges++
	action, signal := parent.actions.of(int(unix.SIGCHLD)), info
	if p.state == zombie {
		signal.signal = p.exitSignal
	} else if action.flags&noChildStops != 0 {
		return
	}
	if action.handler != ignoreHandler || signal.signal != int(unix.SIGCHLD) {
		k.signalProcess(parent.id, signal)
	}
}

// reportChild returns news of a child that matches, or nil under WNOHANG.
func (c *call) reportChild(matches func(*process) bool, options int) (*signalInfo, error) {
	wanted := map[int32]int{
		childExited: unix.WEXITED, childKilled: unix.WEXITED, childStopped: unix.WSTOPPED, childContinued: unix.WCONTINUED,
	}
	children := without(c.processes, func(p *process) bool {
		isClone := p.exitSignal != int(unix.SIGCHLD)
		return p.parent != c.process.id || !matches(p) || options&unix.WALL == 0 && isClone != (options&unix.WCLONE != 0) ||
			p.state == zombie && options&unix.WEXITED == 0
	})
	slices.SortFunc(children, func(x, y *process) int { return x.id - y.id })
	c.noteWait(children, options)
	for _, p := range children {
		switch {
		case p.news == nil || options&wanted[p.news.code] == 0:
			continue
		case options&unix.WNOWAIT != 0:
		case p.state == zombie:
			c.reap(p.id)
		default:
			c.editProcess(p.id).news = nil
		}
		return p.news, nil
	}
	switch {
	case len(children) == 0:
		return nil, syscall.ECHILD
	case options&unix.WNOHANG != 0:
		return nil, nil
	}
	id, seen := c.process.id, c.process.childChanges
	return nil, c.await(wait{ready: func(k *Kernel) bool { return k.findProcess(id).childChanges != seen }, deadline: never})
}

const sharedWaitOptions = unix.WNOHANG | unix.WSTOPPED | unix.WCONTINUED | unix.WNOTHREAD | unix.WALL | unix.WCLONE

// selects returns whether a process is among those that pid stands for in wait4 and kill.
func (k *Kernel) selects(pid int) func(*process) bool {
	if pid == -1 {
		return func(*process) bool { return true }
	}
	group := -pid
	if pid == 0 {
		group = k.process.group
	}
	return func(p *process) bool { return p.id == pid || p.group == group }
}

func (c *call) wait4() (uint64, error) {
	pid, statusAddr, options, usageAddr := c.int(0), c.word(1), int(uint32(c.int(2))), c.word(3)
	switch {
	case options&^sharedWaitOptions != 0:
		return 0, syscall.EINVAL
	case pid == math.MinInt32:
		return 0, syscall.ESRCH
	}
	news, err := c.reportChild(c.selects(pid), options|unix.WEXITED)
	switch {
	case news == nil:
		return 0, err
	case statusAddr != 0 && !c.mem.Write(statusAddr, c.waitStatus(news)):
		return 0, syscall.EFAULT
	}
	return uint64(uint32(news.sender)), c.storeUsage(usageAddr, 0)
}

// waitStatus encodes news as wait4 does. An exit status stays symbolic.
func (c *call) waitStatus(news *signalInfo) memory.Bytes {
	status := newRecord(c.m, 4)
	switch news.code {
	case childKilled:
		status.put(0, 1, news.value)
	case childContinued:
		status.set(0, 2, 0xffff)
	case childStopped:
		status.set(0, 1, 0x7f)
		fallthrough
	default:
		status.put(1, 1, news.value)
	}
	return status.Bytes
}

func (c *call) waitid() (uint64, error) {
	const changes, infoSize = unix.WEXITED | unix.WSTOPPED | unix.WCONTINUED, 28
	kind, id, infoAddr, options, usageAddr := c.int(0), c.int(1), c.word(2), int(uint32(c.int(3))), c.word(4)
	var matches func(*process) bool
	switch {
	case options&^(sharedWaitOptions|changes|unix.WNOWAIT) != 0 || options&changes == 0:
		return 0, syscall.EINVAL
	case kind == unix.P_PIDFD && id >= 0:
		child, f, err := c.processOf(1)
		if err != nil {
			return 0, err
		} else if f.flags&unix.O_NONBLOCK != 0 {
			return 0, unsupported("a pidfd that does not block")
		}
		matches = func(p *process) bool { return p.id == child }
	case kind == unix.P_ALL:
		matches = c.selects(-1)
	case kind == unix.P_PID && id > 0, kind == unix.P_PGID && id == 0:
		matches = c.selects(id)
	case kind == unix.P_PGID && id > 0:
		matches = func(p *process) bool { return p.group == id }
	default:
		return 0, syscall.EINVAL
	}
	news, err := c.reportChild(matches, options)
	if err != nil {
		return 0, err
	} else if news == nil {
		news = new(signalInfo)
	}
	if infoAddr != 0 && !c.mem.Write(infoAddr, c.encodeSignal(c.m, *news).Slice(0, infoSize)) {
		return 0, syscall.EFAULT
	}
	return 0, c.storeUsage(usageAddr, 0)
}
