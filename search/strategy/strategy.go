package strategy

import "github.com/binexec/binexec/binexec/machine"

// A Strategy orders the waiting entries.
type Strategy interface {
	// Add makes an entry eligible to run. The strategy keeps a Ticket for it.
	Add(e *Entry)
	// Next returns a waiting entry, or nil if there is none.
	Next() *Entry
	// Ran reports on an entry that Next returned, after its forks were added. It
	// returns whether the entry, if it lives, goes on at once instead of being added again.
	Ran(e *Entry, step Step) (keep bool)
}

// A Step is what came of running an entry once.
type Step struct {
	Work  uint64
	Forks []*Entry
	Novel bool // it reached code or took an edge that no state had
	Fresh bool // likewise, or that no state had lately
	Ended bool // the path has, or it will not go on at once whatever Ran says
}

// An Entry follows one state for as long as it lives.
type Entry struct {
	State *machine.State
	// Owner, if set, is given the entry and its forks in place of the strategy. Such
	// entries serve the search, but are not among the paths that it has to explore.
	Owner interface{ Add(e *Entry) }
	// Quiet is the work done on the state since it last forked or found something new.
	Quiet uint64
	// Lineage names the latest point at which the path found something new.
	Lineage uint32
	// Attempts counts the times that the solver has failed to settle the pending state.
	Attempts uint8

	waiting    bool
	aside      bool
	turn       uint32 // counts the times that it has been taken
	root, leaf *node
	turning    uint64    // stands for the condition on which the path last left its witness
	excursion  excursion // while it runs, if a forkSites chose it
}

// NewEntry returns the entry of a state that forked from no other.
func NewEntry(s *machine.State) *Entry {
	e := &Entry{State: s}
	e.leaf = &node{entry: e}
	e.root = e.leaf
	return e
}

// Wait marks the entry as waiting. It precedes Add.
func (e *Entry) Wait() {
	e.waiting = true
	for n := e.leaf.parent; n != nil && n.idle; n = n.parent {
		n.idle = false
	}
}

// WaitAside marks the entry as waiting where no strategy is to pick it.
func (e *Entry) WaitAside() { e.aside = true }

// IsWaiting reports whether the entry is there to be taken.
func (e *Entry) IsWaiting() bool { return e.waiting || e.aside }

// Take marks the entry as running, which voids its tickets. It follows Next.
func (e *Entry) Take() {
	e.waiting, e.aside, e.turn = false, false, e.turn+1
	if cond := e.State.Pending(); cond != nil && e.State.Instructions() > 0 {
		e.turning = cond.Hash().Lo
	}
}

// A Ticket is a strategy's hold on a waiting entry. It lapses when the entry is
// taken, so strategies that take turns need not tell each other.
type Ticket struct {
	*Entry
	issued uint32
}

// Ticket returns a ticket for the entry's present wait.
func (e *Entry) Ticket() Ticket { return Ticket{e, e.turn} }

// Lapsed reports whether the entry has been taken since the ticket was issued.
func (t Ticket) Lapsed() bool { return t.issued != t.turn }
