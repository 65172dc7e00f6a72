package linux

import (
	"cmp"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// nameToHandle tells only how much room a handle needs. Its bytes are random on tmpfs.
func (c *call) nameToHandle() (uint64, error) {
	const tmpfsHandleSize, largest = 12, 128
	flags, addr, mountAddr := c.int(4), c.word(2), c.word(3)
	if flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return 0, c.refuse(syscall.EINVAL, "these flags")
	} else if flags&unix.AT_SYMLINK_FOLLOW == 0 {
		flags |= unix.AT_SYMLINK_NOFOLLOW
	}
	n, err := c.find(flags)
	if err != nil {
		return 0, err
	}
	switch room, err := load[uint32](c, addr); {
	case err != nil:
		return 0, err
	case room > largest:
		return 0, syscall.EINVAL
	case room >= tmpfsHandleSize || !n.IsScratch():
		return 0, c.refuse(syscall.EOPNOTSUPP, "a handle")
	}
	const invalidType = 0xff
	err = cmp.Or(store(c, mountAddr, int32(c.mountID(n))), store(c, addr, [2]uint32{tmpfsHandleSize, invalidType}))
	return 0, cmp.Or(err, error(syscall.EOVERFLOW))
}

// withPath makes a handler that refuses a null path under the flags in argument i, as older kernels do.
func withPath(i int, run handler) handler {
	return func(c *call) (uint64, error) {
		if c.word(1) == 0 && c.int(i)&unix.AT_EMPTY_PATH != 0 && c.host.lacks(nullStatPath) != nil {
			return 0, syscall.EFAULT
		}
		return run(c)
	}
}

// mountID stands for a number that differs in every sandbox. Files have the same if they are on one device.
func (c *call) mountID(n *vfs.Node) uint64 { return c.fs.Stat(n).Device }

// addMountFields fills the fields of statx that tell of a file's mount and flags.
func (c *call) addMountFields(st *unix.Statx_t, n *vfs.Node, wanted uint32) {
	st.Mask, st.Mnt_id = st.Mask|unix.STATX_MNT_ID, c.mountID(n)
	if wanted&unix.STATX_MNT_ID_UNIQUE != 0 && !c.host.isOlderThan(release{6, 8}) {
		st.Mask ^= unix.STATX_MNT_ID | unix.STATX_MNT_ID_UNIQUE
	}
	st.Attributes_mask = unix.STATX_ATTR_AUTOMOUNT | unix.STATX_ATTR_DAX | unix.STATX_ATTR_MOUNT_ROOT
	if n.IsDir() && !n.InProc() && (n.Is(c.fs.Root()) || c.mountID(c.fs.Child(n, "..")) != st.Mnt_id) {
		st.Attributes |= unix.STATX_ATTR_MOUNT_ROOT
	}
	if n.IsScratch() && c.host.lacks(fileFlags) == nil {
		flags, _ := c.fs.Flags(n) // only the host's files can fail
		st.Attributes_mask |= vfs.Immutable | vfs.AppendOnly | vfs.NoDump
		st.Attributes |= uint64(flags & vfs.NoDump)
	}
}
