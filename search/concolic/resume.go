package concolic

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/checkpoint/codec"
	blocks "github.com/binexec/binexec/search/coverage"
)

const (
	checkpointVersion             = 1
	snapshotLabel     codec.Label = "snapshot of seeds"
)

type savedState struct {
	Version  int    `json:"version"`
	Snapshot string `json:"snapshot"` // the name of its file
}

// A snapshot is an Engine at one moment. It leaves out what was offered and has not been run, which is offered again.
type snapshot struct {
	Seconds   float64
	Tally     counts
	Known     map[digest]standing
	Knowledge knowledge
	Covered   blocks.Saved

	Waiting entryList
	Kept    []int // among its blobs
	Round   int
}

// prepareSaving goes on from the checkpoint, if that is asked for and there is one.
func (e *Engine) prepareSaving(out string) error {
	const shelfShare = 8 // of the memory; as much again may be fresh
	o := &e.options
	e.identity = checkpoint.Identify(e.program).With("the @@ file", e.file).With("--size or --max-size", o.Size, o.MaxSize).With("the targets", o.Targets, o.Base)
	e.spill.dir, e.spill.room = checkpoint.In(out), math.MaxInt
	if o.Memory > 0 {
		e.spill.room = int(o.Memory / shelfShare)
	}
	if !o.Resume {
		return nil
	}
	dir := e.spill.dir
	var state savedState
	if found, err := dir.Load(e.identity, &state); !found {
		return err
	}
	if state.Version != checkpointVersion {
		return fmt.Errorf("cannot resume: the checkpoint of seeds has version %d, and this binexec reads version %d", state.Version, checkpointVersion)
	}
	data, err := dir.Get(state.Snapshot)
	if err != nil {
		return err
	}
	var s snapshot
	if err = snapshotLabel.Unpack(data, &s); err == nil {
		err = e.restore(&s)
	}
	if err != nil {
		return dir.Damaged(err)
	}
	return nil
}

func (e *Engine) restore(s *snapshot) error {
	if s.Round < 0 || s.Round > lastRound+1 || slices.ContainsFunc(s.Kept, func(n int) bool { return n < 1 || n > len(s.Waiting.Blobs) }) {
		return errors.New("a number is out of range")
	}
	if err := errors.Join(s.Waiting.check(e.options.MaxSize, true), e.learn(s.Knowledge)); err != nil {
		return err
	}
	e.earlier = s.Seconds
	e.statistics.add(s.Tally)
	maps.Copy(e.statistics.known, s.Known) // no worker has started
	e.examiner.Covered().Merge(s.Covered)

	blobs := make([]*blob, len(s.Waiting.Blobs))
	for i := range blobs {
		blobs[i] = &s.Waiting.Blobs[i]
	}
	for _, number := range s.Kept {
		e.queue.remember(numbered(blobs, number))
	}
	entries, _ := s.Waiting.entries(blobs, nil)
	e.queue.restore(entries, s.Round)
	return nil
}

// snapshot also returns the blobs, which it leaves out.
func (e *Engine) snapshot() (*snapshot, []*blob) {
	e.settling.Lock()
	defer e.settling.Unlock()
	// While the queue is locked, only the entries that are in hand can claim attempts.
	q := e.queue
	q.mutex.Lock()
	defer q.mutex.Unlock()
	var l lister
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
	for _, recent := range q.examined {
		l.add(recent)
	}
	s := &snapshot{Seconds: e.seconds(), Tally: e.statistics.total(), Knowledge: e.knowledge(), Covered: e.examiner.Covered().Save(), Waiting: l.list(), Round: q.round}
	for _, b := range q.kept {
		s.Kept = append(s.Kept, l.blobs.of(b))
	}
	e.statistics.mutex.Lock()
	defer e.statistics.mutex.Unlock()
	s.Known = maps.Clone(e.statistics.known)
	return s, l.blobs.list
}

// save writes a checkpoint, and so frees the spill store. After a failure the last good one stays:
// a later one could count an input as kept that the corpus lacks.
func (e *Engine) save() {
	e.saving.Lock()
	defer e.saving.Unlock()
	s, blobs := e.snapshot()
	if e.failure() != nil {
		return
	}
	files, err := e.spill.stow(blobs)
	if err != nil {
		e.fail(err)
		return
	}
	for _, b := range blobs {
		s.Waiting.Blobs = append(s.Waiting.Blobs, blob{Size: b.Size, Pack: b.Pack, Index: b.Index})
	}
	name, err := e.spill.dir.Put(snapshotLabel.Pack(s))
	if err == nil {
		err = e.spill.dir.Save(e.identity, savedState{checkpointVersion, name}, append(files, name))
	}
	e.fail(err)
}

// makeRoom holds up its caller until the inputs that wait fit in memory.
func (e *Engine) makeRoom() {
	if e.spill.isCrowded() {
		e.save()
	}
}

// keepSaving spends at most a fiftieth of one core.
func (e *Engine) keepSaving(ctx context.Context) {
	const leastRest, restPerWork = time.Second, 50
	for rest := leastRest; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(rest):
		}
		began := time.Now()
		e.save()
		rest = max(leastRest, restPerWork*time.Since(began))
	}
}

func (e *Engine) seconds() float64 { return e.earlier + time.Since(e.options.Began).Seconds() }
