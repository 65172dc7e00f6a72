package hang

import (
	"cmp"
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A cell is a byte of memory or, below firstMemoryCell, of a register. Nothing is mapped that low.
type cell uint64

const firstMemoryCell = 8 * ir.NumRegs

// A change is what a cell held at the head, and holds on coming back.
type change struct {
	cell     cell
	was, now memory.Value
}

const mostChanges = 512

// A sample is a state at the head of a loop.
type sample struct {
	*machine.State
	registers [ir.NumRegs]memory.Value
}

func (p *Prover) sample(s *machine.State) *sample {
	taken := &sample{State: s.Clone()}
	p.m.Enter(s, func() {
		for r := range taken.registers {
			taken.registers[r] = p.m.RawReg(ir.Reg(r))
		}
	})
	return taken
}

// holdsData tells the registers that may be symbolic from those that say how instructions act.
func holdsData(r ir.Reg) bool {
	return !slices.Contains([]ir.Reg{ir.RSP, ir.FSBase, ir.GSBase, ir.FlagOp, ir.Direction, ir.MXCSR, ir.X87Control, ir.X87Status, ir.X87Tags, ir.Entropy}, r)
}

func (p *Prover) byteOf(v memory.Value, i int) memory.Value {
	if v.Sym == nil {
		return memory.Concrete(v.Bits >> (8 * i) & 0xff)
	}
	return memory.ValueOf(p.m.Exprs().Extract(v.Sym, uint8(8*i), 8))
}

func (p *Prover) valueOf(v memory.Value, in *sample) int64 {
	if v.Sym != nil {
		return int64(p.m.Evaluator().Eval(v.Sym, in.Witness()))
	}
	return int64(v.Bits)
}

// changes compares a state with an earlier one. It fails if they differ in more than some data.
func (p *Prover) changes(base *sample, s *machine.State) ([]change, bool) {
	if !kernel(s).Repeats(kernel(base.State)) {
		return nil, false
	}
	return p.dataChanges(base, s, mostChanges)
}

// dataChanges is changes, but leaves the kernel out.
func (p *Prover) dataChanges(base *sample, s *machine.State, most int) (found []change, ok bool) {
	note := func(c cell, was, now memory.Value) bool {
		if !was.Same(now) {
			found = append(found, change{c, was, now})
		}
		return len(found) <= most
	}
	ok = true
	p.earlier.Resume(base.Space())
	p.m.Enter(s, func() {
		for r, was := range base.registers {
			if now := p.m.RawReg(ir.Reg(r)); !now.Same(was) {
				for i := range 8 {
					ok = ok && holdsData(ir.Reg(r)) && note(cell(8*r+i), p.byteOf(was, i), p.byteOf(now, i))
				}
			}
		}
		ok = ok && p.m.Memory().Changes(p.earlier, func(addr uint64, was, now memory.Value) bool {
			return addr >= firstMemoryCell && note(cell(addr), was, now)
		})
	})
	return found, ok
}

// A period is the number of turns after which a loop is most nearly as it was.
type period struct {
	turns        int
	instructions uint64
	changes      []change
}

func (p *Prover) findPeriod(base *sample, head point, window uint64) (best period) {
	const comparingWork = 200
	s := base.Clone()
	for turns := 1; uint64(turns) <= window/64 && s.Instructions()-base.Instructions() < window && p.runTo(s, head, 1, window); turns++ {
		changes, ok := p.changes(base, s)
		p.m.Spend(comparingWork)
		if !ok && turns > 2 {
			break
		}
		if ok && (best.turns == 0 || words(changes) < words(best.changes)) {
			if best = (period{turns, s.Instructions() - base.Instructions(), changes}); len(changes) == 0 {
				break
			}
		}
	}
	return best
}

// words counts the registers and words of memory that have changed.
func words(changes []change) int {
	seen := map[cell]bool{}
	for _, c := range changes {
		seen[c.cell/8] = true
	}
	return len(seen)
}

// freeBits says which bits of each cell may have any value at the head.
type freeBits map[cell]uint8

// neverLeaves reports whether a state at the head of a loop always gets back there.
func (p *Prover) neverLeaves(s *machine.State, head point, window uint64) bool {
	const mostRounds = 24 // a carry frees one more byte in each
	const workPerWindow = 256
	base := p.sample(s)
	cycle := p.findPeriod(base, head, window)
	if cycle.turns == 0 || len(cycle.changes) == 0 {
		return cycle.turns > 0
	}
	free := freeBits{}
	p.widen(free, s, cycle.changes)
	for limit, round := p.m.Work()+workPerWindow*window, 0; round < mostRounds && p.m.Work() < limit; round++ {
		before := maps.Clone(free)
		if !p.turn(base, head, cycle, free) || len(free) > mostChanges {
			return false
		}
		if maps.Equal(before, free) {
			return true
		}
	}
	return false
}

// turn takes every path of one period from the states that free describes, and frees what any of them changes.
func (p *Prover) turn(base *sample, head point, cycle period, free freeBits) bool {
	const mostPaths, detour = 64, 2000
	type path struct {
		*machine.State
		turns int
	}
	until := base.Instructions() + 2*cycle.instructions + detour
	paths := []path{{p.generalise(base, free), cycle.turns}}
	for forks := 0; len(paths) > 0; {
		s := paths[len(paths)-1]
		paths, p.head, p.turns = paths[:len(paths)-1], head, s.turns
		if s.Instructions() >= until || forks > mostPaths || p.isOver() {
			return false
		}
		stop := p.m.Run(s.State, until-s.Instructions())
		if stop == machine.Forked || stop == machine.OutOfBudget {
			paths = append(paths, path{s.State, p.turns})
		}
		for _, fork := range p.m.Forks() {
			paths, forks = append(paths, path{fork, p.turns}), forks+1
		}
		if stop == machine.Paused {
			changes, ok := p.changes(base, s.State)
			if !ok {
				return false
			}
			p.widen(free, s.State, changes)
		}
		if stop == machine.Ended || stop == machine.Undecided || p.spoilt {
			return false
		}
	}
	return true
}

// generalise returns a copy of a sample in which the free bits are new symbols, whose witness is what they were.
func (p *Prover) generalise(base *sample, free freeBits) *machine.State {
	s, b, mem := base.Clone(), p.m.Exprs(), p.m.Memory()
	p.m.Enter(s, func() {
		for _, c := range slices.SortedFunc(maps.Keys(free), cmp.Compare) {
			id := max(uint32(s.Witness().Len()), p.subject.FirstFree)
			mix := func(old *expr.Expr, width uint8, shift uint64) memory.Value {
				s.SetWitness(s.Witness().With(id, byte(p.m.Evaluator().Eval(old, s.Witness())>>shift)))
				mask := uint64(free[c]) << shift
				fresh := b.Binary(bv.Shl, b.ZExt(b.Input(id), width), b.Const(shift, width))
				return memory.ValueOf(b.Or(b.And(old, b.Not(b.Const(mask, width))), b.And(fresh, b.Const(mask, width))))
			}
			if c < firstMemoryCell {
				r := ir.Reg(c / 8)
				p.m.SetReg(r, mix(p.m.RawReg(r).Expr(b, 64), 64, uint64(c%8*8)))
			} else {
				old, _ := mem.Load(uint64(c), 1)
				p.spoilt = !mem.Store(uint64(c), 1, mix(old.Expr(b, 8), 8, 0)) || p.spoilt
			}
		}
	})
	return s
}

// widen frees the bits that may have changed on a state's path, and those above them in their bytes.
// The low bits stay, which shows that a counter in steps of two misses an odd bound.
func (p *Prover) widen(free freeBits, s *machine.State, changes []change) {
	b := p.m.Exprs()
	for _, c := range changes {
		for free[c.cell] != 0xff {
			if p.isOver() {
				p.spoilt = true
				return
			}
			moved := b.And(b.Xor(c.was.Expr(b, 8), c.now.Expr(b, 8)), b.Const(uint64(^free[c.cell]), 8))
			witness, verdict := p.m.Solver().Solve(s.Path(), s.Witness(), b.Not(b.EqConst(moved, 0)))
			if verdict == solver.Unsat {
				break
			}
			bits := uint8(0xff)
			if verdict == solver.Sat {
				bits = uint8(p.m.Evaluator().Eval(moved, witness))
			}
			free[c.cell] |= bits | -bits
		}
	}
}
