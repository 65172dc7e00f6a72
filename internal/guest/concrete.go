package guest

import (
	"context"

	"github.com/binexec/binexec/internal/linux"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/symin"
	"github.com/binexec/binexec/internal/world"
)

// RunOn runs one input with no shortcut and no check, for about limit instructions or until ctx ends.
func (p *Program) RunOn(ctx context.Context, in world.Input, opts linux.Options, limit uint64) (world.Result, machine.End) {
	const slice = 5_000_000
	m := machine.New(machine.Config{Code: machine.NewCode(nil)})
	s := p.start(m, symin.Concrete(in), opts)
	for s.Instructions() < limit && ctx.Err() == nil {
		if m.Run(s, slice) == machine.Ended {
			break
		}
	}
	return p.Result(m, s), s.End()
}

// Differences is world.Differences, after marking a model's result that depends on device numbers.
// Every stat returns one, so only a run with other numbers shows whether the program used it.
func (p *Program) Differences(ctx context.Context, in world.Input, model *world.Result, native world.Result) []string {
	const limit, shift = 100_000_000, 0x101 // another major and another minor number
	found := world.Differences(*model, native)
	if len(found) == 0 || model.Consulted != 0 {
		return found
	}
	here, _ := p.RunOn(ctx, in, linux.Options{}, limit)
	elsewhere, _ := p.RunOn(ctx, in, linux.Options{DeviceShift: shift}, limit)
	if ctx.Err() == nil && len(world.Differences(here, elsewhere)) > 0 {
		model.Consulted |= world.Host
	}
	return world.Differences(*model, native)
}
