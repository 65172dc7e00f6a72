package linux

import (
	"errors"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// This file has the calls that name an endpoint, and connect it to the peer.

const (
	firstPickedPort = 32768
	unheardPeer     = "a peer that may listen on a real machine"
	secondAnswer    = "an answer from another address than the peer's"
	secondListener  = "a peer that may call a second listener"
)

func newEndpoint(family, kind int) *endpoint {
	e := &endpoint{family: family, kind: kind}
	switch family {
	case unix.AF_INET:
		e.local.IP = netip.AddrPortFrom(netip.IPv4Unspecified(), 0)
	case unix.AF_INET6:
		e.local.IP = netip.AddrPortFrom(netip.IPv6Unspecified(), 0)
	}
	return e
}

func (c *call) openEndpoint(family, kind int) (uint64, error) {
	if family == unix.AF_NETLINK {
		return 0, c.refuse(syscall.EAFNOSUPPORT, "a netlink socket") // as the sandbox does, so that libc goes on without
	}
	return c.openNew(c.newSocket(newEndpoint(family, kind)))
}

func (c *call) socketAddress(e *endpoint, addr uint64, size int) (world.SocketAddress, error) {
	const longest = 128
	if size < 0 || size > longest {
		return world.SocketAddress{}, syscall.EINVAL
	}
	raw, ok := c.mem.Read(addr, uint64(size))
	if !ok {
		return world.SocketAddress{}, syscall.EFAULT
	}
	a, err := world.ParseSocketAddress(e.family, e.isDatagram() && c.name != "bind", c.pinBytes(raw, false, "address"))
	if ip := a.IP.Addr().Unmap(); errors.Is(err, syscall.EAFNOSUPPORT) {
		return a, unsupported("an address of another family")
	} else if ip.IsValid() && !ip.IsGlobalUnicast() && !ip.IsLoopback() && !ip.IsUnspecified() {
		return a, unsupported("a multicast, broadcast or link-local address")
	}
	return a, err
}

// bindImplicitly gives a network socket a port, if it has none.
func (c *call) bindImplicitly(e *endpoint) {
	if e.family != unix.AF_UNIX && e.local.IP.Port() == 0 {
		port := uint16(firstPickedPort)
		for c.anyEndpoint(func(other *endpoint) bool { return other.local.IP.Port() == port }) {
			port++
		}
		e.local.IP = netip.AddrPortFrom(e.local.IP.Addr(), port)
		e.isBound, e.hasPickedPort = true, true
	}
}

// overlaps reports whether a socket takes what goes to an address, or some of it.
func (e *endpoint) overlaps(other *endpoint, a world.SocketAddress) bool {
	if !e.isBound || e.kind != other.kind || e.local.Path != a.Path || e.local.IP.Port() != a.IP.Port() {
		return false
	}
	covers := func(e *endpoint, wide, narrow netip.Addr) bool {
		return wide.IsUnspecified() && (wide.Is4() == narrow.Is4() || wide.Is6() && !e.isOn(unix.IPPROTO_IPV6, unix.IPV6_V6ONLY))
	}
	own, ip := e.local.IP.Addr().Unmap(), a.IP.Addr().Unmap()
	return own == ip || covers(e, own, ip) || covers(other, ip, own)
}

func (e *endpoint) sharesPortWith(other *endpoint) bool {
	both := func(option int) bool { return e.isOn(unix.SOL_SOCKET, option) && other.isOn(unix.SOL_SOCKET, option) }
	return e.family != unix.AF_UNIX && (both(unix.SO_REUSEPORT) || both(unix.SO_REUSEADDR) && !other.isListening)
}

// nameSocket makes the file of a Unix socket.
func (c *call) nameSocket(path string) error {
	at, err := c.fs.Locate(c.origin(), path, false)
	if err == nil {
		_, err = c.fs.Create(at, unix.S_IFSOCK|0o777&^c.process.umask, "")
	}
	if errors.Is(err, syscall.EEXIST) {
		return syscall.EADDRINUSE
	} else if err != nil {
		c.dependOn(hiddenFiles)
	}
	return err
}

func (c *call) bind(f *openFile, e endpoint) (uint64, error) {
	a, err := c.socketAddress(&e, c.word(1), c.int(2))
	switch ip := a.IP.Addr(); {
	case err != nil:
		return 0, err
	case e.isBound:
		return 0, syscall.EINVAL
	case e.family == unix.AF_UNIX && a.Path == "":
		return 0, unsupported("a name that Linux picks")
	case ip.Is6() && !ip.Is4In6() && ip.IsGlobalUnicast():
		return 0, c.refuse(syscall.EADDRNOTAVAIL, "an address that a real machine may have")
	case a.IsFile():
		if err := c.nameSocket(a.Path); err != nil {
			return 0, err
		}
	case c.anyEndpoint(func(other *endpoint) bool { return other.overlaps(&e, a) && !e.sharesPortWith(other) }):
		return 0, syscall.EADDRINUSE
	}
	e.local, e.isBound = a, true
	if c.bindImplicitly(&e); e.isDatagram() && a.IsChosen() && !e.isConnected && !c.peer.hasMet {
		c.meet(f, &e)
		e.sender = e.caller()
	} else if e.isDatagram() && a.IsChosen() {
		c.m.Gap(secondListener)
	}
	c.change(f).driver = &e
	return 0, nil
}

// caller returns from where the peer calls a server.
func (e *endpoint) caller() world.SocketAddress {
	switch {
	case e.family != unix.AF_UNIX:
		return world.SocketAddress{IP: world.PeerAddress(e.local.IP)}
	case e.isDatagram():
		return world.SocketAddress{Path: world.PeerName}
	}
	return world.SocketAddress{}
}

func (c *call) listen(f *openFile, e endpoint) (uint64, error) {
	switch {
	case e.isDatagram():
		return 0, syscall.EOPNOTSUPP
	case e.isConnected || e.family == unix.AF_UNIX && !e.isBound:
		return 0, syscall.EINVAL
	case e.isListening:
		return 0, nil
	case e.isTCP() && !e.isOn(unix.SOL_SOCKET, unix.SO_REUSEPORT) &&
		c.anyEndpoint(func(other *endpoint) bool { return other.isListening && other.overlaps(&e, e.local) }):
		return 0, syscall.EADDRINUSE
	}
	c.bindImplicitly(&e)
	if e.isListening, e.hasPeer = true, !c.peer.hasMet; !e.hasPeer {
		c.m.Gap(secondListener)
	}
	c.peer.hasMet, c.change(f).driver = true, &e
	return 0, nil
}

func (c *call) accept(f *openFile, e endpoint) (uint64, error) {
	addr, sizeAddr, flags := c.word(1), c.word(2), c.int(3)
	switch {
	case e.isDatagram():
		return 0, syscall.EOPNOTSUPP
	case flags&^socketFlags != 0 || !e.isListening:
		return 0, syscall.EINVAL
	case !e.hasPeer:
		return 0, c.awaitPeer(f, &e)
	}
	fd, err := c.freeDescriptor(0)
	if err != nil {
		return 0, err
	}
	accepted := e
	accepted.isListening, accepted.isConnected, accepted.remote = false, true, e.caller()
	if e.isTCP() {
		accepted.local.IP = netip.AddrPortFrom(accepted.remote.IP.Addr(), e.local.IP.Port())
	}
	if addr != 0 {
		err = c.storeSizedAt(addr, sizeAddr, accepted.remote.Bytes())
	}
	if e.hasPeer = false; err == nil {
		c.install(fd, openFile{node: c.peer.input, driver: &accepted, flags: flags | unix.O_RDWR})
	}
	c.change(f).driver = &e
	return uint64(fd), err
}

// admitPeer fails unless the peer can listen at an address. For a file, it must be able to make one.
func (c *call) admitPeer(e *endpoint, a world.SocketAddress) error {
	switch {
	case !a.IsChosen() || a.IP.Addr().IsUnspecified():
		return unsupported("an address with no host, port or name")
	case c.anyEndpoint(func(other *endpoint) bool { return other.overlaps(e, a) }):
		return unsupported("a socket of the program's own as its peer")
	case !a.IsFile():
		return nil
	}
	at, err := c.fs.Locate(c.origin(), a.Path, false)
	if err == nil && at.Node != nil {
		return unsupported("a file in the place of the peer's socket")
	} else if trial := c.fs; err == nil {
		if _, err = trial.Create(at, unix.S_IFSOCK, ""); err != nil {
			err = syscall.ENOENT
		}
	}
	if err != nil && !c.isLibcsOwnPath(a.Path) {
		c.m.Gap(unheardPeer)
	}
	return err
}

// disconnect is what getaddrinfo does to the socket with which it finds routes.
func (c *call) disconnect(f *openFile, e endpoint) (uint64, error) {
	if !e.isDatagram() || e.family == unix.AF_UNIX || e.hasPeer || e.isBound && !e.hasPickedPort {
		return 0, unsupported("disconnecting a socket that is in use")
	}
	fresh := newEndpoint(e.family, e.kind)
	fresh.options, c.change(f).driver = e.options, fresh
	return 0, nil
}

func (c *call) connectToPeer(f *openFile, e endpoint) (uint64, error) {
	if family, err := load[uint16](c, c.word(1)); err == nil && family == unix.AF_UNSPEC && c.int(2) >= 2 {
		return c.disconnect(f, e)
	}
	a, err := c.socketAddress(&e, c.word(1), c.int(2))
	isWaitless := e.isTCP() && f.flags&unix.O_NONBLOCK != 0
	switch {
	case err != nil:
		return 0, err
	case e.isConnecting:
		e.isConnecting, c.change(f).driver = false, &e
		return 0, nil
	case e.isTCP() && (e.isConnected || e.isListening):
		return 0, syscall.EISCONN
	case e.isListening || e.isConnected && e.family == unix.AF_UNIX:
		return 0, unsupported("a socket that is connected")
	case e.isDatagram() && e.family != unix.AF_UNIX, e.hasPeer && a == e.sender: // which takes no listener
	default:
		if err := c.admitPeer(&e, a); err != nil {
			return 0, err
		} else if c.peer.hasMet && !e.hasPeer {
			return 0, unsupported("a connection to a second peer")
		}
	}
	if c.bindImplicitly(&e); e.local.IP.Addr().IsUnspecified() {
		e.local.IP = netip.AddrPortFrom(world.Loopback(a.IP.Addr()), e.local.IP.Port())
	}
	e.remote, e.isConnected, e.isConnecting = a, true, isWaitless
	if !e.isDatagram() {
		c.meet(f, &e)
		e.sender, c.peer.isServer = a, true
	}
	if c.change(f).driver = &e; isWaitless {
		return 0, syscall.EINPROGRESS
	}
	return 0, nil
}

func (c *call) localName(_ *openFile, e endpoint) (uint64, error) {
	err := c.storeSized(1, e.local.Bytes())
	if e.hasPickedPort {
		c.consult(world.Randomness)
		c.approximate("the port that Linux picks")
	}
	return 0, err
}

func (c *call) remoteName(_ *openFile, e endpoint) (uint64, error) {
	if !e.isConnected || e.isTCP() && e.isShut {
		return 0, syscall.ENOTCONN
	}
	return 0, c.storeSized(1, e.remote.Bytes())
}

// hangUp is shutdown. Reading goes on as before, since all that the peer sends has arrived.
func (c *call) hangUp(f *openFile, e endpoint) (uint64, error) {
	switch how := c.int(1); {
	case how < unix.SHUT_RD || how > unix.SHUT_RDWR:
		return 0, syscall.EINVAL
	case e.isTCP() && !e.isListening && (e.isShut || !e.isConnected):
		return 0, syscall.ENOTCONN
	case !e.isConnected || e.isDatagram():
		return 0, unsupported("a socket that is not a connection")
	case how != unix.SHUT_RD:
		e.isShut, c.change(f).driver = true, &e
	}
	return 0, nil
}
