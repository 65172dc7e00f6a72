package machine

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

const (
	firstMark = 1 << 30 // the input byte that marks a probe's first cell
	hardTests = 3       // by one block, after which a cell counts as hard
)

// A probe follows one strand's input for a while, to see which cells are hard. Each is marked by an input byte of its own.
type probe struct {
	cells  []cell
	isHard map[cell]bool
	tests  map[markTest]int
	hooked *Frame // the latest call that has hooks on a real path, where its code seldom runs
}

type markTest struct {
	in   *Unit
	mark uint32
}

// cellUses is what is known of the cells in which strands have differed at one place.
type cellUses struct {
	// isHard says whether the code goes on to use a cell as an address or a size, or to test it again and again.
	isHard      map[cell]bool
	meetings    uint
	firstProbed uint32 // the least input byte
	examples    []byte // of values that the strands have stood for
}

func (t *strands) usesAt(pc uint64) *cellUses {
	if t.uses[pc] == nil {
		t.uses[pc] = &cellUses{isHard: map[cell]bool{}, firstProbed: firstMark}
	}
	return t.uses[pc]
}

// learn probes cells that are new here. An input shows only some uses, so it also probes the others:
// ever more rarely, and at any byte that has more input behind it than those so far.
func (u *cellUses) learn(t *strands, from *strand, cells []cell) {
	const probes, varied = 3, 16
	isUnknown := func(c cell) bool { _, known := u.isHard[c]; return !known }
	if u.meetings++; len(cells) == 0 || bits.OnesCount(u.meetings) > 1 && t.input >= u.firstProbed && !slices.ContainsFunc(cells, isUnknown) {
		return
	}
	u.firstProbed, u.examples = min(u.firstProbed, t.input), slices.Compact(slices.Sorted(slices.Values(append(u.examples, t.examples...))))
	for _, c := range cells {
		u.isHard[c] = u.isHard[c] || !c.canBeSymbolic()
	}
	// The next bytes mostly come to the same branches, and each of their ways may use a cell.
	random, witness := rand.New(rand.NewPCG(uint64(u.meetings), 0)), from.witness
	for range probes {
		u.probe(t, from, witness, cells)
		for id := t.input + 1; id < min(t.input+varied, uint32(witness.Len())); id++ {
			witness = witness.With(id, u.examples[random.IntN(len(u.examples))])
		}
	}
}

func (u *cellUses) probe(t *strands, from *strand, witness expr.Witness, cells []cell) {
	const horizon, patience = 5_000, 16
	m, b, marked := t.machine, t.machine.exprs, from.Follower(witness)
	m.Enter(marked, func() {
		for i, c := range cells {
			if !u.isHard[c] {
				mark := b.ZExt(b.Input(firstMark+uint32(i)), c.width())
				m.writeCell(c, memory.ValueOf(b.Add(from.contents[i].Expr(b, c.width()), mark)))
			}
		}
	})
	t.probe = &probe{cells: cells, isHard: u.isHard, tests: map[markTest]int{}}
	m.RunWalk(marked, horizon, &Walk{
		Patience: func(*Unit) int { return patience }, Allowance: horizon, OnChoice: t.probe.noteChoice,
		OnAccess: func(m *Machine, addr *expr.Expr) { t.probe.note(m, addr, nil, hardTests) },
	})
	t.probe = nil
}

func (p *probe) noteChoice(m *Machine, c Choice) {
	if c.Fixed != nil {
		p.note(m, c.Fixed, nil, hardTests)
	} else {
		p.note(m, c.Cond, c.In, 1)
	}
}

// enterHooked takes a function's first argument for a pointer or a size, as it is for nearly all that have hooks.
func (p *probe) enterHooked(m *Machine) {
	if !p.isInHooked(m) {
		p.note(m, m.RawReg(ir.RDI).Expr(m.exprs, 64), nil, hardTests)
		p.hooked = m.CallStack()
	}
}

func (p *probe) isInHooked(m *Machine) bool {
	f := m.CallStack()
	for f != nil && f != p.hooked {
		f = f.Caller
	}
	return f != nil
}

func (p *probe) note(m *Machine, e *expr.Expr, in *Unit, tests int) {
	if !e.MentionsFrom(firstMark) || p.isInHooked(m) {
		return
	}
	for _, id := range m.solver.Inputs(e) {
		if test := (markTest{in, id}); id >= firstMark {
			p.tests[test] += tests
			p.isHard[p.cells[id-firstMark]] = p.isHard[p.cells[id-firstMark]] || p.tests[test] >= hardTests
		}
	}
}
