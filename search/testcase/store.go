// Package testcase reads and writes an output directory: its cases, summary and coverage.
package testcase

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/cfgrecover/hostfile"
)

// Format is the version of the directory's layout and of its JSON files.
const Format = 1

const (
	casesDir = "cases"
	// partialPrefix marks what is being written; it gets its real name once it is whole.
	partialPrefix = ".partial-"
)

// A Store is an output directory that is being written. It is safe for concurrent use.
type Store struct {
	dir    string
	lock   hostfile.Lock
	mutex  sync.Mutex // held while a case is written
	latest atomic.Int64

	prepared sync.Once
	root     string // of its cases
}

// Create makes an output directory, or takes an empty one. Without a name it takes the first free binexec-out-N.
func Create(dir string) (*Store, error) { return Shared.Create(dir) }

// Create is like the function, for results with this access.
func (a Access) Create(dir string) (*Store, error) {
	for n := 0; dir == ""; n++ {
		name := fmt.Sprintf("binexec-out-%d", n)
		if err := os.Mkdir(name, a.Dir()); err == nil {
			dir = name
		} else if !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("making the output directory: %w; name another with --out", err)
		}
	}
	_ = os.MkdirAll(filepath.Dir(filepath.Clean(dir)), Shared.Dir()) // the next call reports a failure
	if err := os.MkdirAll(dir, a.Dir()); err != nil {
		return nil, fmt.Errorf("making the output directory: %w", err)
	}
	// Making cases/ claims the directory, also against another search that starts now.
	err := fs.ErrExist
	if !hostfile.Has(dir, summaryFile) {
		err = os.Mkdir(filepath.Join(dir, casesDir), a.Dir())
	}
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s holds results already; name another directory with --out, go on with --resume, or remove it", dir)
	} else if err != nil {
		return nil, fmt.Errorf("making the output directory: %w", err)
	}
	return locked(dir)
}

// Reopen takes up an output directory again. Cases are numbered on from its last.
func Reopen(dir string) (*Store, error) {
	if dir == "" {
		return nil, errors.New("--resume: name the directory to go on from with --out")
	}
	if _, err := os.Stat(filepath.Join(dir, casesDir)); err != nil {
		return nil, fmt.Errorf("--resume: %s holds no results; leave --resume out to start a search there", dir)
	}
	s, err := locked(dir)
	if err != nil {
		return nil, err
	}
	cases, err := List(dir)
	if err != nil {
		s.Close()
		return nil, err
	}
	for _, name := range cases {
		s.latest.Store(int64(max(s.Latest(), Number(name))))
	}
	RemovePartial(dir)
	return s, nil
}

// locked keeps other searches out until Close.
func locked(dir string) (*Store, error) {
	lock, err := hostfile.LockDir(dir)
	if errors.Is(err, hostfile.ErrLocked) {
		return nil, fmt.Errorf("another search is writing to %s; wait for it, or name another directory with --out", dir)
	} else if err != nil {
		return nil, err
	}
	return &Store{dir: dir, lock: lock}, nil
}

// Close lets another search take up the directory.
func (s *Store) Close() { s.lock.Close() }

// Number returns that of a case's directory, or zero if it has none.
func Number(dir string) int {
	number, _ := strconv.Atoi(filepath.Base(dir))
	return number
}

// Latest returns the number of the last case that was written, or zero.
func (s *Store) Latest() int { return int(s.latest.Load()) }

// Dir returns the directory's name.
func (s *Store) Dir() string { return s.dir }

// Add writes a case under the next number, and returns its directory. The case is whole or absent.
func (s *Store) Add(c *Case) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.prepared.Do(func() { s.prepareToMove(c) })
	c.Root = s.root
	partial := filepath.Join(s.dir, partialPrefix+"case")
	dir := filepath.Join(s.dir, casesDir, fmt.Sprintf("%06d", s.Latest()+1))
	err := c.write(partial, AccessOf(s.dir))
	if err == nil {
		err = os.Rename(partial, dir)
	}
	if err != nil {
		os.RemoveAll(partial)
		return "", fmt.Errorf("writing %s: %w", dir, err)
	}
	s.latest.Add(1)
	return dir, nil
}

// WriteFile replaces a file of the directory in one step.
func (s *Store) WriteFile(name string, data []byte) error { return WriteOutput(s.dir, name, data) }

// List returns the case that a path names, or the cases of an output directory or of its cases/, in order.
func List(path string) ([]string, error) {
	if filepath.Base(path) == caseFile {
		path = filepath.Dir(path)
	}
	if hostfile.Has(path, caseFile) {
		return []string{path}, nil
	}
	isOutput := false
	if _, err := os.Stat(filepath.Join(path, casesDir)); err == nil {
		path, isOutput = filepath.Join(path, casesDir), true
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), partialPrefix) {
			continue
		}
		dir := filepath.Join(path, entry.Name())
		// In cases/, a directory without its case.json is a damaged case, for Load to report.
		if hostfile.Has(dir, caseFile) || isOutput && entry.IsDir() {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 && !isOutput {
		return nil, fmt.Errorf("%s is neither a case nor a directory of cases: it has no %s and no %s/", path, caseFile, casesDir)
	}
	slices.SortStableFunc(dirs, func(a, b string) int { return len(a) - len(b) })
	return dirs, nil
}
