package concolic

import (
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
)

// A domain says what the bytes of an input are to a search: a witness of its shape, or the content of one file.
type domain interface {
	// checked adds the checks that each of a worker's runs gets.
	checked(w *worker, config machine.Config) machine.Config
	// screens reports whether those are checks on the heap, since errors are sought.
	screens() bool
	// survives reports whether an input that seems to damage the heap ends well with the real allocator.
	survives(w *worker, data []byte) bool
	// start returns a state that is about to use an input, or nil if there can be no such input. The follower only copies it.
	start(w *worker, m *machine.Machine, data []byte) *machine.State
	// grown returns an input lengthened to a size, as far as it may be.
	grown(data []byte, size int) []byte
	// budget returns the work for each of running an input, following it and solving for its branches.
	budget(w *worker) uint64

	// trim returns the smallest input that it finds which has all that is new about the last run, and runs that.
	trim(w *worker, data []byte, s *machine.State) ([]byte, *machine.State)
	// admit gives an offered input its first run.
	admit(w *worker, e *entry, data []byte)
	// publish is given each input that covers more, with its run.
	publish(w *worker, data []byte, s *machine.State, n novelty)
	// isUrgent reports whether such an input is to be examined at once, and not in its turn.
	isUrgent(w *worker, gain int) bool
	// examine runs an input with all checks, and makes its cases.
	examine(w *worker, data []byte, instructions uint64)
	// examineForGoals does that for the last run, or for a smaller input that meets the same goals. It returns the former.
	examineForGoals(w *worker, data []byte, s *machine.State, met []*engine.Goal) *machine.State
	// offerDeep takes an input whose run is in a deep recursion.
	offerDeep(w *worker, data []byte)
	countPath(w *worker)
	addGap(w *worker, reason string, site machine.Site)
}

// An explorer holds what all workers share.
type explorer struct {
	domain    domain
	search    *engine.Search
	duty      duty
	sidelines []*guest.Module
	landmarks map[uint64]uint8 // their numbers, by address

	queue     *queue
	spill     spillStore
	coverage  coverage
	attempts  attempts
	constants constants
	solved    atomic.Int64
	runs      atomic.Uint64
	// settling is held for reading through each change that a snapshot must see whole.
	settling sync.RWMutex

	workers []*worker // each made when it is first needed
}

func (x *explorer) join(s *engine.Search) {
	x.search, x.workers = s, make([]*worker, s.Options.Jobs)
}

// Next implements engine.Generator.
func (x *explorer) Next(host *engine.Worker) engine.Task {
	e, round := x.queue.next(x.duty)
	if e == nil {
		return nil
	}
	return func() engine.Yield {
		w := x.workerOn(host)
		before := w.work()
		// An entry that is cut short stays in hand, so a checkpoint has it.
		if w.round = round; w.handle(e) {
			x.queue.done(e, w.work()-before)
		}
		return engine.Yield{Finds: w.finds}
	}
}

// workerOn readies our side of one of the engine's workers for a task.
func (x *explorer) workerOn(host *engine.Worker) *worker {
	if x.workers[host.Index] == nil {
		x.workers[host.Index] = newWorker(x, host)
	}
	w := x.workers[host.Index]
	w.finds, w.steers = 0, x.search.Steering.Steers()
	return w
}
