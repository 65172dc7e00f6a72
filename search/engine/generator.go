package engine

import (
	"slices"

	"github.com/binexec/binexec/search/checkpoint"
)

// A Generator makes concrete inputs, and needs no waiting state. It gets a share of the work that follows its
// yield, and stops when the states run out.
type Generator interface {
	// Next returns a task for a worker, or nil to pass. It runs under the scheduler's lock.
	Next(w *Worker) Task
}

// A Task runs on the worker that it was made for. The work of that worker's machines is put down to it.
type Task func() Yield

// A Yield is what came of a task.
type Yield struct {
	// Finds counts the inputs that found new code. In a search with a Backlog, each counts for more the more it found.
	Finds int
	// IsPromising says that the task is close to a goal in a way that no find shows.
	IsPromising bool
}

// A Backlog is inputs that wait, in place of states: a search that has one has no Strategy. Such a search proves
// nothing. It ends when the backlog is empty and its generators have long found nothing, unless it infers the input for a goal.
type Backlog interface {
	// Next returns only the tasks that cannot be leased, if the search has a cluster.
	Generator
	// Begin runs once, before any task.
	Begin(w *Worker)
	// Len counts the inputs that wait, are in a task or are leased.
	Len() int

	// Identify returns what must stay the same for the search to be resumed.
	Identify() checkpoint.Identity
	// Open gives the backlog its place on disk, and the file from Save to go on from, if there is one.
	// It returns what an older release has counted in that file.
	Open(dir *checkpoint.Dir, snapshot string) (Statistics, error)
	// Save returns the name of a file that describes the backlog, and all the files that it needs.
	Save() (snapshot string, files []string, err error)

	// Lease packs about one of so many parts for a remote worker, or returns nil. settle takes in the reply.
	Lease(parts int) (lease []byte, settle func(reply []byte) error, err error)
	// TakeLease and Reply are the remote worker's side, before and after its search.
	TakeLease(lease []byte) error
	Reply() ([]byte, error)
}

const (
	// firstTask is the work before which no generator runs beside states, for the sake of searches that are over at once.
	firstTask = 3_000_000
	// Once a backlog is empty, generators go on for this much work, plus as much as it took to make the latest find.
	lastTasks = 100_000_000
)

// hasWork reports whether the search should go on.
func (s *scheduler) hasWork() bool {
	return s.isUnderWay() || slices.ContainsFunc(s.generators, s.lingers)
}

func (s *scheduler) isUnderWay() bool {
	isPromised := s.work < 2*s.foundAt+lastTasks || s.search.Options.Infers && len(s.search.Goals) > 0
	return s.waiting() > 0 || !s.search.hasStates() && len(s.generators) > 0 && isPromised
}

func (s *scheduler) lingers(p *Part) bool {
	return p.Lingers != nil && s.search.hasStates() && s.waiting() == 0 && p.Lingers()
}

// deal fills a worker's batch from the explorer whose turn it is. Jobs that go on stay in it during a task.
func (s *scheduler) deal(w *Worker) {
	h := &w.batch
	h.explorer = s.yields.Pick(func(explorer int) bool {
		switch {
		case explorer == 0 && s.search.backlog == nil:
			s.dealStates(w)
			return !h.isEmpty()
		case explorer == 0:
			h.task = s.search.backlog.Next(w)
		case s.isUnderWay() && (s.work > firstTask || !s.search.hasStates()) || s.lingers(s.generators[explorer-1]):
			h.task = s.generators[explorer-1].Generator.Next(w)
		}
		return h.task != nil
	})
}

func (w *Worker) runTask() {
	h, before := &w.batch, w.counts().work
	h.yield = h.task()
	h.work = w.counts().work - before
}
