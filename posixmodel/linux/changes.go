package linux

import (
	"cmp"
	"math"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
	"github.com/binexec/binexec/posixmodel/world"
)

const linkFlags = unix.AT_SYMLINK_NOFOLLOW | unix.AT_EMPTY_PATH

// permissions returns a mode argument, less some bits and the umask.
func (c *call) permissions(i int, less uint32) memory.Value {
	given, kept := c.narrow(c.args[i], vfs.PermissionBits), 0o7777&^uint64(less|c.process.umask)
	if given.Sym == nil {
		return memory.Concrete(given.Bits & kept)
	}
	b := c.m.Exprs()
	return memory.ValueOf(b.And(given.Sym, b.Const(kept, vfs.PermissionBits)))
}

// createWith makes a file by calling create with the permissions, unless those are symbolic and come after.
func (c *call) createWith(permissions memory.Value, create func(permissions uint32) (*vfs.Node, error)) (*vfs.Node, error) {
	if permissions.Sym == nil {
		return create(uint32(permissions.Bits))
	}
	n, err := create(0)
	if err == nil {
		c.fs.AddPermissions(n, permissions.Sym)
	}
	return n, err
}

func (c *call) createAt(at vfs.Place, kind uint32, permissions memory.Value, link string) (*vfs.Node, error) {
	return c.createWith(permissions, func(bits uint32) (*vfs.Node, error) { return c.fs.Create(at, kind|bits, link) })
}

// create makes a file at the descriptor and path that start at argument i.
func (c *call) create(i int, kind uint32, permissions memory.Value, link string) (uint64, error) {
	at, err := c.locate(i, toCreate)
	if err == nil {
		_, err = c.createAt(at, kind, permissions, link)
	}
	return 0, err
}

func (c *call) mkdirat() (uint64, error) {
	return c.create(0, unix.S_IFDIR, c.permissions(2, unix.S_ISUID|unix.S_ISGID), "")
}

func (c *call) mknodat() (uint64, error) {
	b := c.m.Exprs()
	typeBits := memory.ValueOf(b.Extract(c.args[2].Expr(b, 64), vfs.PermissionBits, 4))
	switch kind := cmp.Or(uint32(c.enumerate(typeBits, maxValues+1, "type"))<<vfs.PermissionBits, unix.S_IFREG); kind {
	case unix.S_IFREG, unix.S_IFIFO, unix.S_IFSOCK, unix.S_IFBLK:
		return c.create(0, kind, c.permissions(2, 0), "")
	case unix.S_IFCHR:
		if c.equals(c.narrow(c.args[3], 32), 0) {
			kind |= vfs.Whiteout
		}
		return c.create(0, kind, c.permissions(2, 0), "")
	case unix.S_IFDIR:
		return 0, syscall.EPERM
	}
	return 0, syscall.EINVAL
}

func (c *call) symlinkat() (uint64, error) {
	text, err := c.readString(c.word(0))
	if err != nil {
		return 0, err
	}
	text = c.terminated([]memory.Bytes{text})
	link := string(text.Data[:text.Len()-1])
	switch {
	case link == "":
		return 0, syscall.ENOENT
	case !text.IsConcrete():
		link = c.fs.Placeholder(text)
	}
	return c.create(1, unix.S_IFLNK, memory.Concrete(0o777), link)
}

func (c *call) linkat() (uint64, error) {
	flags := c.int(4)
	if flags&^(unix.AT_SYMLINK_FOLLOW|unix.AT_EMPTY_PATH) != 0 {
		return 0, syscall.EINVAL
	}
	if flags&unix.AT_SYMLINK_FOLLOW == 0 {
		flags |= unix.AT_SYMLINK_NOFOLLOW
	}
	n, err := c.find(flags)
	if err != nil {
		return 0, err
	}
	at, err := c.locate(2, toCreate)
	if err != nil {
		return 0, err
	}
	return 0, c.fs.Link(n, at)
}

func (c *call) unlinkat() (uint64, error) {
	flags := c.int(2)
	if flags&^unix.AT_REMOVEDIR != 0 {
		return 0, syscall.EINVAL
	}
	at, err := c.locate(0, toRemove)
	if err != nil {
		return 0, err
	}
	return 0, c.fs.Remove(at, flags != 0)
}

func (c *call) renameat() (uint64, error) {
	flags := c.int(4)
	if flags&^unix.RENAME_NOREPLACE == unix.RENAME_WHITEOUT {
		return 0, c.refuse(syscall.EINVAL, "RENAME_WHITEOUT")
	} else if flags != 0 && flags != unix.RENAME_NOREPLACE && flags != unix.RENAME_EXCHANGE {
		return 0, syscall.EINVAL
	}
	from, err := c.locate(0, toRemove)
	if err != nil {
		return 0, err
	}
	to, err := c.locate(2, toCreate)
	switch {
	case err != nil:
		return 0, err
	case flags == unix.RENAME_EXCHANGE:
		return 0, c.fs.Exchange(from, to)
	}
	return 0, c.fs.Rename(from, to, flags == 0)
}

func (c *call) fchmodat() (uint64, error) {
	n, err := c.findUnder(c.int(3), linkFlags)
	switch {
	case err != nil:
		return 0, err
	case n.Link() != "":
		return 0, syscall.EOPNOTSUPP
	}
	return 0, c.fs.Chmod(n, c.narrow(c.args[2], vfs.PermissionBits))
}

func (c *call) fchownat() (uint64, error) {
	n, err := c.findUnder(c.int(4), linkFlags)
	if err != nil {
		return 0, err
	}
	return 0, c.fs.Chown(n, c.identifier(2, world.UID), c.identifier(3, world.GID))
}

// identifier returns an argument that names a user or group: -1, the guest's own, or
// OverflowID for all the others, which do not exist for it.
func (c *call) identifier(i, own int) int {
	switch id := c.narrow(c.args[i], 32); {
	case c.equals(id, math.MaxUint32):
		return -1
	case c.equals(id, uint64(own)):
		return own
	}
	c.approximate("an ID that the sandbox lacks")
	return world.OverflowID
}

func (c *call) truncate() (uint64, error) {
	if c.isNegative(c.args[2]) {
		return 0, syscall.EINVAL
	}
	n, err := c.find(0)
	switch {
	case err != nil:
		return 0, err
	case n.IsDir():
		return 0, syscall.EISDIR
	case !n.IsRegular():
		return 0, syscall.EINVAL
	}
	if err := c.fs.Check(n, vfs.Write); err != nil {
		return 0, err
	}
	return 0, c.resize(n, 2)
}

func (c *call) ftruncate(f *openFile) (uint64, error) {
	if c.isNegative(c.args[1]) || f.driver != (stored{}) || !f.canWrite() {
		return 0, syscall.EINVAL
	}
	return 0, c.resize(f.node, 1)
}

// resize gives a file the length in argument i.
func (c *call) resize(n *vfs.Node, i int) error {
	limit := uint64(max(c.maxFileSize(), c.fs.Length(n)))
	size := c.length(c.args[i], limit+1)
	if size > limit {
		return c.fileTooLarge()
	}
	return c.fs.Resize(n, int64(size))
}

// A timesReader reads the times of access and modification in the form of one call.
type timesReader func(c *call, addr uint64) ([2]unix.Timespec, error)

func readTimevals(c *call, addr uint64) (times [2]unix.Timespec, _ error) {
	given, err := load[[2]unix.Timeval](c, addr)
	for i, t := range given {
		if times[i] = (unix.Timespec{Sec: t.Sec, Nsec: t.Usec * microsecond}); t.Usec < 0 || t.Usec >= second/microsecond {
			return times, syscall.EINVAL
		}
	}
	return times, err
}

func readSeconds(c *call, addr uint64) ([2]unix.Timespec, error) {
	given, err := load[[2]int64](c, addr)
	return [2]unix.Timespec{{Sec: given[0]}, {Sec: given[1]}}, err
}

// setsTimes makes the handler of utimensat or one of its forerunners.
func setsTimes(read timesReader) handler {
	return func(c *call) (uint64, error) { return 0, c.setTimes(read) }
}

func (c *call) setTimes(read timesReader) error {
	flags, addr := c.int(3), c.word(2)
	if c.word(1) == 0 && c.int(0) != unix.AT_FDCWD {
		if _, err := c.file(0); err != nil {
			return err
		}
		flags |= unix.AT_EMPTY_PATH
	}
	n, err := c.findUnder(flags, linkFlags)
	if err != nil {
		return err
	}
	given := [2]unix.Timespec{{Nsec: unix.UTIME_NOW}, {Nsec: unix.UTIME_NOW}}
	if addr != 0 {
		if given, err = read(c, addr); err != nil {
			return err
		}
	}
	old := c.fs.Stat(n)
	times := [2]int64{old.Accessed, old.Modified}
	for i, t := range given {
		switch {
		case t.Nsec == unix.UTIME_NOW:
			times[i] = c.fs.Now
		case t.Nsec == unix.UTIME_OMIT:
		case t.Nsec < 0 || t.Nsec >= int64(time.Second):
			return syscall.EINVAL
		default:
			if times[i] = t.Nano(); unix.NsecToTimespec(times[i]) != t {
				c.approximate("a time outside the years 1678 to 2262")
			}
		}
	}
	return c.fs.SetTimes(n, times[0], times[1])
}

func (c *call) umask() (uint64, error) {
	old := c.process.umask
	c.process.umask = uint32(c.enumerate(c.narrow(c.args[0], 9), maxValues, "mode"))
	return uint64(old), nil
}
