package linux

import (
	"fmt"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

func (*call) getScheduler(p *process) (uint64, error) { return uint64(p.policy), nil }

// setScheduler takes the policies that an ordinary user can choose. They are alike for a thread on its own.
func (c *call) setScheduler(p *process) (uint64, error) {
	policy, addr := c.int(1), c.word(2)
	if policy < 0 || addr == 0 {
		return 0, syscall.EINVAL
	}
	priority, err := load[int32](c, addr)
	isRealTime := policy == unix.SCHED_FIFO || policy == unix.SCHED_RR
	switch {
	case err != nil:
		return 0, err
	case policy > unix.SCHED_IDLE || len(c.threads) > 0:
		return 0, unsupported("this policy, or a policy among several threads")
	case priority < 0 || priority > 99 || isRealTime != (priority > 0), !isRealTime && policy != unix.SCHED_NORMAL && policy != unix.SCHED_BATCH && policy != unix.SCHED_IDLE:
		return 0, syscall.EINVAL
	case isRealTime || p.policy == unix.SCHED_IDLE && policy != unix.SCHED_IDLE:
		return 0, syscall.EPERM
	}
	c.editProcess(p.id).policy = policy
	return 0, nil
}

func (c *call) getSchedulingAttributes(p *process) (uint64, error) {
	const firstSize, largest = unix.SizeofSchedAttr - 8, 4096
	addr, room := c.word(1), c.int(2)
	if addr == 0 || room < firstSize || room > largest || c.int(3) != 0 {
		return 0, syscall.EINVAL
	}
	attributes := unix.SchedAttr{Size: uint32(min(room, unix.SizeofSchedAttr)), Policy: uint32(p.policy), Nice: int32(p.niceness)}
	if err := c.storeBytes(addr, bytesOf(&attributes)[:attributes.Size]); err != nil {
		return 0, err
	}
	c.markCounts(addr+uint64(unsafe.Offsetof(attributes.Runtime)), 1, machine.Processors) // newer kernels tell the time slice
	return 0, nil
}

func (c *call) setaffinity(*process) (uint64, error) {
	mask, ok := c.mem.Read(c.word(2), c.length(c.narrow(c.args[1], 32), mostProcessors/8))
	switch {
	case !ok:
		return 0, syscall.EFAULT
	case equalBytes(mask, memory.Bytes{Data: make([]byte, mask.Len())}):
		return 0, syscall.EINVAL
	}
	c.dependOn(machine.Processors) // the host may have none of them
	return 0, nil
}

func (c *call) getIOPriority() (uint64, error) {
	const ofProcess, ofUser = 1, 3
	switch which := c.int(0); {
	case which < ofProcess || which > ofUser:
		return 0, syscall.EINVAL
	case which != ofProcess:
		c.approximate("a group or a user")
	case c.taskID(1) != world.ParentPID && c.namedProcess(1) == nil:
		return 0, syscall.ESRCH
	}
	return 0, nil
}

func (c *call) getMemoryPolicy() (uint64, error) {
	if c.word(1) != 0 || c.word(3) != 0 || c.word(4) != 0 {
		return 0, c.refuse(syscall.ENOSYS, "the host's memory nodes")
	}
	return 0, storeOptional(c, c.word(0), int32(0)) // MPOL_DEFAULT
}

// membarrier has nothing to order, since threads take turns.
func (c *call) membarrier() (uint64, error) {
	const global, globalExpedited, registrations = 1, 2, 4 | 16 | 64 | 256
	supported, err := asProbed(supportedFences)(c)
	switch command := uint64(c.int(0)); {
	case err != nil:
		return 0, err
	case c.int(1) != 0 || command > registrations:
		return 0, c.refuse(syscall.EINVAL, "this command")
	case command == 0:
		return supported, nil
	case command&(command-1) != 0 || supported&command == 0:
		return 0, syscall.EINVAL
	case command&registrations != 0:
		c.process.fences |= command >> 1 // each follows the command that it allows
	case command != global && command != globalExpedited && c.process.fences&command == 0:
		return 0, syscall.EPERM
	}
	return 0, nil
}

// capset can only confirm that the guest has no capabilities.
func (c *call) capset() (uint64, error) {
	header, err := load[unix.CapUserHeader](c, c.word(0))
	switch {
	case err != nil:
		return 0, err
	case header.Version != unix.LINUX_CAPABILITY_VERSION_3:
		return 0, unsupported("an old version")
	case header.Pid != 0 && int(header.Pid) != c.thread.id:
		return 0, syscall.EPERM
	}
	sets, err := load[[2]unix.CapUserData](c, c.word(1))
	if err == nil && sets != [2]unix.CapUserData{} {
		err = syscall.EPERM
	}
	return 0, err
}

// The rights that pkey_alloc takes.
const keyForbidsAccess, keyForbidsWriting = 1, 2

// allocateKey finds no protection key free, since the model's processor has none.
func (c *call) allocateKey() (uint64, error) {
	switch errno := c.host.probe(protectionKeys).Errno; {
	case errno == syscall.ENOSYS:
		return 0, errno
	case c.word(0) != 0 || c.word(1)&^(keyForbidsAccess|keyForbidsWriting) != 0:
		return 0, syscall.EINVAL
	case errno != syscall.ENOSPC:
		c.consult(world.Host)
		c.approximate("the host's protection keys")
	}
	return 0, fmt.Errorf("no key: %w", syscall.ENOSPC) // and not the guest's disk
}

func (c *call) createRuleset() (uint64, error) {
	version, err := asProbed(anyLandlock)(c)
	if err == nil && (c.word(0) != 0 || c.word(1) != 0 || c.int(2) != unix.LANDLOCK_CREATE_RULESET_VERSION) {
		return 0, unsupported("a ruleset")
	}
	return version, err
}

func (c *call) mapShadowStack() (uint64, error) {
	errno := c.host.probe(c.name).Errno
	if errno == syscall.EOPNOTSUPP {
		return 0, errno
	}
	c.consult(world.Host)
	return 0, c.refuse(syscall.EOPNOTSUPP, "the host's shadow stacks")
}
