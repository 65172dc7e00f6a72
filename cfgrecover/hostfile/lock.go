package hostfile

import (
	"errors"
	"os"
	"syscall"
)

// ErrLocked says that a directory has a Lock already.
var ErrLocked = errors.New("is in use")

// A Lock is an open directory that others cannot lock until Close, or until the process dies.
type Lock struct{ *os.File }

// LockDir does not wait. Where the file system has no locks, it goes on without one.
func LockDir(path string) (Lock, error) {
	dir, err := os.Open(path)
	if err == nil && errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		dir.Close()
		return Lock{}, ErrLocked
	}
	return Lock{dir}, err
}

// Close lets another take the lock.
func (l Lock) Close() {
	// A child that is being started shares the descriptor for a moment, and would keep the lock.
	_ = syscall.Flock(int(l.Fd()), syscall.LOCK_UN)
	l.File.Close()
}
