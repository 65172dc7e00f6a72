package sandbox

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// A peer is the other end of one of the guest's sockets. It acts while the tracer holds a thread at a
// system call, so the guest finds all of its bytes there at once, as in the model.
type peer struct {
	proc    *os.Root
	input   []byte
	maxSent int

	mu      sync.Mutex
	threads map[int]*guestThread
	stops   int // of all threads

	hasMet, isServer, isDatagrams bool
	served                        uint64 // the inode of the guest's socket of datagrams
	sockets                       []int  // that the guest sends to
	listeners                     map[world.SocketAddress]int
	sent                          []byte
	isClosed                      bool // by the guest
	polls                         world.EmptyPolls
	foundIdle                     bool
}

func newPeer(proc *os.Root, req request) *peer {
	return &peer{
		proc: proc, input: req.Input.Socket, maxSent: req.MaxOutput,
		threads: make(map[int]*guestThread), listeners: make(map[world.SocketAddress]int),
	}
}

// A guestSocket is a copy of one of the guest's descriptors.
type guestSocket struct {
	fd, family, kind int
	inode            uint64
}

// isConfined reports whether sockets of a family reach only the run's own network and files.
func isConfined(family int) bool {
	return family == unix.AF_UNIX || family == unix.AF_INET || family == unix.AF_INET6
}

func (p *peer) borrow(tid int, fd uint64) (s guestSocket, ok bool) {
	status, _ := p.proc.ReadFile(fmt.Sprintf("%d/status", tid))
	_, rest, _ := strings.Cut(string(status), "\nTgid:\t")
	number, _, _ := strings.Cut(rest, "\n")
	pid, _ := strconv.Atoi(number)
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return s, false
	}
	defer unix.Close(process)
	if s.fd, err = unix.PidfdGetfd(process, int(int32(fd)), 0); err != nil {
		return s, false
	}
	var stat unix.Stat_t
	s.family, _ = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_DOMAIN)
	s.kind, _ = unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_TYPE)
	if unix.Fstat(s.fd, &stat) != nil || !isConfined(s.family) {
		unix.Close(s.fd)
		return s, false
	}
	s.inode = stat.Ino
	return s, true
}

// atSystemCall is told of each entry to a call, and each return. Where the peer cannot act, the guest's own call fails or waits.
func (p *peer) atSystemCall(tid int) error {
	var regs unix.PtraceRegs
	if err := unix.PtraceGetRegs(tid, &regs); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	isEntering := int64(regs.Rax) == -int64(unix.ENOSYS)
	p.noteCall(tid, &regs, isEntering)
	p.drain()
	if p.polls.AreMany() {
		p.foundIdle = true
		return unix.Kill(tid, unix.SIGKILL) // now, so that it does no more than in the model
	}
	switch regs.Orig_rax {
	case unix.SYS_SOCKET:
		if refusal := uint64(unix.EAFNOSUPPORT); isEntering && !isConfined(int(int32(regs.Rdi))) {
			regs.Orig_rax, regs.Rax = math.MaxUint64, -refusal
			return unix.PtraceSetRegs(tid, &regs)
		}
	case unix.SYS_BIND, unix.SYS_LISTEN, unix.SYS_CONNECT, unix.SYS_SENDTO, unix.SYS_SENDMSG, unix.SYS_WRITE, unix.SYS_WRITEV:
		if p.hasMet && !p.isDatagrams {
			break
		}
		if s, ok := p.borrow(tid, regs.Rdi); ok {
			_ = p.atSocketCall(tid, s, &regs, isEntering) // the guest can make any step fail, and its case then diverges
			unix.Close(s.fd)
		}
	}
	return nil
}

func (p *peer) atSocketCall(tid int, s guestSocket, regs *unix.PtraceRegs, isEntering bool) error {
	isDatagram, result := s.kind == unix.SOCK_DGRAM, int64(regs.Rax)
	if p.hasMet && s.inode != p.served {
		return nil
	}
	to, isAddressed := destination(tid, s, regs)
	switch number := regs.Orig_rax; {
	case number == unix.SYS_BIND || number == unix.SYS_LISTEN:
		if !isEntering && result == 0 && !p.hasMet && (number == unix.SYS_LISTEN || isDatagram && to.IsChosen()) {
			return p.call(s)
		}
	case !isAddressed || !isDatagram && number != unix.SYS_CONNECT:
	case isDatagram && number == unix.SYS_CONNECT && s.family != unix.AF_UNIX: // which may only ask for a route
	case isEntering:
		p.listenAt(tid, s, to)
	default:
		p.removeName(tid)
		listener, isListening := p.listeners[to]
		switch {
		case !isListening || p.hasMet:
		case !isDatagram && (result == 0 || result == -int64(unix.EINPROGRESS)):
			return p.accept(listener)
		case isDatagram && result >= 0 && number != unix.SYS_CONNECT:
			return p.answer(s, listener, to)
		}
	}
	return nil
}

// destination returns the address that a call names, or else the one that its socket is connected to.
func destination(tid int, s guestSocket, regs *unix.PtraceRegs) (world.SocketAddress, bool) {
	var addr, size uint64
	switch regs.Orig_rax {
	case unix.SYS_BIND, unix.SYS_CONNECT:
		addr, size = regs.Rsi, regs.Rdx
	case unix.SYS_SENDTO:
		addr, size = regs.R8, regs.R9
	case unix.SYS_SENDMSG:
		addr, size = peekWord(tid, regs.Rsi), peekWord(tid, regs.Rsi+8)
	}
	if addr == 0 || uint32(size) == 0 {
		remote, err := s.name(unix.SYS_GETPEERNAME)
		return remote, err == nil
	}
	raw := make([]byte, min(uint32(size), unix.SizeofSockaddrAny))
	count, _ := unix.PtracePeekData(tid, uintptr(addr), raw) // what is cut short is no address
	a, err := world.ParseSocketAddress(s.family, s.kind == unix.SOCK_DGRAM, raw[:count])
	return a, err == nil
}

func peekWord(tid int, addr uint64) (word uint64) {
	var raw [8]byte
	_, _ = unix.PtracePeekData(tid, uintptr(addr), raw[:]) // the guest's call fails too
	for i, b := range raw {
		word |= uint64(b) << (8 * i)
	}
	return word
}

// openLike returns a socket that can talk to one of the guest's.
func openLike(s guestSocket) (int, error) {
	fd, err := unix.Socket(s.family, s.kind|unix.SOCK_CLOEXEC, 0)
	if err == nil && s.family != unix.AF_UNIX {
		_ = unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_FREEBIND, 1) // IPv6 needs it for all but ::1
	}
	return fd, err
}

// call is the peer's part towards a server.
func (p *peer) call(s guestSocket) error {
	fd, err := openLike(s)
	if err != nil {
		return err
	}
	p.hasMet, p.isDatagrams, p.served, p.sockets = true, s.kind == unix.SOCK_DGRAM, s.inode, append(p.sockets, fd)
	server, err := s.name(unix.SYS_GETSOCKNAME)
	if err != nil {
		return err
	}
	var own world.SocketAddress
	if s.family != unix.AF_UNIX {
		own.IP = world.PeerAddress(server.IP)
		server.IP = netip.AddrPortFrom(own.IP.Addr(), server.IP.Port())
	} else if p.isDatagrams {
		own.Path = world.PeerName
	}
	if own.IsChosen() {
		if err := withAddress(unix.SYS_BIND, fd, own); err != nil {
			return err
		}
	}
	if p.isDatagrams {
		return p.reach(s, server, func(to world.SocketAddress) error { return sendTo(fd, p.input, to) })
	}
	if err := p.reach(s, server, func(to world.SocketAddress) error { return withAddress(unix.SYS_CONNECT, fd, to) }); err != nil {
		return err
	}
	return p.speak(fd)
}

// reach runs a step with an address of the guest's socket. One with a file is found by that very file, which no link can replace by one of the host's.
func (p *peer) reach(s guestSocket, name world.SocketAddress, step func(to world.SocketAddress) error) error {
	const openSocketFile = 0x89e0 // SIOCUNIXFILE
	if !name.IsFile() {
		return step(name)
	}
	file, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(s.fd), openSocketFile, 0)
	if errno != 0 {
		return errno
	}
	defer unix.Close(int(file))
	own, err := p.proc.Open("self/fd")
	if err != nil {
		return err
	}
	defer own.Close()
	if err := own.Chdir(); err != nil {
		return err
	}
	return errors.Join(step(world.SocketAddress{Path: strconv.Itoa(int(file))}), unix.Chdir("/"))
}

// speak sends the input on a connection, and hangs up.
func (p *peer) speak(fd int) error {
	if len(p.input) > 0 {
		if err := unix.Sendto(fd, p.input, unix.MSG_NOSIGNAL, nil); err != nil {
			return err
		}
	}
	return unix.Shutdown(fd, unix.SHUT_WR)
}

// listenAt prepares for a call of the guest's to an address, if that is free.
func (p *peer) listenAt(tid int, s guestSocket, a world.SocketAddress) {
	const mostListeners = 256
	if _, has := p.listeners[a]; has && !a.IsFile() || !a.IsChosen() || len(p.sockets) > mostListeners {
		return
	}
	fd, err := openLike(s)
	if err != nil {
		return
	}
	bind := func() error { return withAddress(unix.SYS_BIND, fd, a) }
	if !a.IsFile() {
		err = bind()
	} else if err = p.inDirectoryOf(tid, bind); err == nil {
		p.threads[tid].madeName = a.Path
	}
	if err != nil || s.kind != unix.SOCK_DGRAM && unix.Listen(fd, 1) != nil {
		unix.Close(fd)
		return
	}
	// A connected socket of datagrams still sends to the earlier listener.
	if _, has := p.listeners[a]; !has || s.kind != unix.SOCK_DGRAM {
		p.listeners[a] = fd
	}
	p.sockets = append(p.sockets, fd)
}

func (p *peer) inDirectoryOf(tid int, step func() error) error {
	task, err := p.proc.Open(strconv.Itoa(tid))
	if err != nil {
		return err
	}
	defer task.Close()
	dir, err := unix.Openat(int(task.Fd()), "cwd", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	return asGuestIn(dir, step)
}

// removeName removes the file that listenAt made for a thread's call.
func (p *peer) removeName(tid int) {
	if t := p.threads[tid]; t.madeName != "" {
		_ = p.inDirectoryOf(tid, func() error { return unix.Unlink(t.madeName) }) // if it stays, the case diverges
		t.madeName = ""
	}
}

func (p *peer) accept(listener int) error {
	const mostWait = 1000 // ms
	if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}, mostWait); ready <= 0 {
		return nil
	}
	fd, _, err := unix.Accept4(listener, unix.SOCK_CLOEXEC)
	if err != nil {
		return err
	}
	p.closeSockets()
	p.hasMet, p.isServer, p.sockets = true, true, []int{fd}
	return p.speak(fd)
}

// answer replies to a client's first datagram.
func (p *peer) answer(s guestSocket, listener int, own world.SocketAddress) error {
	p.hasMet, p.isDatagrams, p.served = true, true, s.inode
	client, err := s.name(unix.SYS_GETSOCKNAME)
	if err != nil || !client.IsChosen() {
		return err
	}
	if client.IP.Addr().IsUnspecified() {
		client.IP = netip.AddrPortFrom(world.Loopback(own.IP.Addr()), client.IP.Port())
	}
	return p.reach(s, client, func(to world.SocketAddress) error { return sendTo(listener, p.input, to) })
}

// drain takes what the guest has sent.
func (p *peer) drain() {
	const room = 64 << 10
	var buffer [room]byte
	for _, fd := range p.sockets {
		for p.hasMet && len(p.sent) <= p.maxSent {
			count, _, err := unix.Recvfrom(fd, buffer[:], unix.MSG_DONTWAIT)
			if err != nil || count == 0 && !p.isDatagrams {
				p.isClosed = p.isClosed || !errors.Is(err, unix.EAGAIN)
				break
			}
			p.sent = append(p.sent, buffer[:count]...)
			// What waits for a delayed acknowledgement is lost if the guest closes with bytes unread.
			_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1)
		}
	}
}

func (p *peer) closeSockets() {
	for _, fd := range p.sockets {
		unix.Close(fd)
	}
}
