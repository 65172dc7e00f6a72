package engine

import (
	"slices"
	"time"

	"github.com/binexec/binexec/binexec/machine"
)

// A batch is what a worker holds between two visits to the scheduler: jobs, records to rebuild, or a task.
// A step may take only microseconds, so with one job at a time workers would mostly wait for each other.
type batch struct {
	jobs    []Job
	reports []Report // of the first jobs

	ended []*machine.State // paths of the batch before, to be recycled outside the lock

	records []machine.Record
	rebuilt []*machine.State

	task     Task
	explorer int // whose turn it is, among the scheduler's yields

	done  int // of the jobs or records
	work  uint64
	yield Yield
	// latestCase is the last one written before the batch was dealt.
	latestCase int
}

const (
	batchWork   = 100_000 // about what a batch should take
	mostInBatch = 32
)

func (h *batch) isEmpty() bool { return len(h.jobs)+len(h.records) == 0 && h.task == nil }

// batchSize leaves a single worker the strategy's exact order, and takes no state that another might be idle without.
func (s *scheduler) batchSize() int {
	if len(s.batches) == 1 {
		return 1
	}
	return max(1, min(mostInBatch, int(batchWork/(s.usualWork+1)), s.living/(4*len(s.batches))))
}

func (w *Worker) run() {
	h := &w.batch
	for w.search.scheduler.exchange(w) {
		for _, state := range h.ended {
			w.Machine.Recycle(state)
		}
		h.ended = slices.Delete(h.ended, 0, len(h.ended))
		if h.task != nil {
			w.runTask()
			continue
		}
		if len(h.records) > 0 {
			w.rebuild()
		}
		for ; h.done < len(h.jobs) && h.work < 2*batchWork; h.done++ {
			h.reports[h.done] = w.do(&h.jobs[h.done], h.reports[h.done].States)
			if h.work += h.reports[h.done].Work; len(h.reports[h.done].found) > 0 {
				h.yield.Finds++
			}
		}
	}
}

// exchange takes back a worker's batch and deals it another. It waits while
// other workers may yet fork, and returns false when the search is over.
func (s *scheduler) exchange(w *Worker) bool {
	h, counts := &w.batch, w.counts()
	s.lockEagerly()
	defer s.mutex.Unlock()
	if w.hasDoubtfulGaps() {
		// The batch stays out, so the checkpoint has its states as they were when it was dealt.
		s.stopped = true
		s.changed.Broadcast()
		return false
	}
	s.served = w.Index
	s.progress.takeCounts(w, counts)
	if !h.isEmpty() {
		s.takeBack(w)
		s.running--
	}
	if !s.hasWork() && !s.waits {
		s.isExhausted.Store(true)
	}
	s.stopped = s.stopped || s.isExhausted.Load() || w.ctx.Err() != nil
	for !s.stopped {
		if s.deal(w); !h.isEmpty() {
			w.plan()
			h.latestCase = s.search.cases.latest()
			s.running++
			return true
		}
		if s.stopped = s.stopped || s.running == 0 && !s.waits; !s.stopped {
			s.changed.Wait()
			s.served = w.Index
		}
	}
	h.jobs = nil // their entries stay in the tree
	s.changed.Broadcast()
	return false
}

// hasDoubtfulGaps reports whether a worker has gaps to hand in that may only be due to the search being stopped,
// such as a query that was cut short. A resumed search would never get rid of them, nor get their paths back.
func (w *Worker) hasDoubtfulGaps() bool {
	s := w.search
	return len(w.Counters.gaps) > 0 && w.ctx.Err() != nil && s.saver.dir != nil && s.hasStates() && !s.isReached() && !s.accepted.Load()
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

// takeBack files what came of a batch, and leaves in it the jobs that go on.
func (s *scheduler) takeBack(w *Worker) {
	h := &w.batch
	s.yields.Charge(h.explorer, h.work, h.yield.Finds, h.yield.IsPromising)
	if s.work += h.work; h.yield.Finds > 0 {
		s.foundAt = s.work
	}
	if len(h.records) > 0 {
		s.spiller.takeRebuilt(h)
	}
	kept := h.jobs[:0]
	for i := range h.jobs {
		if j := &h.jobs[i]; i >= h.done {
			kept = append(kept, *j)
		} else if s.takeReport(w, j, &h.reports[i]) {
			kept = append(kept, s.prepared(*j))
		}
	}
	clear(h.jobs[len(kept):])
	h.jobs, h.task, h.done, h.work, h.yield = kept, nil, 0, 0, Yield{}
	s.stopped = s.stopped || s.maxWork > 0 && s.work > s.maxWork
}

// takeReport reports whether the job goes on.
func (s *scheduler) takeReport(w *Worker, done *Job, r *Report) bool {
	s.usualWork = (15*s.usualWork + r.Work) / 16
	s.spiller.credit.Earn(r.Work)
	if done.isSaveable && (r.Ended || len(r.States) > 0) {
		s.hasAdvanced = true
	}
	for _, explorer := range s.explorers {
		explorer.Done(w, done, r)
	}
	if r.Stop == machine.Ended && r.Ended && done.Entry.Owner == nil {
		w.batch.ended = append(w.batch.ended, done.Entry.State)
	}
	return s.settle(done, r)
}

// prepared readies a job for its next step.
func (s *scheduler) prepared(j Job) Job {
	j.start, j.isSaveable = j.Entry.State.Record(), s.isSaveable(j.Entry)
	return j
}

func (w *Worker) plan() {
	for _, p := range w.search.parts {
		if p.Plan != nil {
			p.Plan(w)
		}
	}
}

func (s *scheduler) dealStates(w *Worker) {
	h := &w.batch
	if len(h.jobs) == 0 && s.spiller.dealRecords(h, false) {
		return
	}
	for size := s.batchSize(); len(h.jobs) < size; {
		next := s.choose(w)
		if next.Entry == nil && len(h.jobs) == 0 && !s.spiller.dealRecords(h, true) {
			s.slow.credit.Lapse()
			next = s.slow.choose()
		}
		if next.Entry == nil {
			break
		}
		h.jobs = append(h.jobs, s.prepared(next))
	}
	if missing := len(h.jobs) - len(h.reports); missing > 0 {
		h.reports = append(h.reports, make([]Report, missing)...)
	}
}
