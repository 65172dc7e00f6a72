package natsqueue

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// audit asks the server how many hands are at work or waiting, and mends the queue if the server has lost
// any of it: as when it starts on an empty disk, or a sweep took us for dead.
func (c *Campaign) audit() {
	var info *jetstream.ConsumerInfo
	err := c.queue.retry(c.running, 0, func(ctx context.Context) (err error) {
		info, err = c.queue.tasks.Info(ctx)
		if errors.Is(err, jetstream.ErrStreamNotFound) || errors.Is(err, jetstream.ErrConsumerNotFound) {
			return nil
		}
		return err
	})
	if err == nil && (info == nil || c.hasStalled(info)) {
		err = c.rebuild()
	}
	if err != nil {
		c.stop(err)
	}
}

// hasStalled reports whether tasks are unanswered although, for long, none has been worked on. Our own hands would have taken one.
func (c *Campaign) hasStalled(info *jetstream.ConsumerInfo) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// A hand between two tasks is not seen, so the count falls slowly.
	c.hands = max(info.NumAckPending+info.NumWaiting, c.hands-1-c.hands/8)
	awaitsWorkers := c.offer.Jobs == 0 && info.NumPending > 0
	if len(c.unanswered) == 0 || c.transfers > 0 || info.NumAckPending > 0 || awaitsWorkers {
		c.moved = time.Now()
	}
	return c.queue.soundFor(c.moved) > c.queue.pace.stall
}

func (c *Campaign) rebuild() error {
	defer c.transferring()()
	q := c.queue
	err := q.retry(c.running, 0, func(ctx context.Context) error {
		// A new stream also forgets which messages it has had.
		if err := q.removeStream(ctx, q.name.stream()); err != nil {
			return err
		}
		_, err := q.createQueue(ctx, q.name, q.storage)
		return err
	})
	if err != nil {
		return err
	}
	c.mutex.Lock()
	lost := maps.Clone(c.unanswered)
	c.mutex.Unlock()
	q.log("the NATS server has lost the campaign's queue; it is filled again")
	for _, id := range slices.Sorted(maps.Keys(lost)) {
		if err := q.send(c.running, tasks, idText(id), letter{task: id, body: lost[id]}); err != nil {
			return err
		}
	}
	return nil
}
