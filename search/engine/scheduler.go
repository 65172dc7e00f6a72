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
	"github.com/binexec/binexec/search/strategy"
)

// A job is an entry in a worker's hands.
type job struct {
	entry *strategy.Entry
	// Both are nil if the strategy chose it.
	lane *laneSlot
	tour *tour
	pile *pile // of the backlog, if it comes from there

	closes bool // the tour is one step, for the closer
	grant  grant

	// start is the state before the step, for a checkpoint that is taken meanwhile.
	start      machine.Record
	isSaveable bool
}

// A report is what a worker has to say of one step of a job.
type report struct {
	strategy.Step
	forks     []*machine.State
	found     []discovery
	undecided bool // the solver gave up on the state for now
	familiar  bool // so it did not run
	pruning   pruningStep
}

// A scheduler hands entries to workers.
type scheduler struct {
	mutex    sync.Mutex
	changed  sync.Cond
	strategy strategy.Strategy
	random   *rand.Rand
	onStop   func()
	// onNovelty is shown each state that has found new code.
	onNovelty  func(*machine.State, []discovery)
	latestCase func() int
	// trees hold the paths. tree is that of the first state, and grafts are those of rebuilt states.
	tree          strategy.Tree
	trees, grafts []strategy.Tree
	tours         []*tour
	leaders       leaders
	closer        closer
	dropped       dropped
	putOff        putOff

	hands           []*hand // by worker
	served          int     // the worker that came last to exchange its hand
	living, running int     // states in memory, and hands that are out
	lineages        uint32
	stopped         bool
	err             error
	hasAdvanced     bool // some path has forked or ended
	work, maxWork   uint64
	usualWork       uint64   // of a step
	counts          []counts // by worker
	gaps            map[gap]uint64
	elsewhere       account // of earlier runs and of tasks
	timeline        timeline
	forks           []*strategy.Entry

	lane       []*laneSlot // oldest first
	laneCredit int64
	patience   uint64 // the quiet work that sends an entry to the lane

	twins []*machine.State // of paths that took a shortcut; they count as living

	backlog backlog

	depot         depot
	rebuilding    int // records in the workers' hands
	rebuildCredit int64
	room          int // for living states, as far as memory has shown
	overMemory    atomic.Bool
	evicted       uint64

	lent      map[cluster.ID]*loan
	absorbing *hand // of the worker that is taking in a reply
}

func newScheduler(chosen strategy.Strategy, random *rand.Rand, options Options) *scheduler {
	s := &scheduler{
		strategy: chosen, random: random, maxWork: options.Work, patience: basePatience, room: math.MaxInt,
		counts: make([]counts, options.Jobs), gaps: map[gap]uint64{}, lent: map[cluster.ID]*loan{},
	}
	s.changed.L = &s.mutex
	return s
}

// waiting returns how many states are yet to be explored, wherever they are.
func (s *scheduler) waiting() int {
	count := s.living + s.depot.count + s.rebuilding
	for _, l := range s.lent {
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
	if e.Keeper != nil {
		e.Keeper.Add(e)
	} else {
		s.strategy.Add(e)
		s.closer.latest = e
	}
	s.changed.Signal()
}

// settle files what a step produced, and reports whether the job goes on.
func (s *scheduler) settle(done job, r *report) bool {
	e := done.entry
	if r.Fresh {
		s.lineages++
		e.Lineage = s.lineages
	}
	if r.Novel {
		s.onNovelty(e.State, r.found)
	}
	s.addForks(e, r)
	s.backlog.settle(done, r.Work)
	s.leaders.settle(done, r.Work)
	slow := s.isSlow(e, r)

	switch {
	case done.tour != nil:
		if done.pile != nil {
			s.laneCredit += int64(r.Work)
		}
		if !r.Ended && !r.undecided && done.tour.goesOn(r.Work) {
			return true
		}
	case done.lane != nil:
		s.laneCredit -= laneShare * int64(r.Work)
		if done.lane.busy = false; slow {
			return false
		}
		s.lane = slices.DeleteFunc(s.lane, func(slot *laneSlot) bool { return slot == done.lane })
	default:
		s.laneCredit += int64(r.Work) * s.laneGain(e)
		step := r.Step
		step.Ended = r.Ended || slow || r.undecided || r.familiar
		if s.strategy.Ran(e, step) && !step.Ended {
			return true
		}
	}
	switch {
	case r.Ended:
		e.Retire()
		if e.Keeper == nil {
			s.living--
		}
	case r.familiar:
		s.backlog.add(e, s.random)
	case slow:
		s.lane = append(s.lane, &laneSlot{entry: e})
	default:
		s.offer(e)
	}
	return false
}

func (s *scheduler) addForks(e *strategy.Entry, r *report) {
	s.forks = s.forks[:0]
	for _, state := range r.forks {
		// States that only serve the search give way to its paths.
		if (e.Keeper == nil || !s.overMemory.Load()) && !s.holdsBack(e, state) {
			s.forks = append(s.forks, e.Fork(state))
			s.offer(s.forks[len(s.forks)-1])
		}
	}
	if e.Keeper == nil {
		s.living += len(s.forks)
	}
	r.Forks = s.forks
}

// choose returns no entry if all that wait are in the slow lane, and that has had its share.
func (s *scheduler) choose() job {
	if len(s.tours) > 0 {
		next := s.tours[0]
		s.tours = s.tours[1:]
		return job{entry: next.entry, tour: next}
	}
	s.releasePutOff()
	s.releaseTwins()
	// Neither side saves up its share while it has nothing to run.
	if len(s.lane) == 0 {
		s.laneCredit = 0
	}
	if s.laneCredit > 0 {
		if next := s.chooseSlow(); next.entry != nil {
			return next
		}
	}
	if e := s.closer.next(s.work); e != nil {
		e.Take()
		return job{entry: e, tour: &tour{entry: e}, closes: true}
	}
	if s.backlog.credit > 0 {
		if next := s.backlog.next(); next.entry != nil {
			return next
		}
	}
	if e := s.strategy.Next(); e != nil {
		e.Take()
		return job{entry: e}
	}
	return s.backlog.next()
}
