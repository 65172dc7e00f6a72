package effects_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/testbins/support/randprog"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A region is a side of a branch that a run has entered, and not yet left.
type region struct {
	side, join *cfg.Block
	set        *effects.Set
	frame      *machine.Frame
	misses     []uint64 // instructions whose stores are not in set; they count if the run gets to join
}

// An auditor holds a run's stores to the stack and the program's data against the sets of the regions around them.
type auditor struct {
	t        *testing.T
	program  *guest.Program
	module   *guest.Module
	analysis *effects.Analysis
	stack    memory.Region
	open     []*region
	closed   int
}

func newAuditor(t *testing.T, path string) *auditor {
	program, err := guest.Load(guest.Config{Program: path})
	if err != nil {
		t.Fatal(err)
	}
	return &auditor{t: t, program: program, module: program.Main(), analysis: effects.New(program.Main().Graph())}
}

func (a *auditor) blockAt(addr uint64) *cfg.Block {
	return a.module.Graph().BlockAt(addr - a.module.Bias)
}

func (a *auditor) run(stdin []byte, argv ...string) {
	a.open, a.stack = nil, memory.Region{}
	var splits []machine.Site
	for _, b := range a.module.Graph().Blocks {
		splits = append(splits, a.module.Site(b.Addr))
	}
	m := machine.New(machine.Config{Code: machine.NewCode(splits), Observer: a, Watcher: a})
	s := a.program.StartOn(m, world.Input{Argv: argv, Stdin: stdin, Env: []string{"LD_BIND_NOW=1"}})
	if m.Run(s, 20_000_000) != machine.Ended {
		a.t.Fatalf("%q does not end", argv)
	}
}

func (a *auditor) Edge(m *machine.Machine, from, to *machine.Unit) bool {
	here, frame := a.blockAt(to.IR.Addr()), m.CallStack()
	if a.stack.End == 0 {
		if here == nil || here != a.module.Graph().Main.Entry {
			return true
		}
		a.watch(m, frame.SP)
	}
	if here != nil && strings.Contains(here.Import, "longjmp") {
		a.open = nil // sets say nothing of paths that unwind
	}
	a.open = slices.DeleteFunc(a.open, func(r *region) bool {
		returned := frame == nil || frame.SP > r.frame.SP
		if !returned && (frame.SP != r.frame.SP || here == nil || here != r.join) {
			return false
		}
		if a.closed++; len(r.misses) > 0 || !r.set.Arrives {
			a.t.Fatalf("the set from %#x in %s lacks the stores at %#x: %+v", r.side.Addr, r.side.Function.Name(), r.misses, r.set)
		}
		return true
	})
	if from == nil || here == nil || here.Addr+a.module.Bias != to.IR.Addr() {
		return true
	}
	if branch := a.blockAt(from.IR.End - 1); branch != nil && (branch.Kind == cfg.Branch || branch.Kind == cfg.Switch) {
		join := branch.Function.PostDominators()[branch.Position]
		isOpen := slices.ContainsFunc(a.open, func(r *region) bool { return r.side == here && r.frame.SP == frame.SP })
		if here != join && !isOpen && slices.Contains(branch.Succs, here) {
			a.open = append(a.open, &region{side: here, join: join, set: a.analysis.Until(here, join), frame: frame})
		}
	}
	return true
}

func (a *auditor) watch(m *machine.Machine, sp uint64) {
	const depth = 1 << 14
	a.stack = *m.Memory().RegionAt(sp)
	m.Memory().Watch(sp-depth, depth, true)
	for _, r := range m.Memory().Regions() {
		if a.module.Holds(r.Start) && r.Allows(memory.Write) {
			m.Memory().Watch(r.Start, r.End-r.Start, true)
		}
	}
}

func (a *auditor) Access(m *machine.Machine, addr, size uint64, access memory.Perm) {
	if access != memory.Write {
		return
	}
	for _, r := range a.open {
		if len(r.misses) == 0 && (!a.allows(r, addr) || !a.allows(r, addr+size-1)) {
			r.misses = append(r.misses, m.PC()-a.module.Bias)
		}
	}
}

// allows follows the set outwards to the frame that holds addr, or as far as the program's frames go.
func (a *auditor) allows(r *region, addr uint64) bool {
	set, isGlobal := r.set, a.module.Holds(addr)
	for frame := r.frame; ; frame = frame.Caller {
		call := a.blockAt(frame.Return - 1)
		switch {
		case isGlobal && !set.HasGlobal(addr-a.module.Bias, 1):
			return false
		case !isGlobal && addr < frame.SP+8:
			return set.HasFrame(int64(addr-frame.SP), 1)
		case call == nil:
			return isGlobal || set.HasOther()
		}
		set = a.analysis.InCaller(set, call)
	}
}

func TestRandomProgramsStoreWithinTheirSets(t *testing.T) {
	programs := randprog.Range(1, 10)
	for _, flags := range [][]string{{"-O0"}, {"-O2"}, {"-O2", "-s", "-no-pie", "-fno-pie"}} {
		a := newAuditor(t, testbuild.C(t, randprog.Source(programs...), append(flags, "-w")...))
		for _, p := range programs {
			for _, stdin := range []string{"\x00\x81\x02\x03", "\x83\x02\x01\x80"} {
				a.run([]byte(stdin), "program", p.Argument())
			}
		}
		if t.Log(flags, a.closed, "regions"); a.closed < len(programs) {
			t.Errorf("%s: too few regions", flags)
		}
	}
}

func TestCoreutilsStoreWithinTheirSets(t *testing.T) {
	for _, argv := range [][]string{
		{"cat", "-An"}, {"od", "-c", "-tx2"}, {"tr", "a-c", "x"}, {"pr", "-2", "-t"}, {"sort", "-k2", "-n"},
		{"seq", "-w", "8", "11"}, {"printf", `%5s%d\n`, "a", "7"}, {"expr", "2", "+", "3"}, {"date", "-d", "2020-02-03 +1 day"},
	} {
		t.Run(argv[0], func(t *testing.T) {
			a := newAuditor(t, testbuild.Need(t, argv[0]))
			a.run([]byte("b 2\na\t10\nc 1\n"), argv...)
			if t.Log(a.closed, "regions"); a.closed == 0 {
				t.Error("no region was left")
			}
		})
	}
}
