package engine

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/strategy"
)

// A Queue is what a part may do with the waiting states. It does not list them; [Explorer] says how to find them.
// It is for use under the scheduler's lock.
type Queue struct{ scheduler *scheduler }

// Work returns that of the whole search.
func (q Queue) Work() uint64 { return q.scheduler.work }

// Charge counts work that belongs to no step.
func (q Queue) Charge(work uint64) { q.scheduler.work += work }

// Latest returns the path that was last left to wait, or nil. That may be a fork or the path that it left,
// and may have been taken or have ended since: check IsWaiting.
func (q Queue) Latest() *strategy.Entry { return q.scheduler.latest }

// IsMemoryFull reports whether states are being moved to disk.
func (q Queue) IsMemoryFull() bool { return q.scheduler.spiller.overMemory.Load() }

// Gap records that the search is less than complete.
func (q Queue) Gap(reason string, site machine.Site) { q.scheduler.gaps[gap{reason, site}]++ }

// Add has a state that was dropped wait again.
func (q Queue) Add(state *machine.State) { q.scheduler.plant(strategy.NewEntry(state)) }

// AddRecords is like Add, for states that are to be rebuilt.
func (q Queue) AddRecords(records []machine.Record) { q.scheduler.spill.addFirst(records) }

// AddExact has a state that was dropped run with no shortcut, once no other is left.
func (q Queue) AddExact(state *machine.State) {
	state.RefuseShortcuts()
	q.scheduler.exact.add(state)
}

// Postpone keeps a state that was dropped until TakeUp. Meanwhile there is no verdict, and checkpoints hold it.
func (q Queue) Postpone(state *machine.State) {
	q.scheduler.postponed = append(q.scheduler.postponed, state)
	q.scheduler.living++
}

// Postponed returns how many states are, and whether only they are left to run.
func (q Queue) Postponed() (count int, areLast bool) {
	count = len(q.scheduler.postponed)
	return count, q.scheduler.isLeftWith(count)
}

// TakeUp has the postponed states wait among the others.
func (q Queue) TakeUp() {
	s := q.scheduler
	s.living -= len(s.postponed)
	for _, state := range s.postponed {
		q.Add(state)
	}
	s.postponed = nil
}

// Wake tells idle workers that the backlog has grown. It takes the lock itself.
func (q Queue) Wake() {
	q.scheduler.mutex.Lock()
	defer q.scheduler.mutex.Unlock()
	q.scheduler.changed.Broadcast()
}

// Stop ends the search, which fails unless err is nil. It takes the lock itself.
func (q Queue) Stop(err error) {
	q.scheduler.abort(err)
	q.scheduler.onStop()
}

// Checkpoint saves the search now, which lets a Backlog free memory. It takes the lock itself.
func (q Queue) Checkpoint() {
	_, err := q.scheduler.search.saver.checkpoint()
	q.scheduler.abort(err)
}
