package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// A notifier drives an inotify descriptor, by comparing files with how it last saw them. It is immutable.
type notifier struct {
	inert
	watches []watch  // by their number, less one
	removed []uint32 // the numbers whose IN_IGNORED is unread
}

type watch struct {
	node    *vfs.Node // nil once it is removed
	events  uint32
	seen    vfs.Attributes
	version int
}

func (c *call) inotifyInit() (uint64, error) { return c.openEventFile(new(notifier), c.int(0)) }

func (c *call) inotifyAddWatch(f *openFile) (uint64, error) {
	d, ok := f.driver.(*notifier)
	events, flags := uint32(c.int(2)), 0
	if !ok || events&unix.IN_ALL_EVENTS == 0 {
		return 0, syscall.EINVAL
	} else if events&unix.IN_DONT_FOLLOW != 0 {
		flags = unix.AT_SYMLINK_NOFOLLOW
	}
	c.args[0] = workDir(c)
	n, err := c.find(flags)
	if err == nil {
		err = c.fs.Check(n, vfs.Read)
	}
	if err != nil {
		return 0, err
	}
	if events&^unix.IN_DONT_FOLLOW != unix.IN_MODIFY || !n.IsRegular() {
		c.approximate("events other than writes to a regular file")
	}
	index := slices.IndexFunc(d.watches, func(w watch) bool { return w.node != nil && w.node.Is(n) })
	if index < 0 {
		index = len(d.watches)
	}
	c.change(f).driver = &notifier{watches: replaced(d.watches, index, watch{n, events, c.fs.Stat(n), c.fs.Version(n)}), removed: d.removed}
	return uint64(index + 1), nil
}

func (c *call) inotifyRemoveWatch(f *openFile) (uint64, error) {
	d, ok := f.driver.(*notifier)
	index := c.int(1) - 1
	if !ok || index < 0 || index >= len(d.watches) || d.watches[index].node == nil {
		return 0, syscall.EINVAL
	}
	if d.firstChanged(c.Kernel) >= 0 {
		c.approximate("a watch with unread events")
	}
	c.change(f).driver = &notifier{watches: replaced(d.watches, index, watch{}), removed: appended(d.removed, uint32(index+1))}
	return 0, nil
}

func (d *notifier) firstChanged(k *Kernel) int {
	return slices.IndexFunc(d.watches, func(w watch) bool {
		if w.node == nil {
			return false
		}
		now := k.fs.Stat(w.node)
		return k.fs.Version(w.node) != w.version || now != w.seen && (w.events&unix.IN_ALL_EVENTS != unix.IN_MODIFY || now.Links == 0 || now.Modified != w.seen.Modified)
	})
}

func (d *notifier) ready(k *Kernel, _ *openFile) int16 {
	if d.firstChanged(k) < 0 && len(d.removed) == 0 {
		return 0
	}
	return unix.POLLIN
}

func (d *notifier) read(c *call, f *openFile, _ position, size int64) (memory.Bytes, error) {
	index := d.firstChanged(c.Kernel)
	switch {
	case index < 0 && len(d.removed) == 0:
		return memory.Bytes{}, c.awaitInput(f)
	case size < unix.SizeofInotifyEvent:
		return memory.Bytes{}, syscall.EINVAL
	case len(d.watches) > 1:
		c.approximate("the order of events on several watches")
	}
	if len(d.removed) > 0 {
		c.change(f).driver = &notifier{watches: d.watches, removed: d.removed[1:]}
		return memory.Bytes{Data: bytesOf(&[4]uint32{d.removed[0], unix.IN_IGNORED})}, nil
	}
	w := d.watches[index]
	now := c.fs.Stat(w.node)
	if !w.node.IsRegular() || w.events&unix.IN_MODIFY == 0 || now.Links != w.seen.Links || now.Mode != w.seen.Mode {
		return memory.Bytes{}, unsupported("an inotify event other than IN_MODIFY")
	}
	w.seen, w.version = now, c.fs.Version(w.node)
	c.change(f).driver = &notifier{watches: replaced(d.watches, index, w)}
	return memory.Bytes{Data: bytesOf(&[4]uint32{uint32(index + 1), unix.IN_MODIFY})}, nil
}
