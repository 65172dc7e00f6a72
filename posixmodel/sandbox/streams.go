package sandbox

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// streams are the standard input, output and error of one run.
type streams struct {
	guestFDs []int
	ourFDs   []int // the other ends, which the guest must not hold

	input     []byte
	maxOutput int
	overflow  func() // called when an output passes maxOutput
	output    [3][]byte
	copying   sync.WaitGroup
	atEnd     []func()
}

func openStreams(st stage, req request, overflow func()) (*streams, error) {
	s := &streams{input: req.Input.Stdin, maxOutput: req.MaxOutput, overflow: overflow}
	files, terminals := st.streamDirs()
	for number, kind := range req.Input.Streams {
		var err error
		switch cmp.Or(kind, world.DefaultStreams()[number]) {
		case world.RegularFile:
			err = s.openFile(number, int(files.Fd()))
		case world.Pipe:
			err = s.openPipe(number)
		case world.Terminal:
			err = s.openTerminal(number, int(terminals.Fd()))
		default:
			err = fmt.Errorf("%+q is not a kind of stream", string(kind))
		}
		if err != nil {
			s.finish()
			return nil, err
		}
	}
	return s, nil
}

// finish returns what the guest, which must be dead, has printed.
func (s *streams) finish() (stdout, stderr []byte, tooMuch bool) {
	for _, fd := range s.guestFDs {
		unix.Close(fd)
	}
	for _, f := range s.atEnd {
		f()
	}
	s.copying.Wait()
	for i, data := range s.output {
		if len(data) > s.maxOutput {
			s.output[i], tooMuch = data[:s.maxOutput], true
		}
	}
	return s.output[1], s.output[2], tooMuch
}

func (s *streams) openFile(number, dir int) error {
	name := world.StreamName(number)
	fd, err := unix.Openat(dir, name, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o644)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name)
	s.atEnd = append(s.atEnd, func() {
		if number != 0 {
			s.collect(number, file)
		}
		file.Close()
		_ = unix.Unlinkat(dir, name, 0) // if it stays, the next run fails to create it
	})
	access := unix.O_WRONLY
	if number == 0 {
		access = unix.O_RDONLY
		if _, err := file.Write(s.input); err != nil {
			return err
		}
	}
	if fd, err = unix.Openat(dir, name, access|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	s.guestFDs = append(s.guestFDs, fd)
	return setFileTime(dir, name)
}

func (s *streams) openPipe(number int) error {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return err
	}
	if number != 0 {
		s.drain(number, s.connect(ends[1], ends[0]))
		return nil
	}
	// What fits is there before the guest starts, so that its reads do not depend on timing.
	pipe := s.connect(ends[0], ends[1])
	written, _ := unix.Write(ends[1], s.input)
	rest := s.input[max(written, 0):]
	if len(rest) == 0 {
		s.ourFDs = s.ourFDs[:len(s.ourFDs)-1]
		return pipe.Close()
	}
	// The pipe is full, so this cannot close it before init has been forked.
	s.copying.Go(func() {
		_, _ = pipe.Write(rest) // the guest need not read it all
		pipe.Close()
	})
	return nil
}

func (s *streams) openTerminal(number, dir int) error {
	const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC
	master, err := unix.Openat(dir, "ptmx", flags, 0)
	if err != nil {
		return err
	}
	_ = unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0) // if it stays locked, the next call fails
	slave, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER, flags&^unix.O_CLOEXEC)
	if errno != 0 {
		unix.Close(master)
		return errno
	}
	unix.CloseOnExec(int(slave)) // as a flag of that call, it would show in F_GETFL
	terminal := s.connect(int(slave), master)
	settings, err := unix.IoctlGetTermios(int(slave), unix.TCGETS)
	if err == nil {
		settings.Oflag &^= unix.OPOST // so that the output is what the guest wrote
		settings.Lflag &^= unix.ECHO
		err = unix.IoctlSetTermios(int(slave), unix.TCSETS, settings)
	}
	switch {
	case err != nil:
		terminal.Close()
	case number != 0:
		s.drain(number, terminal)
	default:
		s.atEnd = append(s.atEnd, func() { terminal.Close() })
		// The first keys arrive before the guest starts, or what they mean would depend on when it changes the settings.
		const mostWait = 1000 // ms
		keys := keysFor(s.input, settings)
		typed, _ := unix.Write(master, keys)
		_, _ = unix.Poll([]unix.PollFd{{Fd: int32(slave), Events: unix.POLLIN}}, mostWait) // a signal only cuts the wait short
		s.copying.Go(func() { keepTyping(terminal, keys[max(typed, 0):], settings) })
	}
	return err
}

// keysFor returns keys that make every byte of the input arrive as it is, and fill the terminal with end-of-file.
func keysFor(input []byte, settings *unix.Termios) []byte {
	const maxLine = 4000 // a terminal drops what passes world.TerminalSize
	literal, endOfFile := settings.Cc[unix.VLNEXT], settings.Cc[unix.VEOF]
	var keys []byte
	column := 0
	for _, b := range input {
		if b == '\n' {
			keys, column = append(keys, b), 0
			continue
		}
		keys = append(keys, literal, b)
		if column++; column == maxLine {
			keys, column = append(keys, endOfFile), 0 // within a line, it only sends what was typed
		}
	}
	return append(keys, bytes.Repeat([]byte{endOfFile}, world.TerminalSize)...)
}

// keepTyping types keys, then end-of-file for ever.
func keepTyping(terminal io.Writer, keys []byte, settings *unix.Termios) {
	for ; ; keys = keysFor(nil, settings) {
		if _, err := terminal.Write(keys); err != nil {
			return
		}
	}
}

// connect records the two ends of a stream, and returns ours.
func (s *streams) connect(guest, ours int) *os.File {
	s.guestFDs, s.ourFDs = append(s.guestFDs, guest), append(s.ourFDs, ours)
	_ = unix.SetNonblock(ours, true) // cannot fail on an open descriptor
	return os.NewFile(uintptr(ours), "stream")
}

// drain collects an output as it is written. The file stays open to the end, or a guest that prints too much would die of SIGPIPE.
func (s *streams) drain(number int, file *os.File) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		s.collect(number, file)
	}()
	s.atEnd = append(s.atEnd, func() {
		<-done
		file.Close()
	})
}

func (s *streams) collect(number int, file *os.File) {
	// A terminal ends with an error, not with end-of-file.
	s.output[number], _ = io.ReadAll(io.LimitReader(file, int64(s.maxOutput)+1))
	if len(s.output[number]) > s.maxOutput {
		s.overflow()
	}
}
