package world

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// A Failure makes one system call fail without effect. Calls are counted by name, in
// the first thread, from the moment that it gets to the program's entry point.
type Failure struct {
	Call  string // one of FallibleCalls
	Index int    // from 0
	Errno unix.Errno
}

// String describes the failure, as "call 3 of read fails with EIO".
func (f Failure) String() string {
	return fmt.Sprintf("call %d of %s fails with %s", f.Index+1, f.Call, unix.ErrnoName(f.Errno))
}

// A FallibleCall is a system call that can be made to fail.
type FallibleCall struct {
	Name   string // as in the kernel's table
	Number uint64
	Errno  unix.Errno // the error that a search gives it
}

// FallibleCalls returns the calls that fail in real life whatever their arguments, for want
// of a sound disk, of room or of descriptors. The caller must not change the list.
func FallibleCalls() []FallibleCall { return fallibleCalls }

var fallibleCalls = []FallibleCall{
	{"read", unix.SYS_READ, unix.EIO},
	{"readv", unix.SYS_READV, unix.EIO},
	{"pread64", unix.SYS_PREAD64, unix.EIO},
	{"write", unix.SYS_WRITE, unix.ENOSPC},
	{"writev", unix.SYS_WRITEV, unix.ENOSPC},
	{"pwrite64", unix.SYS_PWRITE64, unix.ENOSPC},
	{"open", unix.SYS_OPEN, unix.EMFILE},
	{"openat", unix.SYS_OPENAT, unix.EMFILE},
	{"close", unix.SYS_CLOSE, unix.EIO},
	{"stat", unix.SYS_STAT, unix.EIO},
	{"lstat", unix.SYS_LSTAT, unix.EIO},
	{"fstat", unix.SYS_FSTAT, unix.EIO},
	{"newfstatat", unix.SYS_NEWFSTATAT, unix.EIO},
	{"statx", unix.SYS_STATX, unix.EIO},
	{"lseek", unix.SYS_LSEEK, unix.EIO},
	{"getdents64", unix.SYS_GETDENTS64, unix.EIO},
	{"getcwd", unix.SYS_GETCWD, unix.ERANGE},
	{"readlink", unix.SYS_READLINK, unix.EIO},
	{"readlinkat", unix.SYS_READLINKAT, unix.EIO},
	{"ftruncate", unix.SYS_FTRUNCATE, unix.EIO},
	{"fsync", unix.SYS_FSYNC, unix.EIO},
	{"fdatasync", unix.SYS_FDATASYNC, unix.EIO},
	{"chmod", unix.SYS_CHMOD, unix.EIO},
	{"fchmod", unix.SYS_FCHMOD, unix.EIO},
	{"fchmodat", unix.SYS_FCHMODAT, unix.EIO},
	{"fchown", unix.SYS_FCHOWN, unix.EIO},
	{"fchownat", unix.SYS_FCHOWNAT, unix.EIO},
	{"utimensat", unix.SYS_UTIMENSAT, unix.EIO},
	{"mkdir", unix.SYS_MKDIR, unix.ENOSPC},
	{"mkdirat", unix.SYS_MKDIRAT, unix.ENOSPC},
	{"linkat", unix.SYS_LINKAT, unix.ENOSPC},
	{"symlinkat", unix.SYS_SYMLINKAT, unix.ENOSPC},
	{"rename", unix.SYS_RENAME, unix.EIO},
	{"renameat", unix.SYS_RENAMEAT, unix.EIO},
	{"renameat2", unix.SYS_RENAMEAT2, unix.EIO},
	{"unlink", unix.SYS_UNLINK, unix.EIO},
	{"unlinkat", unix.SYS_UNLINKAT, unix.EIO},
	{"rmdir", unix.SYS_RMDIR, unix.EIO},
	{"dup", unix.SYS_DUP, unix.EMFILE},
	{"pipe", unix.SYS_PIPE, unix.EMFILE},
	{"pipe2", unix.SYS_PIPE2, unix.EMFILE},
}
