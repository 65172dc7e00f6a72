package linux

import (
	"slices"

	"golang.org/x/sys/unix"
)

const statfsCaveat = "Every file system has the size of the working directory's tmpfs. Under `run`, the host's have their own."

const (
	timesCaveat  = "A time outside the years 1678 to 2262 is a gap."
	spliceCaveat = "A file of `/proc` as the source is a gap, and so are pages that change while a pipe holds them."
)

// fileCalls are the rows of the table for calls on names and attributes.
var fileCalls = slices.Concat(
	nameCalls,
	attributeRows("getxattr", 4, (*call).getxattr), attributeRows("listxattr", 3, (*call).listxattr),
	attributeRows("setxattr", 5, (*call).setxattr), attributeRows("removexattr", 2, (*call).removexattr),
)

var nameCalls = []row{
	{"openat", 4, (*call).openat, exact, ""},
	{"open", 3, with((*call).openat, workDir, arg(0), arg(1), arg(2)), exact, ""},
	{"creat", 2, with((*call).openat, workDir, arg(0), fixed(unix.O_CREAT|unix.O_WRONLY|unix.O_TRUNC), arg(1)), exact, ""},
	{"newfstatat", 4, withPath(3, (*call).fstatat), exact, ""},
	{"stat", 2, with((*call).fstatat, workDir, arg(0), arg(1)), exact, ""},
	{"lstat", 2, with((*call).fstatat, workDir, arg(0), arg(1), noFollow), exact, ""},
	{"fstat", 2, with((*call).fstatat, arg(0), none, arg(1), noPath), exact, ""},
	{"statx", 5, withPath(2, (*call).statx), virtual, "The time of birth is that of the last change, and the mount's ID that of the device."},
	{"statfs", 2, with((*call).statfs, workDir, arg(0), none, arg(1)), virtual, statfsCaveat},
	{"fstatfs", 2, with((*call).statfs, arg(0), none, noPath, arg(1)), virtual, statfsCaveat},
	{"faccessat2", 4, (*call).faccessat, exact, ""},
	{"faccessat", 3, (*call).faccessat, exact, ""},
	{"access", 2, with((*call).faccessat, workDir, arg(0), arg(1)), exact, ""},
	{"readlinkat", 4, (*call).readlinkat, exact, ""},
	{"readlink", 3, with((*call).readlinkat, workDir, arg(0), arg(1), arg(2)), exact, ""},
	{"getdents64", 3, onFile((*call).getdents), exact, ""},
	{"getdents", 3, onFile((*call).getdents), exact, ""},
	{"getcwd", 2, (*call).getcwd, exact, ""},
	{"chdir", 1, with((*call).chdir, workDir, arg(0)), exact, ""},
	{"fchdir", 1, with((*call).chdir, arg(0), none, noPath), exact, ""},

	{"mkdirat", 3, (*call).mkdirat, exact, ""},
	{"mkdir", 2, with((*call).mkdirat, workDir, arg(0), arg(1)), exact, ""},
	{"mknodat", 4, (*call).mknodat, exact, ""},
	{"mknod", 3, with((*call).mknodat, workDir, arg(0), arg(1), arg(2)), exact, ""},
	{"symlinkat", 3, (*call).symlinkat, exact, ""},
	{"symlink", 2, with((*call).symlinkat, arg(0), workDir, arg(1)), exact, ""},
	{"linkat", 5, (*call).linkat, exact, ""},
	{"link", 2, with((*call).linkat, workDir, arg(0), workDir, arg(1)), exact, ""},
	{"unlinkat", 3, (*call).unlinkat, exact, ""},
	{"unlink", 1, with((*call).unlinkat, workDir, arg(0)), exact, ""},
	{"rmdir", 1, with((*call).unlinkat, workDir, arg(0), fixed(unix.AT_REMOVEDIR)), exact, ""},
	{"renameat", 4, (*call).renameat, exact, ""},
	{"rename", 2, with((*call).renameat, workDir, arg(0), workDir, arg(1)), exact, ""},
	{"fchmodat2", 4, ifPresent((*call).fchmodat), exact, ""},
	{"fchmodat", 3, (*call).fchmodat, exact, ""},
	{"chmod", 2, with((*call).fchmodat, workDir, arg(0), arg(1)), exact, ""},
	{"fchmod", 2, ifOpen(with((*call).fchmodat, arg(0), none, arg(1), noPath)), exact, ""},
	{"truncate", 2, with((*call).truncate, workDir, arg(0), arg(1)), exact, ""},
	{"ftruncate", 2, onFile((*call).ftruncate), exact, ""},
	{"umask", 1, (*call).umask, exact, ""},

	{"copy_file_range", 6, onFile((*call).copyFileRange), exact, ""},
	{"fallocate", 4, onFile((*call).fallocate), exact, ""},
	{"fchownat", 5, (*call).fchownat, partial, otherIDCaveat},
	{"chown", 3, with((*call).fchownat, workDir, arg(0), arg(1), arg(2)), partial, otherIDCaveat},
	{"lchown", 3, with((*call).fchownat, workDir, arg(0), arg(1), arg(2), noFollow), partial, otherIDCaveat},
	{"fchown", 3, ifOpen(with((*call).fchownat, arg(0), none, arg(1), arg(2), noPath)), partial, otherIDCaveat},
	{"renameat2", 5, (*call).renameat, partial, "`RENAME_WHITEOUT` is a gap."},
	{"openat2", 4, (*call).openat2, partial, "The `RESOLVE_` flags are a gap."},
	{"utimensat", 4, setsTimes(load[[2]unix.Timespec]), partial, timesCaveat},
	{"futimesat", 3, setsTimes(readTimevals), partial, timesCaveat},
	{"utimes", 2, with(setsTimes(readTimevals), workDir, arg(0), arg(1)), partial, timesCaveat},
	{"utime", 2, with(setsTimes(readSeconds), workDir, arg(0), arg(1)), partial, timesCaveat},
	{"name_to_handle_at", 5, ifPresent((*call).nameToHandle), partial, "Tells the size of a handle; the handle itself is a gap."},
	{"sendfile", 4, onFile((*call).sendfile), partial, spliceCaveat},
	{"splice", 6, (*call).splice, partial, spliceCaveat},
	{"tee", 4, (*call).tee, partial, spliceCaveat},
	{"vmsplice", 4, onFile((*call).vmsplice), partial, spliceCaveat},
	{"ioctl", 3, onFile((*call).ioctl), partial, "`FIONREAD`, `FIONBIO`, `FIOCLEX`, `FIONCLEX`, a file's flags and block size, and a terminal's settings and size; other requests that Linux may know are gaps. Under `run`, the caller's terminal cannot be changed."},
}
