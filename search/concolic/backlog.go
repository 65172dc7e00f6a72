package concolic

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/checkpoint/codec"
	blocks "github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/engine"
)

const snapshotLabel codec.Label = "snapshot of seeds"

// A snapshot is a Seeder at one moment, for a checkpoint, a lease or a reply.
// It leaves out what was offered by name and has not been run, which is offered again.
type snapshot struct {
	Tally     tally
	Known     map[digest]standing
	Knowledge knowledge
	Waiting   entryList
	Kept      []int // among its blobs
	Round     int

	// Only release 3afef9a wrote these. The engine's checkpoint holds them now.
	Seconds float64
	Covered blocks.Saved
}

// A backlog is the engine's view of a Seeder.
type backlog struct {
	*Seeder
	leased []*lineage // those that a remote worker's lease has brought
}

// Begin implements engine.Backlog.
func (b *backlog) Begin(host *engine.Worker) {
	if b.stream.boot(host); b.stream.isUnread && b.duty == following {
		b.search.Queue.Stop(errors.New("the program never reads its input here, though it does for the owner"))
	} else if b.stream.isUnread {
		b.search.Queue.Stop(nil)
	}
	b.queue.mutex.Lock()
	kept := b.queue.kept
	if !b.stream.isUnread {
		b.queue.renew()
	}
	b.queue.mutex.Unlock()
	if b.Infers() && len(b.search.Goals) == 0 && len(b.stream.booted) > 0 {
		b.sidelines = b.stream.findSidelines(b.workerOn(host))
	}
	if !b.stream.isUnread {
		b.republish(b.workerOn(host), kept)
	}
}

// republish tells the other parts of the latest inputs that an earlier run has kept, and how long they take.
func (b *backlog) republish(w *worker, kept []*blob) {
	const most = 4096
	for _, input := range kept[max(0, len(kept)-most):] {
		data, err := b.spill.get(input)
		if err != nil {
			b.search.Queue.Stop(err)
		}
		if w.host.IsStopped() {
			return
		}
		if s := w.run(data, 4*leastLimit); s != nil {
			announce(w, data, s, novelty{gain: 1, defers: true})
			b.runs.Add(^uint64(0)) // it has been counted before
		}
	}
}

// Len implements engine.Backlog.
func (b *backlog) Len() int {
	b.queue.mutex.Lock()
	defer b.queue.mutex.Unlock()
	return b.queue.count()
}

// Identify implements engine.Backlog.
func (b *backlog) Identify() checkpoint.Identity {
	o, general := &b.stream.options, &b.search.Options
	if id := checkpoint.Identify(b.search.Program); !o.Infers {
		return id.With("the @@ file", o.File).With("--size or --max-size", o.Size, o.MaxSize).With("the targets", general.Targets, general.Base)
	}
	return engine.Identify(b.search).With("--input", "infer")
}

// Open implements engine.Backlog.
func (b *backlog) Open(dir *checkpoint.Dir, name string) (earlier engine.Statistics, err error) {
	const memoryShare = 8 // as much again may be fresh
	b.spill.dir, b.spill.room = dir, math.MaxInt
	if memory := b.search.Options.Memory; memory > 0 {
		b.spill.room = int(memory / memoryShare)
	}
	if name == "" {
		return earlier, nil
	}
	var s snapshot
	data, err := dir.Get(name)
	if err == nil {
		err = dir.Unpack(snapshotLabel, data, &s)
	}
	if err != nil {
		return earlier, err
	}
	if _, err := b.restore(&s, true, nil); err != nil {
		return earlier, dir.Damaged(err)
	}
	b.history = history{read: s.Tally.Read, written: s.Tally.Written, accepted: s.Tally.Accepted, known: b.history.known}
	maps.Copy(b.history.known, s.Known)
	b.search.Confirmed.Merge(s.Covered)
	return s.releasedStatistics(b.search), nil
}

// restore takes in a snapshot, whose blobs are in packs or else hold their bytes. Its first lineages are merged into known.
func (b *backlog) restore(s *snapshot, isPacked bool, known []*lineage) ([]*lineage, error) {
	if s.Round < 0 || s.Round > lastRound+1 || slices.ContainsFunc(s.Kept, func(n int) bool { return n < 1 || n > len(s.Waiting.Blobs) }) {
		return nil, errors.New("a number is out of range")
	}
	if err := errors.Join(s.Waiting.check(b.stream.options.MaxSize, isPacked), b.learn(s.Knowledge)); err != nil {
		return nil, err
	}
	b.solved.Add(int64(s.Tally.Solved))
	b.runs.Add(s.Tally.Runs)
	blobs := make([]*blob, len(s.Waiting.Blobs))
	for i := range blobs {
		if blobs[i] = &s.Waiting.Blobs[i]; !isPacked {
			blobs[i] = b.spill.put(blobs[i].Data)
		}
	}
	entries, lineages := s.Waiting.entries(blobs, known)
	q := b.queue
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.round = max(q.round, s.Round)
	for _, number := range s.Kept {
		q.kept = append(q.kept, numbered(blobs, number))
	}
	for _, e := range entries {
		q.push(e)
	}
	return lineages, nil
}

// snapshot lists all that waits, and leaves the blobs to the caller.
func (b *backlog) snapshot(l *lister) *snapshot {
	b.settling.Lock()
	defer b.settling.Unlock()
	// While the queue is locked, only the entries that are in hand can claim attempts.
	q := b.queue
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, waiting := range slices.Concat(q.byClass[:]...) {
		if waiting.input != nil {
			l.add(waiting)
		}
	}
	for busy := range q.inHand {
		if again := *busy; again.input != nil {
			again.retries = true
			l.add(&again)
		}
	}
	s := &snapshot{Knowledge: b.knowledge(), Waiting: l.list(), Round: q.round}
	for _, input := range q.kept {
		s.Kept = append(s.Kept, l.blobs.of(input))
	}
	b.history.mutex.Lock()
	defer b.history.mutex.Unlock()
	s.Tally, s.Known = tally{Read: b.history.read, Solved: int(b.solved.Load()), Written: b.history.written, Accepted: b.history.accepted, Runs: b.runs.Load()}, maps.Clone(b.history.known)
	return s
}

// Save implements engine.Backlog. It also frees the spill store. After a failure of Options.Keep the last good
// checkpoint stays: a later one could count an input as kept that the corpus lacks.
func (b *backlog) Save() (name string, files []string, err error) {
	var l lister
	s := b.snapshot(&l)
	if failure := b.failure.Load(); failure != nil {
		return "", nil, *failure
	}
	if files, err = b.spill.stow(l.blobs.list); err != nil {
		return "", nil, err
	}
	for _, packed := range l.blobs.list {
		s.Waiting.Blobs = append(s.Waiting.Blobs, blob{Size: packed.Size, Pack: packed.Pack, Index: packed.Index})
	}
	name, err = b.spill.dir.Put(snapshotLabel.Pack(s))
	return name, append(files, name), err
}
