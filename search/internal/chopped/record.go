package chopped

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/search/internal/chopped/modref"
)

// A call is one that a path has skipped. Like all that a record points to, it is immutable.
type call struct {
	id       int
	previous *call
	frame    *machine.Frame
	snapshot *machine.State // at the callee's entry
	effects  *modref.Effects
	result   *expr.Expr // the placeholder of rax
}

// A result is what one recovery of a call left behind.
type result struct {
	wanted    *modref.Location // all that is right about it; nil if the call ran whole
	space     memory.Space
	os        machine.OS
	kernel    *call          // as in a view
	registers []memory.Value // those of modref.ResultRegisters
}

func (r *result) serves(l modref.Location) bool {
	w := r.wanted
	return w == nil || l.Result && w.Result || l.Kernel && w.Kernel ||
		w.Memory.Start <= l.Memory.Start && l.Memory.Start < w.Memory.End
}

// A history is what a path has learnt of a call. Its results are the recovery cache.
type history struct {
	*call
	results []*result
	blocks  []modref.Range // that it allocates, in order
}

func (h *history) resultFor(l modref.Location) *result {
	for _, r := range slices.Backward(h.results) {
		if r.serves(l) {
			return r
		}
	}
	return nil
}

func (h *history) hasRunWhole() bool { return h.resultFor(modref.Location{}) != nil }

// A view belongs with one memory and OS: the path's own, a snapshot's or a recovery's.
type view struct {
	latest   *call     // of those that were skipped on the way there
	kernel   *call     // the latest whose system calls the OS may lack
	adopted  *delivery // the latest that the memory has seen
	recovery *recovery // that is running

	heapTop uint64 // the end of the last block of the arena in use
	placed  int    // how many blocks the recovery has allocated
}

// A record is the engine's share of a state. All but its view is knowledge of the path, and outlasts recoveries.
type record struct {
	view
	chooser       Chooser
	calls         []*history // by id
	deliveries    *delivery
	purpose       *miss // of the full recovery that the state is part of
	lastToRecover *call // the last that it is to run
}

func recordOf(s *machine.State) record {
	if d := s.Deferral(); d != nil {
		return *d.Record.(*record)
	}
	return record{}
}

func (r record) store(s *machine.State) {
	d := &machine.Deferral{Record: &r}
	if running := r.recovery; running != nil {
		if d.SP = running.call.frame.SP; running.slice != nil {
			d.Passes = running.slice.Passes
		}
	}
	s.SetDeferral(d)
}

// revise returns a copy of a call's history, which takes its place and may be changed until the record is stored.
func (r *record) revise(c *call) *history {
	h := *r.calls[c.id]
	r.calls = slices.Clone(r.calls)
	r.calls[c.id] = &h
	return &h
}
