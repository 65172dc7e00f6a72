package world

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"syscall"
)

// Linux's limits on the bytes of a file's name, and of a path.
const (
	MaxName = 255
	MaxPath = 4095
)

// Type returns the file's type, such as syscall.S_IFDIR.
func (f File) Type() uint32 { return f.Mode & syscall.S_IFMT }

// Permissions returns the part of the mode that chmod sets.
func (f File) Permissions() uint32 { return f.Mode &^ syscall.S_IFMT }

// TypeName returns a noun for the file's type.
func (f File) TypeName() string {
	switch f.Type() {
	case syscall.S_IFREG:
		return "file"
	case syscall.S_IFDIR:
		return "directory"
	case syscall.S_IFLNK:
		return "symlink"
	case syscall.S_IFIFO:
		return "fifo"
	case syscall.S_IFSOCK:
		return "socket"
	case syscall.S_IFCHR:
		return "character device"
	case syscall.S_IFBLK:
		return "block device"
	}
	return "file of unknown type"
}

// SortFiles sorts files by path, which puts every directory before its contents.
func SortFiles(files []File) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// Tree returns files in order, with the directories that they imply (of mode 0755).
// It fails unless creating them one by one would stay inside an empty working directory, and fit there.
func Tree(files []File) ([]File, error) {
	types := make(map[string]uint32, len(files))
	size := 0
	for _, f := range files {
		if size += len(f.Data); size > ScratchSize {
			return nil, fmt.Errorf("the files hold more than the working directory's %d MiB", ScratchSize>>20)
		}
		if len(f.Path) > MaxPath || slices.ContainsFunc(strings.Split(f.Path, "/"), func(name string) bool { return len(name) > MaxName }) {
			return nil, fmt.Errorf("file name %+.40q... is too long: Linux allows %d bytes for a name, and %d for a path", f.Path, MaxName, MaxPath)
		}
		if !isBelow(f.Path) {
			return nil, fmt.Errorf("file name %+q is not a plain path below the working directory", f.Path)
		}
		if _, twice := types[f.Path]; twice {
			return nil, fmt.Errorf("file %+q is given twice", f.Path)
		}
		types[f.Path] = f.Type()
	}
	tree := slices.Clone(files)
	for _, f := range files {
		for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
			if kind, known := types[dir]; known && kind != syscall.S_IFDIR {
				return nil, fmt.Errorf("file %+q lies below %+q, which is not a directory", f.Path, dir)
			} else if known {
				break // its own parents are seen to
			}
			types[dir] = syscall.S_IFDIR
			tree = append(tree, File{Path: dir, Mode: syscall.S_IFDIR | 0o755})
		}
		if len(tree) >= ScratchFiles {
			return nil, fmt.Errorf("there are more files and directories than the working directory's %d", ScratchFiles-1)
		}
	}
	SortFiles(tree)
	return tree, nil
}

func isBelow(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." || part == ".." || strings.Contains(part, "\x00") {
			return false
		}
	}
	return true
}

// A Form is a type that a symbolic file may have.
type Form struct {
	Type uint32 // such as syscall.S_IFDIR
	Link string
}
