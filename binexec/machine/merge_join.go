package machine

import (
	"cmp"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A cell is up to eight bytes of memory, or with no size the register of that number.
type cell struct{ addr, size uint64 }

func (c cell) width() uint8 { return uint8(8 * cmp.Or(c.size, 8)) }

func (c cell) holds(other cell) bool {
	return c.size > 0 && c.addr <= other.addr && other.addr+other.size <= c.addr+c.size
}

// canBeSymbolic excludes the registers that code is specialised on, or that say where things are.
func (c cell) canBeSymbolic() bool {
	r := ir.Reg(c.addr)
	return c.size > 0 || r <= ir.R15 && r != ir.RSP || r >= ir.FlagA && r <= ir.FlagC || r >= ir.FirstWide && r < ir.X87Control
}

func (m *Machine) readCell(c cell) memory.Value {
	if c.size == 0 {
		return m.RawReg(ir.Reg(c.addr))
	}
	v, _ := m.mem.Load(c.addr, c.size)
	return v
}

func (m *Machine) writeCell(c cell, v memory.Value) {
	if c.size == 0 {
		m.SetReg(ir.Reg(c.addr), v)
	} else {
		m.mem.Store(c.addr, c.size, v)
	}
}

// compare returns the cells in which strands that have met differ, and leaves the values in their contents.
func (t *strands) compare(members []*strand) (differing []cell) {
	cells := cellsOf(members)
	for _, s := range members {
		s.contents = slices.Grow(s.contents[:0], len(cells))
		t.machine.Enter(s.State, func() {
			for _, c := range cells {
				s.contents = append(s.contents, t.machine.readCell(c))
			}
		})
	}
	for i, c := range cells {
		if slices.ContainsFunc(members, func(s *strand) bool { return !s.contents[i].Same(members[0].contents[i]) }) {
			for _, s := range members {
				s.contents[len(differing)] = s.contents[i]
			}
			differing = append(differing, c)
		}
	}
	t.machine.Spend(uint64(len(cells) * len(members)))
	return differing
}

// cellsOf returns the live registers, and what some strand has written. A variable stays in one piece.
func cellsOf(members []*strand) (cells []cell) {
	var written []cell
	for _, s := range members {
		written = append(written, s.writes...)
	}
	slices.SortFunc(written, func(a, b cell) int { return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.addr, b.addr)) })
	for _, c := range slices.Compact(written) {
		if !slices.ContainsFunc(cells, func(larger cell) bool { return larger.holds(c) }) {
			cells = append(cells, c)
		}
	}
	tail := members[0].tail
	for r := range ir.Reg(ir.NumRegs) {
		if r < ir.FlagOp || r > ir.FlagC || tail[len(tail)-1].flagOp != deadFlags {
			cells = append(cells, cell{addr: uint64(r)})
		}
	}
	return cells
}

// join returns a state with the registers and memory of whichever strand the byte takes.
func (t *strands) join(members []*strand) *State {
	cells, joined := t.compare(members), members[0].Clone()
	t.machine.Enter(joined, func() {
		values := make([]memory.Value, len(members))
		for i, c := range cells {
			for j, s := range members {
				values[j] = s.contents[i]
			}
			t.machine.writeCell(c, memory.ValueOf(t.choice(members, values, c.width())))
		}
	})
	for _, s := range members {
		joined.instructions = max(joined.instructions, s.instructions)
	}
	joined.hook, joined.retries, joined.from, joined.target = 0, 0, nil, nil
	return joined.Clone()
}

// choice returns the value of the strand that the byte takes. Constant terms go into one table, so that a count stays a plain sum.
func (t *strands) choice(members []*strand, values []memory.Value, width uint8) *expr.Expr {
	b := t.machine.exprs
	if inner := commonWidth(values); inner < width {
		for i, v := range values {
			values[i] = memory.ValueOf(b.Extract(v.Expr(b, width), 0, inner))
		}
		return b.ZExt(t.choice(members, values, inner), width)
	}
	var bases []*expr.Expr
	var sets []solver.ByteSet
	var offsets []uint64
	for i, v := range values {
		base, offset := b.Const(0, width), v.Bits
		if v.Sym != nil {
			base, offset = expr.SplitOffset(v.Sym)
		}
		if offsets == nil {
			offsets = slices.Repeat([]uint64{offset}, 256)
		}
		for value := range members[i].values.All() {
			offsets[value] = offset
		}
		if known := slices.IndexFunc(bases, base.Same); known >= 0 {
			sets[known] = sets[known].Union(members[i].values)
		} else {
			bases, sets = append(bases, base), append(sets, members[i].values)
		}
	}
	sum := bases[0]
	for i := 1; i < len(bases); i++ {
		sum = b.Select(t.isAmong(sets[i]), bases[i], sum)
	}
	if slices.Min(offsets) == slices.Max(offsets) {
		return b.Add(sum, b.Const(offsets[0], width))
	}
	t.machine.Spend(tableWork)
	return b.Add(sum, b.Lookup(b.Input(t.input), offsets, width))
}

const tableWork = 1500

// commonWidth returns the width from which the symbolic values are all extended by zeros and in which the others fit, or else 64.
func commonWidth(values []memory.Value) (width uint8) {
	var constants uint64
	for _, v := range values {
		switch {
		case v.Sym == nil:
			constants |= v.Bits
		case v.Sym.Op() != bv.ZExt:
			return 64
		default:
			width = max(width, v.Sym.Args()[0].Width())
		}
	}
	if width == 0 || constants > bv.Mask(width) {
		return 64
	}
	return width
}

// isAmong returns the condition that the byte has one of some values.
func (t *strands) isAmong(values solver.ByteSet) *expr.Expr {
	const mostKept = 1 << 10
	input := t.machine.exprs.Input(t.input)
	if len(t.memberships) == mostKept {
		clear(t.memberships)
	}
	if t.memberships[values] == nil {
		entries := make([]uint64, 256)
		for value := range values.All() {
			entries[value] = 1
		}
		t.memberships[values] = expr.NewTable(input, entries, 1)
	}
	return t.machine.exprs.LookupIn(t.memberships[values], input)
}
