package explain

import (
	"context"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
)

// A recording is a run up to its fault, as snapshots from which any stretch can be traced.
type recording struct {
	machine   *machine.Machine
	snapshots []*machine.State // the last is just before the faulting instruction, or else at the run's end
	isBefore  bool
	trace     machine.Trace
}

func record(ctx context.Context, program *guest.Program, in world.Input, f *fault) *recording {
	const shortestStretch, mostSnapshots = 5_000, 4096
	if ctx.Err() != nil {
		return nil
	}
	left, stretch := -1, uint64(shortestStretch)
	if !f.isRunaway {
		left, stretch = f.visits(ctx, program, in), max(stretch, f.instructions/mostSnapshots)
	}
	r := &recording{trace: machine.Trace{Splits: func(uint64) bool { return false }, Follows: func(*machine.State) bool { return true }}}
	r.machine = machine.New(hookedAt(program, f.site, func(m *machine.Machine) {
		if left--; left == 0 {
			m.Pause()
		}
	}))
	s, stop := program.StartOn(r.machine, in), machine.OutOfBudget
	// The first snapshot is taken as soon as there is a process.
	for budget := uint64(1); stop != machine.Ended && stop != machine.Paused && (!f.isRunaway || !hasRunAway(s)); budget = max(stretch, s.Instructions()/mostSnapshots) {
		if ctx.Err() != nil {
			return nil
		}
		stop = r.machine.Run(s, budget)
		r.snapshots = append(r.snapshots, s.Clone())
	}
	r.isBefore = stop == machine.Paused
	return r
}

func (r *recording) last() *machine.State { return r.snapshots[len(r.snapshots)-1] }

// steps traces the stretch that ends at a snapshot. They last until the next call.
func (r *recording) steps(end int) []machine.Step {
	r.trace.Reset()
	s, until := r.snapshots[end-1].Clone(), r.snapshots[end]
	for s.End().Kind == 0 && (s.Instructions() < until.Instructions() || until.End().Kind != 0) {
		r.machine.RunTraced(s, max(1, until.Instructions()-min(s.Instructions(), until.Instructions())), &r.trace)
	}
	return r.trace.Steps
}

// faultingStep traces the block that starts with the faulting instruction.
func (r *recording) faultingStep() *machine.Step {
	r.trace.Reset()
	r.machine.RunTraced(r.last().Clone(), 1, &r.trace)
	for i := range r.trace.Steps {
		if step := &r.trace.Steps[i]; step.Unit != nil {
			return step
		}
	}
	return nil
}
