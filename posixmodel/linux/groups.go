package linux

import (
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/world"
)

// processGroup is the first group and session. Both are those of the sandbox's init.
const processGroup = world.ParentPID

// processIDs returns those of the guest's processes, in order.
func (k *Kernel) processIDs() (ids []int) {
	for p := range k.allProcesses {
		ids = append(ids, p.id)
	}
	slices.Sort(ids)
	return ids
}

// onProcess makes a handler of a function of the process that the first argument names, or one of whose threads it does.
func onProcess(run func(c *call, p *process) (uint64, error)) handler {
	return func(c *call) (uint64, error) {
		p := c.namedProcess(0)
		if p == nil {
			return 0, syscall.ESRCH
		}
		return run(c, p)
	}
}

// orInit answers for the sandbox's init, which leads the first group and session.
func orInit(run handler) handler {
	return func(c *call) (uint64, error) {
		if c.taskID(0) == world.ParentPID {
			return processGroup, nil
		}
		return run(c)
	}
}

func (c *call) namedProcess(i int) *process {
	id := c.taskID(i)
	if id == 0 {
		return &c.process
	} else if t := c.findThread(id); t != nil {
		id = t.process
	}
	return c.findProcess(id)
}

func (c *call) getpid() (uint64, error)          { return uint64(c.process.id), nil }
func (c *call) gettid() (uint64, error)          { return uint64(c.thread.id), nil }
func (c *call) getppid() (uint64, error)         { return uint64(c.process.parent), nil }
func (*call) getpgid(p *process) (uint64, error) { return uint64(p.group), nil }
func (*call) getsid(p *process) (uint64, error)  { return uint64(p.session), nil }

func (k *Kernel) groupMembers(group int) []*process {
	return slices.DeleteFunc(slices.Collect(k.allProcesses), func(p *process) bool { return p.group != group })
}

// isOrphaned reports whether no member of a group has a parent that could continue it.
func (k *Kernel) isOrphaned(group int) bool {
	return !slices.ContainsFunc(k.groupMembers(group), func(p *process) bool {
		if parent := k.findProcess(p.parent); parent != nil {
			return p.state != zombie && parent.group != group && parent.session == p.session
		}
		return false
	})
}

func (c *call) setpgid(p *process) (uint64, error) {
	group := c.taskID(1)
	if group == 0 {
		group = p.id
	}
	members, isSelf := c.groupMembers(group), p == &c.process
	isJoinable := group == p.id || group == processGroup && p.session == processGroup || len(members) > 0 && members[0].session == p.session
	switch {
	case group < 0:
		return 0, syscall.EINVAL
	case !isSelf && p.parent != c.process.id:
		return 0, syscall.ESRCH
	case !isSelf && p.hasExecuted && p.session == c.process.session:
		return 0, syscall.EACCES
	case p.session == p.id || p.session != c.process.session || !isJoinable:
		return 0, syscall.EPERM
	}
	c.editProcess(p.id).group = group
	return 0, nil
}

func (c *call) setsid() (uint64, error) {
	p := &c.process
	if len(c.groupMembers(p.id)) > 0 {
		return 0, syscall.EPERM
	}
	p.group, p.session = p.id, p.id
	return uint64(p.id), nil
}

// prioritised returns the processes that the first two arguments of getpriority or setpriority name.
func (c *call) prioritised() (found []*process, _ error) {
	switch c.int(0) {
	case unix.PRIO_PROCESS:
		if p := c.namedProcess(1); p != nil {
			found = append(found, p)
		}
	case unix.PRIO_PGRP:
		group := c.taskID(1)
		if group == 0 {
			group = c.process.group
		}
		found = c.groupMembers(group)
	case unix.PRIO_USER:
		if user := c.int(1); user == 0 || user == world.UID {
			found = slices.Collect(c.allProcesses)
		}
	default:
		return nil, syscall.EINVAL
	}
	if len(found) == 0 {
		return nil, syscall.ESRCH
	}
	return found, nil
}

const mostNiceness = 19

func (c *call) getpriority() (priority uint64, _ error) {
	found, err := c.prioritised()
	for _, p := range found {
		priority = max(priority, uint64(mostNiceness+1-p.niceness))
	}
	return priority, err
}

func (c *call) setpriority() (uint64, error) {
	found, err := c.prioritised()
	wanted := c.narrow(c.args[2], 32)
	if err != nil {
		return 0, err
	} else if !c.below(wanted, 1<<31) {
		return 0, syscall.EACCES
	}
	niceness := int(c.length(wanted, mostNiceness))
	for _, p := range found {
		if niceness < p.niceness {
			err = syscall.EACCES
		} else {
			c.editProcess(p.id).niceness = niceness
		}
	}
	return 0, err
}

func (c *call) ptrace() (uint64, error) {
	switch request := c.int(0); {
	case request == unix.PTRACE_TRACEME && c.process.isTraced:
		return 0, syscall.EPERM
	case request == unix.PTRACE_TRACEME:
		c.process.isTraced = true
		return 0, nil
	case request != unix.PTRACE_ATTACH && request != unix.PTRACE_SEIZE:
		return 0, syscall.ESRCH
	case c.taskID(1) == c.process.id || c.taskID(1) == world.ParentPID:
		return 0, syscall.EPERM
	case c.findThread(c.taskID(1)) == nil:
		return 0, syscall.ESRCH
	default:
		return 0, unsupported("request " + strconv.Itoa(request))
	}
}

// noteTracedStop is called where a traced process would stop for its parent. The sandbox's init lets the first go on.
func (k *Kernel) noteTracedStop(m *machine.Machine) {
	if k.process.isTraced && k.process.parent != world.ParentPID {
		m.Abandon("a traced child would stop")
	}
}
