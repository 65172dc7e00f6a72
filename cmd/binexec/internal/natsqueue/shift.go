package natsqueue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/binexec/binexec/search/cluster"
)

// hands are a process's cores. Shifts that want one are served in turn.
type hands struct {
	busy   chan struct{}
	shifts atomic.Int32
}

func newHands(count int) *hands { return &hands{busy: make(chan struct{}, count)} }

// errEnded is the cause with which a shift ends when its campaign does.
var errEnded = errors.New("the campaign has ended")

// A shift is one process's work on one campaign.
type shift struct {
	done atomic.Int64 // tasks replied to

	mutex     sync.Mutex
	withdrawn cluster.ID
	running   map[*cluster.ID]context.CancelFunc // one task may be here twice
}

func newShift() *shift { return &shift{running: map[*cluster.ID]context.CancelFunc{}} }

// withdraw cancels the tasks up to last, now and to come.
func (s *shift) withdraw(last cluster.ID) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.withdrawn = max(s.withdrawn, last)
	for id, cancel := range s.running {
		if *id <= s.withdrawn {
			cancel()
		}
	}
}

// begin returns a context that ends if a task is withdrawn.
func (s *shift) begin(ctx context.Context, id cluster.ID) (wanted context.Context, end func()) {
	wanted, cancel := context.WithCancel(ctx)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.running[&id] = cancel; id <= s.withdrawn {
		cancel()
	}
	return wanted, func() {
		cancel()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.running, &id)
	}
}

// work does tasks until ctx ends. Unless the cause is errEnded, it then hands back those that it holds.
func (s *shift) work(ctx context.Context, q *queue, h *hands, handler cluster.Handler) {
	// With several campaigns, one that has no task must not keep the hands waiting.
	const glance, rest = 20 * time.Millisecond, 250 * time.Millisecond
	h.shifts.Add(1)
	defer h.shifts.Add(-1)
	lasting, end := context.WithCancel(context.WithoutCancel(ctx))
	defer end()
	context.AfterFunc(ctx, func() {
		if errors.Is(context.Cause(ctx), errEnded) {
			end()
		}
	})
	var group sync.WaitGroup
	defer group.Wait()
	var isIdle atomic.Bool
	for ctx.Err() == nil {
		if isIdle.Swap(false) {
			pause(ctx, rest)
		}
		select {
		case <-ctx.Done():
			return
		case h.busy <- struct{}{}:
		}
		group.Go(func() {
			defer func() { <-h.busy }()
			wait := q.pace.beat
			if h.shifts.Load() > 1 {
				wait = glance
			}
			if message := q.take(lasting, q.tasks, wait); message != nil {
				s.handle(ctx, lasting, q, message, handler)
			} else if h.shifts.Load() > 1 {
				isIdle.Store(true)
			}
		})
	}
}

// handle replies to a task before it acknowledges it, so that one of the two is always on the server.
func (s *shift) handle(ctx, lasting context.Context, q *queue, message jetstream.Msg, handler cluster.Handler) {
	wanted, end := s.begin(ctx, taskOf(message))
	defer end()
	defer keepAlive(message, q.pace.beat)()
	reply, err := replyTo(wanted, q, message, handler)
	if err == nil {
		err = q.send(wanted, replies, idText(reply.task), reply)
	}
	switch {
	case err == nil:
		s.done.Add(1)
		q.discard(lasting, message)
	case errors.Is(context.Cause(ctx), errEnded):
	case ctx.Err() != nil:
		handBack(lasting, q, message)
	case wanted.Err() != nil, errors.Is(err, errGone):
		q.discard(lasting, message)
	default:
		q.log("campaign %s: a task is left to others: %v", q.name, err)
	}
}

func replyTo(ctx context.Context, q *queue, message jetstream.Msg, handler cluster.Handler) (letter, error) {
	failure := func(err error) letter { return letter{task: taskOf(message), body: []byte(err.Error()), failed: true} }
	if ctx.Err() != nil {
		return letter{}, ctx.Err()
	}
	if about, err := message.Metadata(); err == nil && about.NumDelivered > mostDeliveries {
		return failure(fmt.Errorf("%d workers took the task, and none came back with it", mostDeliveries)), nil
	}
	task, err := q.unpack(ctx, message)
	if err != nil {
		return letter{}, err
	}
	data, err := guarded(func() ([]byte, error) { return handler(ctx, task.body) })
	switch {
	case ctx.Err() != nil:
		return letter{}, ctx.Err() // it may have been cut short, or have missed a file
	case err != nil:
		return failure(err), nil
	}
	return letter{task: task.task, body: data}, nil
}

// guarded turns a panic into an error, so that one campaign's fault costs the others nothing.
func guarded[T any](do func() (T, error)) (result T, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("internal error: %v", fault)
		}
	}()
	return do()
}

// keepAlive tells the server that a message is being worked on, until stop is called.
func keepAlive(message jetstream.Msg, period time.Duration) (stop func()) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for pause(ctx, period); ctx.Err() == nil; pause(ctx, period) {
			_ = message.InProgress() // at worst the task is done twice
		}
	}()
	return stop
}

// handBack queues a task afresh. A refusal would count among its deliveries, as if it had killed us.
func handBack(ctx context.Context, q *queue, message jetstream.Msg) {
	header := nats.Header{taskHeader: message.Headers().Values(taskHeader)}
	if object := message.Headers().Get(objectHeader); object != "" {
		header.Set(objectHeader, object)
	}
	// If this fails, the task comes again after the wait for its acknowledgement.
	_ = q.once(ctx, requestTime, func(ctx context.Context) error {
		if _, err := q.js.PublishMsg(ctx, &nats.Msg{Subject: message.Subject(), Header: header, Data: message.Data()}); err != nil {
			return err
		}
		return message.DoubleAck(ctx)
	})
}
