package natsqueue

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/cluster"
)

// An Offer describes a campaign.
type Offer struct {
	Title string // for workers' logs
	Build string // only workers of this build take part
	// Setup and Files are what a worker's Prepare is given.
	Setup []byte
	Files world.Remote
	// The starter itself works on Jobs tasks at a time, if any, with Handler.
	Jobs    int
	Handler cluster.Handler
}

// A Campaign is the starter's side. It implements cluster.Cluster.
type Campaign struct {
	queue *queue
	offer Offer
	own   *shift

	running       context.Context // ends, with the reason, at Close or a failure for good
	stop          context.CancelCauseFunc
	group         sync.WaitGroup
	subscriptions []*nats.Subscription
	uploading     sync.Mutex

	mutex             sync.Mutex
	latest, withdrawn cluster.ID
	unanswered        map[cluster.ID][]byte // kept in case the server loses them
	ready             []cluster.Reply
	arrival           chan struct{} // has a token if ready may not be empty
	transfers         int           // of tasks and replies, now
	moved             time.Time     // when a task was last seen to be under way
	hands             int
}

// Start puts a campaign on the server and tells the workers. The caller must Close it before the link.
func (l *Link) Start(ctx context.Context, offer Offer) (*Campaign, error) {
	c := &Campaign{offer: offer, own: newShift(), unanswered: map[cluster.ID][]byte{}, arrival: make(chan struct{}, 1), hands: offer.Jobs}
	n := newName()
	err := l.once(ctx, 2*requestTime, func(ctx context.Context) (err error) {
		c.queue, err = l.reserveQueue(ctx, n)
		return err
	})
	if err != nil {
		l.remove(n)
		if l.open.Err() != nil {
			return nil, context.Cause(l.open)
		}
		return nil, fmt.Errorf("the NATS server at %s cannot hold the campaign (%w); allow the account two more streams, with two consumers and some megabytes each", l.address, err)
	}
	c.running, c.stop = context.WithCancelCause(context.WithoutCancel(ctx))
	context.AfterFunc(l.open, func() { c.stop(context.Cause(l.open)) })
	for subject, handler := range map[string]nats.MsgHandler{n.questions(): c.answering(), helloSubject: func(*nats.Msg) { c.announce() }} {
		subscription, err := l.conn.Subscribe(subject, handler)
		if err != nil {
			c.Close()
			return nil, err
		}
		c.subscriptions = append(c.subscriptions, subscription)
	}
	c.every(l.pace.beat, c.announce)
	c.every(l.pace.beat/4, c.audit)
	c.every(0, c.receive)
	c.group.Go(func() { l.sweep(c.running) })
	c.group.Go(func() { c.own.work(c.running, c.queue, newHands(offer.Jobs), offer.Handler) })
	return c, nil
}

func (c *Campaign) every(period time.Duration, do func()) {
	c.group.Go(func() {
		for ; c.running.Err() == nil; pause(c.running, period) {
			do()
		}
	})
}

// Name returns what workers call the campaign.
func (c *Campaign) Name() string { return string(c.queue.name) }

// Close ends the campaign, and takes it off the server.
func (c *Campaign) Close() {
	c.stop(errEnded)
	c.announce()
	for _, subscription := range c.subscriptions {
		_ = subscription.Unsubscribe() // fails only if the connection is closed
	}
	c.group.Wait()
	c.queue.remove(c.queue.name)
}

// remove does not wait for a server that is away, and leaves it to a sweep.
func (l *Link) remove(n name) {
	_ = l.once(context.Background(), 2*time.Second, func(ctx context.Context) error { return l.removeQueue(ctx, n) })
}

func (c *Campaign) announce() {
	c.mutex.Lock() // so that no older news follows that of the end
	defer c.mutex.Unlock()
	text, _ := json.Marshal(news{Name: c.queue.name, Build: c.offer.Build, Title: c.offer.Title, Ended: c.running.Err() != nil, Withdrawn: c.withdrawn})
	_ = c.queue.conn.Publish(newsSubject, text) // the next beat says it again
}

// Submit implements cluster.Cluster.
func (c *Campaign) Submit(ctx context.Context, task []byte) (cluster.ID, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.running, func() { cancel(context.Cause(c.running)) })()
	defer c.transferring()()
	c.mutex.Lock()
	c.latest++
	id := c.latest
	c.unanswered[id] = slices.Clone(task)
	c.mutex.Unlock()

	if err := c.queue.send(ctx, tasks, idText(id), letter{task: id, body: task}); err != nil {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		delete(c.unanswered, id)
		c.ready = slices.DeleteFunc(c.ready, func(r cluster.Reply) bool { return r.Task == id })
		return 0, err
	}
	return id, nil
}

// Next implements cluster.Cluster.
func (c *Campaign) Next(ctx context.Context) (cluster.Reply, error) {
	for {
		if reply, ok := c.pop(); ok {
			return reply, nil
		}
		select {
		case <-c.arrival:
		case <-ctx.Done():
			return cluster.Reply{}, ctx.Err()
		case <-c.running.Done():
			return cluster.Reply{}, context.Cause(c.running)
		}
	}
}

func (c *Campaign) pop() (reply cluster.Reply, ok bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if ok = len(c.ready) > 0; ok {
		reply, c.ready[0] = c.ready[0], cluster.Reply{}
		c.ready = c.ready[1:]
	}
	return reply, ok
}

// Withdraw implements cluster.Cluster. It never waits for the server: whoever takes such a task drops it.
func (c *Campaign) Withdraw(context.Context) error {
	c.mutex.Lock()
	c.withdrawn, c.ready = c.latest, nil
	clear(c.unanswered)
	c.own.withdraw(c.withdrawn)
	c.mutex.Unlock()
	c.announce()
	return nil
}

// Workers implements cluster.Cluster.
func (c *Campaign) Workers() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return max(c.hands, c.offer.Jobs, 1)
}

func (c *Campaign) transferring() (done func()) {
	add := func(n int) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.transfers, c.moved = c.transfers+n, time.Now()
	}
	add(1)
	return func() { add(-1) }
}

// receive takes one reply off the server. Only the first to a task counts.
func (c *Campaign) receive() {
	message := c.queue.take(c.running, c.queue.replies, c.queue.pace.beat)
	if message == nil {
		return
	}
	defer c.transferring()()
	defer c.queue.discard(c.running, message)
	sent, err := c.queue.unpack(c.running, message)
	if err != nil {
		return // audit has the task done again
	}
	reply := cluster.Reply{Task: sent.task, Data: sent.body}
	if sent.failed {
		reply.Data, reply.Failure = nil, string(sent.body)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if _, ok := c.unanswered[sent.task]; ok {
		delete(c.unanswered, sent.task)
		c.ready = append(c.ready, reply)
		select {
		case c.arrival <- struct{}{}:
		default:
		}
	}
}
