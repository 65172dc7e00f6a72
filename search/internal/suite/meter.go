package suite

import (
	"bytes"
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/printing"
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
	read   func(g *gauge, values []memory.Value)
	ran    []*block
	traits []trait
}

type block struct {
	gauges []gauge
	end    uint64
	runs   uint64 // in the current run
}

// mostRuns of each block are read. The rest of a loop is left to the fast path.
const mostRuns = 10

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
		if module := t.program.ModuleOf(u); module == nil || module.IsRuntime {
			return false
		}
		b = &block{gauges: gaugesOf(u.IR), end: u.IR.Last()}
		t.blocks[u] = b
	}
	if t.read == nil || b.runs == mostRuns {
		return true
	}
	if b.runs++; b.runs == 1 {
		t.ran = append(t.ran, b)
	}
	for i := range b.gauges {
		t.read(&b.gauges[i], values)
	}
	m.Spend(gaugeWork * uint64(len(b.gauges)))
	return true
}

// run takes a state along its witness until it ends or has had some work, and reads each gauge on the way.
func (t *meter) run(state *machine.State, work uint64, read func(*gauge, []memory.Value)) {
	const slice = 20_000
	for _, b := range t.ran {
		b.runs = 0
	}
	m := t.machine
	m.RenewLooks()
	t.read, t.ran = read, t.ran[:0]
	for limit := m.Work() + work; m.Work() < limit && t.worker.Context().Err() == nil; {
		if m.Run(state, slice) == machine.Ended {
			break
		}
	}
	t.read = nil
}

// measure returns nil for an input that would make a poor test: one that is slow, or does not exit.
// The traits last until the next call.
func (t *meter) measure(witness expr.Witness) *candidate {
	const mostWork, manyRuns, traitWork = 3 * solver.WorkPerMillisecond, 3, 20
	base := t.bases.For(t.worker, t.machine, witness)
	if base == nil {
		return nil
	}
	state := base.Concrete(witness)
	defer t.machine.Recycle(state)
	t.traits = t.traits[:0]
	if t.run(state, mostWork, t.noteTrait); state.End().Kind != machine.Exited || guest.Kernel(state).Waited() > 0 {
		return nil
	}
	for _, b := range t.ran {
		t.traits = append(t.traits, site(b.end, repetition).with(min(b.runs, manyRuns)))
	}
	t.machine.Spend(traitWork * uint64(len(t.traits)))
	slices.Sort(t.traits)
	return &candidate{witness: witness, instructions: state.Instructions(), worth: t.worthOf(state), traits: slices.Compact(t.traits)}
}

func (t *meter) worthOf(state *machine.State) worth {
	const variedText = 4 // different bytes
	result := t.program.Result(t.machine, state)
	isCopy := slices.ContainsFunc(t.program.Shape().Draft(state.Witness()).Texts, func(data []byte) bool { return bytes.Equal(data, result.Stdout) })
	slices.Sort(result.Stdout)
	switch different := len(slices.Compact(result.Stdout)); {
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
