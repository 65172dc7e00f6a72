package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
)

// A fault is the finding that is explained.
type fault struct {
	world.Finding
	consequences []world.Finding
	site         machine.Site // of the instruction
	isError      bool         // of memory, after which the run went on
	isRunaway    bool         // it is a recursion, whose first turns show all that the others do
	// recurring are the calls of that recursion, and starting those that lead to it.
	recurring, starting []place
	// instructions are those of the whole run, and tracked the most of them whose values were tracked.
	instructions, tracked uint64
}

// runToEnd reports whether the state has ended while it was to go on.
func runToEnd(ctx context.Context, m *machine.Machine, s *machine.State, goesOn func() bool) bool {
	const slice = 100_000
	for goesOn() && ctx.Err() == nil {
		if m.Run(s, slice) == machine.Ended {
			return true
		}
	}
	return false
}

var errSlow = errors.New("the model did not get to its fault in time")

// findFault does without tracking where that is too slow.
func findFault(ctx context.Context, program *guest.Program, in world.Input) (*fault, error) {
	deadline, _ := ctx.Deadline()
	tracking, stop := context.WithTimeout(ctx, time.Until(deadline)/3)
	defer stop()
	f, err := runToFault(tracking, program, in, trackedInstructions)
	if errors.Is(err, errSlow) {
		return runToFault(ctx, program, in, 0)
	}
	return f, err
}

func runToFault(ctx context.Context, program *guest.Program, in world.Input, tracked uint64) (*fault, error) {
	config, tracking := program.Tracked(machine.Config{Code: program.Code(nil)}, nil)
	m := machine.New(config)
	tracking.Prepare(m, tracked, nil)
	s := program.StartOn(m, in)
	deadline, _ := ctx.Deadline()
	impatience := time.Now().Add(time.Until(deadline) / 3)
	hasEnded := runToEnd(ctx, m, s, func() bool { return !hasRunAway(s) || time.Now().Before(impatience) })
	result := program.Result(m, s)
	findings := slices.DeleteFunc(result.Findings, func(f world.Finding) bool { return !f.IsCrash() })
	switch {
	case len(findings) > 0:
	case hasEnded:
		return nil, ErrNoFault
	case hasRunAway(s):
		description := fmt.Sprintf("a recursion that was %d calls deep when the time ran out", s.CallStack().Depth)
		stack := program.StackFrames(guest.CallSites(s))
		f := &fault{Finding: world.Finding{Kind: world.SignalFinding, Description: description, Stack: stack}, instructions: s.Instructions()}
		f.setRunaway(program, s)
		return f, nil
	default:
		return nil, fmt.Errorf("%w, after %d instructions", errSlow, s.Instructions())
	}
	made, last := program.Errors(s, &result), findings[len(findings)-1]
	death, deathSite, hasDied := program.Death(s, result.Stderr)
	if hasDied && len(findings) <= len(made) && ownFunction(death) != ownFunction(last) {
		findings, last = append(findings, death), death
	}
	// Many programs read a little too far, or use an uninitialised value, to no harm.
	first := slices.IndexFunc(findings, func(f world.Finding) bool {
		i := slices.IndexFunc(made, func(e memcheck.Error) bool { return guest.ErrorID(e.Site) == f.ID })
		return i < 0 || !made[i].Reads && f.Kind != memcheck.Uninitialised || f.Kind == memcheck.UseAfterFree || ownFunction(f) == ownFunction(last)
	})
	f := &fault{Finding: findings[first], consequences: findings[first+1:], instructions: s.Instructions(), tracked: tracked}
	if i := slices.IndexFunc(made, func(e memcheck.Error) bool { return guest.ErrorID(e.Site) == f.ID }); i >= 0 {
		f.site, f.isError = made[i].Stack[0], true
	} else if hasDied && f.Kind == world.SignalFinding {
		f.site = deathSite
		if strings.Contains(f.Description, "stack overflow") {
			f.setRunaway(program, s)
		}
	} else if incidents := guest.Kernel(s).Incidents(); len(incidents) > 0 {
		f.site = incidents[0].Stack[0]
	}
	return f, nil
}

func (f *fault) setRunaway(program *guest.Program, s *machine.State) {
	f.isRunaway, f.recurring, f.starting = true, recurringCalls(program, f.Stack), callsIntoRecursion(program, s)
}

// ownFunction names the innermost frame of a finding that is the program's.
func ownFunction(f world.Finding) string {
	for _, frame := range f.Stack {
		if !frame.IsRuntime {
			return cmp.Or(frame.Function, frame.Place)
		}
	}
	return ""
}

// trackedInstructions keep tracking within a second or two.
const trackedInstructions = 20_000_000

// hookedAt returns the configuration of a machine that calls a hook before an instruction.
func hookedAt(program *guest.Program, site machine.Site, hook machine.Hook) machine.Config {
	return machine.Config{Code: program.Code([]machine.Site{site}), Hooks: map[machine.Site][]machine.Hook{site: {hook}}}
}

// visits counts the runs of the faulting instruction, up to and with the one that faults.
func (f *fault) visits(ctx context.Context, program *guest.Program, in world.Input) (count int) {
	config, atError := hookedAt(program, f.site, func(*machine.Machine) { count++ }), 0
	var m *machine.Machine
	if f.isError {
		config, tracking := program.Tracked(config, func(_ *machine.Machine, site machine.Site, _ *expr.Expr) {
			if atError == 0 && guest.ErrorID(site) == f.ID {
				atError = count
			}
		})
		m = machine.New(config)
		tracking.Prepare(m, f.tracked, nil)
	} else {
		m = machine.New(config)
	}
	s := program.StartOn(m, in)
	runToEnd(ctx, m, s, func() bool { return s.Instructions() <= f.instructions })
	if atError > 0 {
		return atError
	}
	return count
}
