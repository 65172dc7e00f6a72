package chopped

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/search/internal/chopped/modref"
)

// SkipGap is the reason of the gap that each skipped call leaves.
const SkipGap = "a call was skipped"

const (
	wordSize   = 8
	mostCalls  = 2048    // that one path skips
	mostMarked = 4 << 20 // bytes, for one call
)

// A chopper is an Engine at work in one machine. It is a machine.Deferrer and a memcheck.Placer.
type chopper struct {
	*Engine
	firstPlaceholder uint32
	reader           *memory.MMU // of results; made when first needed
}

// Offers implements machine.Deferrer.
func (ch *chopper) Offers(site machine.Site) bool {
	if !ch.offersAll {
		return ch.offered[site]
	}
	return ch.config.Program.MayStartFunction(site)
}

// Enter implements machine.Deferrer. It skips the call if the chooser says so and that can be done.
func (ch *chopper) Enter(m *machine.Machine) {
	s, mem := m.State(), m.Memory()
	r := recordOf(s)
	if r.recovery != nil || len(r.calls) == mostCalls || s.IsConcreteRun() || mem.IsTrusted() {
		return
	}
	frame := m.CallStack()
	if frame == nil || m.Reg(ir.RSP) != memory.Concrete(frame.SP) || !r.chooser.Skips(m.PC(), frame.Return) || !guest.Kernel(s).IsAlone() {
		return
	}
	effects := ch.effectsOf(m, &r)
	marks, ok := marksOf(mem, effects, frame)
	if !ok || len(r.calls) == 0 && !mapArenas(mem) {
		return
	}
	c := &call{
		id: len(r.calls), previous: r.latest, effects: effects, snapshot: m.Snapshot(),
		frame: &machine.Frame{Callee: m.PC(), Return: frame.Return, SP: frame.SP},
	}
	c.result = ch.placeholder(m.Exprs(), c, 0)
	r.latest, r.calls = c, append(slices.Clip(r.calls), &history{call: c})
	if effects.Kernel {
		r.kernel = c
	}
	r.store(s)
	if !m.IsRebuilding() {
		ch.snapshots.Add(1)
	}
	m.Gap(SkipGap)

	m.Return(m.Reg(ir.RAX))
	for i, register := range modref.ResultRegisters() {
		if effects.Registers.Has(register) {
			m.SetReg(register, memory.Value{Sym: ch.placeholder(m.Exprs(), c, i)})
		}
	}
	mark(m, marks, frame.Caller)
}

func (ch *chopper) effectsOf(m *machine.Machine, r *record) *modref.Effects {
	const workPerCall = 10
	m.Spend(workPerCall * uint64(len(r.calls)))
	earlier := make([]modref.Skipped, 0, len(r.calls))
	for c := r.latest; c != nil; c = c.previous {
		earlier = append(earlier, modref.Skipped{Effects: c.effects, Arena: arenaOf(c), Result: c.result})
	}
	slices.Reverse(earlier)
	// Looking at memory is no use of it.
	mem := m.Memory()
	filler := mem.Filler
	mem.Filler = nil
	defer func() { mem.Filler = filler }()
	return ch.analysis.Of(m, earlier...)
}

// marksOf returns the memory that a call may write and that the program may read afterwards, unless that is too much.
func marksOf(mem *memory.MMU, effects *modref.Effects, frame *machine.Frame) (marks []modref.Range, ok bool) {
	var total uint64
	add := func(r modref.Range) { marks, total = append(marks, r), total+r.End-r.Start }
	// The effects may have been found for a state with other mappings.
	for _, w := range modref.Writable(mem, frame.SP, effects.Writes) {
		if mem.RegionAt(w.Start).Name != memory.SparseName {
			add(w)
			continue
		}
		for _, b := range memcheck.BlocksWithin(mem, w.Start, w.End) {
			if part := w.Within(rangeOf(b)); b.IsLive() && !part.IsEmpty() {
				add(part)
			}
		}
	}
	return marks, total <= mostMarked
}

// mark watches memory, but for the return addresses of the open calls, which no correct program writes.
func mark(m *machine.Machine, marks []modref.Range, open *machine.Frame) {
	const bytesPerWork = 16
	mem := m.Memory()
	for _, w := range marks {
		mem.Watch(w.Start, w.End-w.Start, true)
		m.Spend((w.End - w.Start) / bytesPerWork)
	}
	for f := open; f != nil; f = f.Caller {
		mem.Watch(f.SP, wordSize, false)
	}
}
