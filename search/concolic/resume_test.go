package concolic

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A series is the runs that share an output directory.
type series struct {
	path, gate, dir string
	corpus          [][]byte
	more            []engine.Maker
}

// run ends once it has kept some inputs, unless that is zero: by an interrupt, or with a failure to keep the last.
func (h *series) run(t *testing.T, keeps int, failure error) (*trial, *engine.Result, error) {
	t.Helper()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	resumes := h.dir != ""
	if !resumes {
		h.dir = t.TempDir()
	}
	r := newTrial(t, h.path, h.gate, "", Options{Size: 32, Keep: func(data []byte) error {
		if slices.ContainsFunc(h.corpus, func(old []byte) bool { return bytes.Equal(old, data) }) {
			return nil
		}
		if keeps--; keeps == 0 {
			if interrupt(); failure != nil {
				return failure
			}
		}
		h.corpus = append(h.corpus, data)
		return nil
	}})
	for _, data := range h.corpus {
		r.Recall(func() []byte { return data })
	}
	r.general.Out, r.general.Resume, r.more = h.dir, resumes, h.more
	result, err := r.try(ctx)
	r.kept = h.corpus
	return r, result, err
}

func TestResumingAfterEachFind(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	for _, gate := range []string{"looped", "sealed", "named"} {
		t.Run(gate, func(t *testing.T) {
			plain, whole, err := (&series{path: path, gate: gate}).run(t, 0, nil)
			if err != nil {
				t.Fatal(err)
			}
			h := &series{path: path, gate: gate}
			var r *trial
			result := &engine.Result{}
			for result.Interrupted = true; result.Interrupted; {
				if r, result, err = h.run(t, 1, nil); err != nil {
					t.Fatal(err)
				}
			}
			r.checkPasses(t)
			got, want := result.Summary, whole.Summary
			if *got.Seeds != (testcase.Seeds{Solved: got.Seeds.Solved, Written: len(h.corpus), Accepted: want.Seeds.Accepted, Edges: want.Seeds.Edges, Runs: got.Seeds.Runs}) ||
				got.Blocks != want.Blocks || len(r.Constants()) != len(plain.Constants()) {
				t.Errorf("got %+v and %q, want %+v and %q", got.Seeds, r.Constants(), want.Seeds, plain.Constants())
			}
			if _, again, err := h.run(t, 0, nil); err != nil || again.Summary.Paths != got.Paths || *again.Summary.Seeds != *got.Seeds {
				t.Errorf("a finished run went on: %+v, %v", again.Summary, err)
			}
		})
	}
}

func TestResuming(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	t.Run("what could not be kept is found again", func(t *testing.T) {
		h, full := &series{path: path, gate: "looped"}, errors.New("disk full")
		if _, result, err := h.run(t, 5, full); !errors.Is(err, full) || result.Summary.Seeds.Written != 4 {
			t.Fatalf("Run = %v", err)
		}
		r, result, err := h.run(t, 0, nil)
		if err != nil || result.Summary.Seeds.Written != len(h.corpus) {
			t.Fatalf("Run = %v, %+v", err, result.Summary.Seeds)
		}
		r.checkPasses(t)
	})

	t.Run("crashes are told again, and stored once", func(t *testing.T) {
		h := &series{path: path, gate: "crash"}
		for range 2 {
			if _, result, err := h.run(t, 0, nil); err != nil || len(result.Crashes) != 3 || result.Summary.Cases != 3 {
				t.Fatalf("%+v, %v", result, err)
			}
		}
	})

	t.Run("refusals", func(t *testing.T) {
		h := &series{path: path, gate: "named"}
		if _, _, err := h.run(t, 2, nil); err != nil {
			t.Fatal(err)
		}
		expect := func(h series, want string) {
			t.Helper()
			if _, _, err := h.run(t, 0, nil); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%v, want %q", err, want)
			}
		}
		expect(series{path: testbuild.File(t, "testdata/gates.c", "-O1"), gate: h.gate, dir: h.dir}, "the program changed")
		expect(series{path: path, gate: "sealed", dir: h.dir}, "arguments changed")
		index := filepath.Join(h.dir, "resume/checkpoint.json")
		text, _ := os.ReadFile(index)
		files, _ := filepath.Glob(filepath.Join(h.dir, "resume/*.data"))
		for _, file := range files {
			if err := os.Truncate(file, 40); err != nil {
				t.Fatal(err)
			}
		}
		expect(*h, "damaged")
		if err := os.WriteFile(index, bytes.Replace(text, []byte(`"version":1`), []byte(`"version":99`), 1), 0o666); err != nil {
			t.Fatal(err)
		}
		expect(*h, "version 99")
	})
}

func TestInputsThatWaitOnDiskAreNotLost(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	roomy, tight := newTrial(t, path, "looped", "", Options{Size: 4096}), newTrial(t, path, "looped", "", Options{Size: 4096})
	tight.general.Memory = 64 << 10
	want, got := roomy.run(t).Summary, tight.run(t).Summary
	if !slices.EqualFunc(tight.kept, roomy.kept, bytes.Equal) || got.Paths != want.Paths {
		t.Errorf("kept %d and followed %d, want %d and %d", len(tight.kept), got.Paths, len(roomy.kept), want.Paths)
	}
	if !slices.ContainsFunc(tight.queue.kept, func(b *blob) bool { return b.Data == nil }) {
		t.Error("all stayed in memory")
	}
}

func TestTheSpillStoreKeepsToItsRoom(t *testing.T) {
	s, random := &spillStore{dir: checkpoint.In(t.TempDir()), room: 1 << 20}, rand.NewChaCha8([32]byte{})
	var blobs []*blob
	var contents [][]byte
	for i := range 200 {
		data := make([]byte, 300*i)
		_, _ = random.Read(data)
		if blobs, contents = append(blobs, s.put(data)), append(contents, data); s.isCrowded() {
			if _, err := s.stow(blobs); err != nil {
				t.Fatal(err)
			}
		}
	}
	resident := 0
	for i, b := range blobs {
		resident += len(b.Data)
		if data, err := s.get(b); err != nil || !bytes.Equal(data, contents[i]) {
			t.Fatalf("blob %d: %v", i, err)
		}
	}
	if resident > 2*s.room {
		t.Errorf("%d bytes are in memory", resident)
	}
}

func TestOtherPartsHearAgainOfWhatWasKept(t *testing.T) {
	h := &series{path: testbuild.File(t, "testdata/gates.c", "-O0"), gate: "looped"}
	if _, _, err := h.run(t, 2, nil); err != nil {
		t.Fatal(err)
	}
	first, isHeard := h.corpus[0], false
	h.more = []engine.Maker{func(*engine.Search) (*engine.Part, error) {
		return &engine.Part{Import: func(f engine.Find) {
			isHeard = isHeard || bytes.Equal(f.Witness.Bytes(), first) && f.Instructions > 0
		}}, nil
	}}
	if _, _, err := h.run(t, 1, nil); err != nil || !isHeard {
		t.Errorf("heard of %q: %v; error: %v", first, isHeard, err)
	}
}
