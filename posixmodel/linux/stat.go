package linux

import (
	"cmp"
	"math"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

// attributes returns what stat tells of a file, which the host knows best for a Console's stream.
func (k *Kernel) attributes(n *vfs.Node) vfs.Attributes {
	for _, f := range k.open {
		if k.Console == nil || f == nil || !n.Is(f.node) {
			continue
		}
		if stream, ok := f.driver.(*live); ok {
			if a, known := stream.stat(); known {
				return a
			}
		}
	}
	a := k.fs.Stat(n)
	if a.Device += k.DeviceShift; n.HostPath() == "" {
		a.Changed += int64(k.ChangeShift)
	}
	return a
}

const statFlags = unix.AT_SYMLINK_NOFOLLOW | unix.AT_EMPTY_PATH | unix.AT_NO_AUTOMOUNT |
	unix.AT_STATX_FORCE_SYNC | unix.AT_STATX_DONT_SYNC

// findUnder is like find, and refuses flags other than the allowed ones.
func (c *call) findUnder(flags, allowed int) (*vfs.Node, error) {
	if flags&^allowed != 0 {
		return nil, syscall.EINVAL
	}
	return c.find(flags)
}

func blockSize(n *vfs.Node) uint32 {
	if n.InProc() || n.IsTerminal() {
		return 1024
	}
	return vfs.BlockSize
}

// isOfThisRun reports whether a file's time is one that the clock gave it.
func (c *call) isOfThisRun(n *vfs.Node, stamp int64) bool {
	return n.InProc() || n.IsUnnamed() && !n.IsRegular() || n.HostPath() == "" && c.epoch <= stamp && stamp <= c.fs.Now
}

// storeSymbolic puts the symbolic parts of a file's attributes in the fields of a structure that has been stored.
func (c *call) storeSymbolic(n *vfs.Node, a vfs.Attributes, modeAddr, linksAddr, sizeAddr uint64) {
	put := func(addr uint64, e *expr.Expr) { c.mem.Store(addr, uint64(e.Width()/8), memory.ValueOf(e)) }
	if b := c.m.Exprs(); a.Permissions != nil {
		put(modeAddr, b.Concat(b.Const(uint64(a.Mode>>vfs.PermissionBits), 16-vfs.PermissionBits), a.Permissions))
	}
	if count := c.fs.SymbolicLinkCount(n); count != nil {
		put(linksAddr, count)
	}
	if size := c.tappedSize(n); size != nil {
		put(sizeAddr, size)
	}
}

func (c *call) fstatat() (uint64, error) {
	flags, addr := c.int(3), c.word(2)
	n, err := c.findUnder(flags, statFlags)
	if err != nil {
		return 0, err
	}
	a := c.attributes(n)
	st := unix.Stat_t{
		Dev: a.Device, Ino: a.Number, Nlink: uint64(a.Links), Mode: a.Mode, Uid: a.UID, Gid: a.GID,
		Rdev: a.Represents, Size: a.Size, Blksize: int64(blockSize(n)), Blocks: a.Sectors,
		Atim: unix.NsecToTimespec(a.Accessed), Mtim: unix.NsecToTimespec(a.Modified), Ctim: unix.NsecToTimespec(a.Changed),
	}
	if err := store(c, addr, st); err != nil {
		return 0, err
	}
	c.storeSymbolic(n, a, addr+uint64(unsafe.Offsetof(st.Mode)), addr+uint64(unsafe.Offsetof(st.Nlink)), addr+uint64(unsafe.Offsetof(st.Size)))
	c.markStatus(n, a, flags, statusFields{
		device: addr + uint64(unsafe.Offsetof(st.Dev)), number: addr + uint64(unsafe.Offsetof(st.Ino)),
		accessed: addr + uint64(unsafe.Offsetof(st.Atim)), modified: addr + uint64(unsafe.Offsetof(st.Mtim)), changed: addr + uint64(unsafe.Offsetof(st.Ctim)),
	})
	// Nearly every program asks about its descriptors, and few look at the times.
	if flags&unix.AT_EMPTY_PATH == 0 && c.isOfThisRun(n, a.Modified) {
		c.inputs.glimpsed |= world.Clock
	}
	return 0, nil
}

func (c *call) statx() (uint64, error) {
	wanted, addr := uint32(c.int(3)), c.word(4)
	if wanted&unix.STATX__RESERVED != 0 {
		return 0, syscall.EINVAL
	}
	n, err := c.findUnder(c.int(2), statFlags)
	if err != nil {
		return 0, err
	}
	stamp := func(nanoseconds int64) unix.StatxTimestamp {
		t := unix.NsecToTimespec(nanoseconds)
		return unix.StatxTimestamp{Sec: t.Sec, Nsec: uint32(t.Nsec)}
	}
	a := c.attributes(n)
	st := unix.Statx_t{
		Mask: unix.STATX_BASIC_STATS, Blksize: blockSize(n), Nlink: a.Links, Uid: a.UID, Gid: a.GID,
		Mode: uint16(a.Mode), Ino: a.Number, Size: uint64(a.Size), Blocks: uint64(a.Sectors),
		Atime: stamp(a.Accessed), Ctime: stamp(a.Changed), Mtime: stamp(a.Modified),
		Rdev_major: unix.Major(a.Represents), Rdev_minor: unix.Minor(a.Represents),
		Dev_major: unix.Major(a.Device), Dev_minor: unix.Minor(a.Device),
	}
	c.addMountFields(&st, n, wanted)
	if wanted&unix.STATX_BTIME != 0 && n.IsScratch() {
		st.Mask, st.Btime = st.Mask|unix.STATX_BTIME, st.Ctime
	}
	if err := store(c, addr, st); err != nil {
		return 0, err
	}
	c.storeSymbolic(n, a, addr+uint64(unsafe.Offsetof(st.Mode)), addr+uint64(unsafe.Offsetof(st.Nlink)), addr+uint64(unsafe.Offsetof(st.Size)))
	c.markStatus(n, a, c.int(2), statusFields{
		minor: addr + uint64(unsafe.Offsetof(st.Dev_minor)), number: addr + uint64(unsafe.Offsetof(st.Ino)), born: addr + uint64(unsafe.Offsetof(st.Btime)),
		accessed: addr + uint64(unsafe.Offsetof(st.Atime)), modified: addr + uint64(unsafe.Offsetof(st.Mtime)), changed: addr + uint64(unsafe.Offsetof(st.Ctime)),
	})
	c.markCounts(addr+uint64(unsafe.Offsetof(st.Mnt_id)), 1, fileSystems)
	c.inputs.glimpsed |= c.sourcesOf(n, a, wanted)
	return 0, nil
}

// sourcesOf returns what the wanted fields of statx depend on, apart from the input.
func (c *call) sourcesOf(n *vfs.Node, a vfs.Attributes, wanted uint32) (sources world.Sources) {
	isHosts := n.HostPath() != ""
	if wanted&unix.STATX_BTIME != 0 || wanted&unix.STATX_CTIME != 0 && !isHosts ||
		wanted&unix.STATX_MTIME != 0 && c.isOfThisRun(n, a.Modified) ||
		wanted&unix.STATX_ATIME != 0 && (isHosts || c.isOfThisRun(n, a.Accessed)) {
		sources |= world.Clock
	}
	if n.InProc() || wanted&unix.STATX_ATIME != 0 && isHosts || wanted&unix.STATX_INO != 0 && !isHosts && !n.IsScratch() {
		sources |= world.Host
	}
	return sources
}

// statfs takes a descriptor, a path, AT_ flags and the result.
func (c *call) statfs() (uint64, error) {
	const flagsAreValid = 0x20
	flags := c.int(2)
	n, err := c.find(flags)
	if err != nil {
		return 0, err
	}
	st := unix.Statfs_t{
		Type: unix.TMPFS_MAGIC, Bsize: vfs.BlockSize, Frsize: vfs.BlockSize, Namelen: world.MaxName,
		Flags: flagsAreValid | unix.ST_NOSUID | unix.ST_NODEV | unix.ST_NOATIME,
	}
	switch {
	case n.InProc():
		st.Type = unix.PROC_SUPER_MAGIC
	case n.IsTerminal():
		st.Type = unix.DEVPTS_SUPER_MAGIC
	case n.IsUnnamed() && n.Type() == unix.S_IFIFO:
		st.Type = unix.PIPEFS_MAGIC
	default:
		st.Blocks, st.Bfree, st.Bavail = vfs.Capacity, uint64(c.fs.FreeBlocks()), uint64(c.fs.FreeBlocks())
		st.Files, st.Ffree = world.ScratchFiles, uint64(c.fs.FreeFiles(n))
		st.Type = cmp.Or(n.SystemType(), st.Type)
		// A search must repeat, and the counts change from moment to moment.
		var host unix.Statfs_t
		if c.Console != nil && n.HostPath() != "" && unix.Statfs(n.HostPath(), &host) == nil {
			st = host
		}
		if n.ReadOnly() {
			st.Flags |= unix.ST_RDONLY
		}
	}
	// Those that ask by descriptor, as tree walkers do, want the type.
	if flags&unix.AT_EMPTY_PATH == 0 {
		c.inputs.glimpsed |= world.Host
	}
	addr := c.word(3)
	if err := store(c, addr, st); err != nil {
		return 0, err
	}
	if !n.InProc() && !n.IsUnnamed() {
		c.m.MarkAmbient(addr, 4, fileSystems, 0, math.MaxUint32)
		c.markCounts(addr+uint64(unsafe.Offsetof(st.Blocks)), 5, fileSystems)
	}
	return 0, nil
}
