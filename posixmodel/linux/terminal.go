package linux

import (
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
)

// terminalFlags are the start of the kernel's struct termios.
type terminalFlags struct{ input, output, control, local uint32 }

// The sizes of that, of the line discipline and the control characters after it, and of struct winsize.
const flagsSize, charactersSize, windowSize = 16, 20, 8

type terminalState struct {
	settings         terminalFlags
	characters, size memory.Bytes
	typing
}

func (s terminalState) isCanonical() bool { return s.settings.local&unix.ICANON != 0 }

// character returns a control character, such as unix.VMIN.
func (s terminalState) character(index int) memory.Value { return s.characters.At(1 + index) }

// newTerminal returns a pseudo-terminal as the sandbox sets it up: Linux's defaults, less echo and output processing.
func newTerminal() terminalState {
	return terminalState{
		settings: terminalFlags{
			input: unix.ICRNL | unix.IXON, output: unix.ONLCR, control: unix.B38400 | unix.CS8 | unix.CREAD,
			local: unix.ISIG | unix.ICANON | unix.ECHOE | unix.ECHOK | unix.ECHOCTL | unix.ECHOKE | unix.IEXTEN,
		},
		characters: memory.Bytes{Data: []byte("\x00\x03\x1c\x7f\x15\x04\x00\x01\x00\x11\x13\x1a\x00\x12\x0f\x17\x16\x00\x00\x00")},
		size:       memory.Bytes{Data: make([]byte, windowSize)},
	}
}

// terminal drives the pseudo-terminal of a standard stream. It controls no session.
type terminal struct{ fd int }

func (t terminal) state(k *Kernel) terminalState {
	if k.inputs.terminals == nil {
		return newTerminal()
	}
	return k.inputs.terminals[t.fd]
}

func (t terminal) setState(k *Kernel, state terminalState) {
	var all [3]terminalState
	for fd := range all {
		all[fd] = terminal{fd}.state(k)
	}
	all[t.fd] = state
	k.inputs.terminals = &all
}

func (terminal) remaining(*Kernel, *openFile, int64) (int64, bool) { return 0, false }

func (terminal) seek(*call, *openFile, int64, int) (int64, error) { return 0, syscall.ESPIPE }

func (t terminal) write(c *call, _ *openFile, at position, data memory.Bytes) (int64, error) {
	if at.isExplicit {
		return 0, syscall.ESPIPE
	}
	if t.fd != 0 {
		shown, err := c.processOutput(t.state(c.Kernel).settings.output, data)
		if err != nil {
			return 0, err
		}
		c.record(t.fd, shown)
	}
	return int64(data.Len()), nil
}

// processOutput returns what a terminal with the given output flags shows for data.
func (c *call) processOutput(flags uint32, data memory.Bytes) (memory.Bytes, error) {
	switch {
	case flags&unix.OPOST == 0:
		return data, nil
	case flags&(unix.OLCUC|unix.OCRNL|unix.ONOCR) != 0 || flags&unix.TABDLY == unix.XTABS:
		return data, unsupported("a terminal's output processing, other than of newlines")
	}
	var parts []memory.Bytes
	start := 0
	for i := 0; i < data.Len() && flags&unix.ONLCR != 0; i++ {
		if c.equals(data.At(i), '\n') {
			parts, start = append(parts, data.Slice(start, i), memory.Bytes{Data: []byte{'\r'}}), i
		}
	}
	return memory.Join(append(parts, data.Slice(start, data.Len()))...), nil
}

func (t terminal) control(c *call, request uint32) (err error) {
	state := t.state(c.Kernel)
	termios := memory.Join(memory.Bytes{Data: bytesOf(&state.settings)}, state.characters)
	var ok bool
	switch request {
	case unix.TCGETS:
		return c.storeData(c.word(2), termios)
	case unix.TCGETS2:
		return c.storeData(c.word(2), memory.Join(termios, memory.Bytes{Data: bytesOf(&[2]uint32{38400, 38400})}))
	case unix.TIOCGWINSZ:
		return c.storeData(c.word(2), state.size)
	case unix.TIOCOUTQ, unix.TIOCINQ, unix.TIOCGETD:
		if request == unix.TIOCINQ && t.fd == 0 {
			c.approximate("how much has been typed")
		}
		return store(c, c.word(2), int32(0))
	case unix.TCSBRK, unix.TCSBRKP, unix.TCXONC:
		if request == unix.TCXONC && c.int(2) != unix.TCOON {
			c.approximate("flow control")
		}
		return nil
	case unix.TIOCGPGRP, unix.TIOCSPGRP, unix.TIOCGSID, unix.TIOCNOTTY:
		return syscall.ENOTTY
	case unix.TCFLSH:
		queue := c.int(2)
		if queue < unix.TCIFLUSH || queue > unix.TCIOFLUSH {
			return syscall.EINVAL
		} else if queue != unix.TCOFLUSH {
			state.typing = typing{isDiscarded: true}
		}
		ok = true
	case unix.TCSETS, unix.TCSETSW, unix.TCSETSF, unix.TCSETS2, unix.TCSETSW2, unix.TCSETSF2:
		state.settings, err = load[terminalFlags](c, c.word(2))
		// A pseudo-terminal always receives eight bits without parity.
		state.settings.control = state.settings.control&^(unix.CSIZE|unix.PARENB) | unix.CS8 | unix.CREAD
		state.characters, ok = c.mem.Read(c.word(2)+flagsSize, charactersSize)
		if request == unix.TCSETSF || request == unix.TCSETSF2 {
			state.typing = typing{isDiscarded: true}
		} else if !state.isCanonical() {
			state.hasLostLines = true
		}
	case unix.TIOCSWINSZ:
		state.size, ok = c.mem.Read(c.word(2), windowSize)
	default:
		if kindOfRequest(request) == terminalRequests {
			return c.refuseRequest(syscall.ENOTTY, request)
		}
		return syscall.ENOTTY
	}
	if err != nil || !ok {
		return syscall.EFAULT
	}
	t.setState(c.Kernel, state)
	return nil
}

func (t terminal) ready(*Kernel, *openFile) int16 {
	if t.fd == 0 {
		return unix.POLLIN | unix.EPOLLRDNORM | unix.POLLOUT | unix.EPOLLWRNORM
	}
	return unix.POLLOUT | unix.EPOLLWRNORM
}
