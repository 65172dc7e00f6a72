package vfs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/world"
)

// The numbers of the devices that hold the guest's own file systems. The first three can get new files.
const (
	tempDevice = 0x30 + iota
	workDevice
	unnamedDevice
	rootDevice
	terminalDevice
	procDevice
)

// A Base is the tree that every run starts from. It asks the host about each
// file once, and is safe for concurrent use.
type Base struct {
	mounts  []world.Mount
	overlay string       // a host directory that the guest may change, in memory
	remote  world.Remote // nil if the files are here
	root    *Node
	lastID  atomic.Uint64
	misses  atomic.Uint64 // names that the host lacks
	data    *sync.Map     // from the guest's path to a function that returns its *memory.File
}

// A hostFile is the part of a Node of the Base that is read when it is first needed.
type hostFile struct {
	base        *Base
	guest, host string // host is empty for a directory that only leads to mounts
	children    sync.Map
	listing     func() ([]Entry, error)
	systemType  int64    // of a remote file
	extended    []string // of a remote file
}

// NewBase returns the tree of a view.
func NewBase(view *world.View) *Base {
	b := &Base{mounts: append(world.DeviceLinks(), view.Mounts...), remote: view.Remote(), data: new(sync.Map)}
	b.root = b.ownDirectory(nil, "/")
	return b
}

// WithOverlay returns a tree that also shows the caller's directory dir, which is
// absolute and free of links. What the caller owns there, the guest owns.
func (b *Base) WithOverlay(dir string) *Base {
	mounts := slices.DeleteFunc(slices.Clone(b.mounts), func(m world.Mount) bool {
		return m.Guest == m.Host && world.Within(m.Guest, dir) || m.Link != "" && world.Within(dir, m.Guest)
	})
	over := &Base{mounts: append(mounts, world.Mount{Guest: dir, Host: dir}), overlay: dir, data: b.data}
	if dir == "/" {
		over.root = over.hostNode(nil, dir, dir)
	}
	if over.root == nil {
		over.root = over.ownDirectory(nil, "/")
	}
	return over
}

// newNode gives a node its place. The identities of a Base are odd, and those of an FS even.
func (b *Base) newNode(parent *Node, guest, host string, a Attributes) *Node {
	n := &Node{attributes: a, id: 2*b.lastID.Add(1) + 1, readOnly: true, parent: parent, name: path.Base(guest)}
	n.lower = &hostFile{base: b, guest: guest, host: host}
	if n.IsDir() {
		n.lower.listing = sync.OnceValues(func() ([]Entry, error) { return b.list(n) })
	}
	return n
}

func (b *Base) ownNode(parent *Node, guest string, mode uint32) *Node {
	return b.newNode(parent, guest, "", ownAttributes(mode, rootDevice, b.ownNumber(guest), world.FileTime().UnixNano()))
}

// ownNumber returns the inode number of a grafted path. They are in the sandbox's order, since tree walkers sort by them.
func (b *Base) ownNumber(guest string) uint64 {
	if guest == "/" {
		return 1
	}
	const maxDepth = world.MaxPath / 2
	first := slices.IndexFunc(b.graftedPaths(), func(p string) bool { return world.Within(p, guest) })
	return uint64(1 + first*maxDepth + strings.Count(guest, "/"))
}

func (b *Base) ownDirectory(parent *Node, guest string) *Node {
	if guest == procDir {
		return procRoot(parent)
	}
	n := b.ownNode(parent, guest, syscall.S_IFDIR|0o755)
	a := &n.attributes
	switch guest {
	case world.TempDir:
		a.Mode, a.Device, a.Number, n.readOnly = syscall.S_IFDIR|0o1777, tempDevice, 1, false
	case world.WorkDir:
		a.Device, a.Number, n.readOnly = workDevice, 1, false
	}
	for _, name := range b.graftedNames(guest) {
		if a.Size += entrySize; b.graftsDirectory(path.Join(guest, name)) {
			a.Links++
		}
	}
	return n
}

// graftsDirectory reports whether a path that graftedNames lists is that of a directory.
func (b *Base) graftsDirectory(guest string) bool {
	if i := slices.IndexFunc(b.mounts, func(m world.Mount) bool { return m.Guest == guest && !m.IsBlank }); i >= 0 {
		if b.remote != nil {
			n := b.findRemote(nil, guest)
			return n != nil && n.IsDir()
		}
		info, err := os.Stat(b.mounts[i].Host)
		return err == nil && info.IsDir()
	}
	return path.Dir(guest) != "/dev"
}

func (b *Base) ownLink(parent *Node, guest, text string) *Node {
	n := b.ownNode(parent, guest, syscall.S_IFLNK|0o777)
	n.link, n.attributes.Size = text, int64(len(text))
	return n
}

func (b *Base) hostNode(parent *Node, guest, host string) *Node {
	if b.remote != nil {
		return b.findRemote(parent, guest)
	}
	var st syscall.Stat_t
	if syscall.Lstat(host, &st) != nil {
		return nil
	}
	n := b.newNode(parent, guest, host, HostAttributes(&st))
	n.foreign = Access(world.Permissions(st.Mode, st.Uid, st.Gid))
	if n.Type() == syscall.S_IFLNK {
		if n.link, _ = os.Readlink(host); n.link == "" {
			return nil
		}
	}
	if b.overlay != "" && guest == host && world.Within(guest, b.overlay) {
		n.readOnly = false
		if int(st.Uid) == os.Geteuid() {
			n.attributes.UID, n.attributes.GID = world.UID, world.GID
		}
	}
	return n
}

// adoptIfPrivate gives the guest a mounted program or library that only root could use, as the sandbox does.
func adoptIfPrivate(n *Node) *Node {
	if n != nil && n.IsRegular() && os.Geteuid() == 0 && Access(n.attributes.Mode>>6)&(Read|Execute)&^n.rights() != 0 {
		n.attributes.Mode, n.attributes.UID, n.attributes.GID = syscall.S_IFREG|0o755, world.UID, world.GID
	}
	return n
}

// graftedPaths lists the guest's own files and its mounts, in the order in which the sandbox makes them.
func (b *Base) graftedPaths() []string {
	paths := []string{procDir, world.TempDir, world.WorkDir}
	for _, m := range world.DeviceLinks() {
		paths = append(paths, m.Guest)
	}
	for _, name := range world.Devices() {
		paths = append(paths, "/dev/"+name)
	}
	for _, m := range b.mounts {
		paths = append(paths, m.Guest)
	}
	return paths
}

// graftedNames returns the names in a directory that are mounts or the guest's own, or lead to such.
func (b *Base) graftedNames(dir string) []string {
	var names []string
	for _, p := range b.graftedPaths() {
		if p == dir || !world.Within(p, dir) {
			continue
		}
		if name, _, _ := strings.Cut(strings.TrimPrefix(p[len(dir):], "/"), "/"); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// child returns the file of a name in a directory of the Base, or nil.
func (b *Base) child(dir *Node, name string) *Node {
	const mostMisses = 1 << 16
	found, ok := dir.lower.children.Load(name)
	if !ok {
		n := b.findChild(dir, name)
		if n == nil && (dir.lower.host == "" || b.misses.Add(1) > mostMisses) {
			return nil // not worth remembering: the guest can make up any number of names
		}
		found, _ = dir.lower.children.LoadOrStore(name, n)
	}
	return found.(*Node)
}

func (b *Base) findChild(dir *Node, name string) *Node {
	guest := path.Join(dir.lower.guest, name)
	for _, m := range slices.Backward(b.mounts) {
		switch {
		case m.Guest != guest:
		case m.Link != "":
			return b.ownLink(dir, guest, m.Link)
		case m.IsBlank:
			return b.ownDirectory(dir, guest)
		case b.remote != nil:
			return b.findRemote(dir, guest)
		default:
			return adoptIfPrivate(b.hostNode(dir, guest, m.Host))
		}
	}
	if dir.lower.host != "" && guest != procDir && guest != "/dev" {
		if n := b.hostNode(dir, guest, path.Join(dir.lower.host, name)); n != nil {
			return n
		}
	}
	switch {
	case dir.lower.guest == "/dev" && slices.Contains(world.Devices(), name):
		return b.hostNode(dir, guest, guest)
	case slices.Contains(b.graftedNames(dir.lower.guest), name):
		return b.ownDirectory(dir, guest)
	}
	return nil
}

// list returns the entries of a directory so that, read backwards, they are in the host's order.
func (b *Base) list(dir *Node) ([]Entry, error) {
	names, err := b.hostNames(dir)
	if err != nil {
		return nil, Errno(err)
	}
	for _, name := range b.graftedNames(dir.lower.guest) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	var entries []Entry
	for _, name := range names {
		e := Entry{Name: name, Node: b.child(dir, name), Position: oldestPosition - int64(len(entries))}
		if dir.lower.host == "" {
			e.Number = b.ownNumber(path.Join(dir.lower.guest, name))
		}
		if e.Node != nil {
			entries = append(entries, e)
		}
	}
	return entries, nil
}

func (b *Base) hostNames(dir *Node) ([]string, error) {
	switch {
	case dir.lower.host == "":
		return nil, nil
	case b.remote != nil:
		return b.listRemote(dir)
	}
	f, err := os.Open(dir.lower.host)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(-1)
	slices.Reverse(names)
	return names, err
}

// file returns the data of a regular file. One path has one File, for ever.
func (h *hostFile) file() (*memory.File, error) {
	load, ok := h.base.data.Load(h.guest)
	if !ok {
		load, _ = h.base.data.LoadOrStore(h.guest, sync.OnceValues(func() (*memory.File, error) {
			data, err := h.read()
			if err != nil {
				return nil, Errno(err)
			}
			return &memory.File{Path: h.guest, Data: data}, nil
		}))
	}
	return load.(func() (*memory.File, error))()
}

// readHostFile copies a file, so that a rebuild during a search does no harm. A huge one is mapped.
func readHostFile(name string) ([]byte, error) {
	const maxCopied = 256 << 20
	info, err := os.Stat(name)
	if err != nil || info.Size() <= maxCopied {
		return os.ReadFile(name)
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
}

// Errno returns the error number behind an error of the host.
func Errno(err error) syscall.Errno {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	if errors.Is(err, fs.ErrClosed) {
		return syscall.EBADF
	}
	return syscall.EIO
}
