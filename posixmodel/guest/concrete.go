package guest

import (
	"bytes"
	"context"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// RunOn runs one input with no shortcut and no check, for about limit instructions or until ctx ends.
func (p *Program) RunOn(ctx context.Context, in world.Input, opts linux.Options, limit uint64) (world.Result, machine.End) {
	return p.runOn(ctx, nil, in, opts, limit)
}

func (p *Program) runOn(ctx context.Context, cpu machine.Processor, in world.Input, opts linux.Options, limit uint64) (world.Result, machine.End) {
	const slice = 5_000_000
	m := machine.New(machine.Config{Code: machine.NewCode(nil)})
	m.SetProcessor(cpu)
	s := p.start(m, syminput.Concrete(in), opts)
	for s.Instructions() < limit && ctx.Err() == nil {
		if m.Run(s, slice) == machine.Ended {
			break
		}
	}
	return p.Result(m, s), s.End()
}

// Differences is world.Differences, after marking a model's result that proves to depend on the schedule or the host.
// A run that listed /proc gets the native run's files, since it may have named them after what it found there.
func (p *Program) Differences(ctx context.Context, in world.Input, model *world.Result, native world.Result) []string {
	found := world.Differences(*model, native)
	switch {
	case len(found) == 0:
		return nil
	case model.ListedProc:
		model.Files = world.Abridged(native.Files)
	case p.dependsOnSchedule(ctx, in):
		model.Consulted |= world.Schedule
	case model.Consulted == 0:
		if sources := p.unnoticedSources(ctx, in); ctx.Err() == nil {
			model.Consulted = sources
		}
	}
	return world.Differences(*model, native)
}

// dependsOnSchedule reports whether a run has a race of any kind. Every run is checked only for the cheapest to find.
func (p *Program) dependsOnSchedule(ctx context.Context, in world.Input) bool {
	const limit = 100_000_000
	result, _ := p.RunOn(ctx, in, linux.Options{EagerBinding: p.bindsEagerly, Races: p.RaceOptions(linux.MarkRaces)}, limit)
	return result.Consulted&world.Schedule != 0
}

// unnoticedSources tells whether change times, device numbers or the processor's identity show in a run. Every stat
// returns the first two and every libc asks for the third, so only a run with other answers can tell.
func (p *Program) unnoticedSources(ctx context.Context, in world.Input) world.Sources {
	const limit, shift = 100_000_000, 0x101 // another major and another minor number
	const later = 400*24*time.Hour + time.Hour + time.Minute + time.Second + time.Nanosecond
	here, _ := p.RunOn(ctx, in, linux.Options{}, limit)
	if elsewhen, _ := p.RunOn(ctx, in, linux.Options{ChangeShift: later}, limit); contradict(here, elsewhen) {
		return world.Clock
	}
	// The host's processor may lead to an unknown instruction, so the model's comes last.
	for _, cpu := range append(hostProcessors(), nil) {
		if elsewhere, _ := p.runOn(ctx, cpu, in, linux.Options{DeviceShift: shift}, limit); contradict(here, elsewhere) {
			return world.Host
		}
	}
	return 0
}

// contradict reports whether two runs in the model differ, other than in that one stopped early.
func contradict(a, b world.Result) bool {
	if a.Outcome.Kind != world.TimedOut && b.Outcome.Kind != world.TimedOut {
		return len(world.Differences(a, b)) > 0
	}
	for i, x := range a.Outputs() {
		if y := b.Outputs()[i]; !bytes.HasPrefix(*x, *y) && !bytes.HasPrefix(*y, *x) {
			return true
		}
	}
	return false
}
