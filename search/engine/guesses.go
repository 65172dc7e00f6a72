package engine

import (
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/testcase"
)

// owedBlocks are those that a guessed call has run, but no case covers. The first run to get there often has an excused fault,
// and later ones would not seem new.
type owedBlocks struct {
	all  map[uint64]bool
	step uint64 // the latest that ran one
}

// noteOwed reports whether a block is in scope and has no case yet.
func (o *observer) noteOwed(m *machine.Machine, to *machine.Unit) bool {
	s, addr := o.worker.search, to.IR.Addr()
	if len(s.Goals) > 0 || s.Confirmed.Has(addr) || !s.Program.IsAddressInScope(addr) {
		return false
	}
	if o.owed.all == nil {
		o.owed.all = map[uint64]bool{}
	}
	if s.Program.PhaseOf(m) == guest.Calling {
		o.owed.all[addr], o.owed.step = true, o.worker.steps
	}
	return true
}

// mayPayOwed reports whether a state has ended with no fault, and may have run an owed block. A path takes many steps, so any may have.
func (o *observer) mayPayOwed(state *machine.State) bool {
	const freeWork = 20_000_000
	w := o.worker
	if len(o.owed.all) == 0 || state.End().Kind != machine.Exited || state.Findings() != nil || state.IsConcreteRun() && o.owed.step != w.steps {
		return false
	}
	maps.DeleteFunc(o.owed.all, func(addr uint64, _ bool) bool { return w.search.Confirmed.Has(addr) })
	return len(o.owed.all) > 0 && (state.IsConcreteRun() || w.judge.replayer.work() < freeWork+w.Machine.Work()/2)
}

// isConstructors reports whether a guessed constructor runs a block of the call's scope, which must not count as covered.
// A block that the call itself runs joins that scope.
func (r *replayer) isConstructors(m *machine.Machine, addr uint64) bool {
	program := r.search.Program
	if module := program.ModuleAt(addr); module == nil || !module.IsCounted {
		return false
	}
	phase := program.PhaseOf(m)
	if phase == guest.Calling {
		r.cover(func() bool { program.WidenScope(addr); return false })
	}
	return phase == guest.Preparing && program.Call().IsGuessed() && program.IsAddressInScope(addr)
}

// doubt notes the first call that has each excused fault.
func (k *caseWriter) doubt(run *replay) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if f := run.excused; !slices.ContainsFunc(k.doubts, func(d testcase.Doubt) bool { return d.ID == f.ID }) {
		k.doubts = append(k.doubts, testcase.Doubt{Finding: *f, Call: testcase.Text(k.program.Call().On(run.input.Stdin).String())})
	}
}

// ReportCall names the program's call, if it has one. It keeps a search of guessed or narrowed arguments from proving anything.
func (r *Result) ReportCall(program *guest.Program, doubts []testcase.Doubt) {
	call := program.Call()
	if call == nil {
		return
	}
	r.Summary.Call = &testcase.Call{Text: testcase.Text(call.String()), IsGuessed: call.IsGuessed(), Doubts: doubts}
	if reason := program.CallGap(); reason != "" {
		r.Summary.Gaps = append(r.Summary.Gaps, testcase.Gap{Reason: reason, Place: call.Function, Count: 1})
	}
}
