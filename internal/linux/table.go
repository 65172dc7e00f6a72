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
	clockCaveat   = "Reads the virtual clock."
	sleepCaveat   = "Waits on the virtual clock, which takes no time."
	timerCaveat   = "Goes off by the virtual clock."
	pollCaveat    = "Under `run`, the caller's streams are always ready."
	pairCaveat    = "Only for socket pairs, without ancillary data."
	cloneCaveat   = "Threads, `fork` and `vfork`, and processes that share only memory; other flags end the path."
	segmentCaveat = "Permissions are not checked."
	fallsBack     = "Fails with `ENOSYS`, as on an older kernel."
	watchCaveat   = "Reports writes to regular files. Another change to a watched file ends the path; opens and reads go unreported."
	oneProcessor  = "There is one processor."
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
	{"splice", 0, fails(syscall.EINVAL), refused, "Fails with `EINVAL`; callers fall back on `read` and `write`."},
	{"fadvise64", 4, onFile((*call).fadvise), exact, ""},
	{"fsync", 1, onFile((*call).fsync), exact, ""},
	{"fdatasync", 1, onFile((*call).fsync), exact, ""},
	{"sync_file_range", 4, onFile((*call).syncFileRange), partial, "Has no effect. The end of the range is not checked for overflow."},
	{"sync", 0, returns(0), exact, ""},
	{"syncfs", 1, onFile(func(*call, *openFile) (uint64, error) { return 0, nil }), exact, ""},
	{"flock", 2, onFile((*call).flock), exact, ""},

	{"close", 1, (*call).close, exact, ""},
	{"close_range", 3, (*call).closeRange, exact, ""},
	{"dup", 1, (*call).dup, exact, ""},
	{"dup2", 2, (*call).dup2, exact, ""},
	{"dup3", 3, (*call).dup3, exact, ""},
	{"fcntl", 3, (*call).fcntl, partial, "Duplicates, flags, locks and the size of a pipe; other commands end the path. Locks never conflict."},
	{"pipe2", 2, (*call).pipe, partial, "`O_DIRECT` ends the path."},
	{"pipe", 1, (*call).pipe, exact, ""},
	{"eventfd2", 2, (*call).eventfd, exact, ""},
	{"eventfd", 1, (*call).eventfd, exact, ""},
	{"signalfd4", 4, (*call).signalfd, partial, "Polls for the signals of the thread that made it."},
	{"signalfd", 3, (*call).signalfd, partial, "Polls for the signals of the thread that made it."},
	{"inotify_init1", 1, (*call).inotifyInit, partial, watchCaveat},
	{"inotify_init", 0, (*call).inotifyInit, partial, watchCaveat},
	{"inotify_add_watch", 3, onFile((*call).inotifyAddWatch), partial, watchCaveat},
	{"inotify_rm_watch", 2, onFile((*call).inotifyRemoveWatch), partial, watchCaveat},
	{"poll", 3, (*call).poll, partial, pollCaveat},
	{"ppoll", 5, (*call).ppoll, partial, pollCaveat},
	{"select", 5, (*call).selectFiles, partial, pollCaveat},
	{"pselect6", 6, (*call).pselect, partial, pollCaveat},
	{"epoll_wait", 4, onFile((*call).epollPwait), partial, pollCaveat},
	{"epoll_pwait", 6, onFile((*call).epollPwait), partial, pollCaveat},
	{"epoll_pwait2", 6, onFile((*call).epollPwait2), partial, pollCaveat},
	{"epoll_ctl", 4, onFile((*call).epollCtl), partial, "Adding an epoll descriptor ends the path."},
	{"epoll_create", 1, (*call).epollCreate, exact, ""},
	{"epoll_create1", 1, (*call).epollCreate1, exact, ""},

	{"socketpair", 4, (*call).socketpair, exact, ""},
	{"socket", 2, (*call).socket, partial, "`AF_UNIX`, and `AF_INET` as far as a failed `connect`; the rest ends the path."},
	{"connect", 2, onSocket((*call).connect), partial, "Nothing listens, and the network is unreachable."},
	{"getsockname", 3, onLocal((*call).getsockname), exact, ""},
	{"getpeername", 3, onPair((*call).getpeername), exact, ""},
	{"shutdown", 2, onPair((*call).shutdown), partial, pairCaveat},
	{"sendto", 4, onPair((*call).sendto), partial, pairCaveat},
	{"recvfrom", 6, onPair((*call).recvfrom), partial, pairCaveat},
	{"sendmsg", 3, onPair((*call).sendmsg), partial, pairCaveat},
	{"recvmsg", 3, onPair((*call).recvmsg), partial, pairCaveat},
	{"getsockopt", 5, onLocal((*call).getsockopt), partial, "Type, domain, error, buffer sizes and peer; other options end the path."},
	{"setsockopt", 3, onSocket((*call).setsockopt), partial, "Has no effect. Time-outs and `SO_PASSCRED` end the path."},

	{"brk", 1, (*call).brk, exact, ""},
	{"mmap", 6, (*call).mmap, partial, "A private mapping of a file is a snapshot. A shared one catches up when another process runs, at `msync` and `munmap`, and at every call if it is a file's and of at most 1 MiB."},
	{"munmap", 2, (*call).munmap, exact, ""},
	{"mprotect", 3, (*call).mprotect, partial, "A range with a hole is left unchanged."},
	{"mremap", 4, (*call).mremap, partial, "`MREMAP_FIXED`, `MREMAP_DONTUNMAP` and shared mappings end the path."},
	{"madvise", 3, (*call).madvise, partial, "Only `MADV_DONTNEED` has an effect."},
	{"mincore", 3, (*call).mincore, virtual, "Every mapped page is resident."},
	{"mlock", 2, (*call).msync, virtual, "Every mapped page is resident."},
	{"munlock", 2, (*call).msync, virtual, "Every mapped page is resident."},
	{"memfd_create", 2, (*call).memfdCreate, partial, "No seals."},
	{"shmget", 3, (*call).shmget, partial, segmentCaveat},
	{"shmat", 3, onSegment((*call).shmat), partial, segmentCaveat},
	{"shmdt", 1, (*call).shmdt, partial, segmentCaveat},
	{"shmctl", 2, onSegment((*call).shmctl), partial, "Only `IPC_RMID`; other commands end the path."},
	{"msync", 2, (*call).msync, exact, ""},

	{"rt_sigaction", 4, (*call).sigaction, exact, ""},
	{"rt_sigprocmask", 4, (*call).sigprocmask, exact, ""},
	{"rt_sigpending", 1, (*call).sigpending, exact, ""},
	{"rt_sigsuspend", 2, (*call).sigsuspend, exact, ""},
	{"rt_sigtimedwait", 4, (*call).sigtimedwait, exact, ""},
	{"rt_sigqueueinfo", 3, (*call).sigqueueinfo, exact, ""},
	{"rt_tgsigqueueinfo", 4, (*call).tgsigqueueinfo, exact, ""},
	{"sigaltstack", 2, (*call).sigaltstack, exact, ""},
	{"kill", 2, (*call).kill, exact, ""},
	{"tgkill", 3, (*call).tgkill, exact, ""},
	{"tkill", 2, (*call).tkill, exact, ""},
	{"pause", 0, (*call).pause, exact, ""},
	{"rt_sigreturn", 0, (*call).sigreturn, partial, "The frame has the area of `fxsave`; the rest of the vectors is kept outside it."},
	{"alarm", 1, (*call).alarm, virtual, timerCaveat},
	{"setitimer", 3, (*call).setitimer, virtual, timerCaveat},
	{"getitimer", 2, (*call).getitimer, virtual, timerCaveat},
	{"timer_create", 3, (*call).timerCreate, virtual, timerCaveat},
	{"timer_settime", 4, onTimer((*call).timerSettime), virtual, timerCaveat},
	{"timer_gettime", 2, onTimer((*call).timerGettime), virtual, timerCaveat},
	{"timer_getoverrun", 1, onTimer((*call).timerGetoverrun), virtual, timerCaveat},
	{"timer_delete", 1, onTimer((*call).timerDelete), virtual, timerCaveat},
	{"timerfd_create", 2, (*call).timerfdCreate, virtual, timerCaveat},
	{"timerfd_settime", 4, onFile((*call).timerfdSettime), virtual, timerCaveat},
	{"timerfd_gettime", 2, onFile((*call).timerfdGettime), virtual, timerCaveat},

	{"clock_gettime", 2, (*call).clockGettime, virtual, clockCaveat},
	{"clock_getres", 2, (*call).clockGetres, virtual, "One nanosecond."},
	{"gettimeofday", 2, (*call).gettimeofday, virtual, clockCaveat},
	{"time", 1, (*call).time, virtual, clockCaveat},
	{"times", 1, (*call).times, virtual, clockCaveat},
	{"getrusage", 2, (*call).getrusage, virtual, clockCaveat},
	{"clock_nanosleep", 4, (*call).clockNanosleep, virtual, sleepCaveat},
	{"nanosleep", 2, with((*call).clockNanosleep, fixed(unix.CLOCK_MONOTONIC), none, arg(0), arg(1)), virtual, sleepCaveat},
	{"clock_settime", 0, fails(syscall.EPERM), refused, "Fails with `EPERM`."},
	{"settimeofday", 0, fails(syscall.EPERM), refused, "Fails with `EPERM`."},

	{"clone", 5, givesID((*call).clone), partial, cloneCaveat},
	{"clone3", 2, givesID((*call).clone3), partial, cloneCaveat},
	{"execveat", 5, (*call).execveat, partial, "A 32-bit program ends the path."},
	{"execve", 3, with((*call).execveat, workDir, arg(0), arg(1), arg(2)), partial, "A 32-bit program ends the path."},
	{"wait4", 4, givesID((*call).wait4), partial, "Children have used no resources."},
	{"waitid", 5, (*call).waitid, partial, "Children have used no resources."},
	{"ptrace", 2, (*call).ptrace, partial, "Only `PTRACE_TRACEME`. Attaching, or a traced child that would stop, ends the path."},
	{"pidfd_open", 0, fails(syscall.ENOSYS), refused, fallsBack},
	{"pidfd_send_signal", 0, fails(syscall.ENOSYS), refused, fallsBack},
	{"membarrier", 0, fails(syscall.ENOSYS), refused, fallsBack},
	{"get_mempolicy", 0, fails(syscall.ENOSYS), refused, fallsBack},
	{"sched_getattr", 0, fails(syscall.ENOSYS), refused, fallsBack},
	{"preadv2", 0, fails(syscall.ENOSYS), refused, fallsBack},
	{"pwritev2", 0, fails(syscall.ENOSYS), refused, fallsBack},
	{"openat2", 0, fails(syscall.ENOSYS), refused, fallsBack},
	{"fork", 0, givesID(with((*call).clone, fixed(int64(unix.SIGCHLD)))), exact, ""},
	{"vfork", 0, givesID(with((*call).clone, fixed(unix.CLONE_VM|unix.CLONE_VFORK|int64(unix.SIGCHLD)))), exact, ""},
	{"exit", 1, (*call).exit, exact, ""},
	{"exit_group", 1, (*call).exitGroup, exact, ""},
	{"getpid", 0, givesID((*call).getpid), exact, ""},
	{"gettid", 0, givesID((*call).gettid), exact, ""},
	{"getppid", 0, givesID((*call).getppid), exact, ""},
	{"getpgrp", 0, givesID(onProcess((*call).getpgid)), exact, ""},
	{"getpgid", 1, givesID(orInit(onProcess((*call).getpgid))), exact, ""},
	{"setpgid", 2, onProcess((*call).setpgid), exact, ""},
	{"getsid", 1, givesID(orInit(onProcess((*call).getsid))), exact, ""},
	{"setsid", 0, givesID((*call).setsid), exact, ""},
	{"capget", 2, (*call).capget, exact, ""},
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
	{"chroot", 1, with((*call).chroot, workDir, arg(0)), exact, ""},
	{"sethostname", 0, fails(syscall.EPERM), exact, ""},
	{"prlimit64", 4, onProcess((*call).prlimit), partial, "The limits on descriptors, processes, file size and address space have effect."},
	{"getrlimit", 2, with(onProcess((*call).prlimit), none, arg(0), none, arg(1)), exact, ""},
	{"setrlimit", 2, with(onProcess((*call).prlimit), none, arg(0), arg(1)), partial, "As `prlimit64`."},
	{"getpriority", 2, (*call).getpriority, virtual, "The niceness starts at 0, and does not change the schedule."},
	{"setpriority", 3, (*call).setpriority, virtual, "The niceness starts at 0, and does not change the schedule."},
	{"sched_getscheduler", 1, onProcess(func(*call, *process) (uint64, error) { return unix.SCHED_NORMAL, nil }), exact, ""},
	{"sched_getparam", 2, onProcess((*call).getSchedulingParameters), exact, ""},
	{"sched_get_priority_min", 1, priorityBound(1), exact, ""},
	{"sched_get_priority_max", 1, priorityBound(99), exact, ""},
	{"ioprio_get", 0, returns(0), virtual, "No priority is set."},
	{"personality", 1, (*call).personality, partial, "Changing it ends the path."},
	{"uname", 1, (*call).uname, exact, ""},
	{"sysinfo", 1, (*call).sysinfo, virtual, "8 GiB of memory, half of it free."},
	{"sched_getaffinity", 3, onProcess((*call).getaffinity), virtual, oneProcessor},
	{"sched_setaffinity", 0, returns(0), virtual, oneProcessor},
	{"getcpu", 2, (*call).getcpu, virtual, oneProcessor},
	{"sched_yield", 0, (*call).yield, exact, ""},
	{"getrandom", 3, (*call).getrandom, virtual, "The same bytes in every run, as from `/dev/urandom`."},
	{"arch_prctl", 2, (*call).archPrctl, partial, "The FS and GS bases; other requests fail with `EINVAL`."},
	{"prctl", 2, (*call).prctl, partial, "The thread's name and a few settings without effect; other options end the path."},
	{"set_tid_address", 1, (*call).setTIDAddress, exact, ""},
	{"set_robust_list", 2, (*call).setRobustList, exact, ""},
	{"rseq", 3, (*call).rseq, virtual, "Preemption does not abort a sequence."},
	{"futex", 6, (*call).futex, partial, "Wait, wake and requeue; priority inheritance and `FUTEX_WAKE_OP` end the path."},
}

// dispatch is the table by number.
var dispatch = func() []*row {
	rows := make([]*row, len(callNames))
	for i := range table {
		rows[slices.Index(callNames, table[i].name)] = &table[i]
	}
	return rows
}()
