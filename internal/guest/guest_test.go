package guest

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/linux"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/sandbox"
	"github.com/binexec/binexec/internal/symin"
	"github.com/binexec/binexec/internal/testbuild"
	"github.com/binexec/binexec/internal/world"
)

func load(t *testing.T, program string, words ...string) *Program {
	t.Helper()
	p, err := Load(Config{Program: program, Words: words, Input: symin.Options{Env: world.DefaultEnv()}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func newMachine(p *Program) *machine.Machine {
	return machine.New(machine.Config{Code: machine.NewCode(nil), Hooks: p.Summaries()})
}

// finish follows a state's witness to the end, and returns false if it has none.
func finish(m *machine.Machine, s *machine.State) bool {
	for {
		switch m.Run(s, 1_000_000) {
		case machine.Ended:
			return true
		case machine.Infeasible, machine.Undecided:
			return false
		}
	}
}

func TestSummariesAgreeWithTheRealRoutines(t *testing.T) {
	p := load(t, testbuild.File(t, "testdata/strings.c", "-O1", "-fno-builtin", "-w"), "--sym-stdin", "14")
	native, err := sandbox.New(p.View())
	if err != nil {
		t.Skip(err)
	}
	defer native.Close()
	if len(p.Summaries()) < 20 {
		t.Fatalf("only %d routines were found", len(p.Summaries()))
	}
	m, random := newMachine(p), rand.New(rand.NewPCG(1, 1))
	for range 150 {
		input := make([]byte, p.Shape().Size())
		for i := range input {
			input[i] = "aaabbAB\x00\xff\x05"[random.IntN(10)]
		}
		s := p.Start(m, linux.Options{})
		s.SetWitness(expr.NewWitness(input))
		finish(m, s)
		want, err := native.Run(t.Context(), p.Shape().Input(s.Witness()), sandbox.Options{})
		if differences := world.Differences(want, p.Result(m, s)); err != nil || differences != nil {
			t.Fatalf("on %q: %v %v", input, err, differences)
		}
	}
}

func TestASavedStateIsRebuiltWithoutTheSolver(t *testing.T) {
	p := load(t, "/usr/bin/cut", "--sym-args", "1", "2", "4", "--sym-stdin", "3")
	m, random := newMachine(p), rand.New(rand.NewPCG(2, 2))
	waiting := []*machine.State{p.Start(m, linux.Options{})}
	for step := 0; step < 600 && len(waiting) > 0; step++ {
		i := random.IntN(len(waiting))
		stop := m.Run(waiting[i], 1+random.Uint64N(20_000))
		if waiting = append(waiting, m.Forks()...); stop != machine.Forked && stop != machine.OutOfBudget {
			waiting = append(waiting[:i], waiting[i+1:]...)
		}
	}
	if len(waiting) < 50 {
		t.Fatalf("only %d states wait", len(waiting))
	}

	other := newMachine(p)
	initial := p.Start(other, linux.Options{})
	for _, original := range waiting[:50] {
		record, queries := original.Record(), other.Solver().Stats().Queries
		rebuilt, err := other.Rebuild(initial, record)
		if err != nil {
			t.Fatal(err)
		}
		if other.Solver().Stats().Queries != queries {
			t.Error("rebuilding asked the solver")
		}
		if rebuilt.PC() != original.PC() || !reflect.DeepEqual(rebuilt.Record(), record) {
			t.Fatalf("rebuilt %+v at %#x\nfrom %+v at %#x", rebuilt.Record(), rebuilt.PC(), record, original.PC())
		}
		verdict := m.Confirm(original)
		if other.Confirm(rebuilt) != verdict {
			t.Fatal("only one of the two is feasible")
		}
		rebuilt.SetWitness(original.Witness())
		if finish(m, original) && finish(other, rebuilt) && !reflect.DeepEqual(p.Result(m, original), p.Result(other, rebuilt)) {
			t.Fatalf("the original ends in %+v, the rebuilt state in %+v", p.Result(m, original), p.Result(other, rebuilt))
		}
	}

	foreign := waiting[50].Record()
	foreign.Decisions = append(foreign.Decisions, make([]machine.Decision, 1000)...)
	if _, err := other.Rebuild(initial, foreign); !errors.Is(err, machine.ErrMismatch) {
		t.Errorf("a record of another path gave %v", err)
	}
}
