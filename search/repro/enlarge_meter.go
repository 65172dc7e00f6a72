package repro

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
)

// A specimen is an input, with how it errs.
type specimen struct {
	input  world.Input
	result world.Result
	reach  int    // how much it overwrote outside the heap's blocks, roughly
	way    string // equal for runs that err alike
}

// A strayMeter runs inputs in the model. It sits in front of the memory checker, which
// keeps only the first error of each instruction.
type strayMeter struct {
	machine.Guard
	program      *guest.Program
	machine      *machine.Machine
	spoiled      map[uint64]bool // by the current run
	limit        uint64          // of a run's instructions
	instructions uint64          // of all runs
}

func newStrayMeter(program *guest.Program) *strayMeter {
	config := program.Checked(machine.Config{Code: program.Code(nil)}, nil)
	meter := &strayMeter{Guard: config.Guard, program: program, spoiled: map[uint64]bool{}, limit: enlargeInstructions}
	config.Guard = meter
	meter.machine = machine.New(config)
	return meter
}

// Access implements machine.Guard.
func (s *strayMeter) Access(m *machine.Machine, addr, size uint64, access memory.Perm) {
	s.note(m, addr, size, access)
	s.Guard.Access(m, addr, size, access)
}

// Transfer implements machine.Guard.
func (s *strayMeter) Transfer(m *machine.Machine, addr, size uint64, access memory.Perm) {
	s.note(m, addr, size, access)
	s.Guard.Transfer(m, addr, size, access)
}

func (s *strayMeter) note(m *machine.Machine, addr, size uint64, access memory.Perm) {
	const enough = 4096
	for end := addr + size; access != memory.Read && len(s.spoiled) < enough && addr < end; addr++ {
		var found bool
		if addr, found = m.Memory().FirstForbidden(addr, end-addr); !found {
			return
		}
		s.spoiled[addr] = true
	}
}

// run holds later inputs to a multiple of the first one's length, since a spoiled heap may never end.
func (s *strayMeter) run(ctx context.Context, in world.Input) specimen {
	const slice, allowance = 1_000_000, 10_000_000
	clear(s.spoiled)
	state := s.program.StartOn(s.machine, in)
	for state.Instructions() < s.limit && ctx.Err() == nil {
		if s.machine.Run(state, slice) == machine.Ended {
			break
		}
	}
	if s.instructions == 0 {
		s.limit = allowance + 4*state.Instructions()
	}
	s.instructions += state.Instructions()

	result := s.program.Result(s.machine, state)
	if state.End().Kind == machine.Killed {
		result.Frames = s.program.Frames(s.machine, state)
	}
	reach := coarse(len(s.spoiled))
	way := fmt.Append(nil, reach, result.Outcome.Signal, result.Frames)
	for _, e := range result.Errors {
		way = fmt.Append(way, e.Description, e.Stack)
	}
	return specimen{input: in, result: result, reach: reach, way: string(way)}
}

// coarse rounds a count down to its four leading bits.
func coarse(n int) int {
	dropped := max(bits.Len(uint(n))-4, 0)
	return n >> dropped << dropped
}
