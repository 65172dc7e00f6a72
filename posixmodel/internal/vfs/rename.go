package vfs

import (
	"cmp"
	"syscall"
)

// holds reports whether dir is ancestor or lies below it.
func (fs *FS) holds(ancestor, dir *Node) bool {
	for ; dir != nil; dir = fs.current(dir).parent {
		if dir.Is(ancestor) {
			return true
		}
	}
	return false
}

// Rename moves a name. A file at the new place goes, if replace is set.
func (fs *FS) Rename(from, to Place, replace bool) error {
	if err := fs.checkRenamePlaces(from, to, replace); err != nil || from.Node.Is(to.Node) {
		return err
	}
	isDir := from.Node.IsDir()
	err := fs.checkRemove(from, isDir)
	if to.Node == nil {
		err = cmp.Or(err, fs.checkCreate(to, isDir))
	} else {
		err = cmp.Or(err, fs.checkRemove(to, isDir))
	}
	if isDir && !from.Dir.Is(to.Dir) {
		err = cmp.Or(err, fs.Check(from.Node, Write)) // its ".." changes
	}
	if to.Node != nil {
		err = cmp.Or(err, fs.checkEmpty(to.Node))
	}
	if err != nil {
		return err
	}
	if to.Node != nil {
		fs.unlink(to)
	}
	fs.detach(from)
	fs.attach(to, from.Node)
	return nil
}

// Exchange swaps the files of two names.
func (fs *FS) Exchange(x, y Place) error {
	switch {
	case !x.Dir.sameMount(y.Dir):
		return syscall.EXDEV
	case !x.IsProper() || !y.IsProper():
		return syscall.EBUSY
	case x.Dir.readOnly:
		return syscall.EROFS
	case x.Node == nil || y.Node == nil:
		return syscall.ENOENT
	case x.Slash && !x.Node.IsDir(), y.Slash && !y.Node.IsDir():
		return syscall.ENOTDIR
	case fs.holds(x.Node, y.Dir), fs.holds(y.Node, x.Dir):
		return syscall.EINVAL
	case x.Node.Is(y.Node):
		return nil
	}
	for _, at := range []Place{x, y} {
		err := fs.checkRemove(at, at.Node.IsDir())
		if err == nil && at.Node.IsDir() && !x.Dir.Is(y.Dir) {
			err = fs.Check(at.Node, Write) // its ".." changes
		}
		if err != nil {
			return err
		}
	}
	fs.detach(x)
	fs.detach(y)
	fs.attach(y, x.Node)
	fs.attach(x, y.Node)
	return nil
}

func (fs *FS) checkRenamePlaces(from, to Place, replace bool) error {
	switch {
	case !from.Dir.sameMount(to.Dir):
		return syscall.EXDEV
	case !from.IsProper(), !to.IsProper() && replace:
		return syscall.EBUSY
	case !to.IsProper():
		return syscall.EEXIST
	case from.Dir.readOnly:
		return syscall.EROFS
	case from.Node == nil:
		return syscall.ENOENT
	case to.Node != nil && !replace:
		return syscall.EEXIST
	case !from.Node.IsDir() && (from.Slash || to.Slash):
		return syscall.ENOTDIR
	case fs.holds(from.Node, to.Dir):
		return syscall.EINVAL
	case to.Node != nil && fs.holds(to.Node, from.Dir):
		return syscall.ENOTEMPTY
	}
	return nil
}
