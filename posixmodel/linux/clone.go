package linux

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
)

// cloneArgs is laid out as the first version of struct clone_args.
type cloneArgs struct {
	flags, pidfd, childTID, parentTID, exitSignal, stack, stackSize, tls uint64
}

func (a *cloneArgs) has(flags uint64) bool { return a.flags&flags == flags }

func (c *call) clone() (uint64, error) {
	flags := uint64(uint32(c.int(0)))
	a := cloneArgs{flags: flags &^ unix.CSIGNAL, exitSignal: flags & unix.CSIGNAL, stack: c.word(1)}
	if a.has(unix.CLONE_PARENT_SETTID | unix.CLONE_PIDFD) {
		return 0, syscall.EINVAL
	} else if flags&(unix.CLONE_PARENT_SETTID|unix.CLONE_PIDFD) != 0 {
		a.parentTID = c.word(2)
		a.pidfd = a.parentTID
	}
	if flags&(unix.CLONE_CHILD_SETTID|unix.CLONE_CHILD_CLEARTID) != 0 {
		a.childTID = c.word(3)
	}
	if a.has(unix.CLONE_SETTLS) {
		a.tls = c.word(4)
	}
	return c.spawn(a)
}

func (c *call) clone3() (uint64, error) {
	if c.below(c.args[1], unix.CLONE_ARGS_SIZE_VER0) {
		return 0, syscall.EINVAL
	}
	a, err := load[cloneArgs](c, c.word(0))
	if err != nil {
		return 0, err
	}
	if a.exitSignal > world.MaxSignal || (a.stack == 0) != (a.stackSize == 0) {
		return 0, syscall.EINVAL
	}
	a.stack += a.stackSize
	return c.spawn(a)
}

func (a *cloneArgs) check() error {
	const (
		threadShares = unix.CLONE_FS | unix.CLONE_FILES | unix.CLONE_SIGHAND | unix.CLONE_THREAD
		known        = threadShares | unix.CLONE_VM | unix.CLONE_VFORK | unix.CLONE_SYSVSEM | unix.CLONE_SETTLS |
			unix.CLONE_PARENT_SETTID | unix.CLONE_CHILD_SETTID | unix.CLONE_CHILD_CLEARTID | unix.CLONE_DETACHED |
			unix.CLONE_UNTRACED | unix.CLONE_IO | unix.CLONE_CLEAR_SIGHAND | unix.CLONE_PIDFD
	)
	switch {
	case a.has(unix.CLONE_THREAD) && !a.has(unix.CLONE_SIGHAND), a.has(unix.CLONE_SIGHAND) && !a.has(unix.CLONE_VM):
		return syscall.EINVAL
	case a.flags&^known != 0, a.has(unix.CLONE_PIDFD | unix.CLONE_THREAD):
		return unsupported("a namespace, a thread's pidfd or another parent")
	case a.flags&threadShares != 0 && !a.has(threadShares):
		return unsupported("processes that share descriptors, directories or handlers")
	}
	return nil
}

func (c *call) spawn(a cloneArgs) (uint64, error) {
	if child := c.progress(); child != 0 {
		return c.awaitRelease(int(child))
	}
	if err := a.check(); err != nil {
		return 0, err
	}
	switch count := c.taskCount(); {
	case count >= world.MaxProcesses:
		exhaust(c.m, "too many processes")
		fallthrough
	case count >= c.process.limits[unix.RLIMIT_NPROC].Cur:
		return 0, syscall.EAGAIN
	}
	c.startDetector(&a)
	if _, err := c.freeDescriptor(0); err != nil && a.has(unix.CLONE_PIDFD) {
		return 0, err
	}
	c.lastID++
	id := c.lastID
	t := c.newThread(id, &a)
	if !a.has(unix.CLONE_THREAD) {
		t.process = id
		c.processes = appended(c.processes, c.newProcess(id, &a))
	} else if a.has(unix.CLONE_CHILD_SETTID) {
		c.storeID(a.childTID, id)
	}
	c.threads = appended(c.threads, t)
	if a.has(unix.CLONE_PARENT_SETTID) {
		c.storeID(a.parentTID, id)
	}
	c.noteSpawn(id, &a)
	if a.has(unix.CLONE_PIDFD) {
		fd, _ := c.openProcessFile(id, 0) // a descriptor is free
		c.storeID(a.pidfd, int(fd))
	}
	if a.has(unix.CLONE_VFORK) {
		return c.awaitRelease(id)
	}
	return uint64(id), nil
}

// storeID ignores a bad address, as Linux does.
func (c *call) storeID(addr uint64, id int) { c.mem.Store(addr, 4, memory.Concrete(uint64(id))) }

// taskCount counts the threads, the zombies and the sandbox's init.
func (k *Kernel) taskCount() uint64 {
	count := uint64(len(k.threads) + 2)
	for p := range k.allProcesses {
		if p.state == zombie {
			count++
		}
	}
	return count
}

func (c *call) newThread(id int, a *cloneArgs) *thread {
	t := &thread{id: id, process: c.process.id, name: c.thread.name, blocked: c.thread.blocked}
	if !a.has(unix.CLONE_VM) || a.has(unix.CLONE_VFORK) {
		t.signalStack, t.frames = c.thread.signalStack, c.thread.frames
	}
	if !a.has(unix.CLONE_VM) {
		t.rseq = c.thread.rseq
	}
	if a.has(unix.CLONE_CHILD_CLEARTID) {
		t.clearTID = a.childTID
	}
	parent := c.m.SaveContext(c.next)
	c.m.SetReg(ir.RAX, memory.Concrete(0))
	if a.stack != 0 {
		c.m.SetReg(ir.RSP, memory.Concrete(a.stack))
		c.m.ForgetCalls()
	}
	if a.has(unix.CLONE_SETTLS) {
		c.m.SetReg(ir.FSBase, memory.Concrete(a.tls))
	}
	child := c.m.SaveContext(c.next)
	t.context = &child
	c.m.LoadContext(&parent)
	return t
}

func (c *call) newProcess(id int, a *cloneArgs) *process {
	c.syncShared(c.mem, always)
	p := c.process
	p.id, p.parent, p.exitSignal = id, c.process.id, int(a.exitSignal)
	p.pending, p.timers, p.timerCount, p.news = nil, nil, 0, nil
	p.parentDeathSignal = 0
	p.isTraced, p.hasExecuted, p.holdsParent = false, false, a.has(unix.CLONE_VFORK)
	if a.has(unix.CLONE_CLEAR_SIGHAND) {
		p.actions = p.actions.withoutHandlers()
	}
	own := c.mem.Fork()
	if a.has(unix.CLONE_CHILD_SETTID) {
		c.storeID(a.childTID, id)
	}
	if !a.has(unix.CLONE_VM) {
		c.leaveOutOfChild(&p.addressSpace)
		p.spaceID, p.parked = c.newSpaceID(), c.mem.Fork()
		c.mem.Resume(own)
	}
	c.shareDescriptors()
	return &p
}

func (k *Kernel) newSpaceID() int {
	k.lastSerial++
	return k.lastSerial
}

// awaitRelease holds the caller of vfork until its child has executed a program or ended.
func (c *call) awaitRelease(child int) (uint64, error) {
	released := func(k *Kernel) bool {
		p := k.findProcess(child)
		return p == nil || !p.holdsParent
	}
	if released(c.Kernel) {
		c.noteRelease(child)
		return uint64(child), nil
	}
	return 0, c.await(wait{ready: released, deadline: never, onSignal: uninterruptible, progress: uint64(child)})
}
