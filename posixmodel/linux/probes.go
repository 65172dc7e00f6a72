package linux

import (
	"fmt"
	"os"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// A Probe is what the host's kernel said to a call that has no effect. It tells of the
// kernel's version and configuration, and of a filter that the sandbox would inherit.
type Probe struct {
	Result uint64
	Errno  syscall.Errno
}

// What is probed, apart from whether a system call of some name exists.
const (
	accessLists      = "access control lists"
	auxiliaryCopy    = "PR_GET_AUXV"
	anyLandlock      = "landlock version"
	droppableMaps    = "MAP_DROPPABLE"
	duplicateQuery   = "F_DUPFD_QUERY"
	execSeals        = "MFD_NOEXEC_SEAL"
	fileFlags        = "FS_IOC_GETFLAGS"
	internet6        = "AF_INET6"
	namedMaps        = "PR_SET_VMA"
	nullStatPath     = "a null path"
	protectionKeys   = "protection keys"
	supportedFences  = "MEMBARRIER_CMD_QUERY"
	yama             = "PR_SET_PTRACER"
	mostAdviceProbed = unix.MADV_GUARD_REMOVE
)

func adviceProbe(advice int) string { return "advice " + strconv.Itoa(advice) }

func try(number uintptr, args ...uintptr) Probe {
	var a [6]uintptr
	copy(a[:], args)
	result, _, errno := unix.Syscall6(number, a[0], a[1], a[2], a[3], a[4], a[5])
	if errno != 0 {
		return Probe{Errno: errno}
	}
	return Probe{Result: uint64(result)}
}

// undoing reports whether a call succeeded, having passed its result to the call that undoes it.
func (p Probe) undoing(number uintptr, more ...uintptr) Probe {
	if p.Errno == 0 {
		try(number, append([]uintptr{uintptr(p.Result)}, more...)...)
	}
	return Probe{Errno: p.Errno}
}

// tryOnFile probes with a file of tmpfs, and room for an answer.
func tryOnFile(run func(fd uintptr, room *[256]byte) syscall.Errno) Probe {
	fd, err := unix.MemfdCreate("probe", unix.MFD_CLOEXEC)
	if err != nil {
		return Probe{Errno: syscall.ENOSYS}
	}
	defer unix.Close(fd)
	return Probe{Errno: run(uintptr(fd), new([256]byte))}
}

// newProbes returns the probes of this kernel. Each runs when it is first needed.
func newProbes() map[string]func() Probe {
	const invalid = ^uintptr(0)
	probes := map[string]func() Probe{
		anyLandlock:   func() Probe { return try(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION) },
		auxiliaryCopy: func() Probe { return try(unix.SYS_PRCTL, unix.PR_GET_AUXV) },
		accessLists: func() Probe {
			return tryOnFile(func(fd uintptr, _ *[256]byte) syscall.Errno {
				if err := unix.Fsetxattr(int(fd), accessList, []byte(emptyList), 0); err != nil {
					return vfs.Errno(err)
				}
				return 0
			})
		},
		namedMaps:       func() Probe { return try(unix.SYS_PRCTL, unix.PR_SET_VMA, unix.PR_SET_VMA_ANON_NAME) },
		supportedFences: func() Probe { return try(unix.SYS_MEMBARRIER) },
		"get_mempolicy": func() Probe { return try(unix.SYS_GET_MEMPOLICY) },
		protectionKeys:  func() Probe { return try(unix.SYS_PKEY_ALLOC, 0, keyForbidsAccess).undoing(unix.SYS_PKEY_FREE) },
		yama: func() Probe {
			if _, err := os.Stat("/proc/sys/kernel/yama"); err != nil {
				return Probe{Errno: syscall.EINVAL}
			}
			return Probe{}
		},
		internet6: func() Probe {
			return try(unix.SYS_SOCKET, unix.AF_INET6, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC).undoing(unix.SYS_CLOSE)
		},
		droppableMaps: func() Probe {
			return try(unix.SYS_MMAP, 0, 1, unix.PROT_NONE, unix.MAP_DROPPABLE|unix.MAP_ANONYMOUS, invalid).undoing(unix.SYS_MUNMAP, 1)
		},
		execSeals: func() Probe {
			fd, err := unix.MemfdCreate("probe", unix.MFD_CLOEXEC|unix.MFD_NOEXEC_SEAL)
			if err != nil {
				return Probe{Errno: syscall.EINVAL}
			}
			return Probe{Result: uint64(fd)}.undoing(unix.SYS_CLOSE)
		},
		duplicateQuery: func() Probe {
			return tryOnFile(func(fd uintptr, _ *[256]byte) syscall.Errno { return try(unix.SYS_FCNTL, fd, queryDuplicate, fd).Errno })
		},
		fileFlags: func() Probe {
			return tryOnFile(func(fd uintptr, room *[256]byte) syscall.Errno {
				_, _, errno := unix.Syscall(unix.SYS_IOCTL, fd, unix.FS_IOC_GETFLAGS, uintptr(unsafe.Pointer(room)))
				return errno
			})
		},
		nullStatPath: func() Probe {
			return tryOnFile(func(fd uintptr, room *[256]byte) syscall.Errno {
				_, _, errno := unix.Syscall6(unix.SYS_NEWFSTATAT, fd, 0, uintptr(unsafe.Pointer(room)), unix.AT_EMPTY_PATH, 0, 0)
				return errno
			})
		},
	}
	for _, number := range [...]uintptr{
		unix.SYS_FCHMODAT2, unix.SYS_MSEAL, unix.SYS_MAP_SHADOW_STACK, unix.SYS_NAME_TO_HANDLE_AT,
		unix.SYS_GETXATTRAT, unix.SYS_SETXATTRAT, unix.SYS_LISTXATTRAT, unix.SYS_REMOVEXATTRAT,
	} {
		probes[callName(uint32(number))] = func() Probe { return try(number, invalid, invalid, invalid, invalid, invalid, invalid) }
	}
	for advice := range mostAdviceProbed + 1 {
		probes[adviceProbe(advice)] = func() Probe { return try(unix.SYS_MADVISE, 0, 0, uintptr(advice)) }
	}
	for name, run := range probes {
		probes[name] = sync.OnceValue(run)
	}
	return probes
}

// probe returns what the kernel of the guest's host says.
func (h *Host) probe(name string) Probe {
	if h.remoteProbes != nil {
		return h.remoteProbes[name]
	}
	return h.probes[name]()
}

// lacks returns the error of a probe, or nil if it succeeded.
func (h *Host) lacks(name string) error {
	if errno := h.probe(name).Errno; errno != 0 {
		return errno
	}
	return nil
}

type release struct{ major, minor int }

// isOlderThan tells by the kernel's version what no harmless call does.
func (h *Host) isOlderThan(r release) bool {
	var own release
	_, _ = fmt.Sscanf(unix.ByteSliceToString(h.names.Release[:]), "%d.%d", &own.major, &own.minor) // every release starts so
	return own.major < r.major || own.major == r.major && own.minor < r.minor
}

func (h *Host) allProbes() map[string]Probe {
	all := make(map[string]Probe, len(h.probes))
	for name := range h.probes {
		all[name] = h.probe(name)
	}
	return all
}

// ifPresent makes the handler of a call that some kernels lack, or some containers forbid.
func ifPresent(run handler) handler {
	return func(c *call) (uint64, error) {
		if errno := c.host.probe(c.name).Errno; errno == syscall.ENOSYS || errno == syscall.EPERM {
			return 0, errno
		}
		return run(c)
	}
}

// asProbed makes a handler that answers as a probe was answered.
func asProbed(name string) handler {
	return func(c *call) (uint64, error) { return c.host.probe(name).Result, c.host.lacks(name) }
}

// approximate records a gap where the model goes on with an answer that Linux may not give.
func (c *call) approximate(what string) { c.m.Gap("inexact use of " + c.name + ": " + what) }

// refuse is approximate for a request that fails in the model, so that the program may fall back on another.
func (c *call) refuse(errno syscall.Errno, what string) error {
	c.approximate(what)
	return errno
}
