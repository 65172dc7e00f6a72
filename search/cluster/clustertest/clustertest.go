// Package clustertest is a cluster within the process, for tests of searches that use one.
package clustertest

import (
	"context"
	"sync"
	"testing"

	"github.com/binexec/binexec/search/cluster"
)

// A Cluster runs its handler on a few tasks at a time.
type Cluster struct {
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

// New returns a cluster that ends with the test.
func New(t testing.TB, hands int, handler cluster.Handler) *Cluster {
	c := &Cluster{handler: handler, hands: make(chan struct{}, hands), replies: make(chan cluster.Reply)}
	c.wanted, c.cancel = context.WithCancel(context.Background())
	t.Cleanup(c.stop)
	return c
}

// Submitted returns how many tasks there have been.
func (c *Cluster) Submitted() int { return int(c.latest) }

// Submit implements cluster.Cluster.
func (c *Cluster) Submit(_ context.Context, task []byte) (cluster.ID, error) {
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

// Next implements cluster.Cluster.
func (c *Cluster) Next(ctx context.Context) (cluster.Reply, error) {
	select {
	case reply := <-c.replies:
		return reply, nil
	case <-ctx.Done():
		return cluster.Reply{}, ctx.Err()
	}
}

// Withdraw implements cluster.Cluster.
func (c *Cluster) Withdraw(context.Context) error {
	c.stop()
	c.wanted, c.cancel = context.WithCancel(context.Background())
	return nil
}

func (c *Cluster) stop() {
	c.cancel()
	c.group.Wait()
}

// Workers implements cluster.Cluster.
func (c *Cluster) Workers() int { return cap(c.hands) }
