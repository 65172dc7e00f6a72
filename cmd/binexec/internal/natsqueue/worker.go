package natsqueue

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/cluster"
)

// A Worker says how a process serves campaigns.
type Worker struct {
	Build string
	Jobs  int // tasks at a time, of all campaigns together
	Cache *Cache
	// Prepare is given an Offer's setup and files. ctx ends when the worker leaves that campaign.
	Prepare func(ctx context.Context, setup []byte, files world.Remote) (cluster.Handler, error)
}

// A post is a worker's knowledge of one campaign. It outlasts a shift that failed, which is then not tried again.
type post struct {
	heard time.Time
	shift *shift
	leave context.CancelCauseFunc
}

var errSilent = errors.New("its starter has fallen silent")

// Serve works for every campaign on the server until ctx ends, and then hands back its tasks.
// It fails only if the server will have no more of us.
func (l *Link) Serve(ctx context.Context, w Worker) error {
	incoming := make(chan *nats.Msg, 1024)
	subscription, err := l.conn.ChanSubscribe(newsSubject, incoming)
	if err != nil {
		return err
	}
	defer func() { _ = subscription.Unsubscribe() }() // fails only if the connection is closed
	_ = l.conn.Publish(helloSubject, nil)             // the news comes anyway, a beat later

	var group sync.WaitGroup
	defer group.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group.Go(func() {
		for ; ctx.Err() == nil; pause(ctx, l.pace.abandoned/2) {
			l.sweep(ctx)
		}
	})
	hands, posts := newHands(w.Jobs), map[name]*post{}
	ticker := time.NewTicker(l.pace.beat)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-l.open.Done():
			return context.Cause(l.open)
		case <-ticker.C:
			l.forgetSilent(posts)
		case message := <-incoming:
			var n news
			if json.Unmarshal(message.Data, &n) != nil || !n.Name.isValid() || n.Ended && posts[n.Name] == nil {
				continue
			}
			if posts[n.Name] == nil {
				ctx, leave := context.WithCancelCause(ctx)
				p := &post{shift: newShift(), leave: leave}
				posts[n.Name] = p
				group.Go(func() { l.serve(ctx, w, hands, n, p) })
			}
			posts[n.Name].hear(n)
		}
	}
}

func (p *post) hear(n news) {
	p.heard = time.Now()
	if p.shift.withdraw(n.Withdrawn); n.Ended {
		p.leave(errEnded)
	}
}

func (l *Link) forgetSilent(posts map[name]*post) {
	for n, p := range posts {
		if l.soundFor(p.heard) > l.pace.silence {
			p.leave(errSilent)
			delete(posts, n)
		}
	}
}

// serve works for one campaign, and logs what came of it.
func (l *Link) serve(ctx context.Context, w Worker, h *hands, n news, p *post) {
	if n.Build != w.Build {
		l.log("campaign %s (%s): left alone, since it comes from build %s of binexec and this is %s; use the same binary on both", n.Name, n.Title, n.Build, w.Build)
		return
	}
	if q, handler, err := l.prepare(ctx, w, n.Name, p.leave); err != nil {
		p.leave(err)
	} else if ctx.Err() == nil {
		l.log("campaign %s (%s): joined", n.Name, n.Title)
		p.shift.work(ctx, q, h, handler)
	}
	reason := context.Cause(ctx)
	if errors.Is(reason, context.Canceled) {
		reason = errors.New("this worker is stopping")
	}
	l.log("campaign %s (%s): left, with %d of its tasks done: %v", n.Name, n.Title, p.shift.done.Load(), reason)
}

func (l *Link) prepare(ctx context.Context, w Worker, n name, leave context.CancelCauseFunc) (q *queue, handler cluster.Handler, err error) {
	err = l.retry(ctx, 0, func(ctx context.Context) (err error) {
		q, err = l.openQueue(ctx, n)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	f := fetcher{q, w.Cache}
	setup, err := f.ask(ctx, question{ForSetup: true})
	if err != nil {
		return nil, nil, err
	}
	// A guest that has missed a file is no longer the starter's, so nothing that it does may count.
	files := func(about world.Question) world.Answer {
		found, err := f.ask(ctx, question{About: about})
		if err != nil {
			leave(err)
			return world.Answer{Errno: syscall.EIO}
		}
		return found
	}
	handler, err = guarded(func() (cluster.Handler, error) { return w.Prepare(ctx, setup.Data, files) })
	return q, handler, err
}
