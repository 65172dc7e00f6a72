package concolic

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	blocks "github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A trial is a search for seeds on one gate of testdata/gates.c.
type trial struct {
	*Seeder
	program *guest.Program
	general engine.Options
	more    []engine.Maker

	mutex  sync.Mutex
	kept   [][]byte
	passed map[string]string
}

func loadGate(t *testing.T, path, gate, file string) *guest.Program {
	t.Helper()
	words := []string{gate}
	if file != "" {
		words = append(words, file)
	}
	program, err := guest.Load(guest.Config{Program: path, Words: words})
	if err != nil {
		t.Fatal(err)
	}
	return program
}

func newTrial(t *testing.T, path, gate, file string, options Options) *trial {
	t.Helper()
	r := &trial{program: loadGate(t, path, gate, file), passed: map[string]string{}}
	r.general, options.File = engine.Options{Jobs: 1, Out: filepath.Join(t.TempDir(), "out")}, file
	if options.Keep == nil {
		options.Keep = func(data []byte) error {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.kept = append(r.kept, data)
			return nil
		}
	}
	options.PassOver = func(name, reason string) { r.passed[name] = reason }
	var err error
	if r.Seeder, err = NewSeeder(r.program, options); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *trial) offer(name string, data []byte) { r.Offer(name, func() []byte { return data }) }

func (r *trial) try(ctx context.Context) (*engine.Result, error) {
	search, err := engine.New(r.program, r.general, append([]engine.Maker{r.Join}, r.more...))
	if err != nil {
		return nil, err
	}
	return search.Run(ctx)
}

func (r *trial) run(t *testing.T) *engine.Result {
	t.Helper()
	result, err := r.try(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// checkPasses asks the real CPU whether some kept input passes the gate.
func (r *trial) checkPasses(t *testing.T) {
	t.Helper()
	r.checkSome(t, func(r world.Result) bool { return r.Outcome.Kind == world.Exited && r.Outcome.Status == 42 })
}

func (r *trial) checkSome(t *testing.T, passes func(world.Result) bool) {
	t.Helper()
	box, err := sandbox.New(r.program.View())
	if errors.Is(err, sandbox.ErrUnavailable) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	for _, data := range slices.Backward(r.kept) {
		result, err := box.Run(t.Context(), r.stream.input(data), sandbox.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if passes(result) {
			return
		}
	}
	t.Errorf("none of %d inputs passes", len(r.kept))
}

func TestGates(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	for _, c := range []struct {
		gate, file string
		options    Options
		jobs       int
	}{
		{gate: "sealed", file: "input"},
		{gate: "sealed", options: Options{Size: 32}, jobs: 3},
		{gate: "summed", options: Options{Size: 40}},
		{gate: "looped", file: "dir/input.txt"},
		{gate: "named"},
		{gate: "switched"},
		{gate: "lengthy", file: "input"},
		{gate: "mapped", file: "input"},
	} {
		t.Run(c.gate, func(t *testing.T) {
			r := newTrial(t, path, c.gate, c.file, c.options)
			r.general.Jobs = max(1, c.jobs)
			r.run(t)
			if size := c.options.Size; size > 0 && slices.ContainsFunc(r.kept, func(data []byte) bool { return len(data) != size }) {
				t.Errorf("some input is not of %d bytes", size)
			}
			r.checkPasses(t)
		})
	}

	t.Run("a checksum too hot to follow is repaired", func(t *testing.T) {
		data := bytes.Repeat([]byte("hot loop"), 500)
		binary.LittleEndian.PutUint32(data, crc32.ChecksumIEEE(data[4:]))
		r := newTrial(t, path, "hot", "", Options{Size: len(data), TimePerInput: time.Minute})
		r.offer("valid", data)
		r.run(t)
		r.checkPasses(t)
	})

	t.Run("only what is read of a megabyte is symbolic", func(t *testing.T) {
		r := newTrial(t, path, "tail", "input", Options{})
		r.offer("large", make([]byte, 1<<20))
		if work := r.run(t).Summary.Work; work > 20<<20 {
			t.Errorf("work = %d", work)
		}
		r.checkPasses(t)
	})
}

func TestFindings(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	t.Run("constants", func(t *testing.T) {
		for gate, want := range map[string][]string{"named": {"alpha", "bravo", "charlie", "delta"}, "sealed": {"\x89SEALED\n", "\xce\xfa\xed\xfe"}} {
			r := newTrial(t, path, gate, "", Options{Size: 32})
			r.run(t)
			for _, word := range want {
				if !slices.ContainsFunc(r.Constants(), func(c []byte) bool { return string(c) == word }) {
					t.Errorf("%q is not among %q", word, r.Constants())
				}
			}
		}
	})

	t.Run("crashes are cases, and no seeds", func(t *testing.T) {
		r := newTrial(t, path, "crash", "", Options{Size: 4, MaxSize: 8, TimePerInput: 300 * time.Millisecond})
		for name, data := range map[string]string{"plain": "abcd", "loop": "Hang", "long": "123456789"} {
			r.offer(name, []byte(data))
		}
		var faults []string
		for _, fault := range r.run(t).Faults {
			faults = append(faults, fault.Kind+" "+string(fault.First.Case.Input.Stdin))
		}
		if slices.Sort(faults); !slices.Equal(faults, []string{"hang Hang", "heap-overflow \x15\xa1\xdb\x0d", "signal \x0d\xf0\xad\x0b"}) {
			t.Errorf("faults = %q", faults)
		}
		if slices.ContainsFunc(r.kept, func(data []byte) bool { return data[0] == 'H' || string(data) == "\x0d\xf0\xad\x0b" }) {
			t.Errorf("kept %q", r.kept)
		}
		if want := map[string]string{"loop": "hangs", "long": "is larger than 8 bytes"}; !maps.Equal(r.passed, want) {
			t.Errorf("passed over %q", r.passed)
		}
	})

	t.Run("blocks and gaps", func(t *testing.T) {
		r := newTrial(t, path, "crash", "", Options{Size: 4})
		result := r.run(t)
		// Each input is run by itself, from the start.
		want := blocks.NewSet(r.program)
		for _, data := range append(r.kept, []byte("\x0d\xf0\xad\x0b"), []byte("Hang")) {
			m := machine.New(machine.Config{Code: r.program.Code(nil), Observer: blocks.Recorder{Set: want}})
			m.Run(r.program.StartOn(m, r.stream.input(data)), 1<<21)
		}
		if covered, total := want.Blocks(); result.Summary.Blocks.Covered != covered || result.Summary.Blocks.Total != total || covered == 0 {
			t.Errorf("blocks = %+v, want %d of %d", result.Summary.Blocks, covered, total)
		}
		if !slices.ContainsFunc(result.Summary.Gaps, func(g testcase.Gap) bool { return g.Reason == gapHang }) {
			t.Errorf("gaps = %+v", result.Summary.Gaps)
		}
	})

	t.Run("targets", func(t *testing.T) {
		r := newTrial(t, path, "aimed", "", Options{})
		r.general.Targets = []string{"aim", "hot"}
		result := r.run(t)
		if len(result.Found) != 1 || !bytes.HasPrefix(result.Found[0].Case.Input.Stdin, []byte("AIM!")) || !slices.Equal(result.Missed, []string{"hot"}) {
			t.Errorf("found %v, missed %v", result.Found, result.Missed)
		}
		if result.Summary.Verdict != engine.Unknown {
			t.Errorf("verdict = %s", result.Summary.Verdict)
		}
	})
}

func TestEndings(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	t.Run("a waiting engine takes offers", func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		var r *trial
		r = newTrial(t, path, "lengthy", "", Options{Size: 8, Keep: func(data []byte) error {
			if len(data) == 8 {
				go r.offer("late", make([]byte, 3000))
			} else if binary.LittleEndian.Uint32(data[1996:]) == 0xdeadbeef {
				cancel()
			}
			return nil
		}})
		r.general.Waits = true
		if _, err := r.try(ctx); err != nil || !errors.Is(ctx.Err(), context.Canceled) {
			t.Errorf("Run = %v, context: %v", err, ctx.Err())
		}
	})

	t.Run("a failure to keep ends the run", func(t *testing.T) {
		full := errors.New("disk full")
		r := newTrial(t, path, "named", "", Options{Keep: func([]byte) error { return full }})
		r.general.Waits = true
		if _, err := r.try(t.Context()); !errors.Is(err, full) {
			t.Errorf("Run = %v", err)
		}
	})

	t.Run("an input that is never read", func(t *testing.T) {
		if r := newTrial(t, path, "none", "", Options{}); r.run(t).InputRead || len(r.kept) > 0 {
			t.Errorf("kept %q", r.kept)
		}
	})
}

// The ranges are those of AFL's technical notes.
func TestBucketsAreAFLs(t *testing.T) {
	starts := []int{1, 2, 3, 4, 8, 16, 32, 128}
	for count := 1; count < 256; count++ {
		next, _ := slices.BinarySearch(starts, count+1)
		if got := bucket(uint8(count)); got != 1<<(next-1) {
			t.Errorf("bucket(%d) = %#x", count, got)
		}
	}
}

func TestExtentsStayFewAndTheLatestWins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	l, want := &lazyInput{extents: map[uint64][]extent{}}, map[uint64]uint64{}
	var next extent
	for range 5000 {
		if next.size = 1 + random.Uint64N(4); random.IntN(3) == 0 || next.addr > 60 {
			next.addr, next.offset = random.Uint64N(60), random.Uint64N(100)
		}
		l.extents[0] = next.over(l.extents[0])
		for range next.size {
			want[next.addr] = next.offset
			next.addr, next.offset = next.addr+1, next.offset+1
		}
		for addr, offset := range want {
			if got, ok := l.offsetOf(addr); !ok || got != offset {
				t.Fatalf("%d is at %d, want %d", addr, got, offset)
			}
		}
	}
	for at := range uint64(pageSize) {
		l.extents[0] = extent{at, 1000 + at, 1}.over(l.extents[0])
	}
	if len(l.extents[0]) != 1 {
		t.Errorf("a page that was read a byte at a time has %d extents", len(l.extents[0]))
	}
}
