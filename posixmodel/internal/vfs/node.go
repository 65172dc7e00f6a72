// Package vfs is the guest's file system: a read-only view of the host, with
// changes kept in memory. Its errors are values of syscall.Errno, and it checks
// permissions as Linux does for an ordinary user.
package vfs

import (
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/posixmodel/world"
)

// An Access is a set of rights, with the values of R_OK and its kin.
type Access uint32

// The rights.
const (
	Execute Access = 1 << iota
	Write
	Read
)

// Attributes are what stat tells of a file. Times are in nanoseconds since 1970.
type Attributes struct {
	Mode, UID, GID, Links       uint32
	Device, Number, Represents  uint64 // st_dev, st_ino and st_rdev
	Size, Sectors               int64
	Accessed, Modified, Changed int64
	// Permissions, if set, are symbolic, and take the place of the low twelve bits of Mode.
	Permissions *expr.Expr
}

// A Node is a file as it was at some time. It is immutable, and any version of
// it names the file to an FS, which knows the current one.
type Node struct {
	attributes Attributes
	id         uint64
	readOnly   bool
	foreign    Access // the guest's rights, unless it is the owner

	// lower holds the data or the entries until the guest changes them.
	lower   *hostFile
	content content
	version int // of the content
	link    string
	entries []Entry // oldest first

	parent *Node // where it last got a name; nil for the root
	name   string

	flags      uint32 // of chattr
	seals      int
	isSealable bool

	extended []Extended
	choice   *choice // while its type is undecided
	target   *Node   // of a link in /proc that leads to a file whatever its text
	linkable bool    // it can be given a name though it has none
}

// An Entry is a name in a directory.
type Entry struct {
	Name string
	Node *Node
	// Number, unless zero, is the inode number of what a mount covers. Listings give that.
	Number uint64
	// Position grows along a listing, and stays as it is when other entries come and go.
	Position int64
}

// oldestPosition is that of a directory's first entry. Like tmpfs, listings put the newest first.
const oldestPosition = 1<<31 - 2

// Type returns the file's type, such as syscall.S_IFDIR. For a file from a listing, see FS.TypeOf.
func (n *Node) Type() uint32 { return n.attributes.Mode & syscall.S_IFMT }

// IsDir reports whether the file is a directory.
func (n *Node) IsDir() bool { return n.Type() == syscall.S_IFDIR }

// IsRegular reports whether the file is a regular one.
func (n *Node) IsRegular() bool { return n.Type() == syscall.S_IFREG }

// Number returns the file's inode number.
func (n *Node) Number() uint64 { return n.attributes.Number }

// Link returns the text of a symbolic link, and is empty for other files.
func (n *Node) Link() string { return n.link }

// ReadOnly reports whether the file is on a read-only mount.
func (n *Node) ReadOnly() bool { return n.readOnly }

// Is reports whether n and other are one file.
func (n *Node) Is(other *Node) bool { return other != nil && n.id == other.id }

func (n *Node) isOwned() bool { return n.attributes.UID == world.UID }

func (n *Node) rights() Access {
	if n.isOwned() {
		return Access(n.attributes.Mode >> 6 & 7)
	}
	return n.foreign
}

// sameMount reports whether a name can move between the places of n and other.
func (n *Node) sameMount(other *Node) bool {
	return n.attributes.Device == other.attributes.Device && n.readOnly == other.readOnly
}

func ownAttributes(mode uint32, device, number uint64, now int64) Attributes {
	a := Attributes{
		Mode: mode, UID: world.UID, GID: world.GID, Links: 1, Device: device, Number: number,
		Accessed: now, Modified: now, Changed: now,
	}
	if mode&syscall.S_IFMT == syscall.S_IFDIR {
		a.Links, a.Size = 2, 2*entrySize
	}
	return a
}

// entrySize is what a name adds to the size of a directory on tmpfs.
const entrySize = 20

// HostAttributes returns a host file's attributes as the guest sees them.
func HostAttributes(st *syscall.Stat_t) Attributes {
	uid, gid := world.Owner(st.Uid, st.Gid)
	return Attributes{
		Mode: st.Mode, UID: uid, GID: gid, Links: uint32(st.Nlink),
		Device: st.Dev, Number: st.Ino, Represents: st.Rdev, Size: st.Size, Sectors: st.Blocks,
		Accessed: st.Atim.Nano(), Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano(),
	}
}
