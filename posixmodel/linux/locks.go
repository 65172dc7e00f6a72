package linux

import (
	"errors"
	"math"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// A lockOwner is a process, or for an OFD lock an open file description.
type lockOwner struct{ process, serial int }

// A recordLock covers the bytes from first to last of a file.
type recordLock struct {
	node        *vfs.Node
	owner       lockOwner
	kind        int16 // F_RDLCK, F_WRLCK or F_UNLCK
	first, last int64
	awaitedBy   int // a thread, unless the lock is held
}

func (l recordLock) overlaps(other recordLock) bool {
	return l.awaitedBy == 0 && l.node.Is(other.node) && l.first <= other.last && other.first <= l.last
}

// blocker returns a lock that keeps wanted from being taken.
func (k *Kernel) blocker(wanted recordLock) (recordLock, bool) {
	for _, l := range k.locks {
		if l.owner != wanted.owner && l.overlaps(wanted) && (l.kind == unix.F_WRLCK || wanted.kind == unix.F_WRLCK) {
			return l, true
		}
	}
	return recordLock{}, false
}

// loadLock reads the struct flock of fcntl.
func (c *call) loadLock(f *openFile, isOFD bool) (request unix.Flock_t, l recordLock, err error) {
	if request, err = load[unix.Flock_t](c, c.word(2)); err != nil {
		return request, l, err
	}
	l = recordLock{node: f.node, owner: lockOwner{process: c.process.id}, kind: request.Type, first: request.Start, last: math.MaxInt64}
	if isOFD {
		l.owner = lockOwner{serial: f.serial}
	}
	switch request.Whence {
	case unix.SEEK_SET:
	case unix.SEEK_CUR:
		l.first += f.offset
	case unix.SEEK_END:
		l.first += c.fs.Stat(f.node).Size
	default:
		return request, l, syscall.EINVAL
	}
	switch {
	case l.first < request.Start, l.first >= 0 && request.Len > 0 && request.Len-1 > math.MaxInt64-l.first:
		return request, l, syscall.EOVERFLOW
	case l.first < 0, request.Len < 0 && l.first+request.Len < 0, l.kind < unix.F_RDLCK, l.kind > unix.F_UNLCK, isOFD && request.Pid != 0:
		return request, l, syscall.EINVAL
	case request.Len > 0:
		l.last = l.first + request.Len - 1
	case request.Len < 0:
		l.first, l.last = l.first+request.Len, l.first-1
	}
	return request, l, nil
}

// testLock is F_GETLK and F_OFD_GETLK.
func (c *call) testLock(f *openFile, isOFD bool) error {
	request, wanted, err := c.loadLock(f, isOFD)
	switch {
	case err != nil:
		return err
	case wanted.kind == unix.F_UNLCK && isOFD:
		return unsupported("a query of a description's own locks")
	case wanted.kind == unix.F_UNLCK:
		return syscall.EINVAL
	}
	request.Type = unix.F_UNLCK
	if l, found := c.blocker(wanted); found {
		request = unix.Flock_t{Type: l.kind, Start: l.first, Pid: int32(l.owner.process)}
		if l.last != math.MaxInt64 {
			request.Len = l.last - l.first + 1
		}
		if l.owner.process == 0 {
			request.Pid = -1
		}
	}
	return store(c, c.word(2), request)
}

// setLock is F_SETLK, F_SETLKW and their OFD kin.
func (c *call) setLock(f *openFile, isOFD, waits bool) error {
	_, wanted, err := c.loadLock(f, isOFD)
	c.locks = without(c.locks, func(l recordLock) bool { return l.awaitedBy == c.thread.id })
	switch blocker, isBlocked := c.blocker(wanted); {
	case err != nil:
		return err
	case wanted.kind == unix.F_RDLCK && !f.canRead() || wanted.kind == unix.F_WRLCK && !f.canWrite():
		return syscall.EBADF
	case !isBlocked || wanted.kind == unix.F_UNLCK:
		c.takeLock(wanted)
		return nil
	case !waits:
		return syscall.EAGAIN
	case !isOFD && c.waitsFor(blocker.owner, wanted.owner):
		return syscall.EDEADLK
	}
	wanted.awaitedBy = c.thread.id
	err = c.await(wait{deadline: never, ready: func(k *Kernel) bool {
		_, isBlocked := k.blocker(wanted)
		return !isBlocked
	}})
	if _, waits := errors.AsType[*wait](err); waits {
		c.locks = appended(c.locks, wanted)
	}
	return err
}

// waitsFor reports whether a chain of waits leads from one owner to another. Like Linux, it follows ten steps.
func (k *Kernel) waitsFor(from, to lockOwner) bool {
	for range 10 {
		i := slices.IndexFunc(k.locks, func(l recordLock) bool { return l.awaitedBy != 0 && l.owner == from })
		if i < 0 || from.process == 0 {
			return false
		}
		next, _ := k.blocker(k.locks[i])
		if from = next.owner; from == to {
			return true
		}
	}
	return false
}

// takeLock gives a range to its owner, or frees it. An owner's locks stay together and in order, as on Linux.
func (k *Kernel) takeLock(taken recordLock) {
	isOwn := func(l recordLock) bool { return l.awaitedBy == 0 && l.owner == taken.owner && l.node.Is(taken.node) }
	var own []recordLock
	for _, l := range k.locks {
		switch {
		case !isOwn(l):
		case l.kind == taken.kind && l.first-1 <= taken.last && taken.first-1 <= l.last:
			taken.first, taken.last = min(taken.first, l.first), max(taken.last, l.last)
		default:
			if before := l; l.first < taken.first {
				before.last = min(l.last, taken.first-1)
				own = append(own, before)
			}
			if after := l; l.last > taken.last {
				after.first = max(l.first, taken.last+1)
				own = append(own, after)
			}
		}
	}
	if taken.kind != unix.F_UNLCK {
		own = append(own, taken)
	}
	slices.SortFunc(own, func(x, y recordLock) int { return int(x.first - y.first) })
	at := slices.IndexFunc(k.locks, isOwn)
	if at < 0 {
		at = len(k.locks)
	}
	k.locks = slices.Insert(without(k.locks, isOwn), at, own...)
}

// dropLocks frees what goes when the running process closes a descriptor of f.
func (k *Kernel) dropLocks(f *openFile) {
	if len(k.locks) == 0 || f.flags&unix.O_PATH != 0 {
		return
	}
	k.locks = without(k.locks, func(l recordLock) bool {
		return l.owner.process == k.process.id && l.node.Is(f.node) || l.owner.serial == f.serial && f.references == 1
	})
}
