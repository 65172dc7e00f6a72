// Package ktest reads and writes the test files of KLEE.
package ktest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/binexec/binexec/cfgrecover/hostfile"
	"github.com/binexec/binexec/posixmodel/world"
)

// Extension ends the name of a test file.
const Extension = ".ktest"

// MaxSize bounds a file that is read.
const MaxSize = 64 << 20

const (
	magic, oldMagic = "KTEST", "BOUT\n"
	version         = 3
)

// A Test is a command line with KLEE's words for symbolic input, and a value for each symbolic object.
type Test struct {
	Words   []string // the program first
	Objects []Object
}

// An Object is a named piece of input.
type Object struct {
	Name string
	Data []byte
}

// IsName reports whether a path is named as a test file.
func IsName(path string) bool { return strings.HasSuffix(path, Extension) }

// List returns the test file that a path names, or those of a directory, and else nothing.
func List(path string) (paths []string) {
	entries, err := os.ReadDir(path)
	if err != nil && IsName(path) {
		return []string{path}
	}
	for _, entry := range entries {
		if IsName(entry.Name()) && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	return paths
}

// Load returns the run that a test file stands for. Its errors name the file.
func Load(path string) (in world.Input, err error) {
	var t *Test
	data, err := hostfile.Read(path, MaxSize)
	if err == nil {
		t, err = Parse(data)
	}
	if err == nil {
		in, err = t.Input()
	}
	if err != nil {
		return in, fmt.Errorf("%s %w", path, err)
	}
	return in, nil
}

// Parse reads a test from data, which it keeps. Like all errors about a test, its errors go on from the file's name.
func Parse(data []byte) (*Test, error) {
	const mostEntries = 1 << 16
	if !bytes.HasPrefix(data, []byte(magic)) && !bytes.HasPrefix(data, []byte(oldMagic)) {
		return nil, errors.New("is no test of KLEE's: it does not start with " + magic)
	}
	r, t := reader{rest: data[len(magic):]}, new(Test)
	found := r.number()
	if found > version {
		return nil, fmt.Errorf("has version %d of KLEE's format, and binexec reads up to %d", found, version)
	}
	words := r.number()
	for i := uint32(0); i < min(words, mostEntries) && !r.isCut; i++ {
		t.Words = append(t.Words, string(r.bytes()))
	}
	if found >= 2 {
		r.take(8) // two counts that KLEE no longer uses
	}
	objects := r.number()
	for i := uint32(0); i < min(objects, mostEntries) && !r.isCut; i++ {
		t.Objects = append(t.Objects, Object{string(r.bytes()), r.bytes()})
	}
	switch {
	case r.isCut:
		return nil, errors.New("is cut short")
	case max(words, objects) > mostEntries:
		return nil, fmt.Errorf("has more than %d words or objects", mostEntries)
	}
	return t, nil
}

type reader struct {
	rest  []byte
	isCut bool
}

func (r *reader) take(n uint32) (data []byte) {
	if r.isCut = r.isCut || int(n) > len(r.rest); !r.isCut {
		data, r.rest = r.rest[:n:n], r.rest[n:]
	}
	return data
}

func (r *reader) number() uint32 {
	if data := r.take(4); !r.isCut {
		return binary.BigEndian.Uint32(data)
	}
	return 0
}

func (r *reader) bytes() []byte { return r.take(r.number()) }

// Encode returns the test's file.
func (t *Test) Encode() []byte {
	data := []byte(magic)
	number := func(n int) { data = binary.BigEndian.AppendUint32(data, uint32(n)) }
	text := func(s string) { number(len(s)); data = append(data, s...) }
	number(version)
	number(len(t.Words))
	for _, word := range t.Words {
		text(word)
	}
	number(0)
	number(0)
	number(len(t.Objects))
	for _, o := range t.Objects {
		text(o.Name)
		text(string(o.Data))
	}
	return data
}
