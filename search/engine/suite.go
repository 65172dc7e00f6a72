package engine

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/world"
)

// MakesSuite reports whether this process both explores, and chooses cases for what they cover.
func (s *Search) MakesSuite() bool {
	return s.SeeksOutcomes() && s.remoteWorker == nil && s.Options.Cluster == nil
}

// Keep makes a case of an input of about so many instructions, though it may cover nothing new. It leaves
// out one that only has a known fault again. It returns its work, which the worker's machines do not count.
func (r *Runner) Keep(witness expr.Witness, instructions uint64) (work uint64) {
	judge := &r.worker.judge
	before := judge.replayer.work()
	if run := judge.replayer.run(r.worker.search.Program.Shape().Input(witness), instructions); run != nil {
		judge.keep(run, len(run.result.Findings) == 0)
	}
	return judge.replayer.work() - before
}

func (s *Search) announceCase(in world.Input) {
	for _, p := range s.parts {
		if p.Kept != nil {
			p.Kept(in)
		}
	}
}

func (w *Worker) announceExit(state *machine.State) {
	for _, p := range w.search.parts {
		if p.Exited != nil {
			p.Exited(w, state)
		}
	}
}
