package suite

import (
	"bytes"
	"hash/crc32"
	"maps"
	"math"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/printing"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
)

// A meter runs inputs on a machine of its own, which shows it the values in the program's own blocks.
type meter struct {
	program *guest.Program
	worker  *engine.Worker
	machine *machine.Machine
	bases   engine.Bases
	blocks  map[*machine.Unit]*block

	// Of the current run.
	read      func(g *gauge, values []memory.Value)
	ran       []*block
	traits    []trait
	disturbed *machine.Unit
}

type block struct {
	gauges     []gauge
	unit       *machine.Unit
	hasNumbers bool   // that the current run has left behind
	numbers    []byte // those of them that could be characters
	runs       uint64 // in the current run
}

// mostRuns of each block are read. The rest of a loop is left to the fast path.
const mostRuns = 10

// mostWork is for one run, and for the queries about one.
const mostWork = 3 * solver.WorkPerMillisecond

func newMeter(s *engine.Search, w *engine.Worker) *meter {
	t := &meter{program: s.Program, worker: w, blocks: map[*machine.Unit]*block{}}
	hooks := maps.Clone(s.Program.Summaries())
	for site, hook := range printing.Hooks(s.Program) {
		engine.Prepend(hooks, []machine.Site{site}, hook)
	}
	maps.Copy(hooks, s.Stubs)
	t.machine = w.NewMachine(machine.Config{Code: s.Code, Seed: s.Options.Seed, Hooks: hooks, OnBlock: t.onBlock, Looks: mostRuns})
	t.machine.Solver().SetLimits(w.Context(), solver.WorkPerMillisecond)
	return t
}

func (t *meter) onBlock(m *machine.Machine, u *machine.Unit, values []memory.Value) (again bool) {
	const gaugeWork = 10
	b := t.blocks[u]
	if b == nil {
		if module := t.program.ModuleOf(u); module == nil || !module.IsCounted {
			return false
		}
		b = &block{gauges: gaugesOf(u.IR), unit: u}
		t.blocks[u] = b
	}
	if u == t.disturbed {
		t.disturb(u.IR, values)
	}
	if t.read == nil || b.runs == mostRuns {
		return true
	}
	if b.runs++; b.runs == 1 {
		t.ran, b.hasNumbers, b.numbers = append(t.ran, b), false, b.numbers[:0]
		t.eachNumber(u.IR, values, func(_ *ir.Stmt, value uint64) {
			if b.hasNumbers = true; value > 1 && value <= math.MaxUint8 {
				b.numbers = append(b.numbers, byte(value))
			}
		})
	}
	for i := range b.gauges {
		t.read(&b.gauges[i], values)
	}
	m.Spend(gaugeWork * uint64(len(b.gauges)))
	return true
}

// run takes a state along its witness, and reads each gauge on the way.
func (t *meter) run(state *machine.State, read func(*gauge, []memory.Value)) {
	for _, b := range t.ran {
		b.runs = 0
	}
	t.machine.RenewLooks()
	t.read, t.ran = read, t.ran[:0]
	t.runFor(state, mostWork)
	t.read = nil
}

func (t *meter) runFor(state *machine.State, work uint64) {
	const slice = 20_000
	m := t.machine
	for limit := m.Work() + work; m.Work() < limit && t.worker.Context().Err() == nil; {
		if m.Run(state, slice) == machine.Ended {
			return
		}
	}
}

// measure returns nil for an input that would make a poor test: one that is slow, or does not exit.
// The traits last until the next call.
func (t *meter) measure(witness expr.Witness, l *ledger) *candidate {
	const manyRuns, traitWork = 3, 20
	base := t.bases.For(t.worker, t.machine, witness)
	if base == nil {
		return nil
	}
	state := base.Concrete(witness)
	defer t.machine.Recycle(state)
	before := t.machine.Work()
	t.traits = t.traits[:0]
	if t.run(state, t.noteTrait); !linux.IsOrderly(state.End()) || guest.Kernel(state).Waited() > 0 {
		return nil
	}
	for _, b := range t.ran {
		t.traits = append(t.traits, site(b.unit.IR.Last(), repetition).with(min(b.runs, manyRuns)))
	}
	t.machine.Spend(traitWork * uint64(len(t.traits)))
	slices.Sort(t.traits)
	result := t.program.Result(t.machine, state)
	ending := crc32.ChecksumIEEE(slices.Concat(result.Stdout, result.Stderr, result.Sent, []byte{byte(result.Outcome.Status)}))
	c := &candidate{origin: origin{witness, t.worthOf(witness, &result), ending}, instructions: state.Instructions(), traits: slices.Compact(t.traits)}
	if c.worth > fails {
		t.addEffects(c, t.machine.Work()-before, &result, l)
	}
	return c
}

func (t *meter) worthOf(witness expr.Witness, result *world.Result) worth {
	const variedText = 4 // different bytes
	output := slices.Concat(result.Stdout, result.Sent)
	isCopy := slices.ContainsFunc(t.program.Shape().Draft(witness).Texts, func(data []byte) bool { return bytes.Equal(data, output) })
	switch different := len(slices.Compact(slices.Sorted(slices.Values(output)))); {
	case result.Outcome.Status != 0:
		return fails
	case different == 0 || isCopy:
		return succeeds
	case different < variedText:
		return prints
	}
	return printsOwnText
}

func (t *meter) valueOf(v memory.Value) uint64 {
	if v.Sym == nil {
		return v.Bits
	}
	return t.machine.Evaluator().Eval(v.Sym, t.machine.State().Witness())
}

func (t *meter) noteTrait(g *gauge, values []memory.Value) {
	switch x, k := t.valueOf(values[g.x]), g.site.kind(); {
	case k == entry && t.isTable(x), k == letter && g.isLike(x):
		t.traits = append(t.traits, g.site.with(x))
	case g.spans != nil:
		value := bv.Signed(bv.Binary(g.op, g.width, x, t.valueOf(values[g.y])), g.width)
		if class := slices.IndexFunc(g.spans, func(s span) bool { return s.least <= value && value <= s.most }); class >= 0 {
			t.traits = append(t.traits, g.site.with(uint64(class)))
		}
	}
}

// isTable reports whether an address is among the program's own constants.
func (t *meter) isTable(addr uint64) bool {
	if !t.program.IsSubject(addr) {
		return false
	}
	r := t.machine.Memory().RegionAt(addr)
	return r != nil && !r.Allows(memory.Write)
}
