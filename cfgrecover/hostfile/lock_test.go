package hostfile

import (
	"errors"
	"syscall"
	"testing"
)

func TestALockEndsAtCloseThoughAChildSharesIt(t *testing.T) {
	dir := t.TempDir()
	first, err := LockDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := LockDir(dir); !errors.Is(err, ErrLocked) {
		t.Fatalf("locking it again: %v", err)
	}
	inherited, err := syscall.Dup(int(first.Fd()))
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(inherited)
	first.Close()
	second, err := LockDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	second.Close()
}
