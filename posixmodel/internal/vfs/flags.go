package vfs

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
)

// The flags of chattr that tmpfs knows.
const (
	Immutable  = 0x10
	AppendOnly = 0x20
	NoDump     = 0x40
	NoAccessed = 0x80
)

// ErrElsewhere says that the answer is known only on another machine.
var ErrElsewhere = errors.New("a file of another machine")

// Flags returns what lsattr shows of a regular file or a directory.
func (fs *FS) Flags(n *Node) (uint32, error) {
	n = fs.current(n)
	switch {
	case n.HostPath() == "":
		return n.flags, nil
	case n.lower.base.remote != nil:
		return 0, ErrElsewhere
	}
	fd, err := unix.Open(n.HostPath(), unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, Errno(err)
	}
	defer unix.Close(fd)
	return unix.IoctlGetUint32(fd, unix.FS_IOC_GETFLAGS)
}

// SetFlags is chattr, by an ordinary user on tmpfs.
func (fs *FS) SetFlags(n *Node, flags uint32) error {
	switch err := checkOwner(n); {
	case err != nil:
		return err
	case flags&(Immutable|AppendOnly) != 0:
		return syscall.EPERM
	case flags&^(NoDump|NoAccessed) != 0:
		return syscall.EOPNOTSUPP
	}
	fs.edit(n).flags = flags
	return nil
}

// Sealable returns a new file in memory that has some seals, and can be given more.
func (fs *FS) Sealable(permissions uint32, seals int) *Node {
	n := fs.Unnamed(syscall.S_IFREG|permissions, memory.Bytes{})
	n.isSealable, n.seals, n.attributes.Links = true, seals, 0
	return n
}

// Seals returns those of a regular file on tmpfs.
func (fs *FS) Seals(n *Node) int {
	if n = fs.current(n); n.isSealable {
		return n.seals
	}
	return unix.F_SEAL_SEAL
}

// AddSeals seals a file that allows it.
func (fs *FS) AddSeals(n *Node, seals int) { fs.edit(n).seals |= seals }

// checkSeals says whether a file may take a size.
func (fs *FS) checkSeals(n *Node, size int64) error {
	seals, old := fs.Seals(n), fs.Stat(n).Size
	if size > old && seals&unix.F_SEAL_GROW != 0 || size < old && seals&unix.F_SEAL_SHRINK != 0 {
		return syscall.EPERM
	}
	return nil
}

// CheckWrite says whether a file's seals allow a write that ends at an offset.
func (fs *FS) CheckWrite(n *Node, end int64) error {
	if fs.Seals(n)&(unix.F_SEAL_WRITE|unix.F_SEAL_FUTURE_WRITE) != 0 {
		return syscall.EPERM
	}
	return fs.checkSeals(n, max(end, fs.Stat(n).Size))
}
