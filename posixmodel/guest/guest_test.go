package guest

import (
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func load(t *testing.T, program string, words ...string) *Program {
	t.Helper()
	p, err := Load(Config{Program: program, Words: words, Input: syminput.Options{Env: world.DefaultEnv()}})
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
	native := sandboxtest.New(t, p.View())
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
	rebuilder := other.NewRebuilder(p.Start(other, linux.Options{}))
	var records []machine.Record
	for _, original := range waiting[:50] {
		records = append(records, original.Record())
	}
	records, err := machine.DecodeRecords(machine.EncodeRecords(records))
	if err != nil || len(records) != 50 {
		t.Fatalf("%d records came back: %v", len(records), err)
	}
	for i, original := range waiting[:50] {
		queries := other.Solver().Stats().Queries
		rebuilt, err := rebuilder.Rebuild(records[i])
		if err != nil {
			t.Fatal(err)
		}
		if other.Solver().Stats().Queries != queries {
			t.Error("rebuilding asked the solver")
		}
		if rebuilt.Depth() != original.Depth() || rebuilt.ForkSite() != original.ForkSite() || rebuilt.IsPending() != original.IsPending() {
			t.Fatalf("rebuilt fork %d at %#x from fork %d at %#x", rebuilt.Depth(), rebuilt.ForkSite(), original.Depth(), original.ForkSite())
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

	foreign := load(t, "/usr/bin/uniq", "--sym-args", "1", "2", "4", "--sym-stdin", "3")
	other = newMachine(foreign)
	deepest := slices.MaxFunc(waiting, func(a, b *machine.State) int { return a.Depth() - b.Depth() })
	if _, err := other.NewRebuilder(foreign.Start(other, linux.Options{})).Rebuild(deepest.Record()); !errors.Is(err, machine.ErrMismatch) {
		t.Errorf("a record of another program gave %v", err)
	}
}
