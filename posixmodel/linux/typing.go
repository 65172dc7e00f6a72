package linux

import (
	"bytes"
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

// typing is what has become of the keys on the terminal of standard input. The
// sandbox types the input ahead, and then holds the end-of-file key down.
type typing struct {
	isDiscarded  bool  // the input has been flushed
	hasLostLines bool  // leaving canonical mode made Linux forget where lines end
	bytesRead    int64 // since then
}

func (t terminal) read(c *call, f *openFile, at position, size int64) (memory.Bytes, error) {
	state := t.state(c.Kernel)
	switch {
	case at.isExplicit:
		return memory.Bytes{}, syscall.ESPIPE
	case size == 0:
		return memory.Bytes{}, nil
	case t.fd != 0:
		return memory.Bytes{}, c.awaitNobody(f, state)
	case !state.isCanonical() || state.hasLostLines && state.bytesRead < world.TerminalSize:
		return t.readKeys(c, size), nil
	case state.isDiscarded:
		return memory.Bytes{}, nil
	}
	line := c.peekInput(size)
	for i := range line.Len() {
		if c.equals(line.At(i), '\n') {
			line = line.Slice(0, i+1)
			break
		}
	}
	c.inputs.taken += int64(line.Len())
	return line, nil
}

// readKeys reads without regard to lines. Keys keep coming, so VMIN is always met and VTIME never passes.
func (t terminal) readKeys(c *call, size int64) memory.Bytes {
	const surelyTyped = 512 // bytes that the terminal has taken in before the guest starts
	const mostHeld = 64     // keys after the input, in one of many short runs
	state := t.state(c.Kernel)
	// An end-of-file that came in canonical mode is held as a NUL. A later one is a key like any other.
	endOfFile := byte(newTerminal().character(unix.VEOF).Bits)
	size = min(size, world.TerminalSize)
	if state.hasLostLines && state.bytesRead < world.TerminalSize {
		endOfFile, size = 0, min(size, world.TerminalSize-state.bytesRead)
	}
	var data memory.Bytes
	if !state.isDiscarded {
		data = c.peekInput(size)
	}
	if state.isDiscarded || max(c.inputs.taken, state.bytesRead)+size > surelyTyped {
		c.consult(world.Clock)
	}
	if c.Tap != nil && state.bytesRead > c.inputs.taken+mostHeld {
		c.m.Abandon("the program waits for keys")
	}
	c.inputs.taken += int64(data.Len())
	state.bytesRead += size
	t.setState(c.Kernel, state)
	return memory.Join(data, memory.Bytes{Data: bytes.Repeat([]byte{endOfFile}, int(size)-data.Len())})
}

// awaitNobody reads the terminal of an output, on which nobody types. Only a VMIN of zero lets that end.
func (c *call) awaitNobody(f *openFile, state terminalState) error {
	const tenth = second / 10
	patience := forever
	if !state.isCanonical() && c.equals(state.character(unix.VMIN), 0) {
		patience = tenth * int64(c.enumerate(state.character(unix.VTIME), maxValues, "time limit"))
	}
	if patience > 0 && f.flags&unix.O_NONBLOCK != 0 {
		return syscall.EAGAIN
	}
	if err := c.await(wait{deadline: c.deadline(patience)}); !errors.Is(err, syscall.ETIMEDOUT) {
		return err
	}
	return nil
}
