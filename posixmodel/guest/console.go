package guest

import (
	"context"
	"fmt"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// Emulate runs a program on one input, with live streams, and returns its
// status as a shell would give it. An address space of the guest may take so many bytes of memory.
func Emulate(ctx context.Context, program string, in world.Input, view world.ViewOptions, console *linux.Console, memory uint64) (status int, err error) {
	const slice, signalBase = 10_000_000, 128
	p := &Program{config: Config{Context: ctx}}
	if err := p.open(program, view); err != nil {
		return 0, err
	}
	if err := p.refuseSanitizers(program); err != nil {
		return 0, err
	}
	m := machine.New(machine.Config{Code: machine.NewCode(nil), Memory: memory})
	s := p.start(m, syminput.Concrete(in), linux.Options{Console: console})
	for m.Run(s, slice) != machine.Ended {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
	}
	switch end := s.End(); end.Kind {
	case machine.Exited:
		return int(end.Status.Bits), nil
	case machine.Killed:
		return signalBase + end.Signal, nil
	}
	err = fmt.Errorf("%s at %s", s.End().Reason, p.Describe(s.SiteOf(s.PC())))
	if s.End().Reason == machine.TooMuchMemory {
		err = fmt.Errorf("%w; raise --memory", err)
	}
	return 0, err
}
