package concolic

import (
	"errors"
	"time"

	"github.com/binexec/binexec/search/checkpoint/codec"
)

const leaseLabel codec.Label = "lease of seeds, format 1"

// A lease is inputs for a remote worker to follow. Its reply is a snapshot of what waits there in the end,
// which includes its finds: the owner runs those, and alone decides what is kept.
type lease struct {
	File          string
	Size, MaxSize int
	TimePerInput  time.Duration
	Snapshot      snapshot
	Infers        bool
}

// Lease implements engine.Backlog.
func (b *backlog) Lease(parts int) ([]byte, func([]byte) error, error) {
	// What an entry will cost is not known, and a lease must not be all of one class.
	const mostEntries, mostBytes, usualWork = 32, 1 << 20, 1_000_000
	var l lister
	var taken []*entry
	s := snapshot{}
	for size, most := 0, max(1, min(mostEntries, b.Len()/parts)); size < mostBytes && len(taken) < most; {
		e, round := b.queue.next(following)
		if e == nil {
			break
		}
		l.add(e)
		b.queue.charge(e.class, usualWork)
		taken, size, s.Round = append(taken, e), size+e.size(), round+1
		if e.class == newEdges || e.class == revisited {
			s.Kept = append(s.Kept, l.blobs.of(e.input))
		}
	}
	if len(taken) == 0 {
		return nil, nil, nil
	}
	s.Knowledge, s.Waiting = b.knowledge(), l.list()
	err := l.fill(&s.Waiting, &b.spill)
	o := &b.stream.options
	settle := func(reply []byte) error { return b.settle(taken, l.lineages.list, reply) }
	return leaseLabel.Pack(lease{o.File, o.Size, o.MaxSize, o.TimePerInput, s, o.Infers}), settle, err
}

func (b *backlog) settle(taken []*entry, lineages []*lineage, reply []byte) error {
	var s snapshot
	if err := snapshotLabel.Unpack(reply, &s); err != nil {
		return err
	}
	// Edges count only once they have been run here.
	s.Knowledge.Edges, s.Kept, s.Round = nil, nil, 0
	if _, err := b.restore(&s, false, lineages); err != nil {
		return err
	}
	for _, e := range taken {
		b.queue.done(e, 0)
	}
	return nil
}

// TakeLease implements engine.Backlog.
func (b *backlog) TakeLease(data []byte) (err error) {
	var l lease
	if err := leaseLabel.Unpack(data, &l); err != nil {
		return err
	}
	if len(l.Snapshot.Waiting.Entries) == 0 {
		return errors.New("there is no input to follow")
	}
	if err := b.stream.configure(Options{File: l.File, Infers: l.Infers, Size: l.Size, MaxSize: l.MaxSize, TimePerInput: l.TimePerInput}); err != nil {
		return err
	}
	const mostOptionalBytes = 16 << 20
	b.duty, b.queue = following, newQueue(mostOptionalBytes)
	b.leased, err = b.restore(&l.Snapshot, false, nil)
	return err
}

// Reply implements engine.Backlog.
func (b *backlog) Reply() ([]byte, error) {
	var l lister
	for _, line := range b.leased {
		l.lineages.of(line)
	}
	s := b.snapshot(&l)
	err := l.fill(&s.Waiting, &b.spill)
	return snapshotLabel.Pack(s), err
}
