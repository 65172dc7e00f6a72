package concolic

import (
	"cmp"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/search/engine"
)

// The gaps that are not the machine's.
const (
	gapHang        = "an input ran for too long"
	gapConcretised = "a hot loop was followed with concrete values"
	gapLongPath    = "an input was not followed to its end"
	gapNoTime      = "an input's time ran out with branches left"
	gapSolver      = "the solver gave up"
	gapDropped     = "an input that covers nothing new was dropped, since so many wait"
)

// A worker runs, follows and changes inputs on one of the engine's.
type worker struct {
	*explorer
	host *engine.Worker

	// Of the present task.
	round  int
	steers bool
	finds  int
	barren int    // of the rejected inputs that it makes
	usual  uint64 // the instructions of the input that is followed, or zero
	// progress is that of the same input.
	progress uint8

	runner     *machine.Machine
	origin     *machine.Origin // of the runner, for a stream
	prefixes   prefixes
	surveyor   *machine.Machine // of a stream; made when first needed
	control    *machine.Machine // likewise
	hits       hits
	goals      *engine.GoalWatch
	suspicions suspicions
	handover   handover
	ran        uint64 // the instructions of the last run, from its start
	skipped    uint64 // those of them that a prefix has saved
	nearest    uint32 // of that run to a target
	overruns   overruns
	tried      hashSet

	follower   *follower
	squandered map[uint64]uint64 // on dear queries, by site
	hopeless   map[uint64]bool   // the sites where a long query was not settled
	words      expr.Memo[[]byte] // the constant of each condition
}

func newWorker(x *explorer, host *engine.Worker) *worker {
	w := &worker{explorer: x, host: host, squandered: map[uint64]uint64{}, hopeless: map[uint64]bool{}, tried: newHashSet(), overruns: newOverruns()}
	w.hits.indexes, w.suspicions.byKind = map[edge]int{}, map[memcheck.Suspicion]*recurrence{}
	w.prefixes.byHash = map[uint64]*prefix{}
	config := machine.Config{Code: x.search.Code, Observer: edgeCounter{w}, Owner: w, Watcher: &w.prefixes, Counter: edgeCounter{w}.counterOf, OnGap: w.addGap}
	w.goals, config.Hooks = host.Runner.WatchGoals()
	w.runner = host.NewMachine(x.domain.checked(w, config))
	w.follower = newFollower(w)
	return w
}

// handle does what an entry waits for, and reports whether it got to the end of that.
func (w *worker) handle(e *entry) bool {
	data, err := w.spill.get(e.input)
	course, courseErr := w.spill.get(e.course)
	if err = cmp.Or(err, courseErr); err != nil {
		w.search.Queue.Stop(err)
		return false
	}
	switch e.class {
	case offered:
		w.domain.admit(w, e, data)
	case unchecked:
		w.domain.examine(w, data, e.instructions)
	default:
		if e.length > 0 {
			data = w.domain.grown(data, e.length)
		}
		if s := w.run(data, leastLimit); s != nil && s.End().Kind != 0 {
			w.usual, w.progress = w.ran, w.hits.progress
		}
		w.expand(*e, data, course)
		w.usual, w.progress = 0, 0
	}
	return !w.host.IsStopped()
}

func (w *worker) enqueue(e *entry) {
	if !w.queue.add(e) {
		w.addGap(gapDropped, machine.Site{})
	}
	w.search.Queue.Wake()
}

func (w *worker) addGap(reason string, site machine.Site) { w.domain.addGap(w, reason, site) }

// isUncounted holds of the C runtime, and of the code that the user has left out.
func (w *worker) isUncounted(addr uint64) bool { return !w.search.Program.Counts(addr) }

func (w *worker) work() uint64 { return w.runner.Work() + w.follower.Work() }

func (w *worker) newDeadline() uint64 { return w.work() + w.domain.budget(w) }

func (w *worker) isPast(deadline uint64) bool { return w.host.IsStopped() || w.work() > deadline }
