package engine

import (
	"cmp"
	"math"
	"math/rand/v2"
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
	mutex      sync.Mutex
	changed    sync.Cond
	strategy   strategy.Strategy
	random     *rand.Rand
	onStop     func()
	steering   *Steering
	latestCase func() int
	isSaveable func(*strategy.Entry) bool
	// trees hold the paths. tree is that of the first state, and grafts are those of rebuilt states.
	tree          strategy.Tree
	trees, grafts []strategy.Tree
	latest        *strategy.Entry // the path that was last left to wait

	backlog    Backlog // nil if there are states
	generators []Generator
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
	usualWork       uint64 // of a step
	gaps            map[gap]uint64
	elsewhere       Statistics // of earlier runs and of tasks
	progress        progress
	forks           []*strategy.Entry

	slow  slowQueue
	exact []*machine.State // of paths that took a shortcut; they count as living

	spill         spillStore
	rebuilding    int // records in the workers' batches
	rebuildCredit share.Credit
	room          int // for living states, as far as memory has shown
	overMemory    atomic.Bool
	evicted       uint64

	leases leases
}

func newScheduler(random *rand.Rand, options Options) *scheduler {
	s := &scheduler{random: random, maxWork: options.Work, waits: options.Waits, room: math.MaxInt, gaps: map[gap]uint64{}}
	s.slow, s.adopter = slowQueue{scheduler: s, credit: share.Credit{Part: slowPart}, patience: basePatience}, adopter{scheduler: s}
	s.rebuildCredit, s.seeds.credit = share.Credit{Part: 0.5, Most: rebuildingWork}, share.Credit{Part: 0.5, Most: seedWork}
	s.progress, s.leases = progress{scheduler: s, counts: make([]counts, options.Jobs)}, leases{scheduler: s, out: map[cluster.ID]*lease{}}
	s.changed.L, s.seeds.scheduler, s.explorers = &s.mutex, s, []Explorer{&s.seeds}
	return s
}

// waiting returns how many states or inputs are yet to be explored, wherever they are.
func (s *scheduler) waiting() int {
	if s.backlog != nil {
		return s.backlog.Len()
	}
	count := s.living + s.spill.count + s.rebuilding
	for _, l := range s.leases.out {
		count += len(l.records)
	}
	return count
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

// add takes in the first entry.
func (s *scheduler) add(e *strategy.Entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tree = e.Tree()
	s.plant(e)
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
		s.steering.publish(e.State, r.found, false)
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
		if (e.Owner == nil || !s.overMemory.Load()) && !s.holdsBack(e, state) {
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
	s.releaseExact()
	// Neither side saves up its share while it has nothing to run.
	if len(s.slow.slots) == 0 {
		s.slow.credit.Lapse()
	}
	if s.slow.credit.IsDue() {
		if next := s.slow.choose(); next.Entry != nil {
			return next
		}
	}
	if next := s.askExplorers(w, false); next.Entry != nil {
		return next
	}
	if e := s.strategy.Next(); e != nil {
		e.Take()
		return Job{Entry: e}
	}
	return s.askExplorers(w, true)
}

func (s *scheduler) askExplorers(w *Worker, isIdle bool) Job {
	for _, explorer := range s.explorers {
		if next := explorer.Next(w, isIdle); next.Entry != nil {
			next.isExplorers = true
			return next
		}
	}
	return Job{}
}
