package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/internal/memory"
	"github.com/binexec/binexec/internal/vfs"
)

func (c *call) openat() (uint64, error) {
	const kept = unix.O_ACCMODE | unix.O_APPEND | unix.O_NONBLOCK | unix.O_SYNC | unix.O_ASYNC | unix.O_DIRECT |
		unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_NOATIME | unix.O_CLOEXEC | unix.O_PATH
	flags := c.int(2) | largeFile
	if flags&unix.O_PATH != 0 {
		flags &= unix.O_PATH | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	}
	creates := flags&unix.O_CREAT != 0
	switch {
	case flags&unix.O_TMPFILE == unix.O_TMPFILE:
		return 0, syscall.EOPNOTSUPP
	case creates && flags&unix.O_DIRECTORY != 0:
		return 0, syscall.EINVAL
	}
	p, err := c.path(0, purpose(creates))
	if err != nil {
		return 0, err
	}
	fd, err := c.freeDescriptor(0)
	if err != nil {
		return 0, err
	}
	f, isNew := openFile{flags: flags & (kept | largeFile), driver: stored{}}, false
	if creates {
		f.node, isNew, err = c.findOrCreate(p, flags)
	} else {
		f.node, err = c.fs.Find(p.from, p.text, flags&unix.O_NOFOLLOW == 0)
	}
	if err == nil && !isNew {
		f.driver, err = c.openExisting(f.node, flags)
	}
	if err != nil {
		return 0, err
	}
	c.install(fd, f)
	return uint64(fd), nil
}

// permissions returns a mode argument, less the umask.
func (c *call) permissions(i int) uint32 {
	return uint32(c.enumerate(c.narrow(c.args[i], 12), maxValues, "mode")) &^ c.process.umask
}

func (c *call) findOrCreate(p pathName, flags int) (n *vfs.Node, isNew bool, err error) {
	at, err := c.fs.Locate(p.from, p.text, flags&(unix.O_NOFOLLOW|unix.O_EXCL) == 0)
	switch {
	case err != nil:
		return nil, false, err
	case at.Slash && at.IsProper():
		return nil, false, syscall.EISDIR
	case at.Node == nil:
		n, err = c.fs.Create(at, unix.S_IFREG|c.permissions(3), "")
		return n, true, err
	case flags&unix.O_EXCL != 0:
		return nil, false, syscall.EEXIST
	case at.Node.IsDir():
		return nil, false, syscall.EISDIR
	}
	return at.Node, false, nil
}

func (c *call) openExisting(n *vfs.Node, flags int) (driver, error) {
	want := [...]vfs.Access{vfs.Read, vfs.Write, vfs.Read | vfs.Write, vfs.Read | vfs.Write}[flags&unix.O_ACCMODE]
	truncates := flags&unix.O_TRUNC != 0
	if truncates {
		want |= vfs.Write
	}
	switch {
	case flags&unix.O_DIRECTORY != 0 && !n.IsDir():
		return nil, syscall.ENOTDIR
	case flags&unix.O_PATH != 0:
		return inert{}, nil
	case n.Type() == unix.S_IFLNK:
		return nil, syscall.ELOOP
	case n.IsDir() && want&vfs.Write != 0:
		return nil, syscall.EISDIR
	case truncates && n.IsRegular() && n.ReadOnly():
		return nil, syscall.EROFS
	}
	if err := c.fs.Check(n, want); err != nil {
		return nil, err
	}
	d, err := c.driverFor(n)
	if truncates && d == (stored{}) {
		err = c.fs.Resize(n, 0)
	}
	return d, err
}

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
	return k.fs.Stat(n)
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

func (c *call) fstatat() (uint64, error) {
	n, err := c.findUnder(c.int(3), statFlags)
	if err != nil {
		return 0, err
	}
	a := c.attributes(n)
	return 0, store(c, c.word(2), unix.Stat_t{
		Dev: a.Device, Ino: a.Number, Nlink: uint64(a.Links), Mode: a.Mode, Uid: a.UID, Gid: a.GID,
		Rdev: a.Represents, Size: a.Size, Blksize: vfs.BlockSize, Blocks: a.Sectors,
		Atim: unix.NsecToTimespec(a.Accessed), Mtim: unix.NsecToTimespec(a.Modified), Ctim: unix.NsecToTimespec(a.Changed),
	})
}

func (c *call) statx() (uint64, error) {
	n, err := c.findUnder(c.int(2), statFlags)
	if err != nil {
		return 0, err
	}
	stamp := func(nanoseconds int64) unix.StatxTimestamp {
		t := unix.NsecToTimespec(nanoseconds)
		return unix.StatxTimestamp{Sec: t.Sec, Nsec: uint32(t.Nsec)}
	}
	a := c.attributes(n)
	return 0, store(c, c.word(4), unix.Statx_t{
		Mask: unix.STATX_BASIC_STATS, Blksize: vfs.BlockSize, Nlink: a.Links, Uid: a.UID, Gid: a.GID,
		Mode: uint16(a.Mode), Ino: a.Number, Size: uint64(a.Size), Blocks: uint64(a.Sectors),
		Atime: stamp(a.Accessed), Ctime: stamp(a.Changed), Mtime: stamp(a.Modified),
		Rdev_major: unix.Major(a.Represents), Rdev_minor: unix.Minor(a.Represents),
		Dev_major: unix.Major(a.Device), Dev_minor: unix.Minor(a.Device),
	})
}

// statfs takes a descriptor, a path, AT_ flags and the result.
func (c *call) statfs() (uint64, error) {
	n, err := c.find(c.int(2))
	if err != nil {
		return 0, err
	}
	const maxFiles, flagsAreValid = 16384, 0x20
	free := uint64(c.fs.FreeBlocks())
	st := unix.Statfs_t{
		Type: unix.TMPFS_MAGIC, Bsize: vfs.BlockSize, Frsize: vfs.BlockSize, Namelen: vfs.MaxName,
		Blocks: vfs.Capacity, Bfree: free, Bavail: free, Files: maxFiles, Ffree: maxFiles - 1,
		Flags: flagsAreValid | unix.ST_NOSUID | unix.ST_NODEV | unix.ST_NOATIME,
	}
	if n.ReadOnly() {
		st.Flags |= unix.ST_RDONLY
	}
	return 0, store(c, c.word(3), st)
}

func (c *call) faccessat() (uint64, error) {
	want := vfs.Access(c.int(2))
	if want&^(vfs.Read|vfs.Write|vfs.Execute) != 0 {
		return 0, syscall.EINVAL
	}
	n, err := c.findUnder(c.int(3), unix.AT_EACCESS|unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
	if err != nil {
		return 0, err
	}
	return 0, c.fs.Check(n, want)
}

func (c *call) readlinkat() (uint64, error) {
	room := c.narrow(c.args[3], 32)
	if c.equals(room, 0) || !c.below(room, 1<<31) {
		return 0, syscall.EINVAL
	}
	n, err := c.find(unix.AT_SYMLINK_NOFOLLOW)
	switch {
	case err != nil:
		return 0, err
	case n.Link() == "":
		return 0, syscall.EINVAL
	}
	size := c.length(room, uint64(len(n.Link())))
	return size, c.storeBytes(c.word(2), []byte(n.Link()[:size]))
}

// withoutAttributes makes the handler of a call that reads extended attributes, of
// which no file has any. It takes a descriptor, a path and AT_ flags.
func withoutAttributes(answer error) handler {
	return func(c *call) (uint64, error) {
		if _, err := c.find(c.int(2)); err != nil {
			return 0, err
		}
		return 0, answer
	}
}

func (c *call) getcwd() (uint64, error) {
	name, err := c.fs.Path(c.process.workDir)
	size := uint64(len(name) + 1)
	switch {
	case err != nil:
		return 0, err
	case c.below(c.args[1], size):
		return 0, syscall.ERANGE
	}
	return size, c.storeBytes(c.word(0), append([]byte(name), 0))
}

// chdir takes a descriptor, a path and AT_ flags.
func (c *call) chdir() (uint64, error) {
	n, err := c.find(c.int(2))
	switch {
	case err != nil:
		return 0, err
	case !n.IsDir():
		return 0, syscall.ENOTDIR
	case c.fs.Check(n, vfs.Execute) != nil:
		return 0, syscall.EACCES
	}
	c.process.workDir = n
	return 0, nil
}

func (c *call) getdents(f *openFile) (uint64, error) {
	addr, room := c.word(1), int(uint32(c.int(2)))
	switch {
	case !f.node.IsDir():
		return 0, syscall.ENOTDIR
	case c.fs.Stat(f.node).Links == 0:
		return 0, syscall.ENOENT
	}
	entries, err := c.fs.Entries(f.node)
	if err != nil {
		return 0, err
	}
	entries = append(slices.Clip(entries),
		vfs.Entry{Name: "..", Node: c.fs.Child(f.node, ".."), Position: 1}, vfs.Entry{Name: ".", Node: f.node})
	var records []byte
	offset := f.offset
	for _, e := range slices.Backward(entries) {
		if e.Position < f.offset {
			continue
		}
		longer := appendEntry(records, e)
		if len(longer) > room && len(records) == 0 {
			return 0, syscall.EINVAL
		} else if len(longer) > room {
			break
		}
		records, offset = longer, e.Position+1
	}
	if !c.mem.Write(addr, memory.Bytes{Data: records}) {
		return 0, syscall.EFAULT
	}
	c.change(f).offset = offset
	return uint64(len(records)), nil
}

// appendEntry appends a struct linux_dirent64.
func appendEntry(records []byte, e vfs.Entry) []byte {
	const headerSize, typeShift = 19, 12
	size := (headerSize + len(e.Name) + 1 + 7) &^ 7
	records = le.AppendUint64(records, e.Node.Number())
	records = le.AppendUint64(records, uint64(e.Position+1))
	records = le.AppendUint16(records, uint16(size))
	records = append(append(records, byte(e.Node.Type()>>typeShift)), e.Name...)
	return append(records, make([]byte, size-headerSize-len(e.Name))...)
}
