package guest

import (
	"context"

	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/memcheck"
	"github.com/binexec/binexec/internal/world"
)

// Checked returns the configuration of one machine that looks for memory errors as well.
// The machine must run its states from their start. listener may be nil.
func (p *Program) Checked(config machine.Config, listener memcheck.Listener) machine.Config {
	return p.checker.Attach(config, listener)
}

// Examine runs one input with all checks and no shortcut, for about limit instructions or until ctx ends.
// The result has the run's findings. The end's Kind is zero if the run was cut short.
func (p *Program) Examine(ctx context.Context, in world.Input, limit uint64) (world.Result, machine.End) {
	const slice = 500_000
	m := machine.New(p.Checked(machine.Config{Code: p.Code(nil)}, nil))
	s := p.StartOn(m, in)
	for s.Instructions() < limit && ctx.Err() == nil {
		if m.Run(s, slice) == machine.Ended {
			break
		}
	}
	return p.Result(m, s), s.End()
}

// ChecksHeap reports whether the program's allocator was found.
func (p *Program) ChecksHeap() bool { return len(p.checker.Allocator) > 0 }

// IsAllocator reports whether an instruction lies in or beside glibc's allocator.
func (p *Program) IsAllocator(site machine.Site) bool { return p.checker.IsAllocator(site) }

// AllocatorEntry returns the function of the allocator that starts at a site, or zero.
func (p *Program) AllocatorEntry(site machine.Site) memcheck.Function {
	return p.checker.Allocator[site]
}

// Errors returns the memory errors of a state that has the given result.
func (p *Program) Errors(s *machine.State, result *world.Result) []memcheck.Error {
	return p.checker.Errors(s, result.Stderr)
}

// addErrors makes a result's outcome its first memory error, and keeps the status or signal of its end.
func (p *Program) addErrors(s *machine.State, result *world.Result) {
	describe := func(sites []machine.Site) (frames []string) {
		for _, site := range sites {
			frames = append(frames, p.Describe(site))
		}
		return frames
	}
	for _, e := range p.Errors(s, result) {
		result.Errors = append(result.Errors, world.BadAccess{
			Kind: e.Kind, Description: e.Description,
			Stack: describe(e.Stack), Allocated: describe(e.Allocated), Freed: describe(e.Freed),
		})
		result.Findings = append(result.Findings, world.Finding{
			Kind: e.Kind, Description: e.Description, ID: world.FindingID(p.Describe(e.Site)),
			Stack: p.StackFrames(e.Stack), Allocated: p.StackFrames(e.Allocated), Freed: p.StackFrames(e.Freed),
		})
	}
	if result.InferFindings(); len(result.Errors) == 0 && len(result.Findings) > 0 {
		result.Findings[0].Stack = p.StackFrames(backtrace(s))
	}
	if len(result.Errors) > 0 && result.Outcome.Kind != world.TimedOut {
		result.Outcome.Kind, result.Outcome.Stack = world.MemoryError, result.Errors[0].Stack
	}
}
