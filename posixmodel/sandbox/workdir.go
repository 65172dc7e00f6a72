package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/posixmodel/world"
)

var errTooManyFiles = errors.New("the guest left too much behind")

func setFileTime(dir int, name string) error {
	at := unix.NsecToTimespec(world.FileTime().UnixNano())
	return unix.UtimesNanoAt(dir, name, []unix.Timespec{at, at}, unix.AT_SYMLINK_NOFOLLOW)
}

// createFiles fills an empty directory.
func createFiles(workDir *os.File, files []world.File) error {
	dir := int(workDir.Fd())
	tree, err := world.Tree(files) // which ensures that no path leads through a link or out
	if err != nil {
		return err
	}
	for _, f := range tree {
		if err := createFile(dir, f); err != nil {
			return fmt.Errorf("creating the %s %+q: %w", f.TypeName(), f.Path, err)
		}
	}
	// Children go first, since a directory's mode may close it.
	for _, f := range slices.Backward(tree) {
		err := setFileTime(dir, f.Path)
		if err == nil && f.Type() != unix.S_IFLNK {
			err = unix.Fchmodat(dir, f.Path, f.Permissions(), 0)
		}
		if err != nil {
			return fmt.Errorf("setting the mode and times of %+q: %w", f.Path, err)
		}
	}
	return setFileTime(dir, ".")
}

func createFile(dir int, f world.File) error {
	switch f.Type() {
	case unix.S_IFDIR:
		return unix.Mkdirat(dir, f.Path, 0o700)
	case unix.S_IFLNK:
		return unix.Symlinkat(string(f.Data), dir, f.Path)
	case unix.S_IFIFO, unix.S_IFSOCK:
		return unix.Mknodat(dir, f.Path, f.Type()|0o600, 0)
	case unix.S_IFREG:
		fd, err := unix.Openat(dir, f.Path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return err
		}
		file := os.NewFile(uintptr(fd), f.Path)
		_, err = file.Write(f.Data)
		return errors.Join(err, file.Close())
	}
	return errors.New("an ordinary user cannot make one")
}

// A collector reads a directory that nothing is changing any more.
type collector struct {
	files       []world.File
	budget      int64
	largestKept int64
}

func collectFiles(workDir *os.File, inputs []world.File) ([]world.File, error) {
	c := collector{budget: world.MaxLeftBehind, largestKept: world.MaxKept}
	for _, f := range inputs {
		c.largestKept = max(c.largestKept, int64(len(f.Data)))
	}
	if err := workDir.Chmod(0o700); err != nil {
		return nil, err
	}
	if err := c.readDir(workDir, "", 0); err != nil {
		return nil, err
	}
	world.SortFiles(c.files)
	return c.files, nil
}

func (c *collector) readDir(dir *os.File, prefix string, depth int) error {
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if err := c.read(int(dir.Fd()), prefix, name, depth); err != nil {
			return err
		}
	}
	return err
}

func (c *collector) read(dir int, prefix, name string, depth int) error {
	var st unix.Stat_t
	if err := unix.Fstatat(dir, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return err
	}
	f := world.File{Path: prefix + name, Mode: st.Mode}
	if c.budget -= int64(len(f.Path)) + st.Size; c.budget < 0 || depth > world.MaxDepth {
		return errTooManyFiles
	}
	var err error
	switch f.Type() {
	case unix.S_IFLNK:
		f.Data = make([]byte, st.Size)
		_, err = unix.Readlinkat(dir, name, f.Data)
	case unix.S_IFREG, unix.S_IFDIR:
		var file *os.File
		if file, err = openAsOwner(dir, name); err != nil {
			return err
		}
		defer file.Close()
		switch {
		case f.Type() == unix.S_IFDIR:
			err = c.readDir(file, f.Path+"/", depth+1)
		case st.Size > c.largestKept:
			f.Data, err = world.Digest(file)
		default:
			f.Data = make([]byte, st.Size)
			_, err = io.ReadFull(file, f.Data)
		}
	}
	c.files = append(c.files, f)
	return err
}

// openAsOwner opens a file or directory, whatever mode the guest gave it, and leaves it fit to be removed.
func openAsOwner(dir int, name string) (*os.File, error) {
	const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Openat(dir, name, flags|unix.O_DIRECTORY, 0)
	if errors.Is(err, unix.ENOTDIR) {
		fd, err = unix.Openat(dir, name, flags, 0)
	} else if err == nil {
		_ = unix.Fchmod(fd, 0o700) // if this matters, reading or removing the contents fails
	}
	if errors.Is(err, unix.EACCES) && unix.Fchmodat(dir, name, 0o700, 0) == nil {
		fd, err = unix.Openat(dir, name, flags, 0)
	}
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}
