package engine

import (
	"math/bits"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/hang"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/internal/directed"
	"github.com/binexec/binexec/search/target"
)

// A hangSeeker is a worker's means to find paths that never end.
type hangSeeker struct {
	prover *hang.Prover
	wasted uint64 // work on paths that were not shown to hang
}

func (s *Search) seeksHang() bool {
	return slices.ContainsFunc(s.goals, func(g *goal) bool { return g.Kind == target.Hang && !g.met.Load() })
}

// maySeekHang keeps what is spent in vain to a share of the work.
func (w *worker) maySeekHang() bool {
	const atFirst = 2_000_000
	share := uint64(64)
	if w.search.seeksHang() {
		share = 4
	}
	return w.hangs.wasted <= atFirst+w.forward.Work()/share
}

// endIfSpinning ends a state that has gone long without forking, if it is shown to go on for ever.
func (w *worker) endIfSpinning(state *machine.State, quietBefore, quiet uint64) bool {
	if !hang.IsDue(quietBefore, quiet) || chopped.HasSkipped(state) || !w.maySeekHang() {
		return false
	}
	before := w.hangs.prover.Work()
	if !w.hangs.prover.EndIfSpinning(state, quiet) {
		w.hangs.wasted += w.hangs.prover.Work() - before
		return false
	}
	w.faulted = true
	return true
}

// probeForHang runs the witness of a path that keeps forking, as it does in a loop that tests the input on each turn.
func (w *worker) probeForHang(state *machine.State, depthBefore int) {
	s, least := w.search, 64
	if s.seeksHang() {
		least = 4
	} else if len(s.goals) > 0 || s.options.KeepAll {
		return
	}
	hasDoubled := bits.Len(uint(depthBefore/least)) != bits.Len(uint(state.Depth()/least))
	if !hasDoubled || state.End().Kind != 0 || !directed.IsReal(state) || chopped.HasSkipped(state) || !w.maySeekHang() {
		return
	}
	before := w.rerunner.work()
	run := w.rerunner.run(s.program.Shape().Input(state.Witness()), state.Instructions())
	if w.hangs.wasted += w.rerunner.work() - before; run == nil {
		return
	}
	run.witness = s.inputOf(state.Witness())
	for _, g := range s.goals {
		if g.Kind == target.Hang && run.result.Hangs() {
			w.sightIf(g, state, nil)
		}
	}
	if len(s.goals) == 0 {
		w.keep(run, false)
	}
}

// endIfSpinning keeps what it spends in vain to a share of the work, unless a hang is sought.
func (r *rerunner) endIfSpinning(state *machine.State, work uint64) bool {
	const atFirst, share = 20_000_000, 16
	if r.wasted > atFirst+(r.explorer.Work()+r.machine.Work())/share && !r.search.seeksHang() {
		return false
	}
	before := r.prover.Work()
	if r.prover.EndIfSpinning(state, work) {
		return true
	}
	r.wasted += r.prover.Work() - before
	return false
}
