package linux_test

import (
	"math"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// A subject is a program that runs both in the model and natively.
type subject struct {
	t    testing.TB
	view *world.View
	host *linux.Host
	m    *machine.Machine
	box  *sandbox.Sandbox
	gaps []string
}

// A path is one way through a subject.
type path struct {
	state  *machine.State
	input  world.Input
	result world.Result
}

func load(t testing.TB, program string) *subject {
	t.Helper()
	view, err := world.NewView(program, world.ViewOptions{})
	if err != nil {
		t.Fatal(err)
	}
	s := &subject{t: t, view: view}
	if s.host, err = linux.NewHost(view); err != nil {
		t.Fatal(err)
	}
	s.m = machine.New(machine.Config{
		Code:  machine.NewCode(nil),
		OnGap: func(reason string, _ machine.Site) { s.gaps = append(s.gaps, reason) },
	})
	return s
}

func (s *subject) start(shape *syminput.Shape, opts linux.Options) *machine.State {
	condition, witness := shape.Start()
	return machine.NewState(linux.New(s.host, shape, opts), condition, witness)
}

// explore runs every path to its end.
func (s *subject) explore(shape *syminput.Shape, opts linux.Options) (paths []path) {
	s.t.Helper()
	for waiting := []*machine.State{s.start(shape, opts)}; len(waiting) > 0; {
		state := waiting[len(waiting)-1]
		stop := s.m.Run(state, math.MaxInt32)
		waiting = append(waiting[:len(waiting)-1], s.m.Forks()...)
		switch stop {
		case machine.Forked:
			waiting = append(waiting, state)
		case machine.Ended:
			result := state.OS().(*linux.Kernel).Result(state.End(), s.m.Evaluator(), state.Witness())
			paths = append(paths, path{state, shape.Input(state.Witness()), result})
		case machine.Infeasible:
		default:
			s.t.Fatalf("a path stopped at %#x for reason %d", state.PC(), stop)
		}
	}
	return paths
}

func (s *subject) run(in world.Input, opts linux.Options) path {
	s.t.Helper()
	paths := s.explore(syminput.Concrete(in), opts)
	if len(paths) != 1 {
		s.t.Fatalf("a concrete input took %d paths", len(paths))
	}
	return paths[0]
}

func (s *subject) parse(words ...string) *syminput.Shape {
	s.t.Helper()
	shape, err := syminput.Parse("subject", words, syminput.Options{Env: world.DefaultEnv()})
	if err != nil {
		s.t.Fatal(err)
	}
	return shape
}

func (s *subject) native(in world.Input) world.Result {
	s.t.Helper()
	if s.box == nil {
		s.box = sandboxtest.New(s.t, s.view)
	}
	result, err := s.box.Run(s.t.Context(), in, sandbox.Options{})
	if err != nil {
		s.t.Fatal(err)
	}
	return result
}

// confirm fails the test unless the path's input does natively what it did in the model.
func (s *subject) confirm(p path) {
	s.t.Helper()
	native := s.native(p.input)
	for _, difference := range world.Differences(native, p.result) {
		s.t.Errorf("%q in the model (gaps %q): %s", p.input.Argv, s.gaps, difference)
	}
	want, got := strings.Split(string(native.Stdout), "\n"), strings.Split(string(p.result.Stdout), "\n")
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			s.t.Logf("\nLinux: %q\nmodel: %q", want[i], got[i])
		}
	}
}
