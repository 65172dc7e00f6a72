package engine

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/strategy"
)

// A scheduler hands entries to workers.
type scheduler struct {
	search   *Search
	mutex    sync.Mutex
	changed  sync.Cond
	strategy strategy.Strategy
	onStop   func()
	// trees hold the paths. tree is that of the first state, and grafts are those of rebuilt states.
	tree          strategy.Tree
	trees, grafts []strategy.Tree
	latest        *strategy.Entry // the path that was last left to wait

	generators []*Part
	yields     share.Yields // of the states or the backlog, and then of each generator

	explorers []Explorer
	seeds     seedReplay
	adopter   adopter
	postponed []*machine.State // they count as living

	batches         []*batch // by worker
	served          int      // the worker that came last to exchange its batch
	living, running int      // states in memory, and batches that are out
	lineages        uint32
	stopped, waits  bool
	isExhausted     atomic.Bool
	err             error
	hasAdvanced     bool // some path has forked or ended
	work, maxWork   uint64
	foundAt         uint64 // the work at the latest find
	usualWork       uint64 // of a step
	gaps            map[gap]uint64
	elsewhere       Statistics // of earlier runs and of tasks
	progress        progress
	forks           []*strategy.Entry

	slow  slowQueue
	exact exactQueue

	spill   spillStore
	spiller spiller

	leases leases
}

func newScheduler(search *Search) *scheduler {
	options := &search.Options
	s := &scheduler{search: search, maxWork: options.Work, waits: options.Waits, gaps: map[gap]uint64{}}
	s.slow, s.adopter = slowQueue{scheduler: s, credit: share.Credit{Part: slowPart}, patience: basePatience}, adopter{scheduler: s}
	s.spiller = spiller{scheduler: s, credit: share.Credit{Part: 0.5, Most: rebuildingWork}, room: math.MaxInt}
	s.seeds.credit, s.exact.scheduler = share.Credit{Part: 0.5, Most: seedWork}, s
	s.progress, s.leases = progress{scheduler: s, counts: make([]counts, options.Jobs)}, leases{scheduler: s, out: map[cluster.ID]*lease{}}
	s.changed.L, s.seeds.scheduler, s.explorers = &s.mutex, s, []Explorer{&s.seeds}
	return s
}

// waiting returns how many states or inputs are yet to be explored, wherever they are.
func (s *scheduler) waiting() int {
	if s.search.backlog != nil {
		return s.search.backlog.Len()
	}
	count := s.living + s.spill.count + s.spiller.rebuilding
	for _, l := range s.leases.out {
		count += len(l.records)
	}
	return count
}

// isLeftWith reports whether only so many states are left, other than slow and exact ones.
func (s *scheduler) isLeftWith(count int) bool {
	return s.living == count+len(s.exact.states)+len(s.slow.slots) && s.spiller.rebuilding == 0 && !s.spill.hasNext()
}

// abort ends the search if err is an error.
func (s *scheduler) abort(err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fail(err)
}

// fail is abort under the lock.
func (s *scheduler) fail(err error) {
	if err != nil {
		s.err, s.stopped = cmp.Or(s.err, err), true
		s.onStop()
	}
}

func (s *scheduler) failure() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.err
}

func (s *scheduler) stop() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.stopped = true
	s.changed.Broadcast()
}

// plant takes in an entry that forked from no other.
func (s *scheduler) plant(e *strategy.Entry) {
	s.living++
	s.trees = append(s.trees, e.Tree())
	s.offer(e)
}

func (s *scheduler) offer(e *strategy.Entry) {
	e.Wait()
	if e.Owner != nil {
		e.Owner.Add(e)
	} else {
		s.strategy.Add(e)
		s.latest = e
	}
	s.changed.Signal()
}

// settle files what a step produced, and reports whether the job goes on.
func (s *scheduler) settle(done *Job, r *Report) bool {
	e := done.Entry
	if r.Fresh {
		s.lineages++
		e.Lineage = s.lineages
	}
	if r.Novel {
		s.search.Steering.publish(e.State, r.found, false)
	}
	s.addForks(e, r)
	slow := s.slow.isSlow(e, r)

	switch {
	case done.isExplorers:
		done.Work -= min(done.Work, r.Work)
		if !r.Ended && !r.isUndecided() && done.Work > 0 && e.State.Instructions() < done.Until {
			return true
		}
	case done.slow != nil:
		s.slow.credit.Pay(r.Work)
		if done.slow.busy = false; slow {
			return false
		}
		s.slow.slots = slices.DeleteFunc(s.slow.slots, func(slot *slowSlot) bool { return slot == done.slow })
	default:
		s.slow.credit.Earn(r.Work * s.slow.gain(e))
		step := r.Step
		step.Ended = r.Ended || slow || r.isUndecided() || r.Decision == Hold
		if s.strategy.Ran(e, step) && !step.Ended {
			return true
		}
	}
	switch {
	case r.Ended:
		e.Retire()
		if e.Owner == nil {
			s.living--
		}
	case r.Decision == Hold:
	case slow:
		s.slow.slots = append(s.slow.slots, &slowSlot{entry: e})
	default:
		s.offer(e)
	}
	return false
}

func (s *scheduler) addForks(e *strategy.Entry, r *Report) {
	s.forks = s.forks[:0]
	for _, state := range r.States {
		// States that only serve the search give way to its paths.
		if (e.Owner == nil || !s.spiller.overMemory.Load()) && !s.exact.holdsBack(e, state) {
			s.forks = append(s.forks, e.Fork(state))
			s.offer(s.forks[len(s.forks)-1])
		}
	}
	if e.Owner == nil {
		s.living += len(s.forks)
	}
	r.Forks = s.forks
}

// choose returns no entry if all that wait are in the slow queue, and that has had its share.
func (s *scheduler) choose(w *Worker) Job {
	if len(s.adopter.jobs) > 0 {
		next := s.adopter.jobs[0]
		s.adopter.jobs = s.adopter.jobs[1:]
		return next
	}
	s.exact.release()
	// Neither side saves up its share while it has nothing to run.
	if len(s.slow.slots) == 0 {
		s.slow.credit.Lapse()
	}
	if s.slow.credit.IsDue() {
		if next := s.slow.choose(); next.Entry != nil {
			return next
		}
	}
	if next := askExplorers(s.explorers, w, false); next.Entry != nil {
		return next
	}
	if e := s.strategy.Next(); e != nil {
		e.Take()
		return Job{Entry: e}
	}
	return askExplorers(s.explorers, w, true)
}

func askExplorers(explorers []Explorer, w *Worker, isIdle bool) Job {
	for _, explorer := range explorers {
		if next := explorer.Choose(w, isIdle); next.Entry != nil {
			next.Entry.Take()
			next.isExplorers = true
			return next
		}
	}
	return Job{}
}
