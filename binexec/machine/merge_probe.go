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

// learn probes cells that are new to the site. An input shows only some uses, so it also probes the others, ever more rarely.
func (s *mergeSite) learn(t *strands, from *strand, cells []cell) {
	const probes, varied = 3, 16
	isUnknown := func(c cell) bool { _, known := s.isHard[c]; return !known }
	if len(cells) == 0 || bits.OnesCount(s.plans) > 1 && !slices.ContainsFunc(cells, isUnknown) {
		return
	}
	for _, c := range cells {
		s.isHard[c] = s.isHard[c] || !c.canBeSymbolic()
	}
	// The next bytes mostly come to the same branch, and each of its ways may use a cell.
	random, witness := rand.New(rand.NewPCG(uint64(s.plans), 0)), from.witness
	for range probes {
		s.probe(t, from, witness, cells)
		for id := t.input + 1; id < min(t.input+varied, uint32(witness.Len())); id++ {
			witness = witness.With(id, t.examples[random.IntN(len(t.examples))])
		}
	}
}

func (s *mergeSite) probe(t *strands, from *strand, witness expr.Witness, cells []cell) {
	const horizon, patience = 5_000, 16
	m, b, marked := t.machine, t.machine.exprs, from.Follower(witness)
	m.Enter(marked, func() {
		for i, c := range cells {
			if !s.isHard[c] {
				mark := b.ZExt(b.Input(firstMark+uint32(i)), c.width())
				m.writeCell(c, memory.ValueOf(b.Add(from.contents[i].Expr(b, c.width()), mark)))
			}
		}
	})
	t.probe = &probe{cells: cells, isHard: s.isHard, tests: map[markTest]int{}}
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
