package corpus

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/ktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plant writes files that have lain for a while.
func plant(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, data := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(data), 0o666))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute)))
	}
}

type recorder struct {
	Reader
	offered []string
	reasons map[string]string // by base name
}

func newRecorder(file string) *recorder {
	r := &recorder{reasons: map[string]string{}}
	r.MaxSize, r.File = 16, file
	r.Offer = func(_ string, read func() []byte) {
		if data := read(); data != nil {
			r.offered = append(r.offered, string(data))
		}
	}
	r.PassOver = func(path, reason string) { r.reasons[filepath.Base(path)] = reason }
	return r
}

// expect checks what was offered since it was last called.
func (r *recorder) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(r.offered, want) {
		t.Errorf("offered %q, want %q", r.offered, want)
	}
	r.offered = nil
}

func (r *recorder) read(t *testing.T, path string) {
	t.Helper()
	_, err := r.Read(path)
	must(t, err)
}

func TestAnUntidyCorpus(t *testing.T) {
	dir := t.TempDir()
	plant(t, dir, map[string]string{
		"a": "longest", "copy": "longest", "sub/deeper/b": "deep", "z": "x", "full": strings.Repeat("f", 16),
		"empty": "", "README.md": "words", "huge": "", ".git/HEAD": "ref",
	})
	must(t, os.Truncate(filepath.Join(dir, "huge"), 1<<36))
	must(t, os.Symlink("..", filepath.Join(dir, "sub/up")))
	must(t, os.Symlink("nowhere", filepath.Join(dir, "dangling")))
	must(t, syscall.Mkfifo(filepath.Join(dir, "fifo"), 0o666))

	r := newRecorder("")
	r.read(t, dir)
	r.expect(t, "x", "deep", "longest", strings.Repeat("f", 16))
	want := map[string]string{"empty": "is empty", "README.md": "README", "huge": "larger", "dangling": "link to nothing", "fifo": "not a regular file"}
	if !maps.EqualFunc(r.reasons, want, strings.Contains) {
		t.Errorf("passed over %q", r.reasons)
	}

	r.read(t, filepath.Join(dir, "README.md"))
	r.expect(t, "words")
	if _, err := r.Read(filepath.Join(dir, "missing")); err == nil {
		t.Error("a missing corpus was read")
	}
}

func TestOfAFuzzersDirectoryOnlyTheQueueIsRead(t *testing.T) {
	dir := t.TempDir()
	plant(t, dir, map[string]string{"main/fuzzer_stats": "stats", "main/queue/id:000000": "entry", "main/queue/.state/x": "state", "main/hangs/id:000000": "hang"})
	r := newRecorder("")
	r.read(t, dir)
	r.expect(t, "entry")
}

func TestAnEarlierRunGivesItsCorpusAndCases(t *testing.T) {
	store, err := testcase.Create(t.TempDir())
	must(t, err)
	must(t, store.WriteSummary(new(testcase.Summary)))
	written, err := Create(store.Dir())
	must(t, err)
	must(t, written.Add([]byte("raw")))
	file := world.File{Path: "A", Mode: syscall.S_IFREG | 0o644, Data: []byte("in a file")}
	_, err = store.Add(&testcase.Case{
		Program: "/p", Native: testcase.NotRun, Result: world.Result{Outcome: world.Outcome{Kind: world.Exited}},
		Input: world.Input{Argv: []string{"p", "--from=A"}, Stdin: []byte("stream"), Files: []world.File{file}},
	})
	must(t, err)

	for file, want := range map[string]string{"": "stream", "input": "in a file"} {
		r := newRecorder(file)
		r.read(t, store.Dir())
		r.expect(t, "raw", want)
	}
}

func TestKLEEsTestsGiveTheirInput(t *testing.T) {
	test, err := ktest.New(world.Input{Argv: []string{"p"}, Stdin: []byte("from KLEE")}, nil)
	must(t, err)
	dir := t.TempDir()
	plant(t, dir, map[string]string{
		"klee-out-0/test000001.ktest": string(test.Encode()), "klee-out-0/messages.txt": "log", "cut.ktest": "KTEST", "plain": "raw",
	})
	r := newRecorder("")
	r.read(t, dir)
	r.expect(t, "raw", "from KLEE")
	if len(r.reasons) != 1 || r.reasons["cut.ktest"] == "" {
		t.Errorf("passed over %q", r.reasons)
	}
}
