package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// A segment is System V shared memory. Its number is its place in Kernel.segments.
type segment struct {
	key       int
	size      uint64
	rights    vfs.Access
	node      *vfs.Node
	isRemoved bool // it lasts while it is attached
}

func (c *call) shmget() (uint64, error) {
	const mostSegments, shmHugePages = 4096, 0o4000
	key, size, flags := c.int(0), c.word(1), c.int(2)
	id := slices.IndexFunc(c.segments, func(s segment) bool { return s.key == key && key != unix.IPC_PRIVATE })
	switch {
	case id >= 0 && flags&unix.IPC_CREAT != 0 && flags&unix.IPC_EXCL != 0:
		return 0, syscall.EEXIST
	case id >= 0 && size <= c.segments[id].size && vfs.Access(flags>>6|flags>>3|flags)&7&^c.segments[id].rights != 0:
		return 0, syscall.EACCES
	case id >= 0 && size <= c.segments[id].size:
		return uint64(id), nil
	case id < 0 && key != unix.IPC_PRIVATE && flags&unix.IPC_CREAT == 0:
		return 0, syscall.ENOENT
	case id >= 0 || size == 0 || size > stackTop:
		return 0, syscall.EINVAL
	case flags&shmHugePages != 0:
		return 0, c.refuse(syscall.EPERM, "huge pages")
	case len(c.segments) == mostSegments:
		return 0, syscall.ENOSPC
	}
	node, err := c.newSharedMemory(pageCeil(size))
	if err == nil {
		c.segments = appended(c.segments, segment{key: key, size: size, rights: vfs.Access(flags >> 6 & 7), node: node})
	}
	return uint64(len(c.segments) - 1), err
}

// onSegment makes a handler of a function of the segment in the first argument.
func onSegment(run func(c *call, id int) (uint64, error)) handler {
	return func(c *call) (uint64, error) {
		if !c.below(c.narrow(c.args[0], 32), uint64(len(c.segments))) || c.segments[c.int(0)].isRemoved && !c.hasMapped(c.segments[c.int(0)].node) {
			return 0, syscall.EINVAL
		}
		return run(c, c.int(0))
	}
}

func (c *call) shmat(id int) (uint64, error) {
	s, hint, perm, placement := c.segments[id], c.word(1), readWrite, 0
	want := vfs.Read | vfs.Write
	switch flags := c.int(2); {
	case flags&^(unix.SHM_RDONLY|unix.SHM_RND) != 0:
		return 0, unsupported("SHM_REMAP or SHM_EXEC")
	case flags&unix.SHM_RDONLY != 0:
		perm, want = memory.Read, vfs.Read
	}
	if c.int(2)&unix.SHM_RND != 0 {
		hint = pageFloor(hint)
	}
	if want&^s.rights != 0 {
		return 0, syscall.EACCES
	}
	if hint != 0 {
		placement = unix.MAP_FIXED_NOREPLACE
	}
	start, err := c.place(hint, pageCeil(s.size), placement)
	if err != nil {
		return 0, syscall.EINVAL
	}
	c.syncShared(c.mem, always)
	c.mapShared(memory.Region{Start: start, End: start + pageCeil(s.size), Perm: perm}, sharedMapping{node: s.node, isAnonymous: true, mayWrite: perm == readWrite})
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
	removed := c.segments[id]
	removed.key, removed.isRemoved = unix.IPC_PRIVATE, true
	c.segments = replaced(c.segments, id, removed)
	return 0, nil
}
