package linux

import (
	"errors"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// Idle is the reason given for the end of a path on which the peer has hung up, and the server waits again.
const Idle = "waits for another peer"

// IsOrderly reports whether a path has ended by an exit, or as a server does. That counts as an exit with 0.
func IsOrderly(end machine.End) bool { return end.Kind == machine.Exited || end.Reason == Idle }

// peerState is what a path has had to do with the peer. The sandbox's peer acts alike.
type peerState struct {
	input       *vfs.Node // holds what it sends
	sent        *chunk    // to it
	hasMet      bool
	isMissed    bool // there is none, and that has ended the path
	isServer    bool // the guest has connected to it
	isDatagrams bool
	polls       world.EmptyPolls
}

// ifPeer makes the handler of a call on a socket that is an endpoint, and leaves other descriptors to another.
func ifPeer(run func(c *call, f *openFile, e endpoint) (uint64, error), otherwise handler) handler {
	return func(c *call) (uint64, error) {
		if c.shape.HasPeer() {
			if f, err := c.file(0); err == nil {
				if e, ok := f.driver.(*endpoint); ok {
					return run(c, f, *e)
				}
			}
		}
		return otherwise(c)
	}
}

// needsPeer is the handler of a server's call on what is no endpoint.
func needsPeer(c *call) (uint64, error) {
	if c.shape.HasPeer() {
		return onSocket(func(*call, *openFile) (uint64, error) { return 0, unsupported("a socket pair") })(c)
	}
	c.lack(world.LacksPeer, "")
	c.peer.isMissed = true
	c.m.Abandon("unknown system call " + c.name)
	return 0, errResumed
}

// MissesPeer reports whether a path has ended at a server's call, for want of a peer.
func (k *Kernel) MissesPeer() bool { return k.peer.isMissed }

func (k *Kernel) preparePeer(data memory.Bytes) {
	k.peer.input = k.fs.Unnamed(unix.S_IFSOCK|0o777, data)
}

// meet makes a socket the one that the peer sends to.
func (c *call) meet(f *openFile, e *endpoint) {
	c.peer.hasMet, c.peer.isDatagrams = true, e.kind == unix.SOCK_DGRAM
	e.hasPeer, c.change(f).node = true, c.peer.input
}

// peekPeer returns up to size of the peer's bytes from offset on.
func (c *call) peekPeer(offset, size int64) memory.Bytes {
	limit := c.fs.Length(c.peer.input)
	count := min(size, limit-offset)
	if c.shape.SocketIsUnbounded() {
		count = int64(c.shape.SocketAvailable(c.m.Exprs(), c.m.Branch, int(offset), int(size)))
		if c.shape.SocketMayBeLonger() && count < size && offset+count == limit {
			c.m.Gap("the peer sends more than its limit of " + strconv.FormatInt(limit, 10) + " bytes")
		}
	}
	data, _ := c.fs.ReadAt(c.peer.input, offset, count) // a file in memory cannot fail
	return data
}

func (c *call) tellPeer(data memory.Bytes) int64 {
	c.consult(c.inputs.glimpsed)
	before := c.peer.sent.length()
	kept := min(data.Len(), world.MaxOutput-before)
	if c.peer.sent = (&chunk{previous: c.peer.sent, start: before, data: data.Slice(0, kept)}); kept < data.Len() {
		exhaust(c.m, "too much output")
	}
	return int64(kept)
}

func (k *Kernel) anyEndpoint(matches func(*endpoint) bool) bool {
	return slices.ContainsFunc(k.open, func(f *openFile) bool {
		if f == nil {
			return false
		}
		e, ok := f.driver.(*endpoint)
		return ok && matches(e)
	})
}

func (c *call) classifyWait(w *wait) {
	w.purpose = world.WaitIn(c.m.RawReg(ir.RAX).Bits, c.m.RawReg(ir.RDI).Bits, c.m.RawReg(ir.RSI).Bits)
}

func (k *Kernel) isServing() bool { return k.peer.hasMet && !k.peer.isServer }

// notePoll ends the path of a server that keeps asking for input in vain.
func (c *call) notePoll(number, result uint64, err error) {
	errno, hasFailed := errors.AsType[syscall.Errno](err)
	if err != nil && !hasFailed || len(c.threads) > 0 && !c.HasAnswered() { // another thread may be at work
		return
	} else if hasFailed {
		result = -uint64(errno)
	}
	c.peer.polls.Note(number, c.m.RawReg(ir.RDI).Bits, c.m.RawReg(ir.RSI).Bits, int64(result))
	if c.peer.polls.AreMany() && !c.m.Finished() {
		c.m.Gap("what a server does after many polls, once its peer has hung up")
		exhaust(c.m, Idle)
	}
}

// HasAnswered reports whether a server has closed its peer's connection, or sent a datagram. One that is idle without may be stuck.
func (k *Kernel) HasAnswered() bool {
	if k.peer.isDatagrams {
		return k.peer.sent.length() > 0
	}
	return !k.anyEndpoint(func(e *endpoint) bool { return e.hasPeer && !e.isShut })
}

// endIfIdle is called when no thread can run.
func (k *Kernel) endIfIdle(m *machine.Machine) bool {
	if !k.isServing() || m.Finished() {
		return false
	}
	var waits []world.Wait
	for t := range k.allThreads {
		if t.wait == nil {
			return false // it is stopped
		}
		waits = append(waits, t.wait.purpose)
	}
	if !world.IsIdle(waits, k.HasAnswered(), k.peer.polls) {
		return false
	}
	if k.nextEvent() < forever {
		m.Gap("what a server does on a timer, once its peer has hung up")
	}
	exhaust(m, Idle)
	return true
}
