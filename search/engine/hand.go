package engine

import (
	"slices"
	"time"

	"github.com/binexec/binexec/binexec/machine"
)

// A hand is what a worker holds between two visits to the scheduler: jobs, or else records to rebuild.
// A step may take only microseconds, so with one job at a time workers would mostly wait for each other.
type hand struct {
	jobs    []job
	reports []report // of the first jobs

	records []machine.Record
	rebuilt []*machine.State

	done int // of the jobs or records
	work uint64
	// latestCase is the last one written before the hand was dealt.
	latestCase int
}

const (
	handWork   = 100_000 // about what a hand should take
	mostInHand = 32
)

func (h *hand) isEmpty() bool { return len(h.jobs)+len(h.records) == 0 }

// handSize leaves a single worker the strategy's exact order, and takes no state that another might be idle without.
func (s *scheduler) handSize() int {
	if len(s.hands) == 1 {
		return 1
	}
	return max(1, min(mostInHand, int(handWork/(s.usualWork+1)), s.living/(4*len(s.hands))))
}

func (w *worker) run() {
	h := &w.hand
	for w.search.scheduler.exchange(w) {
		if len(h.records) > 0 {
			w.rebuild()
		}
		for ; h.done < len(h.jobs) && h.work < 2*handWork; h.done++ {
			w.do(h.jobs[h.done], &h.reports[h.done])
			h.work += h.reports[h.done].Work
		}
	}
}

// do runs one step of a job. The report's slices are its own, since the machine's are soon used again.
func (w *worker) do(j job, r *report) {
	forks := r.forks[:0]
	w.tryMutants()
	switch w.tryFinds(); {
	case w.ctx.Err() != nil: // a trial may have met the last target
		*r = report{}
	case isChopped(j.entry):
		*r = w.stepAside(j)
	default:
		*r = w.step(j)
	}
	r.forks, r.found = append(forks, r.forks...), slices.Clone(r.found)
}

// exchange takes back a worker's hand and deals it another. It waits while
// other workers may yet fork, and returns false when the search is over.
func (s *scheduler) exchange(w *worker) bool {
	h, counts := &w.hand, w.counts()
	s.lockEagerly()
	defer s.mutex.Unlock()
	if w.hasDoubtfulGaps() {
		// The hand stays out, so the checkpoint has its states as they were when it was dealt.
		s.stopped = true
		s.changed.Broadcast()
		return false
	}
	s.served = w.index
	s.takeAccounts(w, counts)
	if !h.isEmpty() {
		s.takeBack(h)
		s.running--
	}
	s.stopped = s.stopped || s.waiting() == 0 || w.ctx.Err() != nil
	for !s.stopped {
		if s.deal(h, w.index); !h.isEmpty() {
			h.latestCase = s.latestCase()
			s.running++
			return true
		}
		if s.stopped = s.stopped || s.running == 0; !s.stopped {
			s.changed.Wait()
			s.served = w.index
		}
	}
	h.jobs = nil // their entries stay in the tree
	s.changed.Broadcast()
	return false
}

// hasDoubtfulGaps reports whether a worker has gaps to hand in that may only be due to the search being stopped,
// such as a query that was cut short. A resumed search would never get rid of them, nor get their paths back.
func (w *worker) hasDoubtfulGaps() bool {
	s := w.search
	return len(w.tally.gaps) > 0 && w.ctx.Err() != nil && s.saver != nil && !s.isReached() && !s.accepted.Load()
}

// lockEagerly spins for about as long as an exchange takes. Going to sleep and being woken takes several times that.
func (s *scheduler) lockEagerly() {
	const spinningTime = 100 * time.Microsecond
	if s.mutex.TryLock() {
		return
	}
	for began := time.Now(); time.Since(began) < spinningTime; {
		if s.mutex.TryLock() {
			return
		}
	}
	s.mutex.Lock()
}

// takeBack files what came of a hand, and leaves in it the jobs that go on.
func (s *scheduler) takeBack(h *hand) {
	if len(h.records) > 0 {
		s.takeRebuilt(h)
	}
	kept := h.jobs[:0]
	for i, j := range h.jobs {
		if i >= h.done {
			kept = append(kept, j)
		} else if s.takeReport(j, &h.reports[i]) {
			kept = append(kept, s.prepared(j))
		}
	}
	clear(h.jobs[len(kept):])
	h.jobs, h.done, h.work = kept, 0, 0
}

// takeReport reports whether the job goes on.
func (s *scheduler) takeReport(done job, r *report) bool {
	if s.work += r.Work; s.maxWork > 0 && s.work > s.maxWork {
		s.stopped = true
	}
	s.usualWork = (15*s.usualWork + r.Work) / 16
	s.rebuildCredit = min(s.rebuildCredit+int64(r.Work), rebuildingWork)
	if done.isSaveable && (r.Ended || len(r.forks) > 0) {
		s.hasAdvanced = true
	}
	s.settlePruning(done, r)
	return s.settle(done, r)
}

// prepared readies a job for its next step.
func (s *scheduler) prepared(j job) job {
	j.grant = s.closer.grant(j, s.work)
	j.start, j.isSaveable = j.entry.State.Record(), isSaveable(j.entry)
	return j
}

func (s *scheduler) deal(h *hand, worker int) {
	if len(h.jobs) == 0 && s.lendRecords(h, false) {
		return
	}
	for size := s.handSize(); len(h.jobs) < size; {
		s.lead(worker)
		next := s.choose()
		if next.entry == nil && len(h.jobs) == 0 && !s.lendRecords(h, true) {
			s.laneCredit = 0
			next = s.chooseSlow()
		}
		if next.entry == nil {
			break
		}
		h.jobs = append(h.jobs, s.prepared(next))
	}
	if missing := len(h.jobs) - len(h.reports); missing > 0 {
		h.reports = append(h.reports, make([]report, missing)...)
	}
}
