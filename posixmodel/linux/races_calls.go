package linux

import (
	"errors"
	"hash/fnv"
	"path"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/race"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// This file tells the detector of races what system calls use and change.

// A callLog holds what a system call has used.
type callLog struct {
	fds   []int
	files []fileUse
	// isAnyChild says that wait could have returned another child.
	isAnyChild bool
	// isProbe says that it has looked at another process in /proc.
	isProbe bool
}

type fileUse struct {
	node    *vfs.Node
	name    string
	changes bool
}

// Use implements vfs.Watcher.
func (l *callLog) Use(n *vfs.Node, name string, changes bool) {
	if use := (fileUse{n, name, changes}); len(l.files) == 0 || l.files[len(l.files)-1] != use {
		l.files = append(l.files, use)
	}
}

// watched returns a handler that also tells the detector what the call did. It does so afterwards, since the call may fork.
func watched(run handler) handler {
	return func(c *call) (uint64, error) {
		origin := c.task().origin
		before := *c.Kernel
		c.detector().place = c.placeOf(c.m)
		c.log = new(callLog)
		c.fs.Watcher, c.races.isInCall = c.log, true
		defer func() { c.races.isInCall = false }()
		result, err := run(c)
		c.fs.Watcher = nil
		if c.thread.hasExited || c.m.Finished() {
			return result, err
		}
		if c.log.isAnyChild && err == nil {
			c.varyChild(result)
		}
		c.noteMapping(result, err, origin)
		if origin != race.Threading {
			c.noteUses(&before)
			c.noteChanges(&before)
			if !c.noteKnownCall(&before, result, err) || c.log.isProbe {
				d := c.detector()
				d.probe, d.probePlace = hazard("what "+c.name+" finds of other threads or processes"), d.place
				c.touch(anyCall, 0, allParts, race.Modify, d.probe)
			}
		}
		return result, err
	}
}

// noteKnownCall records what is particular to a call. It returns false for one that may depend on anything that others do.
func (c *call) noteKnownCall(before *Kernel, result uint64, err error) bool {
	switch c.name {
	case "read", "readv", "pread64", "preadv", "write", "writev", "pwrite64", "pwritev":
		return c.noteTransfer(before, err)
	case "recvfrom", "sendto":
		return c.args[3].Sym == nil && uint32(c.args[3].Bits)&^unix.MSG_NOSIGNAL == 0 && c.noteTransfer(before, err)
	case "open", "openat", "creat":
		return err != nil && c.thread.wait == nil && !isWait(err) && !errors.Is(err, syscall.ENXIO) || err == nil && !isPipe(c.fileOf(int(result)).driver)
	case "fcntl":
		return c.isOneOf(1, unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL)
	case "ioctl":
		return errors.Is(err, syscall.ENOTTY) || c.isOneOf(1, unix.TCGETS, unix.TIOCGWINSZ)
	case "futex":
		c.noteFutex(err)
	case "kill", "tkill", "tgkill":
		if c.args[0] != memory.Concrete(uint64(c.process.id)) || c.name == "tgkill" && c.args[1] != memory.Concrete(uint64(c.thread.id)) {
			c.touch(taskTable, 0, allParts, race.Read, racySignal)
			if c.hasReapedAny() {
				c.noteHazard(racyChild)
			}
		}
	case "getppid":
		c.touch(parentage, uint64(c.process.id), allParts, race.Read, racySettings)
	case "setsid", "setpgid":
		c.touch(taskTable, 0, allParts, race.Update, racySettings)
		return c.name == "setsid" || c.isOneOf(0, 0) && c.isOneOf(1, 0)
	case "getpgid", "getsid", "prlimit64", "sched_getaffinity":
		return c.isOneOf(0, 0, c.process.id, c.thread.id)
	case "rt_sigtimedwait":
		return c.args[2] == memory.Concrete(0)
	case "poll":
		return c.isOneOf(1, 0)
	case "select", "pselect6":
		return c.isOneOf(0, 0)
	case
		// Their uses of descriptors, files, memory and the state of the process are all that matters.
		"close", "close_range", "dup", "dup2", "dup3", "pipe", "pipe2", "socketpair", "lseek", "fadvise64", "fsync", "fdatasync",
		"stat", "lstat", "fstat", "newfstatat", "statx", "statfs", "fstatfs", "access", "faccessat", "faccessat2", "readlink", "readlinkat",
		"getdents64", "getcwd", "chdir", "fchdir", "umask", "mkdir", "mkdirat", "symlink", "symlinkat", "link", "linkat", "unlink", "unlinkat",
		"rmdir", "rename", "renameat", "renameat2", "chmod", "fchmod", "fchmodat", "truncate", "ftruncate", "utimensat", "memfd_create",
		"brk", "mmap", "munmap", "mprotect", "mremap", "madvise", "msync", "getrlimit", "setrlimit",
		"rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "rt_sigsuspend", "sigaltstack", "pause", "alarm", "setitimer",
		// These tell the detector themselves.
		"clone", "clone3", "fork", "vfork", "execve", "execveat", "wait4", "waitid",
		// These concern only the caller.
		"getpid", "gettid", "getpgrp", "getuid", "geteuid", "getgid", "getegid", "getresuid", "getresgid", "getgroups", "uname", "sysinfo",
		"clock_gettime", "clock_getres", "gettimeofday", "time", "times", "getrusage", "nanosleep", "clock_nanosleep", "sched_yield",
		"getrandom", "arch_prctl", "prctl", "set_tid_address", "set_robust_list", "rseq", "membarrier":
	default:
		return false
	}
	return true
}

func isWait(err error) bool {
	_, waits := errors.AsType[*wait](err)
	return waits
}

// isOneOf reports whether an argument of C's type int is sure to have one of some values.
func (c *call) isOneOf(i int, values ...int) bool {
	return c.args[i].Sym == nil && slices.Contains(values, int(int32(c.args[i].Bits)))
}

// noteAnyCall records a call, which conflicts with those that may depend on anything.
func (k *Kernel) noteAnyCall() {
	d, before := k.detector(), k.races.found
	if k.touch(anyCall, 0, allParts, race.Rely, d.probe); k.races.found != before {
		d.place = d.probePlace
	}
}

func descriptorPart(fd int) uint64 { return 1 << min(fd, 63) }

func (c *call) noteUses(before *Kernel) {
	id := uint64(c.process.id)
	c.noteAnyCall()
	c.touch(settings, id, allParts, race.Read, racySettings)
	for _, fd := range c.log.fds {
		c.touch(descriptors, id, descriptorPart(fd), race.Read, racyDescriptor)
		if f := before.fileOf(fd); f != nil && !c.isOneOfNames("close", "dup", "dup2", "dup3", "fstat", "newfstatat") {
			c.touch(description, uint64(f.serial), allParts, race.Read, racyFile)
			if showsTasks(f.node) {
				c.touch(taskTable, 0, allParts, race.Read, racySettings)
			}
		}
	}
	for _, use := range c.log.files {
		c.noteFileUse(use)
	}
}

// noteProcLookup is shown each path from /proc on that a call walks, with "self" for the caller's number.
func (c *call) noteProcLookup(own string) {
	if c.log == nil {
		return
	}
	if id, err := strconv.Atoi(own); err == nil && id != world.ParentPID {
		c.log.isProbe = true
	}
}

// showsTasks reports whether a file is one of /proc that lists or counts threads or processes.
func showsTasks(n *vfs.Node) bool {
	return n.InProc() && (n.IsDir() || slices.Contains([]string{"stat", "status", "loadavg"}, path.Base(n.ProcPath())))
}

func (c *call) isOneOfNames(names ...string) bool { return slices.Contains(names, c.name) }

func (c *call) noteFileUse(use fileUse) {
	how, toListing, id := race.Read, race.Rely, use.node.ID()
	if use.changes {
		how, toListing = race.Modify, race.Update
		c.noteEffect()
	}
	switch use.name {
	case "":
		c.touch(fileContent, id, allParts, how, racyFile)
	case vfs.AnyName:
		c.touch(listing, id, allParts, how, racyFile)
	default:
		hash := fnv.New64a()
		hash.Write([]byte(use.name))
		c.touch(fileName, hash.Sum64()+id, allParts, how, racyFile)
		c.touch(listing, id, allParts, toListing, racyFile)
	}
}

func (k *Kernel) noteEffect() {
	t := k.task()
	t.effects = t.clock
}

// noteChanges finds what a call has changed outside the file system.
func (c *call) noteChanges(before *Kernel) {
	p, old, id := &c.process, &before.process, uint64(c.process.id)
	if p.workDir != old.workDir || p.umask != old.umask || p.limits != old.limits {
		c.touch(settings, id, allParts, race.Modify, racySettings)
	}
	for signal := 1; p.actions != old.actions && signal <= len(p.actions); signal++ {
		if p.actions.of(signal) != old.actions.of(signal) {
			c.touch(actions, id, uint64(setOf(signal)), race.Modify, racySignal)
		}
	}
	if changed := c.thread.ownMask() ^ before.thread.ownMask(); changed != 0 {
		c.touch(masks, id, uint64(changed), race.Update, racySignal)
	}
	if c.isOneOfNames("alarm", "setitimer") {
		c.touch(settings, id, allParts, race.Modify, racyTimer)
	}
	if c.inputs.taken != before.inputs.taken || c.inputs.terminals != before.inputs.terminals {
		c.touch(standardIn, 0, allParts, race.Modify, racyFile)
	}
	for i := range c.output {
		if c.output[i] != before.output[i] && (c.Races.Check != ReportRaces || c.Races.OutputMatters) {
			c.noteEffect()
			c.touch(standardOut, uint64(i), allParts, race.Modify, racyOutput)
		}
	}
	for fd := range max(len(p.descriptors), len(old.descriptors)) {
		c.noteDescriptor(fd, before.fileOf(fd), c.fileOf(fd))
	}
}

func (c *call) noteDescriptor(fd int, old, f *openFile) {
	id := uint64(c.process.id)
	switch {
	case old == f:
	case old == nil || f == nil || old.serial != f.serial:
		c.touch(descriptors, id, descriptorPart(fd), race.Modify, racyDescriptor)
		if old == nil {
			c.touch(descriptors, id, descriptorPart(fd)-1, race.Read, racyDescriptor) // it is the lowest that was free
		}
	case old.node == f.node && (old.offset != f.offset || old.flags != f.flags):
		c.touch(description, uint64(f.serial), allParts, race.Modify, racyFile)
	}
}

// noteTransfer returns false for a read or write whose result may depend on anything that others do.
func (c *call) noteTransfer(before *Kernel, err error) bool {
	if len(c.log.fds) == 0 || before.fileOf(c.log.fds[0]) == nil {
		return true
	}
	f := before.fileOf(c.log.fds[0])
	switch d := f.driver.(type) {
	case stored, directory, device, captured, undecidedInput, undecidedOutput:
	case piped, terminal:
		if c.isOneOfNames("read", "readv") {
			c.touch(standardIn, 0, allParts, race.Read, racyFile)
		}
	case channel:
		if c.isOneOfNames("read", "readv", "recvfrom") {
			c.notePipeRead(before, d, err)
		} else {
			c.notePipeWrite(before, d, err)
		}
		return f.flags&unix.O_NONBLOCK == 0
	default:
		return false
	}
	return true
}

func (c *call) noteFutex(err error) {
	const wake, wakeByBits, command = 1, 10, 127
	addr, how := c.args[0].Bits, race.Modify
	if operation := c.args[1].Bits & command; operation == wake || operation == wakeByBits {
		how = race.Update
	} else if c.args[3] == memory.Concrete(0) && isWait(err) {
		c.noteEndlessWait(addr)
	}
	if t := c.task(); t.origin != race.Threading && t.origin != race.Printing {
		c.touch(futexQueue, addr%memory.PageSize, allParts, how, racyMemory)
	}
}

// noteMapping records that a range has lost its content, or is no longer to be used.
func (c *call) noteMapping(result uint64, err error, origin race.Origin) {
	if err != nil || c.Races.Check == MarkEffects || !c.isOneOfNames("mmap", "munmap", "mprotect", "mremap", "madvise") {
		return
	}
	given := c.ownRange(c.args[0].Bits, c.args[1].Bits)
	isNew := c.name == "mmap" && c.args[3].Bits&unix.MAP_FIXED == 0
	if !isNew && origin != race.Threading {
		c.giveUp(given)
	}
	switch c.name {
	case "mmap":
		c.detector().history.Forget(c.ownRange(result, pageCeil(given.Size)))
	case "mremap":
		c.detector().history.Forget(c.ownRange(result, pageCeil(c.args[2].Bits)))
	}
}
