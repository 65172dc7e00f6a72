package concolic

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/cluster/clustertest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// newClusterTrial has a remote worker with a program of its own do the tasks. wrap may be nil.
func newClusterTrial(t *testing.T, path, gate string, options Options, wrap func(cluster.Handler) cluster.Handler) (*trial, *clustertest.Cluster) {
	t.Helper()
	handler := newHandler(loadGate(t, path, gate, "input"))
	if wrap != nil {
		handler = wrap(handler)
	}
	hands := clustertest.New(t, 2, handler)
	r := newTrial(t, path, gate, "input", options)
	r.general.Cluster = hands
	return r, hands
}

func newHandler(program *guest.Program) cluster.Handler {
	return func(ctx context.Context, task []byte) ([]byte, error) {
		seeder, err := NewSeeder(program, Options{})
		if err != nil {
			return nil, err
		}
		return engine.RunTask(ctx, program, engine.Options{}, []engine.Maker{seeder.Join}, task)
	}
}

func TestAClusterFollowsTheInputs(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	for gate, repeats := range map[string]bool{"sealed": false, "named": true, "lengthy": true} {
		t.Run(gate, func(t *testing.T) {
			r, hands := newClusterTrial(t, path, gate, Options{}, nil)
			hands.Repeats = repeats
			summary := r.run(t).Summary
			r.checkPasses(t)
			if hands.Submitted() == 0 || summary.Paths == 0 || summary.Solver.Queries == 0 || summary.Seeds.Written != len(r.kept) {
				t.Errorf("%d tasks, %d kept: %+v", hands.Submitted(), len(r.kept), summary)
			}
			if gate == "named" && !slices.ContainsFunc(r.Constants(), func(c []byte) bool { return string(c) == "charlie" }) {
				t.Errorf("constants: %q", r.Constants())
			}
		})
	}

	t.Run("a course travels", func(t *testing.T) {
		data := bytes.Repeat([]byte("hot loop"), 500)
		binary.LittleEndian.PutUint32(data, crc32.ChecksumIEEE(data[4:]))
		r, _ := newClusterTrial(t, path, "hot", Options{Size: len(data), TimePerInput: time.Minute}, nil)
		r.offer("valid", data)
		r.run(t)
		r.checkPasses(t)
	})

	t.Run("crashes and targets", func(t *testing.T) {
		r, hands := newClusterTrial(t, path, "crash", Options{Size: 4, TimePerInput: 100 * time.Millisecond}, nil)
		hands.Repeats = true
		if crashes := r.run(t).Crashes; len(crashes) != 3 {
			t.Errorf("%d cases, not two crashes and a hang", len(crashes))
		}
		r, _ = newClusterTrial(t, path, "aimed", Options{}, nil)
		r.general.Targets = []string{"aim"}
		if result := r.run(t); len(result.Found) != 1 {
			t.Errorf("missed %q", result.Missed)
		}
	})
}

func TestAWorkerThatFailsEndsTheSearchWithItsInputsWaiting(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	for name, handler := range map[string]cluster.Handler{
		"noise":   func(context.Context, []byte) ([]byte, error) { return []byte("noise"), nil },
		"failure": func(context.Context, []byte) ([]byte, error) { return nil, errors.New("out of order") },
		"unread":  newHandler(loadGate(t, path, "none", "")),
	} {
		r, _ := newClusterTrial(t, path, "named", Options{MaxSize: 16}, func(cluster.Handler) cluster.Handler { return handler })
		if result, err := r.try(t.Context()); err == nil || !strings.Contains(err.Error(), "worker") || result.Waiting == 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

// leaseOne returns an owner that has one input to follow, and its lease.
func leaseOne(t *testing.T, program *guest.Program) (owner *backlog, lease []byte, settle func([]byte) error) {
	t.Helper()
	owner = newBacklog(t, program)
	owner.queue.add(&entry{class: descendant, input: owner.spill.put([]byte("some")), lineage: newLineage()})
	lease, settle, err := owner.Lease(1)
	if err != nil {
		t.Fatal(err)
	}
	return owner, lease, settle
}

func newBacklog(t *testing.T, program *guest.Program) *backlog {
	t.Helper()
	seeder, err := NewSeeder(program, Options{File: "input", MaxSize: 16})
	if err != nil {
		t.Fatal(err)
	}
	seeder.queue.onIdle = nil
	return &backlog{Seeder: seeder}
}

func TestBadRepliesAreErrors(t *testing.T) {
	program := loadGate(t, testbuild.File(t, "testdata/gates.c", "-O0"), "named", "input")
	step := func(record entryRecord, b blob) snapshot {
		return snapshot{Waiting: entryList{Entries: []entryRecord{record}, Blobs: []blob{b}}}
	}
	for name, reply := range map[string]snapshot{
		"too large": step(entryRecord{Class: offered, Input: 1}, blob{Size: 99, Data: make([]byte, 99)}),
		"attempts":  {Knowledge: knowledge{Attempts: attemptList{Keys: []uint64{1}}}},
		"no input":  step(entryRecord{Class: stepping, Input: 2}, blob{}),
		"a file":    step(entryRecord{Class: stepping, Input: 1}, blob{Size: 1, Pack: "elsewhere"}),
	} {
		if owner, _, settle := leaseOne(t, program); settle(snapshotLabel.Pack(reply)) == nil || owner.Len() != 1 {
			t.Errorf("%s: no error, or the input is lost", name)
		}
	}

	t.Run("the owner decides what is covered", func(t *testing.T) {
		owner, _, settle := leaseOne(t, program)
		if err := settle(snapshotLabel.Pack(snapshot{Knowledge: knowledge{Edges: []uint32{1<<8 | 1}}})); err != nil || owner.coverage.has(1) || owner.Len() != 0 {
			t.Errorf("%v, with %d inputs left", err, owner.Len())
		}
	})
}

func TestBadLeasesAreErrors(t *testing.T) {
	program := loadGate(t, testbuild.File(t, "testdata/gates.c", "-O0"), "named", "input")
	_, data, _ := leaseOne(t, program)
	if newBacklog(t, program).TakeLease(data) != nil || newBacklog(t, program).TakeLease(data[:len(data)/2]) == nil {
		t.Error("a whole lease was refused, or half of one taken")
	}
	for name, change := range map[string]func(*lease){
		"round":   func(l *lease) { l.Snapshot.Round = -1 },
		"size":    func(l *lease) { l.Size = -1 },
		"file":    func(l *lease) { l.File = "../input" },
		"edge":    func(l *lease) { l.Snapshot.Knowledge.Edges = []uint32{1 << 31} },
		"empty":   func(l *lease) { l.Snapshot.Waiting.Entries = nil },
		"class":   func(l *lease) { l.Snapshot.Waiting.Entries[0].Class = classes },
		"lineage": func(l *lease) { l.Snapshot.Waiting.Entries[0].Lineage = 99 },
		"blob":    func(l *lease) { l.Snapshot.Waiting.Blobs[0].Data = nil },
	} {
		var l lease
		if err := leaseLabel.Unpack(data, &l); err != nil {
			t.Fatal(err)
		}
		if change(&l); newBacklog(t, program).TakeLease(leaseLabel.Pack(l)) == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
