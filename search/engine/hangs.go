package engine

import (
	"math/bits"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/hang"
	"github.com/binexec/binexec/search/internal/share"
	"github.com/binexec/binexec/search/target"
)

// A hangSeeker is a worker's means to find paths that never end.
type hangSeeker struct {
	worker *Worker
	prover *hang.Prover
	credit share.Credit // for paths that are not shown to hang
}

func newHangSeeker(w *Worker) hangSeeker {
	const atFirst = 2_000_000
	return hangSeeker{worker: w, prover: w.search.Program.Prover(w.ctx, w.search.Stubs), credit: share.NewCredit(0, atFirst, 0)}
}

// maySeekHang keeps what is spent in vain to a share of the work.
func (h *hangSeeker) maySeekHang() bool {
	if h.credit.Part = 1.0 / 64; h.worker.search.SeeksHang() {
		h.credit.Part = 1.0 / 5
	}
	h.credit.Follow(h.worker.Machine.Work())
	return h.credit.IsDue()
}

// endIfSpinning ends a state that has gone long without forking, if it is shown to go on for ever.
func (h *hangSeeker) endIfSpinning(state *machine.State, quietBefore, quiet uint64) bool {
	if !hang.IsDue(quietBefore, quiet) || h.worker.search.Is(state, Incomplete) || !h.maySeekHang() {
		return false
	}
	before := h.prover.Work()
	if !h.prover.EndIfSpinning(state, quiet) {
		h.credit.Pay(h.prover.Work() - before)
		return false
	}
	h.worker.detector.faulted = true
	return true
}

// probeForHang runs the witness of a path that keeps forking, as it does in a loop that tests the input on each turn.
func (h *hangSeeker) probeForHang(state *machine.State, depthBefore int) {
	s, least := h.worker.search, 64
	if s.SeeksHang() {
		least = 4
	} else if len(s.Goals) > 0 || s.Options.KeepAll {
		return
	}
	hasDoubled := bits.Len(uint(depthBefore/least)) != bits.Len(uint(state.Depth()/least))
	if hasDoubled && !s.Is(state, Hypothetical|Incomplete) {
		h.tryWitness(state)
	}
}

// tryWitness sees whether the input of a state that has yet to end ever does.
func (h *hangSeeker) tryWitness(state *machine.State) {
	w, s := h.worker, h.worker.search
	if state.End().Kind != 0 || !h.maySeekHang() {
		return
	}
	before := w.judge.replayer.work()
	run := w.judge.replayer.runTracked(s.Program.Shape().Input(state.Witness()), state.Instructions(), 0)
	if h.credit.Pay(w.judge.replayer.work() - before); run == nil {
		return
	}
	run.witness = s.inputOf(state.Witness())
	for _, g := range s.Goals {
		if g.Kind == target.Hang && run.result.Hangs() {
			w.detector.proposeIf(g, state, nil)
		}
	}
	if len(s.Goals) == 0 {
		w.judge.keep(run, false)
	}
}

// endIfSpinning keeps what it spends in vain to a share of the work, unless a hang is sought.
func (r *replayer) endIfSpinning(state *machine.State, work uint64) bool {
	if r.proofs.Follow(r.earning() + r.machine.Work()); !r.proofs.IsDue() && !r.search.SeeksHang() {
		return false
	}
	before := r.prover.Work()
	if r.prover.EndIfSpinning(state, work) {
		return true
	}
	r.proofs.Pay(r.prover.Work() - before)
	return false
}
