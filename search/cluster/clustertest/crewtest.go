// Package clustertest is a crew within the process, for tests of searches that use one.
package clustertest

import (
	"context"
	"sync"
	"testing"

	"github.com/binexec/binexec/search/cluster"
)

// A Crew runs its handler on a few tasks at a time.
type Crew struct {
	// Repeats has each task done twice and the first reply lost, as if a worker had died.
	Repeats bool

	handler cluster.Handler
	hands   chan struct{}
	replies chan cluster.Reply
	group   sync.WaitGroup
	latest  cluster.ID
	wanted  context.Context
	cancel  context.CancelFunc
}

// New returns a crew that ends with the test.
func New(t testing.TB, hands int, handler cluster.Handler) *Crew {
	c := &Crew{handler: handler, hands: make(chan struct{}, hands), replies: make(chan cluster.Reply)}
	c.wanted, c.cancel = context.WithCancel(context.Background())
	t.Cleanup(c.stop)
	return c
}

// Submitted returns how many tasks there have been.
func (c *Crew) Submitted() int { return int(c.latest) }

// Submit implements cluster.Crew.
func (c *Crew) Submit(_ context.Context, task []byte) (cluster.ID, error) {
	c.latest++
	reply, wanted := cluster.Reply{Task: c.latest}, c.wanted
	c.group.Go(func() {
		c.hands <- struct{}{}
		if c.Repeats {
			_, _ = c.handler(wanted, task) // lost
		}
		var err error
		if reply.Data, err = c.handler(wanted, task); err != nil {
			reply.Data, reply.Failure = nil, err.Error()
		}
		<-c.hands
		select {
		case c.replies <- reply:
		case <-wanted.Done():
		}
	})
	return reply.Task, nil
}

// Next implements cluster.Crew.
func (c *Crew) Next(ctx context.Context) (cluster.Reply, error) {
	select {
	case reply := <-c.replies:
		return reply, nil
	case <-ctx.Done():
		return cluster.Reply{}, ctx.Err()
	}
}

// Withdraw implements cluster.Crew.
func (c *Crew) Withdraw(context.Context) error {
	c.stop()
	c.wanted, c.cancel = context.WithCancel(context.Background())
	return nil
}

func (c *Crew) stop() {
	c.cancel()
	c.group.Wait()
}

// Hands implements cluster.Crew.
func (c *Crew) Hands() int { return cap(c.hands) }
