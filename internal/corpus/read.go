package corpus

import (
	"cmp"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/ktest"
	"github.com/binexec/binexec/internal/world"
)

// mostBytes bounds what is read from corpora, since it all waits in memory.
const mostBytes = 512 << 20

// A Reader finds the inputs in corpora, and offers each content once.
type Reader struct {
	MaxSize  int
	File     string // the name of the input among a case's files, or "" for standard input
	Offer    func(path string, data []byte)
	PassOver func(path, reason string)

	mutex sync.Mutex
	seen  map[digest]bool
	size  int
}

// Know keeps an input from being offered. It is safe to call while the reader is in use.
func (r *Reader) Know(data []byte) (isNew bool) {
	sum := sha1.Sum(data)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.seen == nil {
		r.seen = map[digest]bool{}
	}
	isNew = !r.seen[sum]
	r.seen[sum] = true
	return isNew
}

func (r *Reader) offer(path string, data []byte) {
	if r.Know(data) {
		r.Offer(path, data)
	}
}

type input struct {
	path string
	data []byte
}

// A walk collects the inputs below one path.
type walk struct {
	*Reader
	inputs  []input
	visited map[string]bool
}

// Read takes a file, a tree of them, or what binexec or afl-fuzz wrote. It offers
// the smallest inputs first, and returns how many it found.
func (r *Reader) Read(path string) (int, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	w := &walk{Reader: r, visited: map[string]bool{}}
	if !info.IsDir() {
		w.file(path)
	} else if err := w.dir(path); err != nil {
		return 0, err
	}
	slices.SortStableFunc(w.inputs, func(a, b input) int { return cmp.Compare(len(a.data), len(b.data)) })
	for _, in := range w.inputs {
		r.offer(in.path, in.data)
	}
	return len(w.inputs), nil
}

func (w *walk) dir(path string) error {
	// Links may lead in a circle.
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err != nil || w.visited[resolved] {
		return err
	}
	w.visited[resolved] = true

	switch {
	case exists(filepath.Join(path, "case.json")):
		w.storedCase(path)
		return nil
	case exists(filepath.Join(path, "cases")) && (exists(filepath.Join(path, "summary.json")) || exists(filepath.Join(path, DictionaryName))):
		w.entries(path, DirName, "cases")
		return nil
	case isFuzzer(path):
		w.entries(path, queueDir)
		return nil
	}
	if tests := ktest.List(path); len(tests) > 0 && isKLEEs(path) {
		for _, test := range tests {
			w.file(test)
		}
		return nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		w.entry(filepath.Join(path, entry.Name()))
	}
	return err
}

// isKLEEs tells a directory that KLEE wrote, whose other files are logs, from a corpus with some tests in it.
func isKLEEs(dir string) bool {
	return exists(filepath.Join(dir, "messages.txt")) || exists(filepath.Join(dir, "run.stats"))
}

// entries reads those of some names that exist.
func (w *walk) entries(dir string, names ...string) {
	for _, name := range names {
		if path := filepath.Join(dir, name); exists(path) {
			w.entry(path)
		}
	}
}

func (w *walk) entry(path string) {
	name := filepath.Base(path)
	if strings.HasPrefix(name, ".") {
		return // the state of a fuzzer, or of git
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if err := w.dir(path); err != nil {
			w.PassOver(path, unreadable(err).Error())
		}
	} else if stem, _, _ := strings.Cut(name, "."); strings.EqualFold(stem, "readme") {
		w.PassOver(path, "is a README; name it with --in if it is an input")
	} else {
		w.file(path)
	}
}

func (w *walk) file(path string) {
	if data, err := w.content(path); err != nil {
		w.PassOver(path, err.Error())
	} else {
		w.keep(path, data)
	}
}

func (w *walk) content(path string) ([]byte, error) {
	if !ktest.IsName(path) {
		return readFile(path, w.MaxSize)
	}
	data, err := readFile(path, ktest.MaxSize)
	if err != nil {
		return nil, err
	}
	return ktest.Raw(data, w.File != "")
}

func (w *walk) storedCase(dir string) {
	c, err := casestore.Load(dir)
	if err != nil {
		w.PassOver(dir, "is damaged: "+err.Error())
		return
	}
	w.keep(dir, rawInput(c.Input, w.File))
}

// rawInput picks the bytes of a whole run that stand for a fuzzer's input: standard input, or with @@
// the file of that name or else the first that ends an argument. Either stands in for the other.
func rawInput(in world.Input, file string) []byte {
	if file == "" && len(in.Stdin) > 0 {
		return in.Stdin
	}
	for _, word := range slices.Concat([]string{file}, in.Argv[min(1, len(in.Argv)):]) {
		for _, f := range in.Files {
			if strings.HasSuffix(word, f.Path) && f.Mode&syscall.S_IFMT == syscall.S_IFREG {
				return f.Data
			}
		}
	}
	return in.Stdin
}

func (w *walk) keep(path string, data []byte) {
	if err := checkSize(int64(len(data)), w.MaxSize); err != nil {
		w.PassOver(path, err.Error())
	} else if w.size+len(data) > mostBytes {
		w.PassOver(path, fmt.Sprintf("would take the inputs past %d MiB", mostBytes>>20))
	} else {
		w.inputs, w.size = append(w.inputs, input{path, data}), w.size+len(data)
	}
}

var errMissing = errors.New("is gone, or a link to nothing")

// readFile's errors complete a sentence that starts with the path.
func readFile(path string, maxSize int) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, unreadable(err)
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("is not a regular file")
	}
	if err := checkSize(info.Size(), maxSize); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(maxSize)+1))
	if err != nil {
		return nil, unreadable(err)
	}
	return data, checkSize(int64(len(data)), maxSize)
}

func checkSize(size int64, maxSize int) error {
	switch {
	case size == 0:
		return errors.New("is empty")
	case size > int64(maxSize):
		return fmt.Errorf("is larger than --max-size, %d bytes", maxSize)
	}
	return nil
}

func unreadable(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errMissing
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}
