package natsqueue

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/binexec/binexec/cmd/binexec/internal/natsqueue/natstest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/cluster"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits for a condition. The limit only keeps a failure from hanging.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			t.Fatalf("never: %s", what)
		}
	}
}

// A member is a link with its log.
type member struct {
	*Link
	t     *testing.T
	mutex sync.Mutex
	said  strings.Builder
}

func join(t *testing.T, access Access) *member {
	t.Helper()
	m := &member{t: t}
	var err error
	m.Link, err = Connect(t.Context(), access, func(format string, args ...any) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		fmt.Fprintf(&m.said, format+"\n", args...)
	})
	check(t, err)
	t.Cleanup(m.Close)
	m.pace = pace{beat: 100 * time.Millisecond, ackWait: time.Second, stall: 2 * time.Second, silence: time.Minute, abandoned: time.Hour, patience: time.Minute}
	return m
}

func joinServer(t *testing.T, server *natstest.Server) *member {
	return join(t, Access{URL: server.URL()})
}

func (m *member) await(text string) {
	m.t.Helper()
	eventually(m.t, "the log says "+text, func() bool {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		return strings.Contains(m.said.String(), text)
	})
}

func (m *member) start(offer Offer) *Campaign {
	m.t.Helper()
	c, err := m.Start(m.t.Context(), offer)
	check(m.t, err)
	m.t.Cleanup(c.Close)
	return c
}

// run serves until stop is called, or the test ends.
func (m *member) run(w Worker) (stop func()) {
	if w.Cache == nil {
		w.Cache = &Cache{m.t.TempDir()}
	}
	ctx, cancel := context.WithCancel(m.t.Context())
	var group sync.WaitGroup
	group.Go(func() { _ = m.Serve(ctx, w) }) // tests close links under it
	m.t.Cleanup(group.Wait)
	return func() {
		cancel()
		group.Wait()
	}
}

func (m *member) work(jobs int, handler cluster.Handler) (stop func()) {
	return m.run(Worker{Jobs: jobs, Prepare: func(context.Context, []byte, world.Remote) (cluster.Handler, error) { return handler, nil }})
}

func (m *member) streams() (names []string) {
	lister := m.js.StreamNames(m.t.Context())
	for name := range lister.Name() {
		names = append(names, name)
	}
	check(m.t, lister.Err())
	return names
}

func double(_ context.Context, task []byte) ([]byte, error) { return bytes.Repeat(task, 2), nil }

// holding returns a handler that keeps each task until it is cancelled.
func holding() (handler cluster.Handler, held *atomic.Int32) {
	held = new(atomic.Int32)
	return func(ctx context.Context, _ []byte) ([]byte, error) {
		held.Add(1)
		defer held.Add(-1)
		<-ctx.Done()
		return []byte("cut short"), nil
	}, held
}

func submit(t *testing.T, c *Campaign, bodies ...[]byte) map[cluster.ID][]byte {
	t.Helper()
	sent := map[cluster.ID][]byte{}
	for _, body := range bodies {
		id, err := c.Submit(t.Context(), body)
		check(t, err)
		sent[id] = body
	}
	return sent
}

func numbered(count int) (bodies [][]byte) {
	for i := range count {
		bodies = append(bodies, fmt.Appendf(nil, "task %d", i))
	}
	return bodies
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // it cannot fail
	return data
}

func next(t *testing.T, c *Campaign) cluster.Reply {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	reply, err := c.Next(ctx)
	check(t, err)
	return reply
}

// expectDoubles takes one reply to each task, and then none until the server has nothing more.
func expectDoubles(t *testing.T, c *Campaign, sent map[cluster.ID][]byte) {
	t.Helper()
	for len(sent) > 0 {
		reply := next(t, c)
		if task, ok := sent[reply.Task]; !ok || !bytes.Equal(reply.Data, bytes.Repeat(task, 2)) {
			t.Fatalf("task %d (awaited: %t) got %.40q, failure %q", reply.Task, ok, reply.Data, reply.Failure)
		}
		delete(sent, reply.Task)
	}
	eventually(t, "the queue is empty", func() bool {
		a, errA := c.queue.tasks.Info(t.Context())
		b, errB := c.queue.replies.Info(t.Context())
		return errA == nil && errB == nil && a.NumAckPending+b.NumAckPending == 0 && a.NumPending+b.NumPending == 0
	})
	if reply, ok := c.pop(); ok {
		t.Errorf("task %d got a second reply", reply.Task)
	}
}

func TestAStarterFinishesAloneAndLeavesNothing(t *testing.T) {
	t.Parallel()
	m := joinServer(t, natstest.Start(t, ""))
	c := m.start(Offer{Jobs: 2, Handler: double})
	expectDoubles(t, c, submit(t, c, append(numbered(50), nil)...))
	c.Close()
	if left := m.streams(); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestErrorsAndPanicsBecomeFailures(t *testing.T) {
	t.Parallel()
	c := joinServer(t, natstest.Start(t, "")).start(Offer{Jobs: 1, Handler: func(_ context.Context, task []byte) ([]byte, error) {
		if string(task) == "panic" {
			panic("in two\nlines")
		}
		return []byte("partial"), errors.New("in two\nlines")
	}})
	for range submit(t, c, []byte("panic"), []byte("error")) {
		if reply := next(t, c); reply.Data != nil || !strings.HasSuffix(reply.Failure, "in two\nlines") {
			t.Errorf("%+v", reply)
		}
	}
}

func TestPayloadsAboveTheServersLimit(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "max_payload: 16KB")
	joinServer(t, server).work(2, double)
	c := joinServer(t, server).start(Offer{})
	expectDoubles(t, c, submit(t, c, noise(5<<10), noise(8<<10), noise(8<<10+1), noise(16<<10), noise(3<<20)))
	eventually(t, "the objects are removed", func() bool {
		objects, _ := c.queue.objects.List(t.Context())
		return len(objects) == 0
	})
}

func TestADeadWorkersTasksGoToAnother(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "")
	c, victim := joinServer(t, server).start(Offer{}), joinServer(t, server)
	handler, held := holding()
	victim.work(3, handler)
	sent := submit(t, c, numbered(5)...)
	eventually(t, "three tasks are held", func() bool { return held.Load() == 3 })
	victim.Close()
	joinServer(t, server).work(1, double)
	expectDoubles(t, c, sent)
}

func TestALongTaskStaysWithItsWorker(t *testing.T) {
	t.Parallel()
	m := joinServer(t, natstest.Start(t, ""))
	m.pace.ackWait = 2 * time.Second
	var calls atomic.Int32
	c := m.start(Offer{Jobs: 2, Handler: func(ctx context.Context, task []byte) ([]byte, error) {
		calls.Add(1)
		pause(ctx, m.pace.ackWait*3/2)
		return double(ctx, task)
	}})
	if expectDoubles(t, c, submit(t, c, numbered(1)...)); calls.Load() != 1 {
		t.Errorf("it was done %d times", calls.Load())
	}
}

func TestOnlyTheFirstReplyCounts(t *testing.T) {
	t.Parallel()
	c := joinServer(t, natstest.Start(t, "")).start(Offer{Jobs: 1, Handler: double})
	expectDoubles(t, c, submit(t, c, numbered(1)...))
	check(t, c.queue.send(t.Context(), replies, "beyond the server's memory", letter{task: 1, body: []byte("late")}))
	expectDoubles(t, c, submit(t, c, numbered(1)...))
}

func TestAStoppedWorkerHandsItsTasksBack(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "max_payload: 16KB")
	starter := joinServer(t, server)
	starter.pace.ackWait = time.Hour
	c := starter.start(Offer{})
	sent := submit(t, c, noise(10), noise(100<<10))
	for range mostDeliveries + 1 { // none of which counts against the tasks
		handler, held := holding()
		stop := joinServer(t, server).work(2, handler)
		eventually(t, "both tasks are held", func() bool { return held.Load() == 2 })
		stop()
	}
	joinServer(t, server).work(1, double)
	expectDoubles(t, c, sent)
}

func TestATaskThatKillsItsWorkersFails(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "")
	starter := joinServer(t, server)
	starter.pace.ackWait = 300 * time.Millisecond
	c := starter.start(Offer{})
	submit(t, c, []byte("poison"))
	var deaths atomic.Int32
	for range mostDeliveries + 2 {
		m := joinServer(t, server)
		m.work(1, func(context.Context, []byte) ([]byte, error) {
			deaths.Add(1)
			m.Close()
			return nil, nil
		})
	}
	if reply := next(t, c); !strings.Contains(reply.Failure, "none came back") || deaths.Load() > mostDeliveries {
		t.Errorf("%+v after %d deaths", reply, deaths.Load())
	}
}

func TestBothSidesOutlastTheServer(t *testing.T) {
	for name, outage := range map[string]func(*natstest.Server){
		"stopped": func(s *natstest.Server) { s.Stop(syscall.SIGINT) },
		"killed":  func(s *natstest.Server) { s.Stop(syscall.SIGKILL) },
		"wiped":   func(s *natstest.Server) { s.Stop(syscall.SIGKILL); s.Wipe() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := natstest.Start(t, "max_payload: 16KB")
			starter, worker := joinServer(t, server), joinServer(t, server)
			c, gate := starter.start(Offer{}), make(chan struct{})
			var calls atomic.Int32
			worker.work(2, func(ctx context.Context, task []byte) ([]byte, error) {
				if calls.Add(1) > 10 {
					select {
					case <-gate:
					case <-ctx.Done():
					}
				}
				return double(ctx, task)
			})
			sent := submit(t, c, append(numbered(30), noise(200<<10))...)
			eventually(t, "both hands wait", func() bool { return calls.Load() >= 12 })
			outage(server)
			starter.await("lost the NATS server")
			worker.await("lost the NATS server")
			close(gate)
			var group sync.WaitGroup
			group.Go(func() {
				id, err := c.Submit(t.Context(), []byte("in the outage"))
				if sent[id] = []byte("in the outage"); err != nil {
					t.Error(err)
				}
			})
			server.Resume()
			group.Wait()
			expectDoubles(t, c, sent)
		})
	}
}

func TestWithdrawnTasksAreCancelledAndDropped(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t, "")
	hold, held := holding()
	handler := func(ctx context.Context, task []byte) ([]byte, error) {
		if bytes.HasPrefix(task, []byte("task")) {
			return hold(ctx, task)
		}
		return double(ctx, task)
	}
	c := joinServer(t, server).start(Offer{Jobs: 1, Handler: handler})
	joinServer(t, server).work(2, handler)
	eventually(t, "all hands are counted", func() bool { return c.Workers() >= 3 })
	submit(t, c, append([][]byte{[]byte("answered, but not taken")}, numbered(9)...)...)
	eventually(t, "all hands are busy", func() bool { return held.Load() == 3 })
	check(t, c.Withdraw(t.Context()))
	expectDoubles(t, c, submit(t, c, []byte("wanted")))
}
