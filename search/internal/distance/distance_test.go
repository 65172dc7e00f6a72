package distance

import (
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func load(t *testing.T, program string, words ...string) *guest.Program {
	t.Helper()
	input := syminput.Options{Env: world.DefaultEnv(), Stdin: []byte("pear 3\napple 10\n\napple 10\n")}
	p, err := guest.Load(guest.Config{Program: program, Words: words, Input: input})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

type observer func(m *machine.Machine, from, to *machine.Unit)

func (o observer) Edge(m *machine.Machine, from, to *machine.Unit) bool { o(m, from, to); return true }

func trace(p *guest.Program, o observer) {
	m := machine.New(machine.Config{Code: machine.NewCode(nil), Observer: o})
	m.Run(p.Start(m, linux.Options{}), 50_000_000)
}

type fixed []uint64

func (f fixed) Addresses() []uint64 { return f }
func (fixed) Version() uint64       { return 0 }

func entry(p *guest.Program, name string) uint64 {
	return p.Main().Bias + p.Main().File.Lookup(name)[0].Addr
}

const contexts = `
#include <stdlib.h>
void target(void) {}
void shared(void) {}
void before(void) {}
void after(void) {}
void hidden(void) {}
void farewell(void) {}
void (*volatile pointer)(void) = hidden;
int main(int argc, char **argv) {
	atexit(farewell);
	pointer();
	before();
	shared();
	if (argc > 5) target();
	after();
	shared();
	exit(0);
}`

func TestDistanceDependsOnTheCallStack(t *testing.T) {
	p := load(t, testbuild.C(t, contexts, "-O0"))
	g := NewGraph(p)
	across, within := g.To(fixed{entry(p, "target")}), g.Within(fixed{entry(p, "target")})
	var inShared []uint32
	trace(p, func(m *machine.Machine, _, _ *machine.Unit) {
		if m.PC() == entry(p, "shared") {
			inShared = append(inShared, across.From(m.PC(), m.CallStack()), within.From(m.PC(), m.CallStack()))
		}
	})
	// The return, the test of argc, and the call.
	if len(inShared) != 4 || [4]uint32(inShared) != [4]uint32{3, Infinite, Infinite, Infinite} {
		t.Errorf("distances in the two calls: %v", inShared)
	}
}

func TestAStateThatHasNotStartedIsAsNearAsMain(t *testing.T) {
	p := load(t, testbuild.C(t, contexts, "-O0"))
	toTarget := NewGraph(p).To(fixed{entry(p, "target")})
	start := p.Start(machine.New(machine.Config{Code: machine.NewCode(nil)}), linux.Options{})
	if got, want := toTarget.Distance(start), callbackCost+toTarget.From(entry(p, "main"), nil); got != want {
		t.Errorf("distance %d, want %d", got, want)
	}
}

func TestObservedEdgesBringTargetsNearer(t *testing.T) {
	p := load(t, testbuild.C(t, contexts, "-O0"))
	g := NewGraph(p)
	toHidden, toFarewell := g.To(fixed{entry(p, "hidden")}), g.To(fixed{entry(p, "farewell")})
	var late *machine.Frame
	if d := toHidden.From(entry(p, "main"), nil); d < unresolvedCost || d == Infinite {
		t.Errorf("behind an unresolved call, the distance is %d", d)
	}
	trace(p, func(m *machine.Machine, from, to *machine.Unit) {
		if g.Observe(m, from, to); m.PC() == entry(p, "after") {
			late = m.CallStack()
		}
	})
	if !toHidden.Refresh() || toHidden.From(entry(p, "main"), nil) > 2*libraryCallCost+5 {
		t.Errorf("once the call is seen, the distance is %d", toHidden.From(entry(p, "main"), nil))
	}
	if d := toFarewell.From(entry(p, "after"), late); d >= unresolvedCost {
		t.Errorf("once exit has been seen to call the handler, its distance is %d", d)
	}
}

func hasEdge(from, to *cfg.Block) bool {
	for _, next := range from.Succs {
		if next == to {
			return true
		}
	}
	return from.Callee != nil && from.Callee.Entry == to
}

func TestEveryDirectEdgeOfARunIsInTheGraph(t *testing.T) {
	for _, command := range [][]string{
		{"ls", "-lR", "/usr/include/net"}, {"sort", "-k2n", "-u"}, {"od", "-c", "-tx2"}, {"tr", "a-m", "[:upper:]"},
		{"date", "-d", "2001-02-03 next friday"}, {"expr", "abc", ":", `a\(.*\)`}, {"pr", "-2", "-n"}, {"ptx"}, {"cut", "--help"},
	} {
		p, edges := load(t, command[0], command[1:]...), 0
		main := p.Main()
		trace(p, func(_ *machine.Machine, from, to *machine.Unit) {
			if p.ModuleOf(from) != main || p.ModuleOf(to) != main || from.IsIndirect() || from.IR.Exit.Kind > ir.ExitCall {
				return
			}
			last, next := from.IR.Last()-main.Bias, to.IR.Addr()-main.Bias
			source, target := main.Graph().BlockAt(last), main.Graph().BlockAt(next)
			if edges++; source == nil || target == nil || source.Last == last && (target.Addr != next || !hasEdge(source, target)) {
				t.Fatalf("%s: no edge from %#x to %#x", command[0], last, next)
			}
		})
		if edges < 50 {
			t.Errorf("%s took only %d edges", command[0], edges)
		}
	}
}
