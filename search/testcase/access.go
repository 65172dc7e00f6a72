package testcase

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

// AccessOfCopies returns the access for what is made from some output directories, their cases or the files of those.
func AccessOfCopies(paths []string) Access {
	const deepest = 4 // OUT/cases/N/files/A
	for _, path := range paths {
		path, _ = filepath.Abs(path)
		for range deepest + 1 {
			if AccessOf(path) == Private {
				return Private
			}
			path = filepath.Dir(path)
		}
	}
	return Shared
}

// Open makes an output directory with this access, or takes one up again.
func (a Access) Open(dir string, resumes bool) (*Store, error) {
	if !resumes {
		return a.Create(dir)
	}
	s, err := Reopen(dir)
	if err == nil && a == Private {
		if err = s.MakePrivate(); err != nil {
			s.Close()
		}
	}
	return s, err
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
