package linux

import (
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// A driver moves the bytes of one kind of file. It keeps no state of its own.
type driver interface {
	// remaining returns the most that a read at offset can yield, if that is known beforehand.
	remaining(k *Kernel, f *openFile, offset int64) (count int64, known bool)
	// read and write take the current offset, unless the call names its own.
	read(c *call, f *openFile, at position, size int64) (memory.Bytes, error)
	write(c *call, f *openFile, at position, data memory.Bytes) (int64, error)
	seek(c *call, f *openFile, offset int64, whence int) (int64, error)
}

// A controllable driver answers ioctl.
type controllable interface {
	control(c *call, request uint32) error
}

// A position is where a transfer starts.
type position struct {
	offset     int64
	isExplicit bool // as in pread, so that the file's offset stays
}

// advance moves a file's offset past a transfer.
func (c *call) advance(f *openFile, at position, count int64) {
	if !at.isExplicit && count > 0 {
		c.change(f).offset = at.offset + count
	}
}

// inert is the base of drivers: it refuses everything.
type inert struct{}

func (inert) remaining(*Kernel, *openFile, int64) (int64, bool) { return 0, false }

func (inert) read(*call, *openFile, position, int64) (memory.Bytes, error) {
	return memory.Bytes{}, syscall.EINVAL
}

func (inert) write(*call, *openFile, position, memory.Bytes) (int64, error) { return 0, syscall.EINVAL }

func (inert) seek(*call, *openFile, int64, int) (int64, error) { return 0, syscall.ESPIPE }

// stored drives a regular file.
type stored struct{}

func (stored) remaining(k *Kernel, f *openFile, offset int64) (int64, bool) {
	return max(0, k.fs.Length(f.node)-offset), true
}

func (stored) read(c *call, f *openFile, at position, size int64) (memory.Bytes, error) {
	data, err := c.fs.ReadAt(f.node, at.offset, size)
	c.noteAccess(f.node)
	c.advance(f, at, int64(data.Len()))
	return data, err
}

func (stored) write(c *call, f *openFile, at position, data memory.Bytes) (int64, error) {
	if f.flags&unix.O_APPEND != 0 {
		at.offset = c.fs.Length(f.node)
	}
	count := min(int64(data.Len()), c.maxFileSize()-at.offset)
	if count <= 0 {
		return 0, c.fileTooLarge()
	}
	if err := c.fs.CheckWrite(f.node, at.offset+count); err != nil {
		return 0, err
	}
	if err := c.fs.WriteAt(f.node, at.offset, data.Slice(0, int(count))); err != nil {
		return 0, err
	}
	c.advance(f, at, count)
	for fd := 1; fd <= 2; fd++ {
		if f.node.Is(c.inputs.streams[fd]) {
			c.record(fd, data.Slice(0, int(count)))
		}
	}
	return count, nil
}

func (k *Kernel) maxFileSize() int64 { return int64(k.process.limits[unix.RLIMIT_FSIZE].Cur) }

func (k *Kernel) fileTooLarge() error {
	k.raise(int(syscall.SIGXFSZ))
	return syscall.EFBIG
}

func (stored) seek(c *call, f *openFile, offset int64, whence int) (int64, error) {
	return c.seekWithin(f, offset, whence, c.fs.Length(f.node))
}

func (c *call) seekWithin(f *openFile, offset int64, whence int, size int64) (int64, error) {
	switch {
	case whence == unix.SEEK_CUR:
		offset += f.offset
	case whence == unix.SEEK_END:
		offset += size
	case whence != unix.SEEK_SET && (offset < 0 || offset >= size):
		return 0, syscall.ENXIO
	case whence != unix.SEEK_SET:
		if c.fs.MayHideHoles(f.node) || c.hasMapped(f.node) && c.fs.Next(f.node, 0, false) < size {
			c.approximate("the holes of a file that is the host's, or mapped")
		}
		if offset = c.fs.Next(f.node, offset, whence == unix.SEEK_DATA); offset == size && whence == unix.SEEK_DATA {
			return 0, syscall.ENXIO
		}
	}
	if offset < 0 {
		return 0, syscall.EINVAL
	}
	if offset != f.offset {
		c.change(f).offset = offset
	}
	return offset, nil
}

type directory struct{ inert }

func (directory) read(*call, *openFile, position, int64) (memory.Bytes, error) {
	return memory.Bytes{}, syscall.EISDIR
}

func (directory) seek(c *call, f *openFile, offset int64, whence int) (int64, error) {
	if whence != unix.SEEK_SET && whence != unix.SEEK_CUR {
		return 0, syscall.EINVAL
	}
	return c.seekWithin(f, offset, whence, 0)
}

// A device is one of Linux's memory devices, by its minor number.
type device uint32

const (
	nullDevice    device = 3
	zeroDevice    device = 5
	fullDevice    device = 7
	randomDevice  device = 8
	urandomDevice device = 9
)

func (d device) remaining(*Kernel, *openFile, int64) (int64, bool) { return 0, false }

func (d device) read(c *call, _ *openFile, _ position, size int64) (memory.Bytes, error) {
	switch d {
	case nullDevice:
		return memory.Bytes{}, nil
	case randomDevice, urandomDevice:
		c.consult(world.Randomness)
		c.m.VariesAmbient() // before the sequence moves on
		return c.m.AmbientBytes(machine.Randomness, c.randomBytes(int(size))), nil
	}
	return memory.Bytes{Data: make([]byte, size)}, nil
}

func (d device) write(_ *call, _ *openFile, _ position, data memory.Bytes) (int64, error) {
	if d == fullDevice {
		return 0, fmt.Errorf("/dev/full: %w", syscall.ENOSPC) // and not the guest's disk
	}
	return int64(data.Len()), nil
}

func (device) seek(*call, *openFile, int64, int) (int64, error) { return 0, nil }

func (d device) control(c *call, request uint32) error {
	const randomRequests = 'R'
	switch {
	case d != randomDevice && d != urandomDevice:
		return syscall.ENOTTY
	case kindOfRequest(request) == randomRequests:
		return c.refuseRequest(syscall.EINVAL, request)
	}
	return syscall.EINVAL
}

// driverFor returns the driver of a file that is being opened, or none for a FIFO.
func (k *Kernel) driverFor(n *vfs.Node) (driver, error) {
	for _, f := range k.open {
		if f != nil && n.Is(f.node) && f.flags&unix.O_PATH == 0 && !isPipe(f.driver) {
			return f.driver, nil // which may be a standard stream, named as /dev/stdin is
		}
	}
	const memoryDevices = 1
	switch number := k.fs.Stat(n).Represents; n.Type() {
	case unix.S_IFREG:
		return stored{}, nil
	case unix.S_IFDIR:
		return directory{}, nil
	case unix.S_IFLNK:
		return nil, syscall.ELOOP
	case unix.S_IFSOCK:
		return nil, syscall.ENXIO
	case unix.S_IFIFO:
		return nil, nil
	case unix.S_IFCHR:
		switch d := device(unix.Minor(number)); d {
		case nullDevice, zeroDevice, fullDevice, randomDevice, urandomDevice:
			if unix.Major(number) == memoryDevices {
				return d, nil
			}
		}
	}
	return nil, syscall.EACCES // as on any mount with the nodev option
}

// missing drives a file that the model lacks.
type missing unsupported

func (missing) remaining(*Kernel, *openFile, int64) (int64, bool) { return 0, false }

func (m missing) read(*call, *openFile, position, int64) (memory.Bytes, error) {
	return memory.Bytes{}, unsupported(m)
}

func (m missing) write(*call, *openFile, position, memory.Bytes) (int64, error) {
	return 0, unsupported(m)
}

func (m missing) seek(*call, *openFile, int64, int) (int64, error) { return 0, unsupported(m) }
