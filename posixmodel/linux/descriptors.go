package linux

import (
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// largeFile is O_LARGEFILE, which Linux sets on every file that is opened by name.
const largeFile = 0x8000

// queryDuplicate is F_DUPFD_QUERY.
const queryDuplicate = 1027

// An openFile is an open file description, which descriptors share. It is immutable.
type openFile struct {
	slot       int // in Kernel.open
	serial     int // tells it from earlier ones in the slot
	references int
	node       *vfs.Node
	driver     driver
	flags      int
	offset     int64
	lock       int // LOCK_SH, LOCK_EX or zero
}

type descriptor struct {
	slot        int32
	isOpen      bool
	closeOnExec bool
}

func (f *openFile) canRead() bool {
	return f.flags&unix.O_ACCMODE == unix.O_RDONLY || f.flags&unix.O_ACCMODE == unix.O_RDWR
}

func (f *openFile) canWrite() bool {
	return f.flags&unix.O_ACCMODE == unix.O_WRONLY || f.flags&unix.O_ACCMODE == unix.O_RDWR
}

// replaced returns a copy of a table with one element set, lengthened if need be.
func replaced[T any](table []T, index int, value T) []T {
	copied := make([]T, max(len(table), index+1))
	copy(copied, table)
	copied[index] = value
	return copied
}

// change replaces an open file description by a copy, which the caller changes at once.
func (k *Kernel) change(f *openFile) *openFile {
	copied := *k.open[f.slot]
	k.open = replaced(k.open, f.slot, &copied)
	return &copied
}

// fileOf returns what a descriptor refers to, or nil.
func (k *Kernel) fileOf(fd int) *openFile {
	if table := k.process.descriptors; fd >= 0 && fd < len(table) && table[fd].isOpen {
		return k.open[table[fd].slot]
	}
	return nil
}

// fd returns an argument that must be an open descriptor. The numbers beyond the table share a path.
func (c *call) fd(i int) (int, error) {
	if !c.below(c.narrow(c.args[i], 32), uint64(len(c.process.descriptors))) {
		return 0, syscall.EBADF
	}
	fd := c.int(i)
	if c.log != nil {
		c.log.fds = append(c.log.fds, fd)
	}
	if c.fileOf(fd) == nil {
		return 0, syscall.EBADF
	}
	c.inspect(fd)
	c.syncMappingsOf(c.fileOf(fd).node)
	return fd, nil
}

// anyFile returns the file of a descriptor argument, even if it was opened with O_PATH.
func (c *call) anyFile(i int) (*openFile, error) {
	fd, err := c.fd(i)
	if err != nil {
		return nil, err
	}
	return c.fileOf(fd), nil
}

// file returns the file of a descriptor argument.
func (c *call) file(i int) (*openFile, error) {
	f, err := c.anyFile(i)
	if err == nil && f.flags&unix.O_PATH != 0 {
		return nil, syscall.EBADF
	}
	return f, err
}

// onFile makes a handler of a function of the file in the first argument.
func onFile(run func(c *call, f *openFile) (uint64, error)) handler {
	return func(c *call) (uint64, error) {
		f, err := c.file(0)
		if err != nil {
			return 0, err
		}
		return run(c, f)
	}
}

// ifOpen makes a handler that refuses a descriptor of O_PATH as its first argument.
func ifOpen(run handler) handler {
	return onFile(func(c *call, _ *openFile) (uint64, error) { return run(c) })
}

func (k *Kernel) maxDescriptors() uint64 { return k.process.limits[unix.RLIMIT_NOFILE].Cur }

func (k *Kernel) freeDescriptor(lowest int) (int, error) {
	for fd := lowest; uint64(fd) < k.maxDescriptors(); fd++ {
		if k.fileOf(fd) == nil {
			return fd, nil
		}
	}
	return 0, syscall.EMFILE
}

// install gives a free descriptor a new description. O_CLOEXEC may be among its flags.
func (k *Kernel) install(fd int, f openFile) {
	if f.slot = slices.Index(k.open, nil); f.slot < 0 {
		f.slot = len(k.open)
	}
	d := descriptor{slot: int32(f.slot), isOpen: true, closeOnExec: f.flags&unix.O_CLOEXEC != 0}
	k.lastSerial++
	f.serial, f.references, f.flags = k.lastSerial, 1, f.flags&^unix.O_CLOEXEC
	k.open = replaced(k.open, f.slot, &f)
	k.process.descriptors = replaced(k.process.descriptors, fd, d)
}

// openNew gives a description the lowest free descriptor.
func (k *Kernel) openNew(f openFile) (uint64, error) {
	fd, err := k.freeDescriptor(0)
	if err == nil {
		k.install(fd, f)
	}
	return uint64(fd), err
}

// openDescriptors lists those of the running process.
func (k *Kernel) openDescriptors() (fds []int) {
	for fd, d := range k.process.descriptors {
		if d.isOpen {
			fds = append(fds, fd)
		}
	}
	return fds
}

// shareDescriptors counts the references of a copy of the running process.
func (k *Kernel) shareDescriptors() {
	k.open = slices.Clone(k.open)
	for _, fd := range k.openDescriptors() {
		copied := *k.fileOf(fd)
		copied.references++
		k.open[copied.slot] = &copied
	}
}

// duplicate makes fd refer to f, in place of whatever it did.
func (k *Kernel) duplicate(f *openFile, fd int, closeOnExec bool) {
	k.change(f).references++
	k.release(fd)
	k.process.descriptors = replaced(k.process.descriptors, fd, descriptor{int32(f.slot), true, closeOnExec})
}

func (k *Kernel) release(fd int) {
	k.noteClose(fd)
	f := k.fileOf(fd)
	if f == nil {
		return
	}
	if k.dropLocks(f); f.references == 1 {
		k.open = replaced(k.open, f.slot, nil)
	} else {
		k.change(f).references--
	}
	k.process.descriptors = replaced(k.process.descriptors, fd, descriptor{})
}

func (k *Kernel) setCloseOnExec(fd int, set bool) {
	d := k.process.descriptors[fd]
	d.closeOnExec = set
	k.process.descriptors = replaced(k.process.descriptors, fd, d)
}

func (c *call) close() (uint64, error) {
	fd, err := c.fd(0)
	if err == nil {
		c.release(fd)
	}
	return 0, err
}

func (c *call) closeRange() (uint64, error) {
	first, last, flags := int(uint32(c.int(0))), int(uint32(c.int(1))), c.int(2)
	if first > last || flags&^(unix.CLOSE_RANGE_CLOEXEC|unix.CLOSE_RANGE_UNSHARE) != 0 {
		return 0, syscall.EINVAL
	}
	for fd := first; fd <= min(last, len(c.process.descriptors)-1); fd++ {
		if flags&unix.CLOSE_RANGE_CLOEXEC != 0 {
			c.setCloseOnExec(fd, true)
		} else {
			c.release(fd)
		}
	}
	return 0, nil
}

func (c *call) dup() (uint64, error) {
	f, err := c.anyFile(0)
	if err != nil {
		return 0, err
	}
	return c.duplicateFrom(f, 0, false)
}

func (c *call) duplicateFrom(f *openFile, lowest int, closeOnExec bool) (uint64, error) {
	fd, err := c.freeDescriptor(lowest)
	if err == nil {
		c.duplicate(f, fd, closeOnExec)
	}
	return uint64(fd), err
}

func (c *call) dup2() (uint64, error) { return c.duplicateTo(0, nil) }

func (c *call) dup3() (uint64, error) { return c.duplicateTo(c.int(2), syscall.EINVAL) }

func (c *call) duplicateTo(flags int, ifSame error) (uint64, error) {
	if flags&^unix.O_CLOEXEC != 0 {
		return 0, syscall.EINVAL
	}
	old, err := c.fd(0)
	if err != nil || !c.below(c.narrow(c.args[1], 32), c.maxDescriptors()) {
		return 0, syscall.EBADF
	}
	fd := c.int(1)
	if fd == old {
		return uint64(fd), ifSame
	}
	c.duplicate(c.fileOf(old), fd, flags != 0)
	return uint64(fd), nil
}

func (c *call) fcntl() (uint64, error) {
	fd, err := c.fd(0)
	if err != nil {
		return 0, err
	}
	switch f, command := c.fileOf(fd), c.int(1); command {
	case unix.F_DUPFD, unix.F_DUPFD_CLOEXEC:
		if !c.below(c.narrow(c.args[2], 32), c.maxDescriptors()) {
			return 0, syscall.EINVAL
		}
		return c.duplicateFrom(f, c.int(2), command == unix.F_DUPFD_CLOEXEC)
	case unix.F_GETFD:
		if c.process.descriptors[fd].closeOnExec {
			return unix.FD_CLOEXEC, nil
		}
	case unix.F_SETFD:
		c.setCloseOnExec(fd, c.int(2)&unix.FD_CLOEXEC != 0)
	case unix.F_GETFL:
		return uint64(f.flags), nil
	case queryDuplicate:
		if err := c.host.lacks(duplicateQuery); err != nil {
			return 0, err
		}
		other, err := c.anyFile(2)
		if err != nil || other.serial != f.serial {
			return 0, err
		}
		return 1, nil
	default:
		if f.flags&unix.O_PATH != 0 {
			return 0, syscall.EBADF
		}
		return c.controlFile(f, command)
	}
	return 0, nil
}

func (c *call) controlFile(f *openFile, command int) (uint64, error) {
	switch command {
	case unix.F_SETFL:
		const changeable = unix.O_APPEND | unix.O_NONBLOCK | unix.O_DIRECT | unix.O_NOATIME
		flags := f.flags&^changeable | c.int(2)&changeable
		if c.int(2)&unix.O_ASYNC != 0 || flags&unix.O_DIRECT != 0 && !f.node.IsRegular() {
			c.approximate("O_ASYNC or O_DIRECT")
		}
		c.change(f).flags = flags
		return 0, nil
	case unix.F_GETLK, unix.F_OFD_GETLK:
		return 0, c.testLock(f, command == unix.F_OFD_GETLK)
	case unix.F_SETLK, unix.F_SETLKW:
		return 0, c.setLock(f, false, command == unix.F_SETLKW)
	case unix.F_OFD_SETLK, unix.F_OFD_SETLKW:
		return 0, c.setLock(f, true, command == unix.F_OFD_SETLKW)
	case unix.F_GET_SEALS, unix.F_ADD_SEALS:
		return c.controlSeals(f, command == unix.F_ADD_SEALS)
	case unix.F_GETPIPE_SZ, unix.F_SETPIPE_SZ:
		return c.controlPipe(f, command)
	}
	return 0, unsupported("command " + strconv.Itoa(command))
}
