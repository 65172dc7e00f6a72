package linux

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// A Console connects a concrete run to its caller. What it leaves unset is as the shape has it.
type Console struct {
	// The streams are live and unlimited. An *os.File keeps its real type.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// WorkDir is an absolute path, shown at its own place. Changes to it stay in memory.
	WorkDir string
}

// attach returns the tree and the time of day that the caller sees.
func (c *Console) attach(base *vfs.Base) (*vfs.Base, int64) {
	if c.WorkDir != "" {
		base = base.WithOverlay(c.realWorkDir())
	}
	return base, time.Now().UnixNano()
}

func (c *Console) realWorkDir() string {
	if dir, err := filepath.EvalSymlinks(c.WorkDir); err == nil {
		return dir
	}
	return filepath.Clean(c.WorkDir)
}

// live drives a stream of the caller.
type live struct {
	reader io.Reader
	writer io.Writer
	fd     int // the host's, or -1 if the stream is not a file
	mode   uint32
	flags  int
}

func (c *Console) stream(fd, access int) (s *live, ok bool) {
	end := [...]any{c.Stdin, c.Stdout, c.Stderr}[fd]
	s = &live{fd: -1, mode: unix.S_IFIFO | 0o600, flags: access}
	s.reader, _ = end.(io.Reader)
	s.writer, _ = end.(io.Writer)
	if file, isFile := end.(*os.File); isFile {
		s.fd = int(file.Fd())
		if a, known := s.stat(); known {
			s.mode = a.Mode&unix.S_IFMT | 0o600
		}
		if flags, err := unix.FcntlInt(uintptr(s.fd), unix.F_GETFL, 0); err == nil {
			s.flags = flags
		}
	}
	return s, end != nil
}

func (s *live) stat() (vfs.Attributes, bool) {
	var st syscall.Stat_t
	err := syscall.Fstat(s.fd, &st)
	return vfs.HostAttributes(&st), err == nil
}

// transfer repeats a read or write of the host that its own signals interrupt. Package os
// is no use here: it ends this process when standard output is a broken pipe.
func (s *live) transfer(at position, data []byte,
	plain func(int, []byte) (int, error), placed func(int, []byte, int64) (int, error),
) (count int, err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		if at.isExplicit {
			count, err = placed(s.fd, data, at.offset)
		} else {
			count, err = plain(s.fd, data)
		}
	}
	return max(count, 0), err
}

func (*live) remaining(*Kernel, *openFile, int64) (int64, bool) { return 0, false }

func (s *live) read(_ *call, _ *openFile, at position, size int64) (_ memory.Bytes, err error) {
	buffer, count := make([]byte, size), 0
	switch {
	case s.fd >= 0:
		count, err = s.transfer(at, buffer, unix.Read, unix.Pread)
	case s.reader == nil:
		err = syscall.EBADF
	case size > 0:
		count, err = io.ReadAtLeast(s.reader, buffer, 1)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return memory.Bytes{}, vfs.Errno(err)
	}
	return memory.Bytes{Data: buffer[:count]}, nil
}

func (s *live) write(c *call, _ *openFile, at position, data memory.Bytes) (_ int64, err error) {
	var count int
	switch plain := c.pinBytes(data, false, "output"); {
	case s.fd >= 0:
		count, err = s.transfer(at, plain, unix.Write, unix.Pwrite)
	case s.writer == nil:
		err = syscall.EBADF
	default:
		count, err = s.writer.Write(plain)
	}
	switch {
	case err == nil || count > 0:
		return int64(count), nil
	case errors.Is(err, syscall.EPIPE) || errors.Is(err, io.ErrClosedPipe):
		c.raise(int(syscall.SIGPIPE))
		return 0, syscall.EPIPE
	}
	return 0, vfs.Errno(err)
}

// ready asks the host. A stream that is no file cannot be asked, and a read of it simply waits.
func (s *live) ready(*Kernel, *openFile) int16 {
	request := []unix.PollFd{{Fd: int32(s.fd), Events: unix.POLLIN | unix.POLLOUT}}
	if _, err := unix.Poll(request, 0); err != nil || s.fd < 0 {
		return [...]int16{unix.POLLIN, unix.POLLOUT, unix.POLLIN | unix.POLLOUT, 0}[s.flags&unix.O_ACCMODE]
	}
	return request[0].Revents
}

// awaitConsole gives the caller real time, up to the next event, to make ready a stream that a thread polls.
// It reports whether one may have become so.
func (k *Kernel) awaitConsole(next int64) bool {
	var requests []unix.PollFd
	for t := range k.allThreads {
		if t.wait == nil {
			continue
		}
		for _, i := range t.wait.polled {
			if f := i.file(k); f != nil && i.found(k) == 0 {
				if s, ok := f.driver.(*live); ok && s.fd >= 0 {
					requests = append(requests, unix.PollFd{Fd: int32(s.fd), Events: i.events})
				}
			}
		}
	}
	if len(requests) == 0 {
		return false
	}
	timeout := unix.NsecToTimespec(k.timeLeft(next))
	ready, err := unix.Ppoll(requests, &timeout, nil)
	return ready > 0 || errors.Is(err, unix.EINTR)
}

func (s *live) seek(_ *call, _ *openFile, offset int64, whence int) (int64, error) {
	if s.fd < 0 {
		return 0, syscall.ESPIPE
	}
	return unix.Seek(s.fd, offset, whence)
}

// control passes on the requests that only read a terminal's state.
func (s *live) control(c *call, request uint32) error {
	if s.fd < 0 {
		return syscall.ENOTTY
	}
	settings, err := unix.IoctlGetTermios(s.fd, unix.TCGETS)
	if err != nil {
		return err
	}
	switch request {
	case unix.TCGETS:
		const kernelSize = 36 // of struct termios, which has no speeds
		return c.storeBytes(c.word(2), bytesOf(settings)[:kernelSize])
	case unix.TCGETS2:
		if settings, err = unix.IoctlGetTermios(s.fd, unix.TCGETS2); err != nil {
			return err
		}
		return store(c, c.word(2), *settings)
	case unix.TIOCGWINSZ:
		size, err := unix.IoctlGetWinsize(s.fd, unix.TIOCGWINSZ)
		if err != nil {
			return err
		}
		return store(c, c.word(2), *size)
	case unix.TIOCGPGRP:
		return store(c, c.word(2), int32(processGroup))
	}
	return syscall.EPERM
}
