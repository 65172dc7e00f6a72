package vfs

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/binexec/binexec/internal/memory"
)

// Limits on names.
const (
	MaxName  = 255
	MaxPath  = 4095
	maxLinks = 40
)

// An FS is one path's file system. Copying the value copies the file system.
type FS struct {
	// Now is the time that changes are stamped with.
	Now int64

	root    *Node
	changed *trie[*Node]
	created uint64
	blocks  int64 // taken up by what the guest has written
}

// New returns a file system that holds just what its base does.
func New(base *Base) FS { return FS{root: base.root} }

// Root returns the root directory.
func (fs *FS) Root() *Node { return fs.root }

func (fs *FS) current(n *Node) *Node {
	if !n.readOnly {
		if latest, ok := fs.changed.get(n.id); ok {
			return latest
		}
	}
	return n
}

// Stat returns a file's attributes.
func (fs *FS) Stat(n *Node) Attributes { return fs.current(n).attributes }

// Check fails unless the guest has all the given rights to a file.
func (fs *FS) Check(n *Node, want Access) error {
	isStored := n.IsRegular() || n.IsDir() || n.link != ""
	switch {
	case fs.current(n).rights()&want != want:
		return syscall.EACCES
	case want&Write != 0 && n.readOnly && isStored:
		return syscall.EROFS
	}
	return nil
}

// Child returns the file of a name in a directory, or nil. It checks no permission.
func (fs *FS) Child(dir *Node, name string) *Node {
	dir = fs.current(dir)
	switch {
	case name == "." || name == ".." && dir.parent == nil:
		return dir
	case name == "..":
		return dir.parent
	case dir.lower != nil:
		return dir.lower.base.child(dir, name)
	}
	if i := dir.indexOf(name); i >= 0 {
		return dir.entries[i].Node
	}
	return nil
}

func (n *Node) indexOf(name string) int {
	return slices.IndexFunc(n.entries, func(e Entry) bool { return e.Name == name })
}

// Entries returns the names in a directory, less "." and "..". A listing reads them backwards.
func (fs *FS) Entries(dir *Node) ([]Entry, error) {
	if dir = fs.current(dir); dir.lower != nil {
		return dir.lower.listing()
	}
	return dir.entries, nil
}

// A Place is where a path leads: a name in a directory, which may be free.
type Place struct {
	Dir   *Node
	Name  string // empty for the root
	Node  *Node  // nil if the name is free
	Slash bool   // whether the path ends in one
}

// IsProper reports whether the name is one that can be removed.
func (p Place) IsProper() bool { return p.Name != "" && p.Name != "." && p.Name != ".." }

// An Origin is where a process starts a walk.
type Origin struct {
	Dir *Node // for a relative path
	// Open returns the file behind a descriptor, or nil. It may be nil itself.
	Open func(fd int) *Node
}

func (fs *FS) step(from Origin, dir *Node, name string) *Node {
	if dir.ListsDescriptors() && from.Open != nil {
		if fd, err := strconv.Atoi(name); err == nil && strconv.Itoa(fd) == name {
			return from.Open(fd)
		}
	}
	return fs.Child(dir, name)
}

// Locate walks a path. It follows a link at the end only if asked to.
func (fs *FS) Locate(from Origin, name string, follow bool) (Place, error) {
	if name == "" {
		return Place{}, syscall.ENOENT
	}
	at := Place{Dir: from.Dir, Node: from.Dir}
	for rest, links := name, 0; rest != ""; {
		if rest[0] == '/' {
			at, rest = Place{Dir: fs.root, Node: fs.root}, strings.TrimLeft(rest, "/")
			continue
		}
		part, after, slash := strings.Cut(rest, "/")
		rest = strings.TrimLeft(after, "/")
		if err := fs.checkLookup(at.Node, part); err != nil {
			return Place{}, err
		}
		at = Place{Dir: at.Node, Name: part, Node: fs.step(from, at.Node, part), Slash: slash}
		if at.Node == nil || at.Node.link == "" || rest == "" && !follow {
			continue
		}
		if links++; links > maxLinks {
			return Place{}, syscall.ELOOP
		}
		if slash {
			rest = "/" + rest
		}
		rest, at.Node = at.Node.link+rest, at.Dir
	}
	return at, nil
}

func (fs *FS) checkLookup(dir *Node, name string) error {
	switch {
	case dir == nil:
		return syscall.ENOENT
	case !dir.IsDir():
		return syscall.ENOTDIR
	case fs.Check(dir, Execute) != nil:
		return syscall.EACCES
	case len(name) > MaxName:
		return syscall.ENAMETOOLONG
	}
	return nil
}

// Find returns the file that a path names.
func (fs *FS) Find(from Origin, name string, follow bool) (*Node, error) {
	at, err := fs.Locate(from, name, follow || strings.HasSuffix(name, "/"))
	if err != nil {
		return nil, err
	}
	return at.Existing()
}

// Existing returns the file at a place.
func (p Place) Existing() (*Node, error) {
	switch {
	case p.Node == nil:
		return nil, syscall.ENOENT
	case p.Slash && !p.Node.IsDir():
		return nil, syscall.ENOTDIR
	}
	return p.Node, nil
}

// Reach returns the directory at an absolute path that is free of links, whatever the permissions.
func (fs *FS) Reach(name string) (*Node, error) { return fs.descend(fs.root, name) }

func (fs *FS) descend(dir *Node, name string) (*Node, error) {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' }) {
		if dir = fs.Child(dir, part); dir == nil || !dir.IsDir() {
			return nil, syscall.ENOENT
		}
	}
	return dir, nil
}

// Path returns the absolute path of a directory or of a host file, free of links.
func (fs *FS) Path(n *Node) (string, error) {
	if fs.Stat(n).Links == 0 {
		return "", syscall.ENOENT
	}
	var parts []string
	for n = fs.current(n); n.parent != nil; n = fs.current(n.parent) {
		parts = append(parts, n.name)
	}
	slices.Reverse(parts)
	return "/" + path.Join(parts...), nil
}

// HostFile returns the data of a regular file of the host, or nil if the guest made or changed it.
func (fs *FS) HostFile(n *Node) (*memory.File, error) {
	if n = fs.current(n); n.lower == nil || !n.IsRegular() {
		return nil, nil
	}
	return n.lower.file()
}

func (fs *FS) content(n *Node) (content, error) {
	file, err := fs.HostFile(n)
	if file != nil {
		return newContent(memory.Bytes{Data: file.Data}), nil
	}
	return fs.current(n).content, err
}

// Length returns how many bytes ReadAt can yield. Some files of the host report another size.
func (fs *FS) Length(n *Node) int64 {
	c, err := fs.content(n)
	if err != nil {
		return fs.Stat(n).Size
	}
	return c.size
}

// ReadAt returns up to size bytes of a file. The caller must not change them.
func (fs *FS) ReadAt(n *Node, offset, size int64) (memory.Bytes, error) {
	c, err := fs.content(n)
	return c.read(offset, size), err
}

// Walk visits all that lies below a directory, whatever its permissions.
func (fs *FS) Walk(dir *Node, prefix string, visit func(name string, n *Node)) {
	entries, _ := fs.Entries(dir) // only a directory of the host can fail, and then looks empty
	for _, e := range entries {
		visit(prefix+e.Name, e.Node)
		if e.Node.IsDir() {
			fs.Walk(e.Node, prefix+e.Name+"/", visit)
		}
	}
}
