package concolic

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/cluster/clustertest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// newClusterTrial has a remote worker with a program of its own do the tasks. wrap may be nil.
func newClusterTrial(t *testing.T, path, gate string, options Options, wrap func(cluster.Handler) cluster.Handler) (*trial, *clustertest.Cluster) {
	t.Helper()
	handler := NewHandler(loadGate(t, path, gate, "input"), engine.Options{})
	if wrap != nil {
		handler = wrap(handler)
	}
	hands := clustertest.New(t, 2, handler)
	options.Cluster = hands
	return newTrial(t, path, gate, "input", options), hands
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
		r, _ = newClusterTrial(t, path, "aimed", Options{Targets: []string{"aim"}}, nil)
		if result := r.run(t); len(result.Found) != 1 {
			t.Errorf("missed %q", result.Missed)
		}
	})
}

func changingReplies(change func(*reply)) func(cluster.Handler) cluster.Handler {
	return func(handler cluster.Handler) cluster.Handler {
		return func(ctx context.Context, task []byte) ([]byte, error) {
			var r reply
			data, err := handler(ctx, task)
			err = errors.Join(err, replyLabel.Unpack(data, &r))
			change(&r)
			return replyLabel.Pack(r), err
		}
	}
}

func TestBadRepliesAreErrors(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	step := func(record entryRecord, b blob) func(*reply) {
		return func(r *reply) { r.Steps = entryList{Entries: []entryRecord{record}, Blobs: []blob{b}} }
	}
	for name, wrap := range map[string]func(cluster.Handler) cluster.Handler{
		"noise": func(cluster.Handler) cluster.Handler {
			return func(context.Context, []byte) ([]byte, error) { return []byte("noise"), nil }
		},
		"failure": func(cluster.Handler) cluster.Handler {
			return func(context.Context, []byte) ([]byte, error) { return nil, errors.New("out of order") }
		},
		"nothing done": changingReplies(func(r *reply) { r.Work = nil }),
		"too much":     changingReplies(func(r *reply) { r.Work = make([]uint64, 100) }),
		"too large":    changingReplies(func(r *reply) { r.Finds = [][]byte{make([]byte, 99)} }),
		"attempts":     changingReplies(func(r *reply) { r.Knowledge.Attempts = attemptList{Keys: []uint64{1}} }),
		"no input":     changingReplies(step(entryRecord{Class: stepping, Input: 2}, blob{})),
		"a file":       changingReplies(step(entryRecord{Class: stepping, Input: 1}, blob{Size: 1, Pack: "elsewhere"})),
		"kept":         changingReplies(step(entryRecord{Class: newEdges, Input: 1}, blob{})),
	} {
		r, _ := newClusterTrial(t, path, "named", Options{MaxSize: 16}, wrap)
		if result, err := r.Run(t.Context(), newStore(t)); err == nil || !strings.Contains(err.Error(), "worker") || result.Waiting == 0 {
			t.Errorf("%s: %v", name, err)
		}
	}

	t.Run("the starter decides what is kept", func(t *testing.T) {
		r, _ := newClusterTrial(t, path, "switched", Options{Size: 4}, changingReplies(func(r *reply) {
			r.Finds, r.Knowledge.Edges = [][]byte{[]byte("dull")}, []uint32{1<<8 | 1}
		}))
		if r.run(t); len(r.kept) != 1 || r.coverage.has(1) {
			t.Errorf("kept %q", r.kept)
		}
	})
}

func TestBadTasksAreErrors(t *testing.T) {
	path := testbuild.File(t, "testdata/gates.c", "-O0")
	var good atomic.Pointer[[]byte]
	r, _ := newClusterTrial(t, path, "switched", Options{Size: 4}, func(handler cluster.Handler) cluster.Handler {
		return func(ctx context.Context, task []byte) ([]byte, error) {
			good.Store(&task)
			return handler(ctx, task)
		}
	})
	r.run(t)
	handler, data := NewHandler(r.program, engine.Options{}), *good.Load()
	if _, err := handler(t.Context(), data[:len(data)/2]); err == nil {
		t.Error("half a task was done")
	}
	for name, change := range map[string]func(*task){
		"round":       func(k *task) { k.Round = -1 },
		"size":        func(k *task) { k.Setting.Size = -1 },
		"file":        func(k *task) { k.Setting.File = "../input" },
		"unread":      func(k *task) { k.Setting.File = "other" },
		"destination": func(k *task) { k.Setting.Destinations = []uint64{1} },
		"edge":        func(k *task) { k.Knowledge.Edges = []uint32{1 << 31} },
		"empty":       func(k *task) { k.Batch.Entries = nil },
		"class":       func(k *task) { k.Batch.Entries[0].Class = offered },
		"lineage":     func(k *task) { k.Batch.Entries[0].Lineage = 99 },
		"blob":        func(k *task) { k.Batch.Blobs[0].Data = nil },
	} {
		var k task
		if err := taskLabel.Unpack(data, &k); err != nil {
			t.Fatal(err)
		}
		change(&k)
		if _, err := handler(t.Context(), taskLabel.Pack(k)); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
