package memcheck

import (
	"fmt"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/x86"
)

// ObjectNear implements machine.Guard.
func (g *guard) ObjectNear(m *machine.Machine, addr uint64) (machine.Object, bool) {
	l := ledgerOf(m)
	if l.open != nil || !l.isNear(addr) {
		return machine.Object{}, false
	}
	b := l.nearest(addr, 1)
	return b.Object, b.isLive() && b.Start-zoneAfter <= addr && addr <= b.end()+zoneAfter
}

// A load describes an instruction that reads memory. The machine sees a vector's words one by one.
type load struct {
	width    uint64
	isVector bool
}

// decodeAt returns the instruction at pc, if it is in a file.
func decodeAt(r *memory.Region, pc uint64) (x86.Inst, bool) {
	if r == nil || r.File == nil || r.Offset+pc-r.Start >= uint64(len(r.File.Data)) {
		return x86.Inst{}, false
	}
	inst, err := x86.Decode(r.File.Data[r.Offset+pc-r.Start:])
	return inst, err == nil
}

func (g *guard) loadAt(m *machine.Machine, site machine.Site) load {
	l, known := g.loads[site]
	if !known {
		inst, _ := decodeAt(m.Memory().RegionAt(m.PC()), m.PC())
		l.width = uint64(inst.MemBytes)
		l.isVector = l.width >= 16 || inst.Op == x86asm.MOVLPD || inst.Op == x86asm.MOVHPD
		g.loads[site] = l
	}
	return l
}

// Access implements machine.Guard.
func (g *guard) Access(m *machine.Machine, addr, size uint64, access memory.Perm) {
	site, mem, l := m.SiteOf(m.PC()), m.Memory(), ledgerOf(m)
	if l.open != nil && l.open.function != 0 || g.IsAllocator(site) {
		return
	}
	if mem.RegionAt(addr) == nil {
		// A large block is unmapped when it is freed.
		if s, _ := l.spans.around(addr); s != nil && addr < s.end && !s.block.isLive() {
			g.reportAccess(m, s.block, addr, size, access, nil)
		}
		return
	}
	if access == memory.Read && size >= 4 {
		// As for valgrind, an aligned word or vector may be read if some of it may. Vector
		// code in the C library goes further, and is judged at its entry where it is known.
		inst := g.loadAt(m, site)
		if inst.isVector && !g.Subjects[site.Path] {
			return
		}
		if width := max(size, inst.width); width&(width-1) == 0 && addr%size == 0 {
			start := addr &^ (width - 1)
			if mem.IsForbidden(start+width-1, 1) {
				g.check(m, start, 1, width, access)
			}
			return
		}
	}
	g.check(m, addr, size, size, access)
}

// Transfer implements machine.Guard.
func (g *guard) Transfer(m *machine.Machine, addr, size uint64, access memory.Perm) {
	g.trespassed = true
	if addr != m.PC() { // code on the heap is fetched with what follows it
		g.check(m, addr, size, size, access)
	}
}

// check reports an access of size bytes unless the first needed of them may be touched.
func (g *guard) check(m *machine.Machine, addr, needed, size uint64, access memory.Perm) {
	l := ledgerOf(m)
	first, found := m.Memory().FirstForbidden(addr, needed)
	if !found {
		return
	}
	b := l.nearest(addr, size)
	if first != addr {
		b = l.nearest(first-1, 1)
	}
	if b == nil {
		return
	}
	if !b.isLive() || b.Size.Sym == nil || addr < b.Start {
		g.reportAccess(m, b, addr, size, access, nil)
		return
	}
	exprs := m.Exprs()
	cond := exprs.Not(b.Fits(exprs, exprs.Const(addr, 64), needed))
	overflows, known := m.Solver().Decide(m.State().Path(), cond)
	if known && !overflows {
		m.Memory().Allow(b.Start, addr+needed-b.Start)
		return
	}
	if g.listener != nil && !m.IsRebuilding() && !hasErrorAt(m.State(), g.blame(g.here(m), m.SiteOf)) {
		if cond = nearMiss(m, cond, exprs.Sub(exprs.Const(addr+needed-b.Start-1, 64), b.Size.Sym)); cond != nil {
			g.reportAccess(m, b, addr, size, access, cond)
		}
	}
	if known {
		g.reportAccess(m, b, addr, size, access, nil)
	}
}

// nearMiss narrows the condition of an overflow to the least excess that it finds: further
// on lie other blocks, where nothing would notice. It returns nil if there can be none.
func nearMiss(m *machine.Machine, overflows, excess *expr.Expr) *expr.Expr {
	verdict := func(cond *expr.Expr) solver.Verdict {
		_, v := m.Solver().Solve(m.State().Path(), m.State().Witness(), cond)
		return v
	}
	if verdict(overflows) == solver.Unsat {
		return nil
	}
	for _, reach := range [...]uint64{1, 8, 64} {
		if near := m.Exprs().Ult(excess, m.Exprs().Const(reach, 64)); verdict(near) == solver.Sat {
			return near
		}
	}
	return overflows
}

func (g *guard) reportAccess(m *machine.Machine, b *block, addr, size uint64, access memory.Perm, cond *expr.Expr) {
	if g.tracking.hasRunAway() { // the block that is nearest may have nothing to do with it
		return
	}
	e := Error{Kind: accessKind(b, addr), Reads: access == memory.Read}
	g.record(m, e, g.here(m), b, cond, func() string { return describeAccess(m, b, addr, size, access) })
}

func accessKind(b *block, addr uint64) string {
	if !b.isLive() {
		return UseAfterFree
	} else if addr < b.Start {
		return Underflow
	}
	return Overflow
}

func describeAccess(m *machine.Machine, b *block, addr, size uint64, access memory.Perm) string {
	freed := ""
	if !b.isLive() {
		freed = "freed "
	}
	return fmt.Sprintf("%s of %s at offset %d of a %sblock of %s", verbOf(access), byteCount(size), int64(addr-b.Start), freed, bytesOf(m, b))
}

func verbOf(access memory.Perm) string {
	if access == memory.Read {
		return "read"
	}
	return "write"
}

func byteCount(n uint64) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", n)
}

func bytesOf(m *machine.Machine, b *block) string { return byteCount(m.Witnessed(b.Size)) }
