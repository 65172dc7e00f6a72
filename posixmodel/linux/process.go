package linux

import (
	"cmp"
	"math"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

const rseqSize = 32

type limits [unix.RLIMIT_RTTIME + 1]unix.Rlimit

func initialLimits() *limits {
	l := new(limits)
	set := func(resource int, value uint64) { l[resource] = unix.Rlimit{Cur: value, Max: value} }
	for resource := range l {
		set(resource, unix.RLIM_INFINITY)
	}
	set(unix.RLIMIT_CORE, 0)
	set(unix.RLIMIT_NICE, 0)
	set(unix.RLIMIT_RTPRIO, 0)
	set(unix.RLIMIT_STACK, world.MaxStack)
	set(unix.RLIMIT_NOFILE, world.MaxOpenFiles)
	set(unix.RLIMIT_NPROC, world.MaxProcesses)
	set(unix.RLIMIT_FSIZE, world.MaxFileSize)
	set(unix.RLIMIT_AS, world.MaxAddresses)
	return l
}

func (c *call) prlimit(p *process) (uint64, error) {
	resource, newAddr, oldAddr := c.int(1), c.word(2), c.word(3)
	if resource < 0 || resource >= len(p.limits) {
		return 0, syscall.EINVAL
	}
	old := p.limits[resource]
	if newAddr != 0 {
		limit, err := load[unix.Rlimit](c, newAddr)
		switch {
		case err != nil:
			return 0, err
		case limit.Cur > limit.Max:
			return 0, syscall.EINVAL
		case limit.Max > old.Max:
			c.meetLimit(resource)
			return 0, syscall.EPERM
		}
		if limit.Cur < old.Cur && isUnenforced(resource) {
			c.approximate("a limit that the model does not enforce")
		}
		changed := *p.limits
		changed[resource], c.editProcess(p.id).limits = limit, &changed
	}
	if err := storeOptional(c, oldAddr, old); err != nil || oldAddr == 0 {
		return 0, err
	}
	if old == initialLimits()[resource] {
		c.markLimit(resource, oldAddr, old)
	}
	return 0, nil
}

// markLimit makes ambient a limit that the guest has inherited. libc reads that of the stack, which is the usual one.
func (c *call) markLimit(resource int, addr uint64, limit unix.Rlimit) {
	least := map[int]uint64{unix.RLIMIT_NOFILE: limit.Cur, unix.RLIMIT_STACK: limit.Cur}[resource]
	if resource == unix.RLIMIT_STACK && (c.isCalledByLibc() || c.process.interpreter == nil) {
		return
	}
	if resource != unix.RLIMIT_NOFILE { // which a shell has too
		c.noteLimit(limitOf(resource))
	}
	c.m.MarkAmbient(addr, 8, resourceLimits, least, unix.RLIM_INFINITY)
	c.m.MarkAmbient(addr+8, 8, resourceLimits, least, unix.RLIM_INFINITY)
}

func isUnenforced(resource int) bool {
	return resource == unix.RLIMIT_CPU || resource == unix.RLIMIT_DATA || resource == unix.RLIMIT_STACK ||
		resource == unix.RLIMIT_MEMLOCK || resource == unix.RLIMIT_SIGPENDING
}

// An identity is the guest's user or group.
type identity int

// getThree is getresuid or getresgid.
func (own identity) getThree(c *call) (uint64, error) {
	for _, addr := range [...]uint64{c.word(0), c.word(1), c.word(2)} {
		if err := store(c, addr, uint32(own)); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// setter makes the handler of setuid or one of its kin, which have count arguments.
func (own identity) setter(count int) handler {
	return func(c *call) (uint64, error) {
		for i := range count {
			if id := c.identifier(i, int(own)); id != int(own) && (id != -1 || count == 1) {
				return 0, syscall.EINVAL
			}
		}
		return 0, nil
	}
}

func (c *call) getgroups() (uint64, error) {
	room, addr, groups := c.int(0), c.word(1), c.host.groups
	if room != 0 && room < len(groups) {
		return 0, syscall.EINVAL
	}
	for i, group := range groups[:min(room, len(groups))] {
		if err := store(c, addr+4*uint64(i), group); err != nil {
			return 0, err
		}
	}
	return uint64(len(groups)), nil
}

func (c *call) uname() (uint64, error) { return 0, store(c, c.word(0), c.host.names) }

// systemNames returns the host's names as the sandbox shows them.
func systemNames() (names unix.Utsname, err error) {
	err = unix.Uname(&names)
	clear(names.Nodename[:])
	clear(names.Domainname[:])
	copy(names.Nodename[:], world.Hostname)
	copy(names.Domainname[:], "(none)")
	return names, err
}

func (c *call) sysinfo() (uint64, error) {
	const memorySize = 2 * world.MaxAddresses
	c.consult(world.Host)
	addr, info := c.word(0), unix.Sysinfo_t{
		Uptime: (bootedFor + c.elapsed) / second, Totalram: memorySize, Freeram: memorySize / 2, Procs: 2, Unit: 1,
	}
	if err := store(c, addr, info); err != nil {
		return 0, err
	}
	// qsort compares its array with the memory, of which any machine has some.
	const leastMemory, mostMemory = 1 << 28, 1<<48 - 1
	procs := uint64(unsafe.Offsetof(info.Procs))
	c.m.MarkAmbient(addr+uint64(unsafe.Offsetof(info.Totalram)), 8, hostMemory, leastMemory, mostMemory)
	c.markCounts(addr, int(procs/8), hostMemory)
	c.m.MarkAmbient(addr+procs, 2, hostMemory, 1, math.MaxUint16)
	return 0, nil
}

func (c *call) getaffinity(*process) (uint64, error) {
	const maskSize, firstProcessor = 8, uint64(1)
	if size := uint32(c.int(1)); size == 0 || size%maskSize != 0 {
		return 0, syscall.EINVAL
	}
	c.consult(world.Host)
	addr := c.word(2)
	if err := store(c, addr, firstProcessor); err != nil {
		return 0, err
	}
	c.m.MarkAmbient(addr, maskSize, machine.Processors, 1, math.MaxUint64)
	return maskSize, nil
}

func (c *call) getcpu() (uint64, error) {
	processor, node := c.word(0), c.word(1)
	c.consult(world.Host)
	for _, addr := range [...]uint64{processor, node} {
		if err := storeOptional(c, addr, uint32(0)); err != nil {
			return 0, err
		}
		c.m.MarkAmbient(addr, 4, machine.CurrentCPU, 0, mostProcessors-1)
	}
	return 0, nil
}

func (c *call) archPrctl() (uint64, error) {
	const setGS, setFS, getFS, getGS = 0x1001, 0x1002, 0x1003, 0x1004
	command, base := c.int(0), ir.FSBase
	if command == setGS || command == getGS {
		base = ir.GSBase
	}
	switch command {
	case setFS, setGS:
		addr := c.word(1)
		if addr >= stackTop {
			return 0, syscall.EPERM
		}
		c.m.SetReg(base, memory.Concrete(addr))
	case getFS, getGS:
		if !c.mem.Store(c.word(1), 8, c.m.Reg(base)) {
			return 0, syscall.EFAULT
		}
	default:
		// glibc asks for the state of CET by a number that Linux never took up.
		if group := command >> 12; group == 1 || group == 2 || group == 4 || group == 5 {
			return 0, c.refuse(syscall.EINVAL, "request "+strconv.Itoa(command))
		}
		return 0, syscall.EINVAL
	}
	return 0, nil
}

const maxThreadName = 15

func threadName(name string) string { return name[:min(len(name), maxThreadName)] }

func (c *call) prctl() (uint64, error) {
	switch option := c.int(0); option {
	case unix.PR_SET_NAME:
		name, err := c.text(1)
		if err == nil {
			c.thread.name = threadName(name)
		}
		return 0, err
	case unix.PR_GET_NAME:
		var name [maxThreadName + 1]byte
		copy(name[:], c.thread.name)
		return 0, store(c, c.word(1), name)
	case unix.PR_GET_NO_NEW_PRIVS:
		return 1, nil
	case unix.PR_GET_SECUREBITS, unix.PR_GET_KEEPCAPS:
		return 0, nil
	case unix.PR_GET_AUXV:
		return c.copyAuxiliaryVector()
	case unix.PR_GET_SECCOMP:
		return unix.SECCOMP_MODE_FILTER, nil // the sandbox has one
	case unix.PR_SET_VMA:
		return asProbed(namedMaps)(c)
	case unix.PR_SET_NO_NEW_PRIVS, unix.PR_SET_DUMPABLE:
		if value := c.word(1); value > 1 || value == 0 && option == unix.PR_SET_NO_NEW_PRIVS {
			return 0, syscall.EINVAL
		}
		return 0, nil
	case unix.PR_SET_TIMERSLACK:
		return 0, nil
	case unix.PR_SET_PTRACER:
		return asProbed(yama)(c)
	case unix.PR_SET_PDEATHSIG:
		signal, err := c.signal(1)
		if err == nil {
			c.process.parentDeathSignal = signal
		}
		return 0, err
	case unix.PR_GET_PDEATHSIG:
		return 0, store(c, c.word(1), int32(c.process.parentDeathSignal))
	case unix.PR_CAPBSET_READ:
		if c.word(1) > unix.CAP_LAST_CAP {
			return 0, syscall.EINVAL
		}
		return 0, nil
	default:
		return 0, unsupported("option " + strconv.Itoa(option))
	}
}

func (c *call) setTIDAddress() (uint64, error) {
	c.thread.clearTID = c.word(0)
	return c.gettid() // for libc only, and so not ambient
}

func (c *call) setRobustList() (uint64, error) {
	const headSize = 24
	if c.word(1) != headSize {
		return 0, syscall.EINVAL
	}
	c.thread.robustList = c.word(0)
	return 0, nil
}

func (c *call) rseq() (uint64, error) {
	const unregister = 1
	addr, size, flags := c.word(0), c.int(1), c.int(2)
	switch t := &c.thread; {
	case flags == unregister && addr == t.rseq && addr != 0:
		t.rseq = 0
		return 0, nil
	case flags == 0 && addr == t.rseq && addr != 0:
		return 0, syscall.EBUSY
	case flags != 0 || t.rseq != 0 || size < rseqSize || addr%rseqSize != 0:
		return 0, syscall.EINVAL
	default:
		t.rseq = addr
		return 0, store(c, addr, [2]uint32{}) // the thread is on processor 0 for good
	}
}

// chroot looks up its path before it refuses.
func (c *call) chroot() (uint64, error) {
	n, err := c.find(0)
	switch {
	case err != nil:
		return 0, err
	case !n.IsDir():
		return 0, syscall.ENOTDIR
	}
	return 0, cmp.Or(c.fs.Check(n, vfs.Execute), error(syscall.EPERM))
}

func (c *call) getSchedulingParameters(*process) (uint64, error) {
	return 0, store(c, c.word(1), int32(0))
}

// priorityBound makes the handler that tells a bound of the real-time policies. The others have only zero.
func priorityBound(realTime uint64) handler {
	return func(c *call) (uint64, error) {
		if policy := c.int(0); policy == unix.SCHED_FIFO || policy == unix.SCHED_RR {
			return realTime, nil
		}
		return 0, nil
	}
}

// capget finds no capabilities.
func (c *call) capget() (uint64, error) {
	headerAddr, addr := c.word(0), c.word(1)
	version, err := load[uint32](c, headerAddr)
	switch {
	case err != nil:
		return 0, err
	case version == unix.LINUX_CAPABILITY_VERSION_1:
		return 0, storeOptional(c, addr, unix.CapUserData{})
	case version == unix.LINUX_CAPABILITY_VERSION_2 || version == unix.LINUX_CAPABILITY_VERSION_3:
		return 0, storeOptional(c, addr, [2]unix.CapUserData{})
	case addr != 0:
		err = syscall.EINVAL
	}
	return 0, cmp.Or(store(c, headerAddr, uint32(unix.LINUX_CAPABILITY_VERSION_3)), err)
}

func (c *call) personality() (uint64, error) {
	const query, noRandomAddresses = -1, 0x40000
	if wanted := c.int(0); wanted != query && wanted != noRandomAddresses {
		return 0, unsupported("another personality")
	}
	return noRandomAddresses, nil
}
