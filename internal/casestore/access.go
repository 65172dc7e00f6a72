package casestore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Access says who may read what an output directory holds. It is the mode of a new directory, before the umask.
type Access fs.FileMode

// Private is for results that may hold a core's bytes.
const (
	Shared  Access = 0o777
	Private Access = 0o700
)

// AccessOf goes by cases/, which is always ours, while the directory itself may be the user's.
func AccessOf(dir string) Access {
	if info, err := os.Stat(filepath.Join(dir, casesDir)); err == nil && info.Mode()&0o077 == 0 {
		return Private
	}
	return Shared
}

// Dir returns the mode of a new directory.
func (a Access) Dir() fs.FileMode { return fs.FileMode(a) }

// File returns the mode of a new file.
func (a Access) File() fs.FileMode { return fs.FileMode(a) &^ 0o111 }

// MakePrivate closes to other users what an earlier run has written, and all that is written from now on.
// The directory itself is closed too, unless it holds something else.
func (s *Store) MakePrivate() error {
	entries, err := os.ReadDir(s.dir)
	own := slices.DeleteFunc(slices.Clone(entries), func(e fs.DirEntry) bool { return !isOwnName(e.Name()) })
	if err == nil && len(own) == len(entries) {
		_ = s.lock.Chmod(Private.Dir()) // it may be another user's, and what it holds is closed anyway
	}
	for _, e := range own {
		err = errors.Join(err, filepath.WalkDir(filepath.Join(s.dir, e.Name()), closeEntry))
	}
	if err != nil {
		return fmt.Errorf("making %s private: %w", s.dir, err)
	}
	return nil
}

func isOwnName(name string) bool {
	return slices.Contains([]string{casesDir, summaryFile, "resume", "report.html"}, name) ||
		strings.HasPrefix(name, "coverage.") || strings.HasSuffix(name, ".drcov")
}

func closeEntry(path string, e fs.DirEntry, err error) error {
	switch {
	case err != nil || e.Type() == fs.ModeSymlink:
		return err
	case e.IsDir():
		return os.Chmod(path, Private.Dir())
	}
	return os.Chmod(path, Private.File())
}
