package fuzzing

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/share"
)

// extremes solves, on one worker, for the highest and the lowest value of a symbolic address in a global or a frame.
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
	for _, value := range [...]*expr.Expr{addr, m.Exprs().Not(addr)} {
		x.track(Mutant{Witness: greatest(m, value), Instructions: state.Instructions()})
	}
	x.credit.Pay(m.Work() - before)
}

// greatest returns an input of the running path that makes a value as great as a few queries can.
func greatest(m *machine.Machine, value *expr.Expr) expr.Witness {
	const mostQueries, growth = 16, 8
	path, witness := m.State().Path(), m.State().Witness()
	best, stride := m.Evaluator().Eval(value, witness), uint64(256)
	_, most := m.Solver().Bounds(path, value)
	for range mostQueries {
		if best >= most {
			break
		}
		goal := best + min(stride, (most-best-1)/2+1)
		switch greater, verdict := m.Solver().Solve(path, witness, m.Exprs().Ule(m.Exprs().Const(goal, 64), value)); verdict {
		case solver.Sat:
			witness, best, stride = greater, m.Evaluator().Eval(value, greater), growth*stride
		case solver.Unsat:
			most = goal - 1
		default:
			return witness
		}
	}
	return witness
}
