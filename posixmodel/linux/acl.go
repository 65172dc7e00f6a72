package linux

import (
	"syscall"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

const (
	accessList = "system.posix_acl_access"
	emptyList  = "\x02\x00\x00\x00" // just the version
)

// setAccessList takes the list that only restates a mode, as cp gives it. That is a chmod.
func (c *call) setAccessList(n *vfs.Node, name string, list memory.Bytes) error {
	const entrySize, rightsAt = 8, 2
	tags := [...]byte{0x01, 0x04, 0x20} // the owner, the group and the others
	if err := c.host.lacks(accessLists); err != nil && n.IsScratch() {
		return syscall.EOPNOTSUPP
	}
	isPlain := name == accessList && n.IsScratch() && n.Link() == "" &&
		list.Len() == len(emptyList)+len(tags)*entrySize && equalBytes(list.Slice(0, len(emptyList)), text(emptyList))
	a, b := c.fs.Stat(n), c.m.Exprs()
	mode := memory.Value{Bits: uint64(a.Mode & 0o7777), Sym: a.Permissions}.Expr(b, vfs.PermissionBits)
	mode = b.Extract(mode, 9, 3)
	for i := 0; isPlain && i < len(tags); i++ {
		entry := list.Slice(len(emptyList)+i*entrySize, list.Len())
		rights := entry.At(rightsAt)
		isPlain = c.equals(entry.At(0), uint64(tags[i])) && c.equals(entry.At(1), 0) && c.below(rights, 8) && c.equals(entry.At(rightsAt+1), 0)
		mode = b.Concat(mode, b.Extract(rights.Expr(b, 8), 0, 3))
	}
	if !isPlain {
		return c.refuse(syscall.EOPNOTSUPP, "an access control list")
	}
	return c.fs.Chmod(n, memory.ValueOf(mode))
}
