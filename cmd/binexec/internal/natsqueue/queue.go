package natsqueue

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/binexec/binexec/search/cluster"
)

// A queue is what a campaign has on the server: a work-queue stream of tasks and replies, and an object store.
// Its handles are mere names, and stay good if all that is made anew.
type queue struct {
	*Link
	name           name
	storage        storage // known to the starter only
	tasks, replies jetstream.Consumer
	objects        jetstream.ObjectStore
}

// createQueue makes whatever is missing.
func (l *Link) createQueue(ctx context.Context, n name, s storage) (*queue, error) {
	_, err := l.js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: n.stream(), TTL: mostAge, Storage: s.kind, MaxBytes: s.maxBytes})
	if err != nil {
		return nil, err
	}
	stream, err := l.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: n.stream(), Subjects: []string{n.subject(tasks), n.subject(replies)},
		Retention: jetstream.WorkQueuePolicy, MaxAge: mostAge,
		Storage: s.kind, MaxBytes: s.maxBytes, Discard: jetstream.DiscardNew,
	})
	if err != nil {
		return nil, err
	}
	for _, consumer := range []string{tasks, replies} {
		if _, err = stream.Consumer(ctx, consumer); errors.Is(err, jetstream.ErrConsumerNotFound) {
			err = l.createConsumer(ctx, stream, consumer, n.subject(consumer))
		}
		if err != nil {
			return nil, err
		}
	}
	q, err := l.openQueue(ctx, n)
	if err == nil {
		q.storage = s
	}
	return q, err
}

// reserveQueue makes a new queue, as large as the server allows.
func (l *Link) reserveQueue(ctx context.Context, n name) (*queue, error) {
	for s := l.storage; ; {
		q, err := l.createQueue(ctx, n, s)
		var mayFit bool
		if s, mayFit = s.halved(err); !mayFit {
			return q, err
		}
		if err := l.removeQueue(ctx, n); err != nil {
			return nil, err
		}
	}
}

func (l *Link) createConsumer(ctx context.Context, stream jetstream.Stream, name, subject string) error {
	const mostHands = 1 << 16
	config := jetstream.ConsumerConfig{
		Durable: name, FilterSubject: subject,
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: l.pace.ackWait, MaxAckPending: mostHands, MaxWaiting: mostHands,
	}
	_, err := stream.CreateOrUpdateConsumer(ctx, config)
	if hasCode(err, codeTooManyPending) {
		config.MaxAckPending = 0 // the server's default heeds its limits
		_, err = stream.CreateOrUpdateConsumer(ctx, config)
	}
	return err
}

func (l *Link) openQueue(ctx context.Context, n name) (q *queue, err error) {
	q = &queue{Link: l, name: n}
	if q.tasks, err = l.js.Consumer(ctx, n.stream(), tasks); err != nil {
		return nil, err
	}
	if q.replies, err = l.js.Consumer(ctx, n.stream(), replies); err != nil {
		return nil, err
	}
	q.objects, err = l.js.ObjectStore(ctx, n.stream())
	return q, err
}

func (l *Link) removeStream(ctx context.Context, stream string) error {
	if err := l.js.DeleteStream(ctx, stream); !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	return nil
}

func (l *Link) removeQueue(ctx context.Context, n name) error {
	return cmp.Or(l.removeStream(ctx, n.stream()), l.removeStream(ctx, bucketPrefix+n.stream()))
}

// sweep removes what dead starters have left, since JetStream lets messages expire but not streams. A starter
// is dead if the server knows nobody who takes its questions. One that was only cut off makes its queue anew.
func (l *Link) sweep(ctx context.Context) {
	// The next sweep does what this one could not.
	_ = l.once(ctx, requestTime, func(ctx context.Context) error {
		active := map[name]time.Time{}
		for stream := range l.js.ListStreams(ctx).Info() {
			rest, ours := strings.CutPrefix(strings.TrimPrefix(stream.Config.Name, bucketPrefix), streamPrefix)
			for _, moment := range []time.Time{stream.Created, stream.State.LastTime} {
				if n := name(rest); ours && n.isValid() && moment.After(active[n]) {
					active[n] = moment
				}
			}
		}
		for n, moment := range active {
			if time.Since(moment) < l.pace.abandoned {
				continue
			}
			if _, err := l.conn.RequestWithContext(ctx, n.questions(), nil); errors.Is(err, nats.ErrNoResponders) {
				_ = l.removeQueue(ctx, n)
			}
		}
		return nil
	})
}

// A letter is a task or a reply.
type letter struct {
	task   cluster.ID
	body   []byte
	failed bool
}

// send stores a letter for a consumer. Unless the last one is minutes old, the server drops a second with the same key.
func (q *queue) send(ctx context.Context, consumer, key string, sent letter) error {
	header := nats.Header{taskHeader: {idText(sent.task)}, jetstream.MsgIDHeader: {consumer + "-" + key}}
	if sent.failed {
		header.Set(failedHeader, "true")
	}
	message := &nats.Msg{Subject: q.name.subject(consumer), Header: header, Data: sent.body}
	if len(sent.body) > q.mostInline() {
		object := newName()
		if err := q.put(ctx, string(object), sent.body); err != nil {
			return err
		}
		header.Set(objectHeader, string(object))
		message.Data = nil
	}
	return q.publish(ctx, message)
}

func (q *queue) publish(ctx context.Context, message *nats.Msg) error {
	return q.retry(ctx, len(message.Data), func(ctx context.Context) error {
		_, err := q.js.PublishMsg(ctx, message)
		return err
	})
}

func taskOf(message jetstream.Msg) cluster.ID {
	id, _ := strconv.ParseUint(message.Headers().Get(taskHeader), 10, 64) // zero is no task
	return cluster.ID(id)
}

// unpack fails with errGone if the body is no longer there.
func (q *queue) unpack(ctx context.Context, message jetstream.Msg) (sent letter, err error) {
	sent = letter{task: taskOf(message), body: message.Data(), failed: message.Headers().Get(failedHeader) != ""}
	if object := message.Headers().Get(objectHeader); object != "" {
		sent.body, err = q.get(ctx, object)
	}
	return sent, err
}

// discard takes a message and its body off the server. If that fails, the message comes again and is discarded then.
func (q *queue) discard(ctx context.Context, message jetstream.Msg) {
	_ = message.Ack()
	if object := message.Headers().Get(objectHeader); object != "" {
		_ = q.once(ctx, requestTime, func(ctx context.Context) error { return q.objects.Delete(ctx, object) })
	}
}

func (q *queue) put(ctx context.Context, object string, data []byte) error {
	meta := jetstream.ObjectMeta{Name: object, Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(q.mostInline(), 128<<10))}}
	return q.retry(ctx, len(data), func(ctx context.Context) error {
		_, err := q.objects.Put(ctx, meta, bytes.NewReader(data))
		return err
	})
}

var errGone = errors.New("the server has lost an object")

// size returns an object's size, or errGone.
func (q *queue) size(ctx context.Context, object string) (int, error) {
	var info *jetstream.ObjectInfo
	err := q.retry(ctx, 0, func(ctx context.Context) (err error) {
		if info, err = q.objects.GetInfo(ctx, object); errors.Is(err, jetstream.ErrObjectNotFound) {
			return nil
		}
		return err
	})
	if err != nil || info == nil {
		return 0, cmp.Or(err, errGone)
	}
	return int(info.Size), nil
}

// get returns an object, or errGone.
func (q *queue) get(ctx context.Context, object string) ([]byte, error) {
	size, err := q.size(ctx, object)
	if err != nil {
		return nil, err
	}
	type outcome struct {
		data []byte
		err  error
	}
	var got outcome
	err = q.retry(ctx, size, func(ctx context.Context) error {
		// The client's read heeds a deadline, but not a cancellation.
		done := make(chan outcome, 1)
		go func() {
			data, err := q.objects.GetBytes(ctx, object)
			done <- outcome{data, err}
		}()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case got = <-done:
		}
		if errors.Is(got.err, jetstream.ErrObjectNotFound) {
			got.err = errGone
			return nil
		}
		return got.err
	})
	return got.data, cmp.Or(err, got.err)
}

// take waits a while for a consumer's next message. It returns nil if there is none, or no connection.
func (q *queue) take(ctx context.Context, consumer jetstream.Consumer, wait time.Duration) (message jetstream.Msg) {
	began := time.Now()
	// It is the server that ends the wait, since a message on its way to a taker who has left is held up for long.
	err := q.once(ctx, wait+requestTime, func(ctx context.Context) error {
		batch, err := consumer.Fetch(1, jetstream.FetchMaxWait(wait))
		if err != nil {
			return err
		}
		select {
		case message = <-batch.Messages():
			return batch.Error()
		case <-ctx.Done():
			return ctx.Err()
		}
	})
	if message == nil && (err != nil || time.Since(began) < wait/2) {
		pause(ctx, retryPause)
	}
	return message
}
