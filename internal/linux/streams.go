package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/memory"
	"github.com/binexec/binexec/internal/world"
)

const pipeSize = 64 << 10

// A chunk is the latest write to an output stream. The nil chunk is an empty stream.
type chunk struct {
	previous *chunk
	start    int
	data     memory.Bytes
}

func (c *chunk) length() int {
	if c == nil {
		return 0
	}
	return c.start + c.data.Len()
}

func (c *chunk) from(start int) memory.Bytes {
	var parts []memory.Bytes
	for ; c != nil && c.length() > start; c = c.previous {
		parts = append(parts, c.data.Slice(max(0, start-c.start), c.data.Len()))
	}
	slices.Reverse(parts)
	return memory.Join(parts...)
}

func (k *Kernel) openStreams(b *expr.Builder) {
	for fd, kind := range k.shape.Streams() {
		f := openFile{flags: unix.O_WRONLY, driver: captured{fd: fd}}
		var data memory.Bytes
		if fd == 0 {
			f, data = openFile{flags: unix.O_RDONLY, driver: piped{}}, k.shape.Stdin(b)
		}
		mode := uint32(unix.S_IFIFO | 0o600)
		if kind == world.RegularFile && fd == 0 {
			mode, f.flags, f.driver = unix.S_IFREG|0o644, f.flags|largeFile, stored{}
		} else if kind != world.Pipe {
			f.driver = missing("standard stream of kind " + kind)
		}
		if k.Console != nil {
			if live, ok := k.Console.stream(fd, f.flags&unix.O_ACCMODE); ok {
				mode, f.flags, f.driver = live.mode, live.flags, live
			}
		}
		f.node = k.fs.Unnamed(mode, data)
		k.install(fd, f)
	}
}

// missing drives a stream that the model lacks.
type missing unsupported

func (missing) remaining(*Kernel, *openFile, int64) (int64, bool) { return 0, false }

func (m missing) read(*call, *openFile, position, int64) (memory.Bytes, error) {
	return memory.Bytes{}, unsupported(m)
}

func (m missing) write(*call, *openFile, position, memory.Bytes) (int64, error) {
	return 0, unsupported(m)
}

func (m missing) seek(*call, *openFile, int64, int) (int64, error) { return 0, unsupported(m) }

// piped drives a pipe that holds all of standard input, and has no writer.
type piped struct{ stored }

func (piped) write(*call, *openFile, position, memory.Bytes) (int64, error) {
	return 0, unsupported("a write to the pipe of standard input")
}

func (piped) seek(*call, *openFile, int64, int) (int64, error) { return 0, syscall.ESPIPE }

// captured drives the pipe of standard output or error, and records what goes through.
type captured struct {
	inert
	fd int
}

func (s captured) write(c *call, _ *openFile, _ position, data memory.Bytes) (int64, error) {
	stream := &c.output[s.fd-1]
	before := (*stream).length()
	kept := min(data.Len(), world.MaxOutput-before)
	*stream = &chunk{previous: *stream, start: before, data: data.Slice(0, kept)}
	if c.OnOutput != nil {
		c.OnOutput(c.m, s.fd, before)
	}
	if kept < data.Len() {
		exhaust(c.m, "too much output")
	}
	return int64(kept), nil
}
