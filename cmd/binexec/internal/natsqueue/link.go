package natsqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	requestTime = 5 * time.Second
	retryPause  = 100 * time.Millisecond
)

// A Link is a connection to a server with JetStream. It reconnects for as long as it is open.
type Link struct {
	address string
	conn    *nats.Conn
	js      jetstream.JetStream
	log     func(format string, args ...any)
	pace    pace
	storage storage // what the account allows

	// open ends, with the reason, when there is no hope of a connection.
	open context.Context

	mutex sync.Mutex
	spell context.Context // ends with the present connection
	end   context.CancelFunc
	since time.Time // when that began
}

// Connect fails unless the server can be used now. log is told of outages and campaigns, by any goroutine.
func Connect(ctx context.Context, access Access, log func(format string, args ...any)) (*Link, error) {
	address, err := access.address()
	if err != nil {
		return nil, err
	}
	options, err := access.options()
	if err != nil {
		return nil, err
	}
	open, giveUp := context.WithCancelCause(context.Background())
	l := &Link{address: address, log: log, pace: usualPace(), open: open}
	l.beginSpell()
	l.conn, err = nats.Connect(access.URL, append(options,
		nats.Name("binexec"), nats.Timeout(requestTime), nats.PingInterval(10*time.Second),
		nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond),
		nats.ReconnectBufSize(-1), // what is sent in an outage fails at once, and retry sends it again
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if l.endSpell(); err != nil {
				log("lost the NATS server at %s; waiting for it", address)
			}
		}),
		nats.ReconnectHandler(func(*nats.Conn) {
			l.beginSpell()
			log("the NATS server at %s is back", address)
		}),
		nats.ClosedHandler(func(conn *nats.Conn) {
			giveUp(explain(address, cmp.Or(conn.LastError(), nats.ErrConnectionClosed)))
		}),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				giveUp(fmt.Errorf("the NATS server at %s denies this user a subject (%w); allow binexec.>, $JS.>, $O.> and _INBOX.>", address, err))
			}
		}),
	)...)
	if err != nil {
		err = explain(address, err)
		giveUp(err)
		return nil, err
	}
	if err := l.checkJetStream(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Link) checkJetStream(ctx context.Context) (err error) {
	if l.js, err = jetstream.New(l.conn); err != nil {
		return err
	}
	err = l.once(ctx, requestTime, func(ctx context.Context) error {
		account, err := l.js.AccountInfo(ctx)
		if err == nil {
			l.storage = storageFor(account)
		}
		return err
	})
	switch {
	case err == nil:
		return nil
	case l.open.Err() != nil:
		return context.Cause(l.open)
	case errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("the NATS server at %s has no JetStream for this user; start it with -js, and enable JetStream for the account", l.address)
	}
	return fmt.Errorf("JetStream at %s does not answer (%w); see the server's log", l.address, err)
}

// Address returns the server's URL, without secrets.
func (l *Link) Address() string { return l.address }

// Close sends what is buffered, and ends the connection.
func (l *Link) Close() { l.conn.Close() }

func (l *Link) beginSpell() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.spell, l.end = context.WithCancel(l.open)
	l.since = time.Now()
}

func (l *Link) endSpell() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.end()
}

// soundFor returns how much of the time since a moment belongs to the present connection. Nobody is to blame for the rest.
func (l *Link) soundFor(moment time.Time) time.Duration {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.spell.Err() != nil {
		return 0
	}
	return min(time.Since(moment), time.Since(l.since))
}

// once calls do with a context that also ends with the present connection, since no answer outlives that.
func (l *Link) once(ctx context.Context, limit time.Duration, do func(context.Context) error) error {
	l.mutex.Lock()
	spell := l.spell
	l.mutex.Unlock()
	if spell.Err() != nil {
		return nats.ErrDisconnected
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	defer context.AfterFunc(spell, cancel)()
	return do(ctx)
}

// retry calls do until it succeeds, through any outage. size is how many bytes it moves.
func (l *Link) retry(ctx context.Context, size int, do func(context.Context) error) error {
	const slowestRate = 128 << 10 // bytes a second
	limit := requestTime + time.Duration(size/slowestRate)*time.Second
	for began := time.Now(); ; pause(ctx, retryPause) {
		switch err := l.once(ctx, limit, do); {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case l.open.Err() != nil:
			return context.Cause(l.open)
		case l.soundFor(began) > l.pace.patience:
			return fmt.Errorf("the NATS server at %s keeps failing (%w); see its log, and its limits on storage", l.address, err)
		}
	}
}

// mostInline is the largest body that leaves room for headers in one message.
func (l *Link) mostInline() int { return int(min(l.conn.MaxPayload(), 1<<20) / 2) }

func pause(ctx context.Context, period time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(period):
	}
}
