package vfs

import (
	"bytes"
	"encoding/gob"
	"path"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

// A status is a file of the host as its guest sees it. Answers about paths and listings are lists of them.
type status struct {
	Name, Link                  string
	Mode, UID, GID, Links       uint32
	Device, Number, Represents  uint64
	Size, Sectors               int64
	Accessed, Modified, Changed int64
	Foreign                     Access
	SystemType                  int64
	Extended                    []string
}

func statusOf(n *Node) status {
	a := n.attributes
	return status{
		n.name, n.link, a.Mode, a.UID, a.GID, a.Links, a.Device, a.Number, a.Represents,
		a.Size, a.Sectors, a.Accessed, a.Modified, a.Changed, n.foreign, n.SystemType(), n.HiddenExtended(),
	}
}

func (b *Base) remoteNode(parent *Node, guest string, s status) *Node {
	n := b.newNode(parent, guest, world.RemoteHost, Attributes{
		s.Mode, s.UID, s.GID, s.Links, s.Device, s.Number, s.Represents, s.Size, s.Sectors, s.Accessed, s.Modified, s.Changed, nil,
	})
	n.link, n.foreign, n.lower.systemType, n.lower.extended = s.Link, s.Foreign, s.SystemType, s.Extended
	return n
}

// SystemType returns the type of the host's file system that holds a file, as statfs gives it, or zero.
func (n *Node) SystemType() int64 {
	var st unix.Statfs_t
	switch {
	case n.HostPath() == "":
		return 0
	case n.lower.base.remote != nil:
		return n.lower.systemType
	case unix.Statfs(n.HostPath(), &st) != nil:
		return 0
	}
	return st.Type
}

// ask puts a question about a path or a listing to the remote.
func (b *Base) ask(topic world.Topic, guest string) (found []status, err error) {
	answer := b.remote(world.Question{Topic: topic, Path: guest})
	if answer.Errno != 0 {
		return nil, answer.Errno
	}
	if gob.NewDecoder(bytes.NewReader(answer.Data)).Decode(&found) != nil {
		return nil, syscall.EIO
	}
	return found, nil
}

// findRemote is hostNode for a Base whose files are elsewhere.
func (b *Base) findRemote(parent *Node, guest string) *Node {
	if found, _ := b.ask(world.Status, guest); len(found) == 1 {
		return b.remoteNode(parent, guest, found[0])
	}
	return nil
}

// listRemote returns the names of a directory in the order of its entries, and learns their files as well.
func (b *Base) listRemote(dir *Node) (names []string, err error) {
	found, err := b.ask(world.Listing, dir.lower.guest)
	for _, s := range found {
		names = append(names, s.Name)
		dir.lower.children.LoadOrStore(s.Name, b.remoteNode(dir, path.Join(dir.lower.guest, s.Name), s))
	}
	return names, err
}

// read returns the contents of a regular file.
func (h *hostFile) read() ([]byte, error) {
	if h.base.remote == nil {
		return readHostFile(h.host)
	}
	answer := h.base.remote(world.Question{Topic: world.Contents, Path: h.guest})
	if answer.Errno != 0 {
		return nil, answer.Errno
	}
	return answer.Data, nil
}

// Answer tells the Base of another machine about a file. It tells only of what the guest may read or run.
func (b *Base) Answer(q world.Question) ([]byte, error) {
	n, err := b.reachable(q.Path)
	if err != nil {
		return nil, err
	}
	switch {
	case q.Topic == world.Status:
		return encodeStatuses([]Entry{{Node: n}})
	case q.Topic == world.Listing && n.IsDir() && n.rights()&Read != 0:
		entries, err := n.lower.listing()
		if err != nil {
			return nil, err
		}
		return encodeStatuses(slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Node.HostPath() == "" }))
	case q.Topic == world.Contents && n.IsRegular() && n.rights()&(Read|Execute) != 0:
		file, err := n.lower.file()
		if err != nil {
			return nil, err
		}
		return file.Data, nil
	}
	return nil, syscall.EACCES
}

// reachable returns the host's file at a clean path that is free of links, if the guest may walk to it.
func (b *Base) reachable(guest string) (*Node, error) {
	if !path.IsAbs(guest) || path.Clean(guest) != guest {
		return nil, syscall.ENOENT
	}
	n := b.root
	for name := range strings.SplitSeq(guest[1:], "/") {
		if !n.IsDir() || n.lower == nil || n.rights()&Execute == 0 {
			return nil, syscall.EACCES
		}
		if n = b.child(n, name); n == nil {
			return nil, syscall.ENOENT
		}
	}
	if n.HostPath() == "" {
		return nil, syscall.ENOENT // the other Base makes these itself
	}
	return n, nil
}

func encodeStatuses(entries []Entry) ([]byte, error) {
	statuses := make([]status, len(entries))
	for i, e := range entries {
		statuses[i] = statusOf(e.Node)
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(statuses)
	return data.Bytes(), err
}
