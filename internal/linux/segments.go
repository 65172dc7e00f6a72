package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/internal/memory"
	"github.com/binexec/binexec/internal/vfs"
)

// A segment is System V shared memory. Its number is its place in Kernel.segments.
type segment struct {
	key  int
	size uint64
	node *vfs.Node // nil once it is removed
}

func (c *call) shmget() (uint64, error) {
	const mostSegments = 4096
	key, size, flags := c.int(0), c.word(1), c.int(2)
	id := slices.IndexFunc(c.segments, func(s segment) bool { return s.key == key && key != unix.IPC_PRIVATE })
	switch {
	case id >= 0 && flags&unix.IPC_CREAT != 0 && flags&unix.IPC_EXCL != 0:
		return 0, syscall.EEXIST
	case id >= 0 && size <= c.segments[id].size:
		return uint64(id), nil
	case id < 0 && key != unix.IPC_PRIVATE && flags&unix.IPC_CREAT == 0:
		return 0, syscall.ENOENT
	case id >= 0 || size == 0 || size > stackTop:
		return 0, syscall.EINVAL
	case len(c.segments) == mostSegments:
		return 0, syscall.ENOSPC
	}
	node, err := c.newSharedMemory(pageCeil(size))
	if err == nil {
		c.segments = appended(c.segments, segment{key, size, node})
	}
	return uint64(len(c.segments) - 1), err
}

// onSegment makes a handler of a function of the segment in the first argument.
func onSegment(run func(c *call, id int) (uint64, error)) handler {
	return func(c *call) (uint64, error) {
		if !c.below(c.narrow(c.args[0], 32), uint64(len(c.segments))) || c.segments[c.int(0)].node == nil {
			return 0, syscall.EINVAL
		}
		return run(c, c.int(0))
	}
}

func (c *call) shmat(id int) (uint64, error) {
	s, hint, perm, placement := c.segments[id], c.word(1), readWrite, 0
	if c.int(2)&unix.SHM_RDONLY != 0 {
		perm = memory.Read
	}
	if hint != 0 {
		placement = unix.MAP_FIXED_NOREPLACE
	}
	start, err := c.place(hint, pageCeil(s.size), placement)
	if err != nil {
		return 0, syscall.EINVAL
	}
	c.syncShared(c.mem, always)
	c.mapShared(memory.Region{Start: start, End: start + pageCeil(s.size), Perm: perm}, sharedMapping{node: s.node, isAnonymous: true})
	return start, nil
}

func (c *call) shmdt() (uint64, error) {
	addr := c.word(0)
	for _, s := range c.process.shared {
		if s.start == addr && s.isAnonymous {
			c.unshare(s.start, s.end)
			c.mem.Unmap(s.start, s.end)
			return 0, nil
		}
	}
	return 0, syscall.EINVAL
}

func (c *call) shmctl(id int) (uint64, error) {
	if c.int(1) != unix.IPC_RMID {
		return 0, unsupported("a command other than IPC_RMID")
	}
	c.segments = replaced(c.segments, id, segment{})
	return 0, nil
}

func (c *call) memfdCreate() (uint64, error) {
	f := openFile{driver: stored{}, flags: unix.O_RDWR | largeFile}
	if c.int(1)&unix.MFD_CLOEXEC != 0 {
		f.flags |= unix.O_CLOEXEC
	}
	if _, err := c.readString(c.word(0)); err != nil {
		return 0, err
	}
	f.node = c.fs.Unnamed(unix.S_IFREG|0o777, memory.Bytes{})
	return c.openNew(f)
}
