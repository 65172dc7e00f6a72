// Package corpus reads the inputs that a search starts from: earlier cases, KLEE's tests and fuzzers' corpora.
// It also writes what fuzzers keep on disk: corpora, dictionaries and AFL++'s sync directories.
package corpus

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/binexec/binexec/search/testcase"
)

// MaxSize is the largest input that AFL++ takes.
const MaxSize = 1 << 20

// The entries of an output directory.
const (
	DirName        = "corpus"
	DictionaryName = "dictionary.txt"
)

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
	return publish(d.path, hex.EncodeToString(sum[:]), data)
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
			data, _ := readFile(path, MaxSize)
			return data
		})
	}
	return reads, err
}

// publish makes a file appear whole. Fuzzers read every entry of its directory,
// hidden ones too, so it is written in the directory above.
func publish(dir, name string, data []byte) error {
	return testcase.WriteOutput(filepath.Dir(dir), filepath.Join(filepath.Base(dir), name), data)
}
