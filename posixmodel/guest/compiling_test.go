package guest_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/randprog"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// edgeCounts has a machine count each edge out of a choice.
type edgeCounts map[[2]uint64]*uint32

func (c edgeCounts) counter(from, to *machine.Unit) *uint32 {
	edge := [2]uint64{from.IR.End, to.IR.Addr()}
	if c[edge] == nil {
		c[edge] = new(uint32)
	}
	return c[edge]
}

// reporter counts the edges that it is told of.
type reporter struct {
	edgeCounts
	again bool
}

func (r reporter) Edge(_ *machine.Machine, from, to *machine.Unit) bool {
	if from != nil && from.IsChoice() {
		*r.counter(from, to)++
	}
	return r.again
}

func TestGeneratedCodeKeepsStepWithTheInterpreterAndEndsAsTheCPUDoes(t *testing.T) {
	programs := randprog.Range(1, 12)
	var arguments []string
	for _, program := range programs {
		arguments = append(arguments, program.Argument())
	}
	keepStep(t, testbuild.C(t, randprog.Source(programs...), "-O2", "-w"), arguments)
}

func TestGeneratedCodeKeepsStepThroughUnusualReturns(t *testing.T) {
	keepStep(t, testbuild.File(t, "testdata/returns.c", "-O1", "-w"), []string{""})
}

// A state that is rebuilt, or a thread that is preempted, relies on a budget running out at the same place however the code runs.
func keepStep(t *testing.T, path string, arguments []string) {
	random := rand.New(rand.NewPCG(1, 1))
	p, err := guest.Load(guest.Config{Program: path})
	if err != nil {
		t.Fatal(err)
	}
	box, code := sandboxtest.Of(t, path, world.ViewOptions{}), p.Code(nil)
	var machines []*machine.Machine
	var counts []edgeCounts
	for _, compiling := range []machine.Compiling{machine.CompileNever, machine.CompileWhenHot, machine.CompileAlways} {
		r := reporter{edgeCounts{}, compiling == machine.CompileNever}
		machines = append(machines, machine.New(machine.Config{Code: code, Compiling: compiling, Observer: r, Counter: r.counter}))
		counts = append(counts, r.edgeCounts)
	}
	for i := range 4 * len(arguments) {
		in := p.Shape().First()
		in.Argv = append(in.Argv, arguments[i/4])
		for range randprog.InputSize {
			in.Stdin = append(in.Stdin, byte(random.Uint32()))
		}
		var states []*machine.State
		for _, m := range machines {
			states = append(states, p.StartOn(m, in))
		}
		for want := states[0]; want.End().Kind == 0; {
			budget := 1 + random.Uint64N(1<<random.IntN(14))
			for j, s := range states {
				machines[j].Run(s, budget)
				if s.PC() != want.PC() || s.Instructions() != want.Instructions() || !reflect.DeepEqual(s.CallStack(), want.CallStack()) {
					t.Fatalf("%q, machine %d: at %#x after %d instructions, want %#x after %d, or other calls", in.Argv, j, s.PC(), s.Instructions(), want.PC(), want.Instructions())
				}
			}
		}
		native, err := box.Run(t.Context(), in, sandbox.Options{})
		if differences := world.Differences(p.Result(machines[2], states[2]), native); err != nil || len(differences) > 0 {
			t.Errorf("%q on %x: %q, %v", in.Argv, in.Stdin, differences, err)
		}
	}
	if !reflect.DeepEqual(counts[1], counts[0]) || !reflect.DeepEqual(counts[2], counts[0]) || len(counts[0]) == 0 {
		t.Error("the machines' own counts of edges are not those that an observer hears of")
	}
}
