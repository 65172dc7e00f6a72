package vfs

import (
	"hash/fnv"
	"path"
	"strings"
	"syscall"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

// The files below procDir are made afresh by whoever walks there: see Origin.Proc.
const procDir = "/proc"

func procRoot(parent *Node) *Node {
	n := ProcFile(parent, path.Base(procDir), syscall.S_IFDIR|0o555)
	n.attributes.UID, n.attributes.GID, n.foreign = world.OverflowID, world.OverflowID, Read|Execute
	return n
}

// ProcFile returns an empty file or a directory in /proc.
func ProcFile(dir *Node, name string, mode uint32) *Node {
	const ownIDs = 1 << 62 // beyond those of a Base and of an FS
	hash := fnv.New32a()
	hash.Write([]byte(dir.ProcPath() + "/" + name))
	number := uint64(hash.Sum32())
	n := &Node{
		attributes: ownAttributes(mode, procDevice, number, world.FileTime().UnixNano()),
		id:         ownIDs | number, readOnly: true, parent: dir, name: name,
	}
	n.attributes.Size = 0
	return n
}

// ForeignProcFile is like ProcFile, for a file of another user's to which the guest has no rights.
func ForeignProcFile(dir *Node, name string, mode uint32) *Node {
	n := ProcFile(dir, name, mode)
	n.attributes.UID, n.attributes.GID = world.OverflowID, world.OverflowID
	return n
}

// ProcLink returns a symbolic link in /proc. It leads to target whatever its text, unless that is nil.
func ProcLink(dir *Node, name, text string, target *Node) *Node {
	n := ProcFile(dir, name, syscall.S_IFLNK|0o777)
	n.link, n.target = text, target
	return n
}

// Showing returns a file of /proc with its text, as it is when opened. Its size stays zero.
func (n *Node) Showing(text memory.Bytes) *Node {
	opened := *n
	opened.content = newContent(text)
	return &opened
}

// InProc reports whether the file is /proc or lies below it.
func (n *Node) InProc() bool {
	return n.attributes.Device == procDevice && n.lower == nil && n.readOnly
}

// ProcPath returns the path of a file from /proc on, such as "2/fd".
func (n *Node) ProcPath() string {
	if !n.InProc() || !n.parent.InProc() {
		return ""
	}
	return strings.TrimPrefix(n.parent.ProcPath()+"/"+n.name, "/")
}
