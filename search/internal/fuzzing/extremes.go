package fuzzing

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/share"
)

// extremes solves, on one worker, for the outliers of a symbolic address in a global or a frame.
// Tracked runs of those inputs show whether it can leave its variable. The heap needs none of this: there the machine forks.
type extremes struct {
	search *engine.Search
	track  func(Mutant)
	counts map[uint64]uint64 // by instruction
	credit share.Credit
}

// solvingExtremes returns a Part's Instrument.
func solvingExtremes(s *engine.Search, track func(Mutant)) func(*engine.Worker, *machine.Config) {
	const part, atFirst = 1.0 / 128, 2_000_000
	return func(_ *engine.Worker, config *machine.Config) {
		x := &extremes{search: s, track: track, counts: map[uint64]uint64{}, credit: share.NewCredit(part, atFirst, 0)}
		config.OnAddress = x.note
	}
}

// note takes the first chance at an instruction, the fourth, the sixteenth and so on.
func (x *extremes) note(m *machine.Machine, addr *expr.Expr) {
	state := m.State()
	x.counts[m.PC()]++
	if !share.IsPowerOfFour(x.counts[m.PC()]) {
		return
	}
	if m.IsRebuilding() || m.HasPlaceholder(addr) || x.search.Is(state, engine.Hypothetical) {
		return
	}
	at, before := m.Evaluator().Eval(addr, state.Witness()), m.Work()
	region := state.RegionAt(at)
	if x.credit.Follow(before); !x.credit.IsDue() || !x.search.Program.IsSubject(at) && (region == nil || region.Name != "[stack]") {
		return
	}
	for _, outlier := range append(x.search.Program.Outliers(m, state.Path(), state.Witness(), addr), state.Witness()) {
		x.track(Mutant{Witness: outlier, Instructions: state.Instructions()})
	}
	x.credit.Pay(m.Work() - before)
}
