package vfs

import (
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

const securityLabel = "security.selinux"

// settable says which extended attributes an ordinary user can give to a file of its own on tmpfs.
type settable struct{ user, label bool }

// hostAllows tries them on a file in memory, since that depends on the kernel's version and security modules.
var hostAllows = sync.OnceValue(func() (allowed settable) {
	fd, err := unix.MemfdCreate("probe", unix.MFD_CLOEXEC)
	if err != nil {
		return allowed
	}
	defer unix.Close(fd)
	allowed.user = unix.Fsetxattr(fd, "user.probe", []byte("x"), 0) == nil

	runtime.LockOSThread() // capabilities belong to a thread
	defer runtime.UnlockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if unix.Capget(&header, &held[0]) != nil {
		return allowed
	}
	none := held
	none[0].Effective, none[1].Effective = 0, 0
	if unix.Capset(&header, &none[0]) == nil {
		allowed.label = unix.Fsetxattr(fd, securityLabel, []byte("x"), 0) == nil
		_ = unix.Capset(&header, &held[0]) // they are still permitted, so this cannot fail
	}
	return allowed
})
