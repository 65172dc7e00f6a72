package linux

import (
	"cmp"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

// An endpoint drives a socket of a guest that has a peer. It is immutable. The file's offset counts what has been read.
type endpoint struct {
	inert
	family, kind  int
	local, remote world.SocketAddress
	sender        world.SocketAddress // of the peer's bytes
	options       []socketOption

	isBound, hasPickedPort   bool
	isListening, isConnected bool
	isConnecting             bool // connect has yet to report its success
	hasPeer                  bool // of a listener: the peer waits to be accepted
	hasTakenMessage          bool
	isShut                   bool // for writing
}

// longestDatagram is that of UDP over IPv4.
const longestDatagram = 65507

func (e *endpoint) isDatagram() bool { return e.kind == unix.SOCK_DGRAM }

func sendsDatagrams(d driver) bool {
	e, ok := d.(*endpoint)
	return ok && e.isDatagram()
}

func (e *endpoint) isTCP() bool { return e.kind == unix.SOCK_STREAM && e.family != unix.AF_UNIX }

func (e *endpoint) hasMessage() bool { return e.hasPeer && !e.hasTakenMessage }

func (e *endpoint) ready(*Kernel, *openFile) (events int16) {
	switch {
	case e.isListening && e.hasPeer:
		return unix.POLLIN
	case e.isListening:
		return 0
	case e.isDatagram() && e.hasMessage():
		return unix.POLLIN | unix.POLLOUT
	case e.isDatagram():
		return unix.POLLOUT
	case !e.isConnected:
		return unix.POLLOUT | unix.POLLHUP
	case e.isShut:
		events = unix.POLLHUP
	}
	return events | unix.POLLIN | unix.POLLOUT | unix.POLLRDHUP
}

// remaining spares a read of a symbolic size a path for each size beyond the stream's end.
func (e *endpoint) remaining(k *Kernel, _ *openFile, offset int64) (int64, bool) {
	if e.kind != unix.SOCK_STREAM || !e.isConnected || k.shape.SocketIsUnbounded() {
		return 0, false
	}
	return k.fs.Length(k.peer.input) - offset, true
}

// awaitPeer waits for a connection or a datagram, for as long as SO_RCVTIMEO allows.
func (c *call) awaitPeer(f *openFile, e *endpoint) error {
	timeout := e.receiveTimeout()
	if timeout == 0 || f.flags&unix.O_NONBLOCK != 0 {
		return c.awaitInput(f)
	}
	return cmp.Or(c.awaitEvents(anyReady([]interest{interestIn(f, unix.POLLIN)}), nil, c.deadline(timeout)), error(syscall.EAGAIN))
}

func (e *endpoint) notConnected() error {
	if e.family == unix.AF_UNIX && e.kind == unix.SOCK_STREAM {
		return syscall.EINVAL
	}
	return syscall.ENOTCONN
}

func (e *endpoint) read(c *call, f *openFile, at position, size int64) (memory.Bytes, error) {
	switch {
	case !e.isDatagram() && !e.isConnected:
		return memory.Bytes{}, e.notConnected()
	case size == 0 && (e.kind == unix.SOCK_STREAM || c.isOneOfNames("read", "readv")):
		return memory.Bytes{}, nil
	case e.isDatagram() && !e.hasMessage():
		return memory.Bytes{}, c.awaitPeer(f, e)
	case e.hasTakenMessage:
		return memory.Bytes{}, nil
	}
	data := c.peekPeer(at.offset, size)
	switch {
	case f.flags&peeking != 0:
	case e.kind == unix.SOCK_STREAM:
		c.advance(f, at, int64(data.Len()))
	default:
		taken := *e
		taken.hasTakenMessage = true
		c.change(f).driver = &taken
	}
	return data, nil
}

func (e *endpoint) write(c *call, f *openFile, _ position, data memory.Bytes) (int64, error) {
	switch {
	case e.isDatagram() && e.isConnected:
		return c.sendDatagram(f, *e, e.remote, data)
	case !e.isConnected && e.family == unix.AF_UNIX:
		return 0, syscall.ENOTCONN
	case e.isDatagram():
		return 0, syscall.EDESTADDRREQ
	case e.isConnected && !e.isShut:
		if f.flags&unix.O_NONBLOCK != 0 && c.peer.sent.length()+data.Len() > world.PipeSize {
			c.approximate("the room in a socket's buffer")
		}
		return c.tellPeer(data), nil
	case f.flags&withoutSignal == 0 && e.kind == unix.SOCK_STREAM:
		c.raise(int(unix.SIGPIPE))
	}
	return 0, syscall.EPIPE
}

// sendDatagram has the peer listen wherever its socket sends to. It answers the first datagram, unless it has sent its bytes already.
func (c *call) sendDatagram(f *openFile, e endpoint, to world.SocketAddress, data memory.Bytes) (int64, error) {
	switch {
	case data.Len() > longestDatagram:
		return 0, unsupported("so long a datagram")
	case c.peer.hasMet && !e.hasPeer:
		return 0, unsupported("a datagram to a second peer")
	case to != e.sender || !e.hasPeer:
		if err := c.admitPeer(&e, to); err != nil {
			return 0, err
		} else if c.peer.hasMet {
			c.m.Gap(secondAnswer)
		}
	}
	if c.bindImplicitly(&e); !c.peer.hasMet {
		c.meet(f, &e)
		e.sender, e.hasTakenMessage = to, e.family == unix.AF_UNIX && !e.isBound // nobody can answer a socket with no name
	}
	c.change(f).driver = &e
	return c.tellPeer(data), nil
}

// unread is FIONREAD.
func (e *endpoint) unread(c *call, f *openFile) error {
	count := 0
	if e.isListening {
		return syscall.EINVAL
	} else if e.hasMessage() {
		count = c.peekPeer(f.offset, world.MaxSocket).Len()
	}
	return store(c, c.word(2), int32(count))
}

// withFlags returns a copy of a file that acts as the MSG_ flags in argument i say.
func (c *call) withFlags(f *openFile, i int) *openFile {
	flags, flagged := c.int(i), *f
	for flag, meaning := range map[int]int{unix.MSG_DONTWAIT: unix.O_NONBLOCK, unix.MSG_PEEK: peeking, unix.MSG_NOSIGNAL: withoutSignal} {
		if flags&flag != 0 {
			flagged.flags |= meaning
		}
	}
	return &flagged
}

// receive also reports whether a message was cut short.
func (c *call) receive(f *openFile, e endpoint, flagsArg int, operands []memory.Value) (count uint64, isCut bool, err error) {
	flags, whole := c.int(flagsArg), uint64(0)
	if flags&(unix.MSG_OOB|unix.MSG_ERRQUEUE) != 0 || flags&unix.MSG_TRUNC != 0 && e.kind == unix.SOCK_STREAM {
		return 0, false, unsupported("MSG_OOB, MSG_ERRQUEUE or MSG_TRUNC")
	}
	if e.kind != unix.SOCK_STREAM && e.hasMessage() && (flags&unix.MSG_TRUNC != 0 || c.name == "recvmsg") {
		whole = uint64(c.peekPeer(0, world.MaxSocket).Len())
	}
	count, err = c.read(c.withFlags(f, flagsArg), position{offset: f.offset}, operands)
	if isCut = whole > count; isCut && flags&unix.MSG_TRUNC != 0 {
		count, c.varied = whole, nil
	}
	return count, isCut, err
}

// storeSender fills a buffer for an address, whose size is at sizeAddr.
func (c *call) storeSender(e endpoint, addr, sizeAddr uint64) error {
	var name []byte
	if addr == 0 {
		return nil
	} else if !e.isTCP() && (e.family != unix.AF_UNIX || e.sender.Path != "") {
		name = e.sender.Bytes()
	}
	return c.storeSizedAt(addr, sizeAddr, name)
}

func (c *call) receiveFrom(f *openFile, e endpoint) (uint64, error) {
	addr, sizeAddr := c.word(4), c.word(5)
	count, _, err := c.receive(f, e, 3, c.args[1:3])
	if err != nil {
		return 0, err
	}
	return count, c.storeSender(e, addr, sizeAddr)
}

func (c *call) receiveMessage(f *openFile, e endpoint) (uint64, error) {
	header, operands, err := c.message()
	if err != nil {
		return 0, err
	}
	count, isCut, err := c.receive(f, e, 2, operands)
	if err != nil {
		return 0, err
	}
	addr, flags := c.word(1), uint32(0)
	if isCut {
		flags = unix.MSG_TRUNC
	}
	return count, cmp.Or(c.storeSender(e, header.name, addr+nameSizeAt), store(c, addr+controlSizeAt, uint64(0)), store(c, addr+messageFlagsAt, flags))
}

func (c *call) transmit(f *openFile, e endpoint, addr uint64, size, flagsArg int, operands []memory.Value) (uint64, error) {
	flags, isAddressed := c.int(flagsArg), addr != 0 && size != 0
	switch {
	case flags&(unix.MSG_OOB|unix.MSG_FASTOPEN) != 0 || flags&unix.MSG_MORE != 0 && e.isDatagram():
		return 0, unsupported("MSG_OOB, MSG_FASTOPEN or MSG_MORE")
	case isAddressed && e.family == unix.AF_UNIX && e.kind == unix.SOCK_STREAM:
		return 0, unsupported("an address for a stream")
	case !isAddressed || !e.isDatagram():
		return c.write(c.withFlags(f, flagsArg), position{}, operands)
	}
	to, err := c.socketAddress(&e, addr, size)
	if err != nil {
		return 0, err
	}
	buffers, total, whole := c.buffers(operands, longestDatagram+1, memory.Read)
	if !whole {
		return 0, syscall.EFAULT
	}
	count, err := c.sendDatagram(f, e, to, c.gather(buffers, 0, total))
	return uint64(count), err
}

func (c *call) transmitTo(f *openFile, e endpoint) (uint64, error) {
	return c.transmit(f, e, c.word(4), c.int(5), 3, c.args[1:3])
}

func (c *call) transmitMessage(f *openFile, e endpoint) (uint64, error) {
	header, operands, err := c.message()
	if err != nil {
		return 0, err
	} else if header.controlSize != 0 {
		return 0, unsupported("ancillary data")
	}
	return c.transmit(f, e, header.name, int(header.nameSize), 2, operands)
}
