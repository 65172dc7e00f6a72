package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/internal/world"
)

// A fidelity says how closely a call follows Linux.
type fidelity string

const (
	exact   fidelity = "exact"
	partial fidelity = "partial"
	virtual fidelity = "virtual"
	refused fidelity = "refused"
)

// A row is all that is known of a system call.
type row struct {
	name     string
	arity    int
	run      handler
	fidelity fidelity
	caveat   string
}

// Operands that older calls leave implicit.
var (
	workDir  = fixed(unix.AT_FDCWD)
	none     = fixed(0)
	noFollow = fixed(unix.AT_SYMLINK_NOFOLLOW)
	noPath   = fixed(unix.AT_EMPTY_PATH)
)

// Caveats that several calls share.
const (
	clockCaveat  = "Reads the virtual clock."
	sleepCaveat  = "Advances the virtual clock, and takes no time."
	signalCaveat = "A handler that would run ends the path."
	lockCaveat   = "Locks never conflict."
	oneProcessor = "There is one processor."
)

var table = slices.Concat(fileCalls, processCalls)

var processCalls = []row{
	{"read", 3, transfer((*call).read, false, false), exact, ""},
	{"pread64", 4, transfer((*call).read, false, true), exact, ""},
	{"readv", 3, transfer((*call).read, true, false), exact, ""},
	{"preadv", 4, transfer((*call).read, true, true), exact, ""},
	{"write", 3, transfer((*call).write, false, false), exact, ""},
	{"pwrite64", 4, transfer((*call).write, false, true), exact, ""},
	{"writev", 3, transfer((*call).write, true, false), exact, ""},
	{"pwritev", 4, transfer((*call).write, true, true), exact, ""},
	{"lseek", 3, onFile((*call).lseek), partial, "`SEEK_DATA` and `SEEK_HOLE` see no holes."},
	{"copy_file_range", 0, fails(syscall.ENOSYS), refused, "Fails with `ENOSYS`; callers fall back on `read` and `write`."},
	{"sendfile", 0, fails(syscall.EINVAL), refused, "Fails with `EINVAL`; callers fall back on `read` and `write`."},
	{"fallocate", 0, fails(syscall.EOPNOTSUPP), refused, "Fails with `EOPNOTSUPP`."},
	{"fadvise64", 4, onFile((*call).fadvise), exact, ""},
	{"fsync", 1, onFile((*call).fsync), exact, ""},
	{"fdatasync", 1, onFile((*call).fsync), exact, ""},
	{"sync", 0, returns(0), exact, ""},
	{"flock", 1, onFile((*call).flock), partial, lockCaveat},

	{"close", 1, (*call).close, exact, ""},
	{"close_range", 3, (*call).closeRange, exact, ""},
	{"dup", 1, (*call).dup, exact, ""},
	{"dup2", 2, (*call).dup2, exact, ""},
	{"dup3", 3, (*call).dup3, exact, ""},
	{"fcntl", 3, (*call).fcntl, partial, "Duplicates, flags, locks and `F_GETPIPE_SZ`; other commands end the path. " + lockCaveat},
	{"ioctl", 3, onFile((*call).ioctl), partial, "`FIONREAD`, `FIONBIO`, `FIOCLEX` and `FIONCLEX`; other requests fail. Under `run`, a terminal's settings and size can be read."},
	{"poll", 3, (*call).poll, partial, "Under `run`, the caller's streams are always ready."},
	{"socket", 2, (*call).socket, partial, "Only `AF_UNIX`; other families end the path."},
	{"connect", 2, onFile((*call).connect), partial, "Nothing listens."},
	{"getpeername", 1, onFile((*call).getpeername), partial, "Nothing listens."},

	{"brk", 1, (*call).brk, exact, ""},
	{"mmap", 6, (*call).mmap, partial, "A mapping of a file is a snapshot, with zeros past the file's end. A shared, writable one ends the path."},
	{"munmap", 2, (*call).munmap, exact, ""},
	{"mprotect", 3, (*call).mprotect, partial, "A range with a hole is left unchanged."},
	{"mremap", 4, (*call).mremap, partial, "`MREMAP_FIXED` and `MREMAP_DONTUNMAP` end the path."},
	{"madvise", 3, (*call).madvise, partial, "Only `MADV_DONTNEED` has an effect."},
	{"mincore", 3, (*call).mincore, virtual, "Every mapped page is resident."},
	{"msync", 2, (*call).msync, exact, ""},

	{"rt_sigaction", 4, (*call).sigaction, partial, signalCaveat},
	{"rt_sigprocmask", 4, (*call).sigprocmask, exact, ""},
	{"rt_sigpending", 1, (*call).sigpending, exact, ""},
	{"sigaltstack", 2, (*call).sigaltstack, exact, ""},
	{"kill", 2, (*call).kill, partial, signalCaveat},
	{"tgkill", 3, (*call).tgkill, partial, signalCaveat},
	{"tkill", 2, with((*call).tgkill, fixed(world.PID), arg(0), arg(1)), partial, signalCaveat},
	{"alarm", 1, (*call).alarm, virtual, "Goes off by the virtual clock."},
	{"pause", 0, (*call).pause, virtual, "Without an alarm, the path ends as a time-out."},

	{"clock_gettime", 2, (*call).clockGettime, virtual, clockCaveat},
	{"clock_getres", 2, (*call).clockGetres, virtual, "One nanosecond."},
	{"gettimeofday", 2, (*call).gettimeofday, virtual, clockCaveat},
	{"time", 1, (*call).time, virtual, clockCaveat},
	{"times", 1, (*call).times, virtual, clockCaveat},
	{"getrusage", 2, (*call).getrusage, virtual, clockCaveat},
	{"clock_nanosleep", 3, (*call).clockNanosleep, virtual, sleepCaveat},
	{"nanosleep", 1, with((*call).clockNanosleep, fixed(unix.CLOCK_MONOTONIC), none, arg(0)), virtual, sleepCaveat},

	{"exit", 1, (*call).exit, exact, ""},
	{"exit_group", 1, (*call).exit, exact, ""},
	{"wait4", 0, fails(syscall.ECHILD), exact, ""},
	{"getpid", 0, returns(world.PID), exact, ""},
	{"gettid", 0, returns(world.PID), exact, ""},
	{"getppid", 0, returns(world.ParentPID), exact, ""},
	{"getpgrp", 0, returns(processGroup), exact, ""},
	{"getpgid", 1, onSelf(returns(processGroup)), exact, ""},
	{"getsid", 1, onSelf(returns(processGroup)), exact, ""},
	{"getuid", 0, returns(world.UID), exact, ""},
	{"geteuid", 0, returns(world.UID), exact, ""},
	{"getgid", 0, returns(world.GID), exact, ""},
	{"getegid", 0, returns(world.GID), exact, ""},
	{"getresuid", 3, identity(world.UID).getThree, exact, ""},
	{"getresgid", 3, identity(world.GID).getThree, exact, ""},
	{"getgroups", 2, (*call).getgroups, exact, ""},
	{"setuid", 1, identity(world.UID).setter(1), exact, ""},
	{"setgid", 1, identity(world.GID).setter(1), exact, ""},
	{"setreuid", 2, identity(world.UID).setter(2), exact, ""},
	{"setregid", 2, identity(world.GID).setter(2), exact, ""},
	{"setresuid", 3, identity(world.UID).setter(3), exact, ""},
	{"setresgid", 3, identity(world.GID).setter(3), exact, ""},
	{"setgroups", 0, fails(syscall.EPERM), exact, ""},
	{"chroot", 0, fails(syscall.EPERM), refused, "Fails with `EPERM`, whatever the path."},
	{"sethostname", 0, fails(syscall.EPERM), exact, ""},
	{"prlimit64", 4, onSelf((*call).prlimit), partial, "The limits on descriptors, file size and address space have effect."},
	{"getrlimit", 2, with((*call).prlimit, none, arg(0), none, arg(1)), exact, ""},
	{"setrlimit", 2, with((*call).prlimit, none, arg(0), arg(1)), partial, "As `prlimit64`."},
	{"getpriority", 0, returns(20), virtual, "The niceness is 0."},
	{"uname", 1, (*call).uname, exact, ""},
	{"sysinfo", 1, (*call).sysinfo, virtual, "8 GiB of memory, half of it free."},
	{"sched_getaffinity", 3, onSelf((*call).getaffinity), virtual, oneProcessor},
	{"getcpu", 2, (*call).getcpu, virtual, oneProcessor},
	{"sched_yield", 0, returns(0), exact, ""},
	{"getrandom", 3, (*call).getrandom, virtual, "The same bytes in every run, as from `/dev/urandom`."},
	{"arch_prctl", 2, (*call).archPrctl, partial, "The FS and GS bases; other requests fail with `EINVAL`."},
	{"prctl", 2, (*call).prctl, partial, "The thread's name and a few settings without effect; other options end the path."},
	{"set_tid_address", 1, (*call).setTIDAddress, exact, ""},
	{"set_robust_list", 2, (*call).setRobustList, exact, ""},
	{"rseq", 3, (*call).rseq, virtual, "The thread is never preempted."},
	{"futex", 4, (*call).futex, partial, "Wait and wake, for one thread; other operations end the path."},
}

// dispatch is the table by number.
var dispatch = func() []*row {
	rows := make([]*row, len(callNames))
	for i := range table {
		rows[slices.Index(callNames, table[i].name)] = &table[i]
	}
	return rows
}()
