package checkpoint

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/binexec/binexec/cfgrecover/hostfile"
	"github.com/binexec/binexec/search/checkpoint/codec"
	"github.com/binexec/binexec/search/testcase"
)

// format is the version of checkpoint.json's frame. The state within it is its owner's.
const format = 1

// Version is that of the states. Each holds it in a field "version".
const Version = 1

// The most bytes that are read of the index, and of a file that it lists.
const maxIndexSize, maxFileSize = 256 << 20, 1 << 30

const (
	indexFile   = "checkpoint.json"
	fileSuffix  = ".data"
	partialMark = ".partial"
)

// A Dir holds one checkpoint, and the files that it lists. It is safe for concurrent use.
type Dir struct {
	path   string
	access testcase.Access

	mutex sync.Mutex
	held  map[string]int // the files that were put, and since then neither listed nor released
}

// In returns the place of an output directory's checkpoint. Nothing is made until it is written to.
func In(out string) *Dir { return at(filepath.Join(out, "resume"), testcase.AccessOf(out)) }

// At is like In, for any directory.
func At(path string) *Dir { return at(path, testcase.Shared) }

func at(path string, access testcase.Access) *Dir {
	return &Dir{path: path, access: access, held: map[string]int{}}
}

// Sub returns the place of a further checkpoint.
func (d *Dir) Sub(name string) *Dir { return at(filepath.Join(d.path, name), d.access) }

type index struct {
	Format   int             `json:"format"`
	Identity Identity        `json:"identity"`
	State    json.RawMessage `json:"state"`
}

// Save replaces the checkpoint in one step. It then removes the files that it does not list,
// but for those that have been put too lately for any checkpoint to list them.
func (d *Dir) Save(identity Identity, state any, files []string) error {
	encoded, err := json.Marshal(state)
	if err != nil {
		return err
	}
	if encoded, err = json.Marshal(index{format, identity, encoded}); err != nil {
		return err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if err := d.write(indexFile, append(encoded, '\n')); err != nil {
		return err
	}
	listed := map[string]bool{}
	for _, name := range files {
		listed[name] = true
		d.release(name)
	}
	entries, _ := os.ReadDir(d.path) // what stays only takes room
	for _, e := range entries {
		if name := e.Name(); strings.HasSuffix(name, fileSuffix) && !listed[name] && d.held[name] == 0 {
			os.Remove(filepath.Join(d.path, name))
		}
	}
	return nil
}

// Load reads the checkpoint into state, if there is one. It refuses one of another identity or Version.
func (d *Dir) Load(identity Identity, state any) (found bool, err error) {
	path := filepath.Join(d.path, indexFile)
	data, err := hostfile.Read(path, maxIndexSize)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("cannot resume: %s %w", path, err)
	}
	var saved index
	if err := json.Unmarshal(data, &saved); err != nil {
		return false, d.Damaged(err)
	}
	if saved.Format != format {
		return false, fmt.Errorf("cannot resume: %s has format %d, and this binexec reads format %d", path, saved.Format, format)
	}
	if what := identity.differenceFrom(saved.Identity); what != "" {
		return false, fmt.Errorf("cannot resume: %s changed since the search began; to start from its cases, give them to --in with another --out", what)
	}
	var header struct{ Version int }
	if err := json.Unmarshal(saved.State, &header); err == nil && header.Version != Version {
		return false, fmt.Errorf("cannot resume: the checkpoint has version %d, and this binexec reads version %d", header.Version, Version)
	}
	if err := json.Unmarshal(saved.State, state); err != nil {
		return false, d.Damaged(err)
	}
	return true, nil
}

// Discard removes the checkpoint, and those below it.
func (d *Dir) Discard() error { return os.RemoveAll(d.path) }

// Damaged returns the error for a checkpoint that makes no sense.
func (d *Dir) Damaged(cause error) error {
	return fmt.Errorf("cannot resume: the checkpoint is damaged (%w); remove %s to keep the cases and search afresh", cause, d.path)
}

// Unpack reads a value that the checkpoint holds, in its state or in a file.
func (d *Dir) Unpack(label codec.Label, data []byte, value any) error {
	if err := label.Unpack(data, value); err != nil {
		return d.Damaged(err)
	}
	return nil
}

// Put writes a file that never changes, and returns its name.
func (d *Dir) Put(data []byte) (name string, err error) {
	name = nameOf(data)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if err := d.write(name, data); err != nil {
		return "", err
	}
	d.held[name]++
	return name, nil
}

// Get reads a file of Put.
func (d *Dir) Get(name string) ([]byte, error) {
	data, err := hostfile.Read(filepath.Join(d.path, filepath.Base(name)), maxFileSize)
	if err == nil && nameOf(data) != name {
		err = errors.New("does not have the content that was written")
	}
	if err != nil {
		return nil, d.Damaged(fmt.Errorf("%q %w", name, err))
	}
	return data, nil
}

// Release says that a file is no longer needed. It stays for the sake of the present checkpoint, until the next.
func (d *Dir) Release(name string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.release(name)
}

func (d *Dir) release(name string) {
	if d.held[name]--; d.held[name] <= 0 {
		delete(d.held, name)
	}
}

func nameOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16]) + fileSuffix
}

func (d *Dir) write(name string, data []byte) error {
	err := os.MkdirAll(d.path, d.access.Dir())
	if err == nil {
		err = hostfile.Replace(filepath.Join(d.path, name), filepath.Join(d.path, partialMark), data, d.access.File())
	}
	if err != nil {
		return fmt.Errorf("saving the search: %w", err)
	}
	return nil
}
