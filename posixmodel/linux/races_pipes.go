package linux

import (
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/internal/race"
)

// This file tells the detector of races about pipes, which put a read after the write of its first byte.

// A pipeOrder is immutable.
type pipeOrder struct {
	unread    []pipeWrite // the latest of the pipe's bytes; any others are older than the detector
	lastWrite race.Clock
	// readerGone and writerGone follow every closing of a descriptor of that end.
	readerGone, writerGone race.Clock
	isReadAhead            bool // stdio has taken an amount that depends on the schedule
}

type pipeWrite struct {
	size  int
	clock race.Clock
}

// noteNewPipe runs when a pipe takes the place of an earlier one.
func (k *Kernel) noteNewPipe(index int) {
	if k.detects() {
		d := k.detector()
		delete(d.pipes, index)
		for _, kind := range [...]thingKind{pipeHead, pipeTail} {
			d.history.ForgetThing(race.Key{Space: uint64(kind), Index: uint64(index)})
		}
	}
}

func (c *call) notePipeWrite(before *Kernel, ch channel, err error) {
	if ch.out == noPipe {
		return
	}
	order := c.detector().pipes[ch.out]
	c.touch(pipeTail, uint64(ch.out), allParts, race.Modify, racyPipe)
	if c.isBroken(ch.out) && !c.task().clock.Covers(order.readerGone) {
		c.noteHazard(racyClose)
	}
	if size := c.pipes[ch.out].size() - before.pipes[ch.out].size(); size > 0 || ch.keepsBoundaries() && err == nil {
		order.lastWrite = c.publish()
		order.unread = appended(order.unread, pipeWrite{size, order.lastWrite})
		c.detector().pipes[ch.out] = order
	}
}

func (c *call) notePipeRead(before *Kernel, ch channel, err error) {
	if ch.in == noPipe {
		return
	}
	if c.touch(pipeHead, uint64(ch.in), allParts, race.Modify, racyPipe); err != nil || c.name != "readv" && c.args[2] == memory.Concrete(0) {
		return
	}
	order, held, left := c.detector().pipes[ch.in], before.pipes[ch.in].size(), c.pipes[ch.in].size()
	taken, isBuffered := held-left, c.isForStream()
	if order.isReadAhead && !isBuffered {
		c.noteHazard(racyLength)
	}
	if held == 0 && len(before.pipes[ch.in].messages) == 0 {
		if c.isAtEnd(ch.in) {
			c.follow(order.lastWrite.Join(order.writerGone))
		}
		return
	}
	isSure := order.take(c.Kernel, held, taken, ch.keepsBoundaries())
	wantedMore := left == 0 && (c.name == "readv" || c.args[2].Sym != nil || c.args[2].Bits > uint64(taken))
	switch {
	case ch.keepsBoundaries():
	case isBuffered:
		order.isReadAhead = order.isReadAhead || !isSure || wantedMore
	case !isSure:
		c.noteHazard(racyLength)
	case wantedMore:
		c.touch(pipeTail, uint64(ch.in), allParts, race.Read, racyLength)
	}
	c.detector().pipes[ch.in] = order
}

// take removes the writes of bytes that have been read, and reports whether all were sure to be there.
func (o *pipeOrder) take(k *Kernel, held, taken int, isMessage bool) (isSure bool) {
	older := held
	for _, w := range o.unread {
		older -= w.size
	}
	if older < 0 { // a call that conflicts with all others has taken some
		o.unread = nil
		return true
	}
	if older == 0 && len(o.unread) > 0 {
		if k.follow(o.unread[0].clock); isMessage {
			o.unread = o.unread[1:]
			return true
		}
	}
	isSure = true
	for taken -= older; taken > 0; {
		w := o.unread[0]
		isSure = isSure && k.task().clock.Covers(w.clock)
		if w.size > taken {
			o.unread = replaced(o.unread, 0, pipeWrite{w.size - taken, w.clock})
			break
		}
		o.unread, taken = o.unread[1:], taken-w.size
	}
	return isSure
}

// noteClose runs before a descriptor is closed. A write is sure of a reader only if it comes before the closing of one.
func (k *Kernel) noteClose(fd int) {
	f := k.fileOf(fd)
	if f == nil || !k.detects() || !isPipe(f.driver) {
		return
	}
	ch := f.driver.(channel)
	d, now := k.detector(), k.publish()
	if ch.out != noPipe {
		order := d.pipes[ch.out]
		order.writerGone = order.writerGone.Join(now)
		d.pipes[ch.out] = order
	}
	if ch.in != noPipe {
		order := d.pipes[ch.in]
		if order.readerGone = order.readerGone.Join(now); f.references == 1 && !order.readerGone.Covers(order.lastWrite) {
			k.noteHazard(racyClose)
		}
		d.pipes[ch.in] = order
	}
}

// isForStream reports whether a read fills the buffer of a FILE, whose user cannot tell in what pieces the bytes came.
// It needs no symbols: a register points to the FILE, whose function for reading is among the innermost calls.
func (c *call) isForStream() bool {
	const (
		glibcMagic, glibcDescriptor, glibcMethods, glibcRead = 0xfbad, 112, 216, 112
		muslDescriptor, muslRead                             = 120, 64
		mostFrames                                           = 4
	)
	defer c.mute()()
	field := func(addr, size uint64) uint64 {
		v, _ := c.mem.Load(addr, size) // what cannot be read matches nothing
		return v.Bits
	}
	fd := uint64(c.log.fds[0])
	for _, r := range [...]ir.Reg{ir.RBX, ir.RBP, ir.R12, ir.R13, ir.R14, ir.R15, ir.R8, ir.R9} {
		var read uint64
		switch file := c.m.RawReg(r).Bits; {
		case field(file+2, 2) == glibcMagic && field(file+glibcDescriptor, 4) == fd:
			read = field(field(file+glibcMethods, 8)+glibcRead, 8)
		case field(file+muslDescriptor, 4) == fd:
			read = field(file+muslRead, 8)
		}
		frame := c.m.CallStack()
		for i := 0; i < mostFrames && frame != nil; i, frame = i+1, frame.Caller {
			if frame.Callee == read {
				return true
			}
		}
	}
	return false
}
