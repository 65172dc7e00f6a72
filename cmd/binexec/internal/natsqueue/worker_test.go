package natsqueue

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/cmd/binexec/internal/natsqueue/natstest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/cluster"
)

func TestAWorkerServesCampaignsInTurn(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "")
	starter, worker := joinServer(t, server), joinServer(t, server)
	var mutex sync.Mutex
	var order []byte
	gate := make(chan struct{})
	worker.run(Worker{Jobs: 1, Prepare: func(_ context.Context, setup []byte, _ world.Remote) (cluster.Handler, error) {
		return func(ctx context.Context, task []byte) ([]byte, error) {
			<-gate
			mutex.Lock()
			defer mutex.Unlock()
			order = append(order, setup...)
			return double(ctx, task)
		}, nil
	}})
	a, b := starter.start(Offer{Title: "a", Setup: []byte("a")}), starter.start(Offer{Title: "b", Setup: []byte("b")})
	sentA, sentB := submit(t, a, numbered(200)...), submit(t, b, numbered(200)...)
	worker.await("(a): joined")
	worker.await("(b): joined")
	close(gate)
	expectDoubles(t, a, sentA)
	expectDoubles(t, b, sentB)
	a.Close()
	b.Close()
	mutex.Lock()
	done := bytes.Count(order, []byte("a")) // on a busy machine, a task may be delivered twice
	mutex.Unlock()
	worker.await(fmt.Sprintf("(a): left, with %d of its tasks done: the campaign has ended", done))
	later := starter.start(Offer{})
	expectDoubles(t, later, submit(t, later, numbered(3)...))

	mutex.Lock()
	defer mutex.Unlock()
	if !bytes.Contains(order, []byte("abababab")) {
		t.Errorf("the order was %s", order)
	}
}

func TestAWorkerOfAnotherBuildKeepsOut(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "")
	c, worker := joinServer(t, server).start(Offer{Build: "old", Jobs: 1, Handler: double}), joinServer(t, server)
	worker.run(Worker{Build: "new", Jobs: 1, Prepare: func(context.Context, []byte, world.Remote) (cluster.Handler, error) {
		t.Error("it prepared")
		return double, nil
	}})
	worker.await("left alone, since it comes from build old of binexec and this is new")
	expectDoubles(t, c, submit(t, c, numbered(10)...))
}

func TestADeadStartersCampaignExpires(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "")
	victim, worker := joinServer(t, server), joinServer(t, server)
	dead, live := victim.start(Offer{}), joinServer(t, server).start(Offer{})
	worker.pace.silence, worker.pace.abandoned = time.Second, 100*time.Millisecond
	handler, held := holding()
	worker.work(1, handler)
	submit(t, dead, numbered(1)...)
	eventually(t, "the task is held", func() bool { return held.Load() == 1 })
	victim.Close()
	worker.await(dead.Name() + " (): left, with 0 of its tasks done: its starter has fallen silent")
	eventually(t, "only the live campaign has streams", func() bool {
		stream := live.queue.name.stream()
		return slices.Equal(worker.streams(), []string{stream, bucketPrefix + stream})
	})
}

// reading is a worker whose tasks name files, and whose replies are those.
func reading(cache *Cache) Worker {
	return Worker{Jobs: 1, Cache: cache, Prepare: func(_ context.Context, _ []byte, files world.Remote) (cluster.Handler, error) {
		return func(_ context.Context, task []byte) ([]byte, error) {
			found := files(world.Question{Topic: world.Contents, Path: string(task)})
			if found.Errno != 0 {
				return nil, found.Errno
			}
			return found.Data, nil
		}, nil
	}}
}

func offering(file []byte) Offer {
	return Offer{Setup: noise(2 << 20), Files: func(q world.Question) world.Answer {
		if q.Path != "/file" {
			return world.Answer{Errno: syscall.ENOENT}
		}
		return world.Answer{Data: file}
	}}
}

func TestFilesComeByHashAndAreCached(t *testing.T) {
	t.Parallel()
	server, file := natstest.Start(t, ""), noise(300<<10)
	hash := digest(sha256.Sum256(file)).String()
	cache, err := OpenCache(filepath.Join(t.TempDir(), "new", "cache"))
	check(t, err)
	joinServer(t, server).run(reading(cache))
	joinServer(t, server).run(reading(cache))
	isSent := func() bool {
		c := joinServer(t, server).start(offering(file))
		defer c.Close()
		for range submit(t, c, []byte("/file"), []byte("/file"), []byte("/file")) {
			if reply := next(t, c); !bytes.Equal(reply.Data, file) {
				t.Fatalf("got %d bytes, failure %q", len(reply.Data), reply.Failure)
			}
		}
		if submit(t, c, []byte("/other")); next(t, c).Failure != syscall.ENOENT.Error() {
			t.Error("a missing file was found")
		}
		_, err := c.queue.size(t.Context(), hash)
		return err == nil
	}
	if first, second := isSent(), isSent(); !first || second {
		t.Errorf("sent at first: %t; sent again: %t", first, second)
	}
	check(t, os.WriteFile(filepath.Join(cache.dir, hash), []byte("damaged"), 0o600))
	if !isSent() {
		t.Error("a damaged copy was used")
	}
	if entries, _ := os.ReadDir(cache.dir); len(entries) != 1 || entries[0].Name() != hash {
		t.Errorf("the cache holds %v", entries)
	}

	check(t, os.Chtimes(filepath.Join(cache.dir, hash), time.Time{}, time.Now().Add(-2*cacheAge)))
	_, err = OpenCache(cache.dir)
	if entries, _ := os.ReadDir(cache.dir); err != nil || len(entries) > 0 {
		t.Errorf("the old cache holds %v, %v", entries, err)
	}
}

func TestAWorkerThatGetsAWrongFileLeavesWithNoReply(t *testing.T) {
	t.Parallel()
	server, file := natstest.Start(t, ""), noise(100)
	c, worker := joinServer(t, server).start(offering(file)), joinServer(t, server)
	check(t, c.queue.put(t.Context(), digest(sha256.Sum256(file)).String(), []byte("something else")))
	sent := submit(t, c, []byte("/file"))
	worker.run(reading(nil))
	worker.await("left, with 0 of its tasks done: the server's copy of /file does not have the SHA-256")
	joinServer(t, server).work(1, double)
	expectDoubles(t, c, sent)
}
