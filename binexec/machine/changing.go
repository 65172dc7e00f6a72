package machine

import (
	"slices"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/native"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
)

// Code that may change is cached by its content. A machine has the MMU guard the bytes of each such block that it looks up, and
// undoes all links to those blocks when the guards end. So a block that is reached by a link is right, and needs no check.

const (
	longestInstruction = 15
	longestChanging    = 256 // in bytes, of a block
	// maxChanging bounds the statements of code that may change, since none is ever freed. A unit's own parts count as unitWeight.
	maxChanging, unitWeight = 1 << 22, 12
)

type changingKey struct {
	addr  uint64
	bytes string
}

// changingUnitAt is unitAt for code that may change. With isSingle the block has one instruction.
func (c *Code) changingUnitAt(mem *memory.MMU, r *memory.Region, addr uint64, s setting, isSingle bool) (_ *Unit, gap string) {
	opts := s.options()
	opts.MayChange, opts.StopBefore = true, c.stopsIn(r)
	if isSingle {
		opts.StopBefore = func(uint64) bool { return true }
	}
	code := mem.AppendCode(make([]byte, 0, longestChanging), addr, min(longestChanging, r.End-addr))
	if size := lift.Extent(code, addr, addr, opts); size > 0 {
		mem.GuardCode(addr, size)
		return c.changingUnit(r, addr, code[:size], s, opts)
	}
	// The instruction is unknown, lies in two mappings, or has bytes that are symbolic or have yet to be filled.
	window, _ := mem.Read(addr, mem.Accessible(addr, longestInstruction, memory.Execute))
	opts.StopBefore = func(uint64) bool { return true }
	if size := lift.Extent(window.Data, addr, addr, opts); size > 0 {
		window = window.Slice(0, int(size))
	}
	mem.GuardCode(addr, uint64(window.Len()))
	if u, gap := c.changingUnit(r, addr, window.Data, s, opts); u == nil || window.Slice(0, min(window.Len(), int(u.Size()))).IsConcrete() {
		return u, gap
	}
	return nil, "symbolic code"
}

func (c *Code) changingUnit(r *memory.Region, addr uint64, code []byte, s setting, opts lift.Options) (_ *Unit, gap string) {
	c.mutex.RLock()
	u := suiting(c.changing[changingKey{addr, string(code)}], s)
	c.mutex.RUnlock()
	if u != nil {
		return u, ""
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.changingSize >= maxChanging {
		return nil, "too much generated code"
	}
	key := changingKey{addr, string(code)}
	u = c.lift(r, code, addr, addr, opts)
	c.changing[key] = append(c.changing[key], u)
	c.changingSize += unitWeight + len(u.IR.Stmts)
	return u, ""
}

func (u *Unit) mayChange() bool { return u.image == nil }

// guardedLinks are the links that hold only while the guards do.
type guardedLinks struct {
	direct []**block
	jumps  []native.Jump
	exits  []native.Exit
}

func (m *Machine) undoGuardedLinks() {
	g := &m.guarded
	for _, link := range g.direct {
		*link = nil
	}
	for _, jump := range g.jumps {
		if e := m.jumpEntry(jump.Addr, jump.Key); e.Block == jump.Block {
			*e = native.Jump{}
		}
	}
	g.direct, g.jumps = g.direct[:0], slices.Delete(g.jumps, 0, len(g.jumps))
	m.compiler.unlink(&g.exits)
}

// mayRewrite reports whether a statement of the slow path's is a store that may change its own block.
func (m *Machine) mayRewrite(b *block, s *ir.Stmt) bool {
	if s.Kind != ir.Store || b.count == 1 {
		return false
	}
	to := m.values[s.Args[0]]
	return to.Sym != nil || to.Bits < b.end && b.addr < to.Bits+uint64(s.Width/8)
}

// runInstruction runs the one at PC alone, so that what follows is looked up again.
func (m *Machine) runInstruction() *block {
	u, gap := m.config.Code.changingUnitAt(m.mem, m.mem.RegionAt(m.pc), m.pc, m.setting(), true)
	if u == nil {
		m.Abandon(gap)
		return nil
	}
	return m.interpretSlowly(m.blockOf(u))
}
