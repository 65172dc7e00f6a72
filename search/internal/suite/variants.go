package suite

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/bv"
)

// A wish is a condition under which a path would have a trait that is lacking.
type wish struct {
	trait trait
	path  *solver.Path // up to the instruction
	cond  *expr.Expr
}

// An origin is an input to derive variants from.
type origin struct {
	witness expr.Witness
	worth   worth
	ending  uint32 // a checksum of its status and output
}

// A variation follows one input symbolically, to derive others from it.
type variation struct {
	*meter
	ledger *ledger
	origin origin

	wishes   []wish
	tests    map[uint32][]*gauge // those of each input byte against letters
	limits   []wish              // to be just on the other side of each
	variants []variant
}

// A variant is an input to measure. It may have earned a trait that takes two runs to see, provided that it does not end as its origin does.
type variant struct {
	witness expr.Witness
	earned  trait
	ending  uint32 // of its origin
}

func (v *variation) add(witness expr.Witness) {
	v.variants = append(v.variants, variant{witness: witness})
}

func (v *variation) derive() []variant {
	m := v.machine
	base := v.bases.For(v.worker, m, v.origin.witness)
	if base == nil {
		return nil
	}
	state := base.Clone()
	defer m.Recycle(state)
	state.SetWitness(v.origin.witness)
	v.tests = map[uint32][]*gauge{}
	v.run(state, v.noteWishes)
	v.add(v.redrawn(state))
	v.addAccepted(state)
	v.worker.Random.Shuffle(len(v.wishes), func(i, j int) { v.wishes[i], v.wishes[j] = v.wishes[j], v.wishes[i] })
	limit, granted := m.Work()+mostWork, map[trait]bool{}
	for _, w := range v.wishes {
		if m.Work() < limit && !granted[w.trait] && v.ledger.isDue(w.trait) {
			granted[w.trait] = v.grant(w, state)
		}
	}
	return v.variants
}

func (v *variation) noteWishes(g *gauge, values []memory.Value) {
	switch x, y, k := values[g.x], values[g.y], g.site.kind(); {
	case k == entry && x.Sym != nil && v.isTable(v.valueOf(x)):
		v.wishForEntries(g, x.Sym)
	case k == letter && x.Sym != nil && g.isLike(v.valueOf(x)):
		v.noteLetter(g, x)
	case g.spans != nil && (x.Sym != nil || y.Sym != nil):
		v.noteLimit(g, x, y)
		b, most := v.machine.Exprs(), int64(bv.Mask(g.width-1))
		for class, s := range g.spans {
			if t := g.site.with(uint64(class)); s.least <= most && v.ledger.isLacking(t, v.origin.worth) {
				value := b.Binary(g.op, x.Expr(b, g.width), y.Expr(b, g.width))
				v.wishFor(t, within(b, value, span{max(s.least, -most-1), min(s.most, most)}))
			}
		}
	}
}

func (v *variation) noteLimit(g *gauge, x, y memory.Value) {
	if g.site.kind() == ordering && v.origin.worth == fails {
		b, across := v.machine.Exprs(), int64(-1)
		if bv.Signed(bv.Binary(bv.Sub, g.width, v.valueOf(x), v.valueOf(y)), g.width) < 0 {
			across = 0
		}
		cond := within(b, b.Sub(x.Expr(b, g.width), y.Expr(b, g.width)), span{across, across})
		v.limits = append(v.limits, wish{site(g.site.addr(), acceptance).with(uint64(across)), v.machine.State().Path(), cond})
	}
}

// addAccepted steps just across each of the last limits that a failing input has met. Where it then ends otherwise, that limit shows.
func (v *variation) addAccepted(end *machine.State) {
	const last = 2
	for _, w := range v.limits[max(0, len(v.limits)-last):] {
		if v.ledger.isLacking(w.trait, succeeds) {
			if witness, verdict := v.machine.Solver().Solve(w.path, end.Witness(), w.cond); verdict == solver.Sat {
				v.variants = append(v.variants, variant{witness, w.trait, v.origin.ending})
			}
		}
	}
}

func within(b *expr.Builder, e *expr.Expr, s span) *expr.Expr {
	constant := func(value int64) *expr.Expr { return b.Const(uint64(value)&bv.Mask(e.Width()), e.Width()) }
	if s.least == s.most {
		return b.Eq(e, constant(s.least))
	}
	return b.Ule(b.Sub(e, constant(s.least)), constant(s.most-s.least))
}

func (v *variation) wishFor(t trait, cond *expr.Expr) {
	path := v.machine.State().Path()
	if _, isKnown := v.machine.Solver().Decide(path, cond); !isKnown {
		v.wishes = append(v.wishes, wish{t, path, cond})
	}
}

func (v *variation) wishForEntries(g *gauge, addr *expr.Expr) {
	const mostBytes = 512
	m := v.machine
	lo, hi := m.Solver().Bounds(m.State().Path(), addr)
	for at := lo; at <= hi && hi-lo < mostBytes; at += uint64(g.width / 8) {
		if t := g.site.with(at); v.ledger.isLacking(t, v.origin.worth) {
			v.wishFor(t, m.Exprs().EqConst(addr, at))
		}
	}
}

// noteLetter tries the whole alphabet in the place of a byte, once that is seen to be the subject of a switch.
func (v *variation) noteLetter(g *gauge, x memory.Value) {
	const leastTests = 3
	inputs := v.machine.Solver().Inputs(x.Sym)
	if len(inputs) != 1 || uint64(v.origin.witness.Byte(inputs[0])) != v.valueOf(x) {
		return
	}
	id := inputs[0]
	if !slices.ContainsFunc(v.tests[id], func(other *gauge) bool { return other.against == g.against }) {
		v.tests[id] = append(v.tests[id], g)
	}
	if first := v.tests[id][0]; (g.isIndex || len(v.tests[id]) >= leastTests) && !v.ledger.switches[first.site] {
		v.ledger.switches[first.site] = true
		for i := range byte(letters) {
			v.add(v.origin.witness.With(id, 'A'+i|g.against&lowerCase))
		}
	}
}

func (v *variation) grant(w wish, end *machine.State) bool {
	solve := v.machine.Solver()
	for _, path := range [...]*solver.Path{end.Path(), w.path} {
		if witness, verdict := solve.Solve(path, end.Witness(), w.cond); verdict == solver.Sat {
			v.add(solve.Prettify(solve.Assume(path, w.cond), witness))
			return true
		} else if verdict == solver.Unknown {
			break
		}
	}
	return false
}

const characters = "0123456789123456789abcdefghijklmnopqrstuvwxyzABCXYZ  \t\n\n,.-:/\\"

// redrawn returns another input of a path, with varied text in place of the plainest.
func (v *variation) redrawn(end *machine.State) expr.Witness {
	const mostDraws, drawsPerByte, drawWork = 256, 3, 100
	witness, size, random := end.Witness(), v.program.Shape().Size(), v.worker.Random
	for range min(drawsPerByte*size, mostDraws) {
		other := witness.With(uint32(random.IntN(size)), characters[random.IntN(len(characters))])
		if v.machine.Spend(drawWork); v.machine.Solver().Admits(end.Path(), witness, other) {
			witness = other
		}
	}
	return witness
}
