package concolic

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/binexec/binexec/search/checkpoint/codec"
	"github.com/binexec/binexec/search/cluster"
)

const (
	taskLabel  codec.Label = "task of seeds, format 1"
	replyLabel codec.Label = "reply of seeds, format 1"
)

// A task is inputs to follow, with all that is known so far.
type task struct {
	Setting   setting
	Round     int
	Knowledge knowledge
	Batch     entryList
}

// A setting is what changes rarely from one task to the next.
type setting struct {
	File          string
	Size, MaxSize int
	TimePerInput  time.Duration
	Seed          uint64
	Destinations  []uint64
}

// A reply is what came of the first entries of a task.
type reply struct {
	Work      []uint64  // of each entry that was followed
	Finds     [][]byte  // the inputs that seemed to cover more, or crashed
	Steps     entryList // those that only get further; its first lineages are the task's
	Knowledge knowledge // what is new, but no edges: those count only once the starter has run them
	Tally     counts
}

// A batch is a task that has had no reply.
type batch struct {
	entries  []*entry
	lineages []*lineage
}

// delegate has the cluster follow inputs, until the queue closes.
func (e *Engine) delegate(ctx context.Context) {
	const withdrawingTime = 300 * time.Millisecond
	out := map[cluster.ID]batch{}
	var err error
	for err == nil && ctx.Err() == nil {
		if err = e.fillHands(ctx, out); err != nil || len(out) == 0 {
			break
		}
		err = e.awaitReply(ctx, out)
	}
	if ctx.Err() == nil {
		e.fail(err)
	}
	for _, b := range out {
		e.queue.giveBack(b.entries...)
	}
	if len(out) > 0 {
		withdrawing, stop := context.WithTimeout(context.WithoutCancel(ctx), withdrawingTime)
		defer stop()
		_ = e.options.Cluster.Withdraw(withdrawing) // the tasks that stay only waste the workers' time
	}
}

// fillHands waits for an entry only if no task is out.
func (e *Engine) fillHands(ctx context.Context, out map[cluster.ID]batch) error {
	for hands := e.options.Cluster.Workers(); len(out) < hands; {
		entries, round := e.takeBatch(hands, len(out) == 0)
		if len(entries) == 0 {
			break
		}
		id, lineages, err := e.submit(ctx, entries, round)
		if err != nil {
			e.queue.giveBack(entries...)
			return err
		}
		out[id] = batch{entries, lineages}
	}
	return nil
}

func (e *Engine) takeBatch(hands int, waits bool) (entries []*entry, round int) {
	const mostEntries, mostBytes = 32, 1 << 20
	first, round := e.queue.next(following, waits)
	for size, next := 0, first; next != nil; next, _ = e.queue.next(following, false) {
		entries, size = append(entries, next), size+next.size()
		if size >= mostBytes || len(entries) >= min(mostEntries, e.queue.waiting()/hands) {
			break
		}
	}
	return entries, round
}

func (e *Engine) submit(ctx context.Context, entries []*entry, round int) (cluster.ID, []*lineage, error) {
	var l lister
	for _, entry := range entries {
		l.add(entry)
	}
	list, err := l.listWhole(&e.spill)
	if err != nil {
		return 0, nil, err
	}
	o := &e.options
	t := task{setting{e.file, o.Size, o.MaxSize, o.TimePerInput, o.Seed, e.examiner.Destinations()}, round, e.knowledge(), list}
	id, err := o.Cluster.Submit(ctx, taskLabel.Pack(t))
	return id, l.lineages.list, err
}

// awaitReply gives up soon, since there may be new entries or new hands.
func (e *Engine) awaitReply(ctx context.Context, out map[cluster.ID]batch) error {
	const patience = 50 * time.Millisecond
	waiting, stop := context.WithTimeout(ctx, patience)
	defer stop()
	r, err := e.options.Cluster.Next(waiting)
	b, isOurs := out[r.Task]
	switch {
	case err != nil && waiting.Err() != nil:
		return nil
	case err != nil || !isOurs:
		return err
	case r.Failure != "":
		return fmt.Errorf("a worker failed: %s", r.Failure)
	}
	if err := e.takeReply(b, r.Data); err != nil {
		return fmt.Errorf("a worker's reply: %w", err)
	}
	delete(out, r.Task)
	e.makeRoom()
	return nil
}

func (e *Engine) takeReply(b batch, data []byte) error {
	var r reply
	if err := replyLabel.Unpack(data, &r); err != nil {
		return err
	}
	switch {
	case len(r.Work) == 0 || len(r.Work) > len(b.entries):
		return fmt.Errorf("it is for %d inputs of %d", len(r.Work), len(b.entries))
	case slices.ContainsFunc(r.Finds, func(data []byte) bool { return len(data) > e.options.MaxSize }):
		return errors.New("an input is too large")
	case slices.ContainsFunc(r.Steps.Entries, func(step entryRecord) bool { return !step.Class.isOptional() }):
		return errors.New("an input claims to have been kept")
	}
	r.Knowledge.Edges = nil
	if err := r.Steps.check(e.options.MaxSize, false); err != nil {
		return err
	}
	if err := e.learn(r.Knowledge); err != nil {
		return err
	}
	r.Tally.Read, r.Tally.Written = 0, 0
	e.statistics.add(r.Tally)
	for _, data := range r.Finds {
		e.enqueue(&entry{class: offered, origin: proposed, input: e.spill.put(data)})
	}
	steps, _ := r.Steps.entries(r.Steps.storeIn(&e.spill), b.lineages)
	for _, step := range steps {
		e.enqueue(step)
	}
	e.queue.giveBack(b.entries[len(r.Work):]...)
	for i, work := range r.Work {
		e.queue.done(b.entries[i], work)
	}
	return nil
}
