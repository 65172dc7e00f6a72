package world

import (
	"net/netip"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

const (
	// MaxSocket is the most that a peer sends. So much arrives at once, and fits one datagram.
	MaxSocket = 32 << 10
	// PeerPort is the port from which a peer calls a server. Linux picks no port that high for the guest.
	PeerPort = 61000
	// PeerName is the abstract name from which a peer sends to a Unix server of datagrams.
	PeerName = "\x00peer"
)

// PeerAddress returns from where a peer calls a server that is bound to an address.
func PeerAddress(server netip.AddrPort) netip.AddrPort {
	ip, port := server.Addr(), uint16(PeerPort)
	if ip.Unmap().IsUnspecified() {
		ip = Loopback(ip)
	}
	if server.Port() == port {
		port++
	}
	return netip.AddrPortFrom(ip, port)
}

// Loopback returns the loopback address that is of the same family as another.
func Loopback(like netip.Addr) netip.Addr {
	four := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	switch {
	case like.Is4():
		return four
	case like.Is4In6():
		return netip.AddrFrom16(four.As16())
	}
	return netip.IPv6Loopback()
}

// A Wait says what a thread that is blocked in a system call waits for.
type Wait uint8

// The waits.
const (
	ForOthers Wait = iota // a lock, a child or a signal
	ForInput
	ForTime
	ForRoom // in an output, which its reader is about to make
)

// WaitIn classifies a system call by its number and its first two arguments.
func WaitIn(number, first, second uint64) Wait {
	switch number {
	case unix.SYS_POLL, unix.SYS_PPOLL:
		return waitOn(second)
	case unix.SYS_SELECT, unix.SYS_PSELECT6:
		return waitOn(first)
	case unix.SYS_ACCEPT, unix.SYS_ACCEPT4, unix.SYS_READ, unix.SYS_READV, unix.SYS_RECVFROM, unix.SYS_RECVMSG,
		unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2:
		return ForInput
	case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP:
		return ForTime
	case unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_SENDFILE, unix.SYS_SPLICE:
		return ForRoom
	}
	return ForOthers
}

func waitOn(descriptors uint64) Wait {
	if uint32(descriptors) == 0 {
		return ForTime
	}
	return ForInput
}

// EmptyPolls counts the latest calls for input, if all have found none. A server that never blocks makes them once its peer has gone.
type EmptyPolls int

// Note is told of each system call that returns: its number, its first two arguments, and its result or negated errno.
func (n *EmptyPolls) Note(number, first, second uint64, result int64) {
	if WaitIn(number, first, second) != ForInput {
		return
	}
	countsEvents := []uint64{unix.SYS_POLL, unix.SYS_PPOLL, unix.SYS_SELECT, unix.SYS_PSELECT6, unix.SYS_EPOLL_WAIT, unix.SYS_EPOLL_PWAIT, unix.SYS_EPOLL_PWAIT2}
	if result == -int64(unix.EAGAIN) || result == 0 && slices.Contains(countsEvents, number) {
		*n++
	} else {
		*n = 0
	}
}

// AreMany reports whether the server counts as idle, though it is not blocked.
func (n EmptyPolls) AreMany() bool { return n >= 256 }

// IsIdle reports whether a server, all of whose threads are blocked, has done with its peer and waits for another.
// A sleeping thread may yet answer, unless the server has: by closing the connection, or with a datagram.
// After that, a sleep between two polls is a wait for input.
func IsIdle(waits []Wait, hasAnswered bool, polls EmptyPolls) bool {
	seeksInput, sleeps := slices.Contains(waits, ForInput), slices.Contains(waits, ForTime)
	return (seeksInput || sleeps && polls > 0) && !slices.Contains(waits, ForRoom) && (hasAnswered || !sleeps)
}

// A SocketAddress is a struct sockaddr of IPv4, IPv6 or Unix.
type SocketAddress struct {
	IP   netip.AddrPort // not valid for Unix
	Path string         // starts with a NUL if it is abstract, and is empty if the socket has no name
}

// ParseSocketAddress reads an address for a socket of some family. A datagram of IPv6 may be bound for one of IPv4, which is then mapped.
func ParseSocketAddress(family int, isForDatagram bool, raw []byte) (a SocketAddress, err error) {
	if isForDatagram && family == unix.AF_INET6 {
		if four, err := ParseSocketAddress(unix.AF_INET, false, raw); err == nil {
			return SocketAddress{IP: netip.AddrPortFrom(netip.AddrFrom16(four.IP.Addr().As16()), four.IP.Port())}, nil
		}
	}
	shortest := map[int]int{unix.AF_INET: unix.SizeofSockaddrInet4, unix.AF_INET6: 24, unix.AF_UNIX: 2}[family]
	if len(raw) < max(2, shortest) || family == unix.AF_UNIX && len(raw) > unix.SizeofSockaddrUnix {
		return a, unix.EINVAL
	} else if int(raw[0])|int(raw[1])<<8 != family {
		return a, unix.EAFNOSUPPORT
	}
	switch family {
	case unix.AF_INET:
		a.IP = netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), uint16(raw[2])<<8|uint16(raw[3]))
	case unix.AF_INET6:
		a.IP = netip.AddrPortFrom(netip.AddrFrom16([16]byte(raw[8:])), uint16(raw[2])<<8|uint16(raw[3]))
	default:
		if a.Path = string(raw[2:]); a.IsFile() {
			a.Path, _, _ = strings.Cut(a.Path, "\x00")
		}
	}
	return a, nil
}

// IsFile reports whether the address is a name in the file system.
func (a SocketAddress) IsFile() bool { return a.Path != "" && a.Path[0] != 0 }

// IsChosen reports whether the address has a port or a name, so that Linux need not pick one.
func (a SocketAddress) IsChosen() bool { return a.IP.Port() != 0 || a.Path != "" }

// Bytes returns the address as Linux reports it.
func (a SocketAddress) Bytes() []byte {
	ip, port := a.IP.Addr(), []byte{byte(a.IP.Port() >> 8), byte(a.IP.Port())}
	switch {
	case ip.Is4():
		return slices.Concat([]byte{unix.AF_INET, 0}, port, ip.AsSlice(), make([]byte, 8))
	case ip.Is6():
		return slices.Concat([]byte{unix.AF_INET6, 0}, port, make([]byte, 4), ip.AsSlice(), make([]byte, 4))
	case a.IsFile():
		return append(append([]byte{unix.AF_UNIX, 0}, a.Path...), 0)
	}
	return append([]byte{unix.AF_UNIX, 0}, a.Path...)
}
