package solver

import (
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/expr/exprtest"
	"github.com/binexec/binexec/lift/bv"
)

// An oracle walks a random path and keeps every input that satisfies it.
type oracle struct {
	*testing.T
	*exprtest.Generator
	solver   *Solver
	complete bool // Unknown is a failure
	settled  int

	path    *Path
	witness expr.Witness
	inputs  [][]byte
	history []string
}

// restart begins a path on which each byte has a few values, or one byte has all.
func (o *oracle) restart() {
	b := o.Builder
	o.path, o.inputs, o.history = nil, [][]byte{nil}, nil
	sizes := [][]int{{12, 12, 12}, {256, 3, 2}, {1, 40, 40}}[o.IntN(3)]
	for i, id := range o.Inputs {
		first, stride := byte(o.Value(8)), byte(1+o.IntN(2)*2*o.IntN(128))
		member := make([]uint64, 256)
		var longer [][]byte
		for n := range sizes[i] {
			value := first + byte(n)*stride
			member[value] = 1
			for _, input := range o.inputs {
				longer = append(longer, append(slices.Clone(input), value))
			}
		}
		o.path, o.inputs = o.solver.Assume(o.path, b.Lookup(b.Input(id), member, 1)), longer
	}
	o.witness = o.Witness(o.inputs[o.IntN(len(o.inputs))])
}

func (o *oracle) fail(term exprtest.Term, format string, args ...any) {
	o.Helper()
	o.Logf("path: %q\nterm: %s\nbuilt: %s", o.history, term.Source, term.Expr)
	o.Fatalf(format, args...)
}

func (o *oracle) contains(inputs [][]byte, w expr.Witness) bool {
	return slices.ContainsFunc(inputs, func(input []byte) bool {
		return slices.EqualFunc(input, o.Inputs, func(value byte, id uint32) bool { return w.Byte(id) == value })
	})
}

func (o *oracle) checkTerm(term exprtest.Term) {
	lo, hi := o.solver.Bounds(o.path, term.Expr)
	fixed, isFixed := o.solver.Fixed(o.path, term.Expr)
	table, isTable := o.solver.Tabulate(o.path, term.Expr)
	for _, input := range o.inputs {
		value := term.Meaning(input)
		if value < lo || value > hi || isFixed && value != fixed {
			o.fail(term, "on %v it is %#x; bounds %#x to %#x, fixed %v at %#x", input, value, lo, hi, isFixed, fixed)
		}
		if isTable {
			if row := input[slices.Index(o.Inputs, table.Input)]; !table.Allowed.Has(row) || table.Values[row] != value {
				o.fail(term, "on %v it is %#x; the table says %#x", input, value, table.Values[row])
			}
		}
	}
}

// branch checks both sides of a random condition and follows one.
func (o *oracle) branch() {
	s := o.solver
	cond := o.Term(1, 1+o.IntN(3))
	if o.IntN(2) == 0 {
		term := o.Term(o.Width(), 1+o.IntN(3))
		cond = o.Binary(bv.Eq+bv.Op(o.IntN(3)), term, o.Const(term.Meaning(o.inputs[o.IntN(len(o.inputs))]), term.Width()))
	}
	var sides [2][][]byte
	for _, input := range o.inputs {
		side := cond.Meaning(input)
		sides[side] = append(sides[side], input)
	}
	for range 4 {
		mixed := slices.Clone(o.inputs[o.IntN(len(o.inputs))])
		i := o.IntN(len(mixed))
		mixed[i] = o.inputs[o.IntN(len(o.inputs))][i] + byte(o.IntN(2))
		if w := o.Witness(mixed); s.Admits(o.path, o.witness, w) != o.contains(o.inputs, w) {
			o.fail(cond, "Admits is wrong about %v", mixed)
		}
	}
	if value, known := s.Decide(o.path, cond.Expr); known && len(sides[bv.Bool(!value)]) > 0 {
		o.fail(cond, "Decide says %v", value)
	}
	literals := [2]*expr.Expr{o.Builder.Not(cond.Expr), cond.Expr}
	var witnesses [2]expr.Witness
	for side, inputs := range sides {
		w, verdict := s.Solve(o.path, o.witness, literals[side])
		if verdict == Sat && !o.contains(inputs, w) || verdict == Unsat && len(inputs) > 0 || verdict == Unknown && o.complete {
			o.fail(cond, "side %d has %d solutions, but Solve says %s", side, len(inputs), verdict)
		}
		if witnesses[side] = w; verdict == Unknown && len(inputs) > 0 {
			witnesses[side] = o.Witness(inputs[0])
		}
	}
	side := cond.Meaning(o.inputs[o.IntN(len(o.inputs))])
	if o.IntN(2) == 0 && len(sides[1-side]) > 0 {
		side = 1 - side
	}
	o.path, o.witness, o.inputs = s.Assume(o.path, literals[side]), witnesses[side], sides[side]
	o.history = append(o.history, literals[side].String())
	for i, literal := range literals {
		if value, known := s.Decide(o.path, literal); !known || value != (uint64(i) == side) {
			o.fail(cond, "after Assume of side %d, Decide of side %d gives %v, %v", side, i, value, known)
		}
	}
}

func (o *oracle) walk(paths int) {
	for range paths {
		o.restart()
		for range 6 {
			o.branch()
			o.checkTerm(o.Term(o.Width(), 1+o.IntN(3)))
		}
		if !o.contains(o.inputs, o.solver.Prettify(o.path, o.witness)) {
			o.Fatalf("Prettify left the path %q", o.history)
		}
	}
}

func newOracle(t *testing.T, seed uint64, inputs ...uint32) *oracle {
	g := exprtest.New(seed, inputs...)
	return &oracle{T: t, Generator: g, solver: New(g.Builder, seed), complete: true}
}

func TestAgainstBruteForce(t *testing.T) {
	newOracle(t, 1, 0, 1, 2).walk(1000)
	newOracle(t, 2, 70, 6, 3000).walk(500) // too far apart for an exact footprint
}

func TestEachLayerAgainstBruteForce(t *testing.T) {
	for name, test := range map[string]struct {
		layer    layer
		complete bool
	}{
		"extremes":  {(*slice).tryExtremes, false},
		"nearby":    {(*slice).searchNearby, false},
		"local":     {(*slice).searchLocally, false},
		"random":    {(*slice).searchAtRandom, false},
		"enumerate": {(*slice).enumerateMany, true},
		"blast":     {(*slice).blast, true},
	} {
		t.Run(name, func(t *testing.T) {
			o := newOracle(t, 3, 0, 100, 200)
			o.complete = test.complete
			o.solver.layers = []layer{func(c *slice) Verdict {
				verdict := test.layer(c)
				o.settled += int(bv.Bool(verdict != Unknown))
				return verdict
			}}
			if o.walk(100); o.settled < 10 {
				t.Errorf("the layer settled only %d slices", o.settled)
			}
		})
	}
}

func TestCheapLayersIgnoreCaches(t *testing.T) {
	o := newOracle(t, 4, 0, 1, 2)
	for range 100 {
		o.restart()
		warm, cold := o.solver, New(expr.NewBuilder(), 9)
		for range 6 {
			o.branch()
			term, cond := o.Term(o.Width(), 3), o.Comparison(3)
			answers := func(s *Solver) (a [2]struct {
				value, known bool
				lo, hi       uint64
			}) {
				a[0].value, a[0].known = s.Decide(o.path, cond.Expr)
				a[0].lo, a[0].hi = s.Bounds(o.path, term.Expr)
				a[1].lo, a[1].known = s.Fixed(o.path, term.Expr)
				return a
			}
			if answers(warm) != answers(cold) {
				o.fail(term, "a warm solver gives %v, a cold one %v", answers(warm), answers(cold))
			}
		}
	}
}
