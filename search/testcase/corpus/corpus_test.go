package corpus

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func names(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestInputsAreNamedByTheirSHA1(t *testing.T) {
	out := t.TempDir()
	dir, err := Create(out)
	must(t, err)
	for _, data := range []string{"abc", "", "abc"} {
		must(t, dir.Add([]byte(data)))
	}
	if got := names(t, dir.Path()); !slices.Equal(got, []string{"a9993e364706816aba3e25717850c26c9cd0d89d"}) {
		t.Errorf("the corpus holds %q", got)
	}
	if got := names(t, out); !slices.Equal(got, []string{DirName}) {
		t.Errorf("the output directory holds %q", got)
	}
}

func join(t *testing.T, syncDir string) *Member {
	t.Helper()
	m, err := Join(syncDir, "us")
	must(t, err)
	t.Cleanup(m.Close)
	return m
}

func TestTheQueueHasNoGapsAcrossJobsAndRestarts(t *testing.T) {
	syncDir := t.TempDir()
	for _, count := range []int{10, 25} {
		m := join(t, syncDir)
		var group sync.WaitGroup
		for i := range 2 * count {
			group.Go(func() {
				if _, err := m.Add(fmt.Append(nil, i/2)); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		m.Close()

		queue := names(t, m.Queue())
		if len(queue) != count {
			t.Errorf("%d entries, want %d", len(queue), count)
		}
		for i, name := range queue {
			if !strings.HasPrefix(name, fmt.Sprintf("id:%06d,", i)) {
				t.Errorf("entry %d is %s", i, name)
			}
		}
	}
}

func TestAFailedWriteTakesNoNumber(t *testing.T) {
	m := join(t, t.TempDir())
	must(t, os.Remove(m.Queue()))
	if _, err := m.Add([]byte("x")); err == nil {
		t.Fatal("wrote to a queue that is gone")
	}
	must(t, os.Mkdir(m.Queue(), 0o777))
	_, err := m.Add([]byte("x"))
	must(t, err)
	if got := names(t, m.Queue()); len(got) != 1 || !strings.HasPrefix(got[0], "id:000000,") {
		t.Errorf("the queue holds %q", got)
	}
}

func TestOtherQueuesAreReadAsTheyGrow(t *testing.T) {
	syncDir := t.TempDir()
	m, r := join(t, syncDir), newRecorder("")
	if others := m.Poll(&r.Reader); others != 0 {
		t.Errorf("%d others in an empty campaign", others)
	}
	plant(t, syncDir, map[string]string{
		"main/queue/id:000000,orig:a": "first", "main/queue/.state/x": "state", "main/crashes/id:000000": "crash",
		"second/queue/id:000000,sync:main": "first", "second/queue/id:000001": strings.Repeat("long", 5), "notes.txt": "notes",
	})
	if others := m.Poll(&r.Reader); others != 2 || len(r.reasons) != 1 {
		t.Errorf("%d others; passed over %q", others, r.reasons)
	}
	r.expect(t, "first")
	if added, err := m.Add([]byte("first")); added || err != nil {
		t.Errorf("the campaign got its own input back: %v, %v", added, err)
	}

	const growing = "main/queue/id:000001"
	plant(t, syncDir, map[string]string{growing: "ha"})
	info, err := os.Stat(filepath.Join(syncDir, growing))
	must(t, err)
	m.now = info.ModTime
	m.Poll(&r.Reader)
	r.expect(t)

	plant(t, syncDir, map[string]string{growing: "half and half"})
	m.now = time.Now
	m.Poll(&r.Reader)
	m.Poll(&r.Reader)
	r.expect(t, "half and half")
}

func TestJoiningIsRefused(t *testing.T) {
	syncDir := t.TempDir()
	join(t, syncDir)
	plant(t, syncDir, map[string]string{
		"main/fuzzer_stats": "", "gap/queue/id:000001": "x", "stray/queue/notes": "x", "twice/queue/id:000000,a": "x", "twice/queue/id:000000,b": "y",
	})
	for name, want := range map[string]string{
		"us": "in use", "main": "belongs to an afl-fuzz", "gap": "lacks id:000000", "stray": "upset", "twice": "upset", "../out": "letters", "": "letters",
	} {
		if _, err := Join(syncDir, name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("as %q: %v", name, err)
		}
	}
	if _, err := Join(filepath.Join(syncDir, "main"), "us"); err == nil || !strings.Contains(err.Error(), "directory above") {
		t.Errorf("inside a fuzzer's directory: %v", err)
	}
}

func TestTheDictionaryIsCappedAndPrefersWords(t *testing.T) {
	constants := [][]byte{{'x'}, nil, []byte("ab"), []byte("ab")}
	text, count := Dictionary(constants)
	if _, tokens, _ := strings.Cut(string(text), "\n"); tokens != "\"ab\"\n\"x\"\n" || count != 2 {
		t.Errorf("%d tokens:\n%s", count, text)
	}
	for i := range 2 * mostTokens {
		constants = append(constants, fmt.Append(nil, "word", i))
	}
	if text, count = Dictionary(constants); count != mostTokens || strings.Contains(string(text), `"x"`) {
		t.Errorf("%d tokens:\n%s", count, text)
	}
}
