package vfs

import (
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

// maxLinks is how many symbolic links one walk follows.
const maxLinks = 40

// An FS is one path's file system. Copying the value copies the file system.
type FS struct {
	// Now is the time that changes are stamped with.
	Now int64
	// Decider is asked wherever a symbolic type, mode or name matters. It may fork, so
	// each operation asks all its questions before it has an effect.
	Decider Decider
	// OnUse, unless nil, is shown each file that can change, whenever it is looked at.
	OnUse func(n *Node)
	// Watcher, unless nil, is told of each use in more detail.
	Watcher Watcher

	root         *Node
	changed      *trie[*Node]
	created      [3]uint32 // files on each device from tempDevice on
	removed      uint32
	extraNames   int32 // hard links, which tmpfs counts as files
	blocks       int64 // taken up by what the guest has written
	largestInput int64 // of the files that the run started with
	spellings    []memory.Bytes
}

// New returns a file system that holds just what its base does.
func New(base *Base) FS { return FS{root: base.root} }

// Root returns the root directory.
func (fs *FS) Root() *Node { return fs.root }

func (fs *FS) current(n *Node) *Node {
	if !n.readOnly {
		if fs.tell(n, "", false); fs.OnUse != nil {
			fs.OnUse(n)
		}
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
	case !fs.allows(fs.current(n), want):
		return syscall.EACCES
	case want&Write != 0 && n.readOnly && isStored && !n.InProc():
		return syscall.EROFS
	}
	return nil
}

// Child returns the file of a name in a directory outside /proc, or nil. It checks no permission.
func (fs *FS) Child(dir *Node, name string) *Node {
	_, n := fs.lookup(dir, name)
	return n
}

// lookup is like Child, and also returns what the directory calls the file.
func (fs *FS) lookup(dir *Node, name string) (string, *Node) {
	fs.tell(dir, name, false)
	dir = fs.current(dir)
	switch {
	case name == "." || name == ".." && dir.parent == nil:
		return name, dir
	case name == "..":
		return name, dir.parent
	case dir.lower != nil:
		return name, dir.lower.base.child(dir, name)
	}
	fs.spendOn(len(dir.entries))
	i := slices.IndexFunc(dir.entries, func(e Entry) bool { return e.Name == name })
	if i < 0 && len(fs.spellings) > 0 && !IsPlaceholder(name) {
		i = slices.IndexFunc(dir.entries, func(e Entry) bool { return fs.isSpelt(e.Name, name) })
	}
	if i < 0 {
		return name, nil
	}
	return dir.entries[i].Name, fs.settle(dir.entries[i].Node)
}

// spendOn counts the work of searching and copying a list, if it is long.
func (fs *FS) spendOn(entries int) {
	const many, workPerEntry = 256, 4
	if entries > many {
		fs.Decider.Spend(workPerEntry * uint64(entries))
	}
}

// Entries returns the names in a directory, less "." and "..". A listing reads them backwards.
func (fs *FS) Entries(dir *Node) ([]Entry, error) {
	fs.tell(dir, AnyName, false)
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
	// Proc returns the file of a name in a directory of /proc, or nil. It may be nil itself.
	Proc func(dir *Node, name string) *Node
	// Follow returns a path for the symbolic text of a link in dir. The text ends in a NUL.
	Follow func(dir *Node, text memory.Bytes) string
}

func (fs *FS) step(from Origin, dir *Node, name string) Place {
	at := Place{Dir: dir, Name: name}
	if dir.InProc() && at.IsProper() && from.Proc != nil {
		at.Node = from.Proc(dir, name)
	} else {
		at.Name, at.Node = fs.lookup(dir, name)
	}
	return at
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
		at = fs.step(from, at.Node, part)
		if at.Slash = slash; at.Node == nil || at.Node.link == "" || rest == "" && !follow {
			continue
		}
		if links++; links > maxLinks {
			return Place{}, syscall.ELOOP
		}
		if at.Node.target != nil {
			at.Node = at.Node.target
			continue
		}
		if slash {
			rest = "/" + rest
		}
		text := at.Node.link
		if IsPlaceholder(text) {
			text = from.Follow(at.Dir, fs.Spelling(text))
		}
		rest, at.Node = text+rest, at.Dir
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
	case len(name) > world.MaxName:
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
	return at.existing()
}

// existing returns the file at a place.
func (p Place) existing() (*Node, error) {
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

// Path returns the absolute path of a file that has one, free of links. It may hold placeholders.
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

// IsUnnamed reports whether the file has never been in a directory, as a pipe has not.
func (n *Node) IsUnnamed() bool {
	return n.attributes.Device == unnamedDevice && n.lower == nil || n.IsTerminal()
}

// IsTerminal reports whether the file is one that Terminal made.
func (n *Node) IsTerminal() bool { return n.attributes.Device == terminalDevice && n.lower == nil }

// HostPath returns the host's path of a file that is the host's and unchanged, and else "".
func (n *Node) HostPath() string {
	if n.lower == nil {
		return ""
	}
	return n.lower.host
}

// IsScratch reports whether the file is in the working directory or /tmp.
func (n *Node) IsScratch() bool {
	return !n.readOnly && (n.attributes.Device == workDevice || n.attributes.Device == tempDevice)
}
