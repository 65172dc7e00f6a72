package machine

import (
	"math/bits"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// Limits on symbolic addresses.
const (
	maxTableEntries  = 1024 // read as one look-up
	maxGuardedWrites = 256  // written under a condition each
	maxAddressForks  = 8    // on values, or windows, of an address with a wider range
	maxPointerForks  = 64   // on a pointer that conditions choose

	wideAddress = "symbolic address with a wide range"
)

// places lists what a symbolic address can be: addrs[index]. An entry of zero
// cannot occur. Without an index there is one entry, which may be any address.
type places struct {
	index *expr.Expr
	addrs []uint64
}

func onlyAt(addr uint64) places { return places{addrs: []uint64{addr}} }

// narrow forks until a symbolic address has one value, or has few and all of them are safe.
func (m *Machine) narrow(addr memory.Value, size uint64, access memory.Perm) places {
	if m.symbolic.Has(ir.RSP) {
		// After an alloca of symbolic size, every later access would be symbolic.
		sp := m.Enumerate(m.Reg(ir.RSP), maxAddressForks, "symbolic stack pointer")
		m.SetReg(ir.RSP, memory.Concrete(sp))
		return onlyAt(m.Enumerate(addr, maxAddressForks, wideAddress))
	}
	if addr = m.AsPointer(addr); addr.Sym == nil {
		return onlyAt(addr.Bits)
	}
	if m.walk != nil {
		return m.narrowWalking(addr.Sym)
	}
	if pointerChoice(addr.Sym) != nil {
		return onlyAt(m.Enumerate(addr, maxPointerForks, wideAddress))
	}
	m.object = m.PartAtObject(addr.Sym, size)
	if table, ok := m.solver.Tabulate(m.state.path, addr.Sym); ok {
		return m.narrowByByte(addr.Sym, table, size, access)
	}
	return m.narrowByRange(addr.Sym, size, access)
}

// AsPointer is like Settle, for a value that is about to be used as an address.
func (m *Machine) AsPointer(v memory.Value) memory.Value {
	if v = m.Need(v); v.Sym != nil && m.config.OnAddress != nil {
		m.config.OnAddress(m, v.Sym)
		return m.Settle(v)
	}
	return v
}

// pointerChoice returns the condition of a cmov between pointers, if an address is its result but for an offset.
func pointerChoice(e *expr.Expr) *expr.Expr {
	terms := []*expr.Expr{e}
	if e.Op() == bv.Add {
		terms = e.Args()
	}
	for _, term := range terms {
		if term.Op() != bv.Select {
			continue
		}
		if _, high := term.Bounds(); high > memory.PageSize {
			return term.Args()[0]
		}
	}
	return nil
}

// isSafe reports whether an access would neither fault nor need the watcher or the guard.
func (m *Machine) isSafe(addr, size uint64, access memory.Perm) bool {
	entry := m.mem.ReadEntry(addr)
	if access == memory.Write {
		entry = m.mem.WriteEntry(addr)
	}
	if entry.Holds(addr, size) {
		return true
	}
	return m.mem.Accessible(addr, size, access) == size && m.mem.Fill(addr, size) &&
		(m.object.holds(addr, size) || !m.mem.IsForbidden(addr, size))
}

// narrowByByte keeps what is read or written a function of the one input byte that the address depends on.
func (m *Machine) narrowByByte(addr *expr.Expr, table solver.Table, size uint64, access memory.Perm) places {
	all := places{index: m.exprs.Input(table.Input), addrs: make([]uint64, len(table.Values))}
	var unsafe []int
	for i, at := range table.Values {
		switch {
		case !table.Allowed.Has(byte(i)):
		case m.isSafe(at, size, access):
			all.addrs[i] = at
		default:
			unsafe = append(unsafe, i)
		}
	}
	return m.splitUnsafe(addr, all, unsafe, access)
}

// splitUnsafe forks off the entries of p that would fault or need the watcher.
func (m *Machine) splitUnsafe(addr *expr.Expr, p places, unsafe []int, access memory.Perm) places {
	if len(unsafe) == 0 {
		return p
	}
	marks := make([]uint64, len(p.addrs))
	for _, i := range unsafe {
		marks[i] = 1
	}
	if !m.Branch(m.exprs.Lookup(p.index, marks, 1)) {
		return p
	}
	return m.narrowUnsafe(addr, m.sample(addr), access)
}

// narrowUnsafe narrows an address whose value under the witness is not safe. All
// the addresses of one unmapped or protected range fault alike, so they make one path.
func (m *Machine) narrowUnsafe(addr *expr.Expr, at uint64, access memory.Perm) places {
	alike := m.exprs.EqConst(addr, at)
	if r := m.mem.RegionAt(at); r == nil {
		alike = m.exprs.Bool(true)
		for _, r := range m.mem.Regions() {
			alike = m.exprs.And(alike, m.exprs.Not(m.within(addr, r.Start, r.End-1)))
		}
	} else if !r.Allows(access) {
		alike = m.within(addr, r.Start, r.End-1)
	}
	m.restrict(addr, alike, maxAddressForks, wideAddress)
	return onlyAt(at)
}

func (m *Machine) within(addr *expr.Expr, first, last uint64) *expr.Expr {
	b := m.exprs
	return b.Ule(b.Sub(addr, b.Const(first, 64)), b.Const(last-first, 64))
}

// strideBitsOf returns how many low bits of an address are known.
func strideBitsOf(addr *expr.Expr) int {
	zeros, ones := addr.KnownBits()
	return min(bits.TrailingZeros64(^(zeros | ones)), 12)
}

// narrowByRange handles an address that depends on several bytes.
func (m *Machine) narrowByRange(addr *expr.Expr, size uint64, access memory.Perm) places {
	_, ones := addr.KnownBits()
	strideBits := strideBitsOf(addr)
	stride, limit := uint64(1)<<strideBits, uint64(maxTableEntries)
	if access == memory.Write {
		limit = maxGuardedWrites
	}
	first, last := m.solver.Bounds(m.state.path, addr)
	if o := m.object; o.Capacity >= size {
		first, last = max(first, o.Start), min(last, o.Start+o.Capacity-size)
	}
	first += (ones - first) % stride
	if (last-first)/stride >= limit {
		at := m.sample(addr)
		if !m.isSafe(at, size, access) {
			return m.narrowUnsafe(addr, at, access)
		}
		// One side for leaving the mapping, where crashes lie, before the forks run out.
		r := m.mem.RegionAt(at)
		m.restrict(addr, m.within(addr, r.Start, r.End-1), maxAddressForks, wideAddress)
		// Single values keep memory concrete. Those that are left when the forks have run out are taken by windows.
		if access == memory.Write && m.state.retries < maxAddressForks {
			m.restrict(addr, m.exprs.EqConst(addr, at), maxAddressForks, wideAddress)
			return onlyAt(at)
		}
		// The bounds are often just loose: a window around the witness then holds every value.
		reach := limit / 4 * stride
		first = at - min(reach, at-max(first, r.Start))/stride*stride
		last = at + min(reach, min(last, r.End-1)-at)
		m.restrict(addr, m.within(addr, first, last), maxAddressForks, wideAddress)
	}

	b := m.exprs
	offset := b.Sub(addr, b.Const(first, 64))
	all := places{index: b.Extract(offset, uint8(strideBits), 16), addrs: make([]uint64, (last-first)/stride+1)}
	var unsafe []int
	for i := range all.addrs {
		if at := first + uint64(i)*stride; m.isSafe(at, size, access) {
			all.addrs[i] = at
		} else {
			unsafe = append(unsafe, i)
		}
	}
	return m.splitUnsafe(addr, all, unsafe, access)
}

// eachPlace visits the distinct addresses of p, each with the condition under which it is the one.
func (m *Machine) eachPlace(p places, wanted func(i int) bool, visit func(addr uint64, cond *expr.Expr)) {
	conds := map[uint64]*expr.Expr{}
	var order []uint64
	for i, at := range p.addrs {
		if at == 0 || !wanted(i) {
			continue
		}
		cond := m.exprs.EqConst(p.index, uint64(i))
		if earlier := conds[at]; earlier != nil {
			cond = m.exprs.Or(earlier, cond)
		} else {
			order = append(order, at)
		}
		conds[at] = cond
	}
	for _, at := range order {
		visit(at, conds[at])
	}
}

// loadAny reads a table of the concrete entries, overlaid with the symbolic ones.
func (m *Machine) loadAny(p places, size uint64) memory.Value {
	table, symbolic := make([]uint64, len(p.addrs)), map[int]bool{}
	for i, at := range p.addrs {
		if at == 0 {
			continue
		}
		var plain bool
		if table[i], plain = m.mem.LoadPlain(at, size); !plain {
			table[i], symbolic[i] = 0, true
		}
	}
	m.stats.SlowStatements += uint64(len(table))
	width := uint8(8 * size)
	result := m.exprs.Lookup(p.index, table, width)
	if len(symbolic) > 0 {
		m.eachPlace(p, func(i int) bool { return symbolic[i] }, func(at uint64, cond *expr.Expr) {
			v, _ := m.mem.Load(at, size)
			result = m.exprs.Select(cond, v.Expr(m.exprs, width), result)
		})
	}
	return memory.ValueOf(result)
}

func (m *Machine) storeAny(p places, size uint64, v memory.Value) {
	width := uint8(8 * size)
	m.eachPlace(p, func(int) bool { return true }, func(at uint64, cond *expr.Expr) {
		old, _ := m.mem.Load(at, size)
		m.mem.Store(at, size, memory.ValueOf(m.exprs.Select(cond, v.Expr(m.exprs, width), old.Expr(m.exprs, width))))
		m.stats.SlowStatements += 50
	})
}
