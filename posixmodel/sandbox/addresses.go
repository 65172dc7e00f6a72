package sandbox

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// These calls take addresses as Linux has them. Those of package unix cut an abstract name at a NUL, and take a file's name for one if it starts with @.

// name is getsockname or getpeername.
func (s guestSocket) name(call uintptr) (world.SocketAddress, error) {
	var raw [unix.SizeofSockaddrUnix]byte
	size := int32(len(raw))
	if _, _, errno := unix.Syscall(call, uintptr(s.fd), uintptr(unsafe.Pointer(&raw)), uintptr(unsafe.Pointer(&size))); errno != 0 {
		return world.SocketAddress{}, errno
	}
	return world.ParseSocketAddress(s.family, false, raw[:min(int(size), len(raw))])
}

// rawAddress leaves out the NUL of a name that has no room for one.
func rawAddress(a world.SocketAddress) []byte {
	raw := a.Bytes()
	return raw[:min(len(raw), unix.SizeofSockaddrUnix)]
}

// withAddress is bind or connect.
func withAddress(call uintptr, fd int, a world.SocketAddress) error {
	raw := rawAddress(a)
	if _, _, errno := unix.Syscall(call, uintptr(fd), uintptr(unsafe.Pointer(&raw[0])), uintptr(len(raw))); errno != 0 {
		return errno
	}
	return nil
}

func sendTo(fd int, data []byte, to world.SocketAddress) error {
	raw := rawAddress(to)
	_, _, errno := unix.Syscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(unsafe.SliceData(data))), uintptr(len(data)),
		unix.MSG_DONTWAIT, uintptr(unsafe.Pointer(&raw[0])), uintptr(len(raw)))
	if errno != 0 {
		return errno
	}
	return nil
}
