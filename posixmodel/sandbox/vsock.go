package sandbox

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// refuseVsock keeps this thread, and so every guest, from sockets to a virtual machine's host. No network namespace confines those.
func refuseVsock() error {
	const numberAt, firstArgumentAt = 0, 16 // in a struct seccomp_data
	const load, jumpIfEqual, decide = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, unix.BPF_RET | unix.BPF_K
	filter := []unix.SockFilter{
		{Code: load, K: numberAt},
		{Code: jumpIfEqual, K: unix.SYS_SOCKET, Jf: 3},
		{Code: load, K: firstArgumentAt},
		{Code: jumpIfEqual, K: unix.AF_VSOCK, Jf: 1},
		{Code: decide, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EAFNOSUPPORT)},
		{Code: decide, K: unix.SECCOMP_RET_ALLOW},
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return nil
}
