// Package corpus reads and writes what fuzzers keep on disk: corpora, dictionaries and AFL++'s sync directories.
package corpus

import (
	"crypto/rand"
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/search/testcase"
)

// MaxSize is the largest input that AFL++ takes.
const MaxSize = 1 << 20

// The entries of an output directory.
const (
	DirName        = "corpus"
	DictionaryName = "dictionary.txt"
)

// partialPrefix marks a file that is being written.
const partialPrefix = ".partial-"

type digest [sha1.Size]byte

// A Dir is a flat corpus, in which each input is named by its SHA-1 as libFuzzer does. It is safe for concurrent use.
type Dir struct{ path string }

// Create makes the corpus of an output directory.
func Create(out string) (*Dir, error) {
	d := &Dir{filepath.Join(out, DirName)}
	if err := os.MkdirAll(d.path, testcase.AccessOf(out).Dir()); err != nil {
		return nil, fmt.Errorf("making the corpus: %w", err)
	}
	return d, nil
}

// Path returns the directory's name.
func (d *Dir) Path() string { return d.path }

// Add writes an input. The empty one is left out: AFL++ refuses it, and libFuzzer tries it anyway.
func (d *Dir) Add(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	sum := sha1.Sum(data)
	return publish(filepath.Join(d.path, hex.EncodeToString(sum[:])), data)
}

// Inputs returns the means to read each input later, the oldest first. That gives nil if it cannot.
func (d *Dir) Inputs() (reads []func() []byte, err error) {
	entries, err := os.ReadDir(d.path)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortStableFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range files {
		path := filepath.Join(d.path, info.Name())
		reads = append(reads, func() []byte {
			if data, err := readFile(path, MaxSize); err == nil {
				return data
			}
			return nil
		})
	}
	return reads, err
}

// removePartial clears away what a run that was killed was writing.
func removePartial(dir string) {
	entries, _ := os.ReadDir(dir) // what stays only takes room
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), partialPrefix) {
			os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// publish makes a file appear whole. Fuzzers read every entry of its directory,
// hidden ones too, so it is written in the directory above.
func publish(path string, data []byte) error {
	partial := filepath.Join(filepath.Dir(filepath.Dir(path)), partialPrefix+rand.Text())
	err := os.WriteFile(partial, data, 0o666)
	if err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		os.Remove(partial)
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
