package modref_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/internal/chopped/modref"
)

// A call is one that a run made.
type call struct {
	name         string
	start        *machine.State
	effects      *modref.Effects
	sp, returnTo uint64
	heapEnd      uint64
}

// An auditor runs calls again, whole and sliced, and holds what they do against the analysis.
type auditor struct {
	t        *testing.T
	program  *guest.Program
	analysis *modref.Analysis
	machine  *machine.Machine

	calls   []*call
	seen    map[uint64]int
	current *call // nil while the program itself runs
	slice   *modref.Slice

	audited, doubted, slices, passes, size, whole int
}

func newAuditor(t *testing.T, path string) *auditor {
	t.Helper()
	program, err := guest.Load(guest.Config{Program: path})
	if err != nil {
		t.Fatal(err)
	}
	hooks, names := allocatorHooks(program)
	a := &auditor{t: t, program: program, analysis: modref.New(modref.Config{
		Program: program, Block: blockAt, Allocator: func(addr uint64) string { return names[addr] },
	})}
	var splits []machine.Site
	for _, module := range program.Modules() {
		if module.IsRuntime {
			continue
		}
		for _, b := range module.Graph().Blocks {
			for _, addr := range slices.Compact([]uint64{b.Addr, b.Last}) {
				name := ""
				if addr == b.Function.Addr && b.Function.Import == "" {
					name = b.Function.Name()
				}
				if site := module.Site(addr); hooks[site] == nil {
					splits, hooks[site] = append(splits, site), []machine.Hook{func(m *machine.Machine) { a.visit(m, name, b) }}
				}
			}
		}
	}
	a.machine = machine.New(machine.Config{Code: machine.NewCode(splits), Hooks: hooks})
	return a
}

func (a *auditor) visit(m *machine.Machine, function string, b *cfg.Block) {
	const callsPerFunction = 2
	sp := m.Reg(ir.RSP).Bits
	switch {
	case a.current == nil:
		top, _ := m.Memory().Load(sp, 8)
		if function != "" && a.program.IsSubject(top.Bits) && a.seen[m.PC()] < callsPerFunction {
			a.seen[m.PC()]++
			a.calls = append(a.calls, &call{function, m.Snapshot(), a.analysis.Of(m), sp, top.Bits, heapEnd(m)})
		}
	case strings.Contains(b.Import, "longjmp"): // which may land where the call returns to
		m.Finish(machine.End{Kind: machine.Dropped})
	case m.PC() == a.current.returnTo && sp == a.current.sp+8:
		m.Pause()
	case a.slice != nil && a.slice.Passes[m.PC()] != 0:
		a.passes++
		m.Jump(a.slice.Passes[m.PC()])
	}
}

// record runs the program and returns some calls of each function.
func (a *auditor) record(stdin string, argv ...string) []*call {
	a.calls, a.seen, a.current = nil, map[uint64]int{}, nil
	s := a.program.StartOn(a.machine, world.Input{Argv: argv, Stdin: []byte(stdin), Env: []string{"LD_BIND_NOW=1"}})
	if a.machine.Run(s, 20_000_000) != machine.Ended {
		a.t.Fatalf("%q does not end", argv)
	}
	return a.calls
}

// finish returns the state after a call, or nil if it does not return.
func (a *auditor) finish(c *call, slice *modref.Slice) *machine.State {
	a.current, a.slice = c, slice
	s := c.start.Clone()
	if a.machine.Run(s, 2_000_000) != machine.Paused {
		return nil
	}
	return s
}

func (a *auditor) read(s *machine.State, r modref.Range) (content []byte) {
	a.machine.Enter(s, func() {
		read, _ := a.machine.Memory().Read(r.Start, r.End-r.Start)
		content = read.Data
	})
	return content
}

func (a *auditor) register(s *machine.State, r ir.Reg) (word uint64) {
	a.machine.Enter(s, func() { word = a.machine.Reg(r).Bits })
	return word
}

// changes returns the bytes that a call changed, but for its frames and its new blocks.
func (a *auditor) changes(c *call, after *machine.State) (changed []uint64) {
	for _, region := range c.start.Regions() {
		r := modref.Range{Start: region.Start, End: region.End}
		switch {
		case !region.Allows(memory.Write):
			continue
		case r.Start == heapStart:
			r = modref.Range{Start: firstBlock, End: c.heapEnd}
		case r.Start <= c.sp && c.sp < r.End:
			r.Start = c.sp + 8
		}
		old, now := a.read(c.start, r), a.read(after, r)
		if bytes.Equal(old, now) {
			continue
		}
		for i := range now {
			if old[i] != now[i] {
				changed = append(changed, r.Start+uint64(i))
			}
		}
	}
	return changed
}

func (a *auditor) audit(c *call) {
	after := a.finish(c, nil)
	if a.audited++; c.effects.Doubt != "" {
		a.doubted++
		return
	}
	if after == nil {
		return
	}
	changed := a.changes(c, after)
	for _, addr := range changed {
		if !c.effects.Writes.Meets(addr, 1) {
			a.t.Errorf("%s writes %#x, which is not in %#x", c.name, addr, c.effects.Writes)
			return
		}
	}
	for r := range ir.Reg(ir.NumRegs) {
		if r != ir.RSP && !c.effects.Registers.Has(r) && a.register(c.start, r) != a.register(after, r) {
			a.t.Errorf("%s changes %v", c.name, r)
		}
	}
	a.auditSlices(c, after, changed)
}

func (a *auditor) auditSlices(c *call, after *machine.State, changed []uint64) {
	const samples = 4
	locations := []modref.Location{{Result: true}}
	for i := 0; i < len(changed); i += 1 + len(changed)/samples {
		locations = append(locations, modref.Location{Memory: modref.Range{Start: changed[i], End: changed[i] + 1}})
	}
	var end uint64
	if a.machine.Enter(after, func() { end = heapEnd(a.machine) }); end > c.heapEnd && !c.effects.Kernel {
		locations = append(locations, modref.Location{Memory: modref.Range{Start: c.heapEnd, End: end}})
	}
	for _, wanted := range locations {
		slice := a.analysis.Slice(c.effects, wanted)
		a.slices, a.size, a.whole = a.slices+1, a.size+slice.Size, a.whole+slice.Whole
		switch sliced := a.finish(c, slice); {
		case sliced == nil:
			a.t.Errorf("%s does not return when sliced for %#x: %#x", c.name, wanted.Memory, slice.Passes)
		case wanted.Result && a.register(sliced, ir.RAX) != a.register(after, ir.RAX):
			a.t.Errorf("%s returns another value when sliced: %#x", c.name, slice.Passes)
		case !bytes.Equal(a.read(sliced, wanted.Memory), a.read(after, wanted.Memory)):
			a.t.Errorf("%s leaves another value in %#x when sliced: %#x", c.name, wanted.Memory, slice.Passes)
		}
	}
}

func (a *auditor) auditRun(stdin string, argv ...string) {
	for _, c := range a.record(stdin, argv...) {
		a.audit(c)
	}
}

// conclude fails a test that has shown too little.
func (a *auditor) conclude() {
	a.t.Logf("%d calls, %d in doubt; %d slices of %d in %d instructions, %d passes", a.audited, a.doubted, a.slices, a.size, a.whole, a.passes)
	if a.audited == a.doubted || a.passes == 0 {
		a.t.Error("nothing was analysed, or nothing passed over")
	}
}
