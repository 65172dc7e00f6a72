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
	openCaveat   = "A named pipe ends the path. `O_TMPFILE` fails with `EOPNOTSUPP`."
	xattrCaveat  = "No file has extended attributes."
	statfsCaveat = "Every file system looks like the working directory's tmpfs."
	clockCaveat  = "Reads the virtual clock."
	sleepCaveat  = "Advances the virtual clock, and takes no time."
	signalCaveat = "A handler that would run ends the path."
	lockCaveat   = "Locks never conflict."
	oneProcessor = "There is one processor."
)

var table = []row{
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

	{"openat", 4, (*call).openat, partial, openCaveat},
	{"open", 3, with((*call).openat, workDir, arg(0), arg(1), arg(2)), partial, openCaveat},
	{"creat", 2, with((*call).openat, workDir, arg(0), fixed(unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC), arg(1)), partial, openCaveat},
	{"newfstatat", 4, (*call).fstatat, exact, ""},
	{"stat", 2, with((*call).fstatat, workDir, arg(0), arg(1)), exact, ""},
	{"lstat", 2, with((*call).fstatat, workDir, arg(0), arg(1), noFollow), exact, ""},
	{"fstat", 2, with((*call).fstatat, arg(0), none, arg(1), noPath), exact, ""},
	{"statx", 5, (*call).statx, partial, "Only the basic fields."},
	{"statfs", 2, with((*call).statfs, workDir, arg(0), none, arg(1)), virtual, statfsCaveat},
	{"fstatfs", 2, with((*call).statfs, arg(0), none, noPath, arg(1)), virtual, statfsCaveat},
	{"faccessat2", 4, (*call).faccessat, exact, ""},
	{"faccessat", 3, (*call).faccessat, exact, ""},
	{"access", 2, with((*call).faccessat, workDir, arg(0), arg(1)), exact, ""},
	{"readlinkat", 4, (*call).readlinkat, exact, ""},
	{"readlink", 3, with((*call).readlinkat, workDir, arg(0), arg(1), arg(2)), exact, ""},
	{"getdents64", 3, onFile((*call).getdents), exact, ""},
	{"getcwd", 2, (*call).getcwd, exact, ""},
	{"chdir", 1, with((*call).chdir, workDir, arg(0)), exact, ""},
	{"fchdir", 1, with((*call).chdir, arg(0), none, noPath), exact, ""},
	{"getxattr", 1, with(withoutAttributes(syscall.ENODATA), workDir, arg(0)), partial, xattrCaveat},
	{"lgetxattr", 1, with(withoutAttributes(syscall.ENODATA), workDir, arg(0), noFollow), partial, xattrCaveat},
	{"fgetxattr", 1, with(withoutAttributes(syscall.ENODATA), arg(0), none, noPath), partial, xattrCaveat},
	{"listxattr", 1, with(withoutAttributes(nil), workDir, arg(0)), partial, xattrCaveat},
	{"llistxattr", 1, with(withoutAttributes(nil), workDir, arg(0), noFollow), partial, xattrCaveat},
	{"flistxattr", 1, with(withoutAttributes(nil), arg(0), none, noPath), partial, xattrCaveat},
	{"setxattr", 0, fails(syscall.EOPNOTSUPP), refused, "Fails with `EOPNOTSUPP`."},
	{"lsetxattr", 0, fails(syscall.EOPNOTSUPP), refused, "Fails with `EOPNOTSUPP`."},
	{"fsetxattr", 0, fails(syscall.EOPNOTSUPP), refused, "Fails with `EOPNOTSUPP`."},

	{"mkdirat", 3, (*call).mkdirat, exact, ""},
	{"mkdir", 2, with((*call).mkdirat, workDir, arg(0), arg(1)), exact, ""},
	{"mknodat", 3, (*call).mknodat, exact, ""},
	{"mknod", 2, with((*call).mknodat, workDir, arg(0), arg(1)), exact, ""},
	{"symlinkat", 3, (*call).symlinkat, exact, ""},
	{"symlink", 2, with((*call).symlinkat, arg(0), workDir, arg(1)), exact, ""},
	{"linkat", 5, (*call).linkat, exact, ""},
	{"link", 2, with((*call).linkat, workDir, arg(0), workDir, arg(1)), exact, ""},
	{"unlinkat", 3, (*call).unlinkat, exact, ""},
	{"unlink", 1, with((*call).unlinkat, workDir, arg(0)), exact, ""},
	{"rmdir", 1, with((*call).unlinkat, workDir, arg(0), fixed(unix.AT_REMOVEDIR)), exact, ""},
	{"renameat2", 5, (*call).renameat, partial, "`RENAME_EXCHANGE` ends the path."},
	{"renameat", 4, (*call).renameat, exact, ""},
	{"rename", 2, with((*call).renameat, workDir, arg(0), workDir, arg(1)), exact, ""},
	{"fchmodat2", 4, (*call).fchmodat, exact, ""},
	{"fchmodat", 3, (*call).fchmodat, exact, ""},
	{"chmod", 2, with((*call).fchmodat, workDir, arg(0), arg(1)), exact, ""},
	{"fchmod", 2, with((*call).fchmodat, arg(0), none, arg(1), noPath), exact, ""},
	{"fchownat", 5, (*call).fchownat, exact, ""},
	{"chown", 3, with((*call).fchownat, workDir, arg(0), arg(1), arg(2)), exact, ""},
	{"lchown", 3, with((*call).fchownat, workDir, arg(0), arg(1), arg(2), noFollow), exact, ""},
	{"fchown", 3, with((*call).fchownat, arg(0), none, arg(1), arg(2), noPath), exact, ""},
	{"truncate", 2, with((*call).truncate, workDir, arg(0), arg(1)), exact, ""},
	{"ftruncate", 2, onFile((*call).ftruncate), exact, ""},
	{"utimensat", 4, (*call).utimensat, partial, "Times are kept for the years 1678 to 2262."},
	{"umask", 1, (*call).umask, exact, ""},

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
