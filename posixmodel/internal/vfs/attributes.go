package vfs

import (
	"cmp"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

func checkOwner(n *Node) error {
	switch {
	case n.readOnly:
		return syscall.EROFS
	case !n.isOwned():
		return syscall.EPERM
	}
	return nil
}

// Chmod sets a file's twelve bits of permissions.
func (fs *FS) Chmod(n *Node, permissions memory.Value) error {
	if err := checkOwner(n); err != nil {
		return err
	}
	a := &fs.edit(n).attributes
	a.Mode, a.Permissions = n.Type(), permissions.Sym
	if permissions.Sym == nil {
		a.Mode |= uint32(permissions.Bits)
	}
	return nil
}

// Chown sets a file's owner and group, where -1 keeps one. The guest's are the only ones that exist.
func (fs *FS) Chown(n *Node, uid, gid int) error {
	if !n.readOnly && (uid != -1 && uid != world.UID || gid != -1 && gid != world.GID) {
		return syscall.EINVAL
	}
	if err := checkOwner(n); err != nil {
		return err
	}
	if n = fs.edit(n); !n.IsDir() {
		fs.dropPrivileges(n)
	}
	return nil
}

// SetTimes sets the times of a file's last access and modification.
func (fs *FS) SetTimes(n *Node, accessed, modified int64) error {
	if err := checkOwner(n); err != nil {
		return err
	}
	a := &fs.edit(n).attributes
	a.Accessed, a.Modified = accessed, modified
	return nil
}

// An Extended is an extended attribute.
type Extended struct {
	Name  string
	Value memory.Bytes
}

// ListExtended returns a file's extended attributes, oldest first. Those of the host's files are not shown.
func (fs *FS) ListExtended(n *Node) []Extended { return fs.current(n).extended }

// HiddenExtended returns the names of the extended attributes that a file has on the host.
func (n *Node) HiddenExtended() []string {
	switch {
	case n.HostPath() == "":
		return nil
	case n.lower.base.remote != nil:
		return n.lower.extended
	}
	size, _ := unix.Llistxattr(n.HostPath(), nil) // a failure means that there are none
	if size <= 0 {
		return nil
	}
	names := make([]byte, size)
	size, _ = unix.Llistxattr(n.HostPath(), names)
	return strings.FieldsFunc(string(names[:max(size, 0)]), func(r rune) bool { return r == 0 })
}

// checkExtended says whether an attribute's name is one that the guest may use on a file.
func (fs *FS) checkExtended(n *Node, name string, want Access) error {
	denied := syscall.ENODATA
	if want == Write {
		denied = syscall.EPERM
	}
	switch space, rest, hasSpace := strings.Cut(name, "."); {
	case want == Write && n.readOnly:
		return syscall.EROFS
	case !hasSpace:
		return cmp.Or(fs.Check(n, want), error(syscall.EOPNOTSUPP))
	case name == securityLabel && hostAllows().label:
		return nil
	case space == "trusted", space == "security":
		return denied
	case space == "system" && want == Read && strings.HasPrefix(rest, "posix_acl_") && n.link == "":
		return syscall.ENODATA
	case space != "user", !hostAllows().user && n.lower == nil:
		return syscall.EOPNOTSUPP
	case !n.IsRegular() && !n.IsDir():
		return denied
	case rest == "":
		return syscall.EINVAL
	}
	return fs.Check(n, want)
}

func (fs *FS) indexOfExtended(n *Node, name string) int {
	fs.spendOn(len(fs.ListExtended(n)))
	return slices.IndexFunc(fs.ListExtended(n), func(e Extended) bool { return e.Name == name })
}

// GetExtended returns the value of an extended attribute.
func (fs *FS) GetExtended(n *Node, name string) (memory.Bytes, error) {
	if err := fs.checkExtended(n, name, Read); err != nil {
		return memory.Bytes{}, err
	}
	if i := fs.indexOfExtended(n, name); i >= 0 {
		return fs.ListExtended(n)[i].Value, nil
	}
	return memory.Bytes{}, syscall.ENODATA
}

// SetExtended sets an extended attribute, under the flags of setxattr.
func (fs *FS) SetExtended(n *Node, attribute Extended, flags int) error {
	if err := fs.checkExtended(n, attribute.Name, Write); err != nil {
		return err
	}
	list := slices.Clone(fs.ListExtended(n))
	switch i := fs.indexOfExtended(n, attribute.Name); {
	case i >= 0 && flags&unix.XATTR_CREATE != 0:
		return syscall.EEXIST
	case i >= 0:
		list[i] = attribute
	case flags&unix.XATTR_REPLACE != 0:
		return syscall.ENODATA
	default:
		list = append(list, attribute)
	}
	fs.edit(n).extended = list
	return nil
}

// RemoveExtended removes an extended attribute.
func (fs *FS) RemoveExtended(n *Node, name string) error {
	if err := fs.checkExtended(n, name, Write); err != nil {
		return err
	}
	i := fs.indexOfExtended(n, name)
	if i < 0 {
		return syscall.ENODATA
	}
	fs.edit(n).extended = slices.Delete(slices.Clone(fs.ListExtended(n)), i, i+1)
	return nil
}
