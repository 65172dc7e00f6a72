package corpus

import (
	"cmp"
	"crypto/sha1"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/binexec/binexec/cfgrecover/hostfile"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/ktest"
)

// A Reader finds the inputs in corpora, and offers each content once.
type Reader struct {
	MaxSize int
	File    string // the name of the input among a case's files, or "" for standard input
	// Offer is given the means to read an input later, so that a corpus need not fit in memory. That
	// returns nil for a content that it has given already, and for what it passes over. Calls of it may overlap.
	Offer    func(path string, read func() []byte)
	PassOver func(path, reason string)

	mutex sync.Mutex
	seen  map[digest]bool
}

func (r *Reader) isNew(data []byte) (isNew bool) {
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

func (r *Reader) offer(path string, read func() ([]byte, error)) {
	r.Offer(path, func() []byte {
		data, err := read()
		if err != nil {
			r.PassOver(path, err.Error())
		}
		if err != nil || data == nil || !r.isNew(data) {
			return nil
		}
		return data
	})
}

type input struct {
	path string
	size int64
	read func() ([]byte, error)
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
	slices.SortStableFunc(w.inputs, func(a, b input) int { return cmp.Compare(a.size, b.size) })
	for _, in := range w.inputs {
		r.offer(in.path, in.read)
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
			w.PassOver(path, hostfile.Unreadable(err).Error())
		}
	} else if stem, _, _ := strings.Cut(name, "."); strings.EqualFold(stem, "readme") {
		w.PassOver(path, "is a README; name it with --in if it is an input")
	} else {
		w.file(path)
	}
}

func (w *walk) file(path string) {
	r := w.Reader
	if ktest.IsName(path) {
		w.extract(path, func() ([]byte, error) {
			data, err := hostfile.Read(path, ktest.MaxSize)
			if err != nil {
				return nil, err
			}
			return ktest.Raw(data, r.File != "")
		})
	} else if size, err := sizeOf(path, r.MaxSize); err != nil {
		w.PassOver(path, err.Error())
	} else {
		w.inputs = append(w.inputs, input{path, size, func() ([]byte, error) { return readFile(path, r.MaxSize) }})
	}
}

func (w *walk) storedCase(dir string) {
	file := w.File
	w.extract(dir, func() ([]byte, error) {
		c, err := testcase.Load(dir)
		if err != nil {
			return nil, fmt.Errorf("is damaged: %w", err)
		}
		return rawInput(c.Input, file), nil
	})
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

// extract adds an input that must be read for its size to be known.
func (w *walk) extract(path string, read func() ([]byte, error)) {
	data, err := read()
	if err == nil {
		err = checkSize(int64(len(data)), w.MaxSize)
	}
	if err != nil {
		w.PassOver(path, err.Error())
	} else {
		w.inputs = append(w.inputs, input{path, int64(len(data)), read})
	}
}

func sizeOf(path string, maxSize int) (int64, error) {
	size, err := hostfile.Size(path, math.MaxInt64)
	if err != nil {
		return 0, err
	}
	return size, checkSize(size, maxSize)
}

// readFile's errors complete a sentence that starts with the path.
func readFile(path string, maxSize int) ([]byte, error) {
	data, err := hostfile.Read(path, int64(maxSize))
	if errors.Is(err, hostfile.ErrTooLarge) {
		return nil, tooLarge(maxSize)
	} else if err != nil {
		return nil, err
	}
	return data, checkSize(int64(len(data)), maxSize)
}

func checkSize(size int64, maxSize int) error {
	switch {
	case size == 0:
		return errors.New("is empty")
	case size > int64(maxSize):
		return tooLarge(maxSize)
	}
	return nil
}

func tooLarge(maxSize int) error { return fmt.Errorf("is larger than --max-size, %d bytes", maxSize) }
