package printing

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sandbox/sandboxtest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A trial is one path of the test program, with the states that forked from it.
type trial struct {
	*guest.Program
	m            *machine.Machine
	initial, end *machine.State
	forks        []*machine.State
}

func prepare(t *testing.T, binary string, words ...string) *trial {
	t.Helper()
	p, err := guest.Load(guest.Config{Program: binary, Words: append(words, "--sym-stdin", "12"), Input: syminput.Options{Env: world.DefaultEnv()}})
	if err != nil {
		t.Fatal(err)
	}
	hooks := map[machine.Site][]machine.Hook{}
	for site, hook := range Hooks(p) {
		hooks[site] = []machine.Hook{hook}
	}
	for site, summary := range p.Summaries() {
		hooks[site] = summary
	}
	m := machine.New(p.Checked(machine.Config{Code: machine.NewCode(nil), Hooks: hooks}, nil))
	return &trial{Program: p, m: m, initial: p.Start(m, linux.Options{})}
}

func (r *trial) follow(s *machine.State) {
	r.end, r.forks = s, nil
	for s.End().Kind == 0 {
		r.m.Run(s, 1_000_000)
		r.forks = append(r.forks, r.m.Forks()...)
	}
}

func (r *trial) run(random *rand.Rand) {
	input := make([]byte, r.Shape().Size())
	for i := range input {
		input[i] = "\x00\x01\x07az\xff"[random.IntN(6)]
	}
	s := r.initial.Clone()
	s.SetWitness(expr.NewWitness(input))
	r.follow(s)
}

func eachWay(t *testing.T, ways string, test func(t *testing.T, r *trial)) {
	for _, flags := range []string{"-O0", "-O2 -D_FORTIFY_SOURCE=2", "-O1 -static"} {
		binary := testbuild.File(t, "testdata/printing.c", append(strings.Fields(flags), "-w")...)
		for way := range strings.SplitSeq(ways, ",") {
			t.Run(way+" "+flags, func(t *testing.T) { test(t, prepare(t, binary, way)) })
		}
	}
}

func TestPrintingForksOnlyATwinAndPrintsWhatTheCPUDoes(t *testing.T) {
	eachWay(t, "printf,fprintf,list,puts,fputs,fwrite,errx,checked,wrapped", func(t *testing.T, r *trial) {
		native := sandboxtest.New(t, r.View())
		random := rand.New(rand.NewPCG(1, 1))
		for range 4 {
			r.run(random)
			if len(r.forks) != 1 || !r.forks[0].RefusesShortcuts() || r.end.Path() != r.forks[0].Path() {
				t.Fatalf("%d forks; approximate: %v", len(r.forks), r.end.IsApproximate())
			}
			want, err := native.Run(t.Context(), r.Shape().Input(r.end.Witness()), sandbox.Options{})
			if differences := world.Differences(want, r.Result(r.m, r.end)); err != nil || differences != nil {
				t.Fatalf("on %q: %v %v", r.end.Witness().Bytes(), err, differences)
			}
		}
	})
}

func TestPrintingThatMattersIsExact(t *testing.T) {
	eachWay(t, "counted,wrapped and counted,stored,symbolic format,file,redirected,unterminated", func(t *testing.T, r *trial) {
		if r.run(rand.New(rand.NewPCG(1, 1))); r.end.IsApproximate() || len(r.forks) == 0 {
			t.Errorf("%d forks; approximate: %v", len(r.forks), r.end.IsApproximate())
		}
	})
}

func TestBothSidesOfAShortcutAreRebuilt(t *testing.T) {
	r := prepare(t, testbuild.File(t, "testdata/printing.c", "-w"), "errx")
	r.run(rand.New(rand.NewPCG(1, 1)))
	approximate, twin := r.end, r.forks[0]
	if r.follow(twin); len(r.forks) == 0 {
		t.Error("the twin did not fork")
	}
	for _, original := range []*machine.State{approximate, twin} {
		rebuilt, err := r.m.NewRebuilder(r.initial).Rebuild(original.Record())
		if err != nil {
			t.Fatal(err)
		}
		r.follow(rebuilt)
		if rebuilt.IsApproximate() != original.IsApproximate() || !reflect.DeepEqual(r.Result(r.m, rebuilt), r.Result(r.m, approximate)) {
			t.Errorf("rebuilt %+v from %+v", r.Result(r.m, rebuilt), r.Result(r.m, original))
		}
	}
}

func TestFormatsAreParsedOrRefused(t *testing.T) {
	got, ok := parse("%%%m %-08.12s%*.*s%.s%llx%Lg%lf%c")
	want := []conversion{
		{str, 12}, {kind: integer}, {kind: precision}, {str, byOperand}, {str, 0},
		{kind: integer}, {kind: longDouble}, {kind: double}, {kind: character},
	}
	if !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("%v, %v", got, ok)
	}
	for _, format := range []string{"%", "%5", "%.", "%l", "%n", "%hhn", "%1$d", "%*2$d", "%ls", "%lc", "%llf", "%y"} {
		if _, ok := parse(format); ok {
			t.Errorf("%q was accepted", format)
		}
	}
}
