package redundant

import (
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// A footprint is all that the code from a branch or call up to a join can do. It is proved from the instructions
// alone, and the recovered graph only suggests the join. So few regions have one: every jump must have a
// known target, every store a bounded address, and nothing may enter the kernel or a library.
type footprint struct {
	join          *cfg.Block
	blocks        []*ir.Block // the head first
	reads, writes []span      // of bytes
	changed       uop.RegSet
	// saved are the bytes of the stack from which values were taken to come back as they were stored.
	// That holds only if no write through another register than the stack pointer hits them.
	saved []span

	mayFault bool // other than by its reads and writes
	mayLoop  bool
}

// mostBlocksWalked bounds the work of finding a footprint.
const mostBlocksWalked = 200

// footprintOf returns the footprint of the region that starts at the end of b, or nil. The IR of that end is head.
func (c *code) footprintOf(b *cfg.Block, head *ir.Block) *footprint {
	f, known := c.footprints[b]
	if !known {
		switch {
		case b.Kind == cfg.Call && head.Exit.Kind == ir.ExitCall:
			f = c.walk(head, continuation(b))
		case b.Kind == cfg.Branch && head.Exit.Kind == ir.ExitBranch:
			f = c.walk(head, c.postDominatorsOf(b.Function).next[b.Position])
		}
		c.footprints[b] = f
	}
	return f
}

// A walker follows all the paths of a region, on spans.
type walker struct {
	footprint
	code   *code
	goal   uint64 // the address of the join
	endSP  span
	visits map[visitKey]*visit
	walked int
}

// A point is what is known at one place of a region.
type point struct {
	regs    registers
	slots   map[int64]span // words of the stack, by their offset from the first stack pointer
	returns []uint64       // of the calls that have been made in the region
}

type visitKey struct {
	addr    uint64
	returns expr.Hash
}

type visit struct {
	point
	block  *ir.Block
	isOpen bool // it is on the path that is being walked
}

func (c *code) walk(head *ir.Block, join *cfg.Block) *footprint {
	target := &head.Stmts[head.Exit.Target]
	if join == nil || target.Kind != ir.Const {
		return nil
	}
	w := walker{footprint: footprint{join: join, blocks: []*ir.Block{head}}, code: c, goal: c.module.Bias + join.Addr, visits: map[visitKey]*visit{}}
	start := point{regs: firstRegisters(), slots: map[int64]span{}}
	w.endSP = start.regs[ir.RSP]
	if head.Exit.Kind == ir.ExitCall {
		start.slots[0], start.returns = between(noBase, int64(head.End), int64(head.End)), []uint64{head.End}
		w.endSP = between(ir.RSP, wordSize, wordSize)
	} else if !w.goTo(head.End, start) {
		return nil
	}
	if !w.goTo(target.Literal, start) {
		return nil
	}
	return &w.footprint
}

// goTo walks on from an address, and reports whether all paths from there could be followed.
func (w *walker) goTo(addr uint64, p point) bool {
	if addr == w.goal && len(p.returns) == 0 {
		for r := range numGeneral {
			if r != ir.RSP && p.regs[r] != between(r, 0, 0) {
				w.changed.Add(r)
			}
		}
		return p.regs[ir.RSP] == w.endSP
	}
	key := visitKey{addr: addr}
	for _, to := range p.returns {
		key.returns = key.returns.Mix(to, 0)
	}
	v := w.visits[key]
	if v == nil {
		v = &visit{point: p.clone(), block: w.lift(addr)}
		w.visits[key], w.blocks = v, append(w.blocks, v.block)
	} else if w.mayLoop = w.mayLoop || v.isOpen; !v.absorb(&p) {
		return true
	}
	if w.walked++; v.block == nil || w.walked > mostBlocksWalked {
		return false
	}
	defer func(was bool) { v.isOpen = was }(v.isOpen)
	v.isOpen = true
	return w.run(v.block, v.clone())
}

func (w *walker) lift(addr uint64) *ir.Block {
	bias := w.code.module.Bias
	text, base, ok := w.code.graph.File.Code(addr - bias)
	if !ok || !w.code.constant.Covers(addr, 1) {
		return nil
	}
	return lift.Lift(text, base+bias, addr, lift.Options{KeepFlags: true, StopBefore: func(at uint64) bool { return at == w.goal }})
}

func (p *point) clone() point { return point{p.regs, maps.Clone(p.slots), slices.Clip(p.returns)} }

// absorb forgets what does not hold of another point too, and reports whether there was any.
func (p *point) absorb(other *point) bool {
	regs, slots := p.regs, len(p.slots)
	for r := range p.regs {
		if p.regs[r] != other.regs[r] {
			p.regs[r] = span{}
		}
	}
	maps.DeleteFunc(p.slots, func(offset int64, v span) bool { return other.slots[offset] != v })
	return p.regs != regs || len(p.slots) != slots
}

func (w *walker) run(b *ir.Block, p point) bool {
	w.allowForOtherModes(b)
	values := make([]span, len(b.Stmts))
	for i := range b.Stmts {
		switch s := &b.Stmts[i]; s.Kind {
		case ir.Put:
			if s.Reg < numGeneral {
				p.regs[s.Reg] = values[s.Args[0]]
			} else {
				w.changed.Add(s.Reg)
			}
		case ir.Load:
			values[i] = w.load(&p, values[s.Args[0]], s.Width)
		case ir.Store:
			if !w.store(&p, values[s.Args[0]], values[s.Args[1]], s.Width) {
				return false
			}
		case ir.Trap:
			w.mayFault = true
		default:
			values[i] = spanOf(b, s, values, &p.regs)
		}
	}
	return b.Exit.Kind <= ir.ExitReturn && w.leave(b, values[b.Exit.Target], p)
}

// allowForOtherModes adds what a block may do when it is lifted for other flags, or another floating-point mode.
func (w *walker) allowForOtherModes(b *ir.Block) {
	if b.ReadsFlags {
		for _, r := range [...]ir.Reg{ir.FlagOp, ir.FlagA, ir.FlagB, ir.FlagC} {
			w.changed.Add(r)
		}
	}
	if b.FloatModeMask != 0 {
		w.mayFault = true
		w.changed.Add(ir.MXCSR)
		w.changed.Add(ir.X87Status)
	}
}

func (w *walker) leave(b *ir.Block, target span, p point) bool {
	if !target.isNumber() || !target.isExact() {
		return false
	}
	switch last := len(p.returns) - 1; b.Exit.Kind {
	case ir.ExitBranch:
		if !w.goTo(b.End, p) {
			return false
		}
	case ir.ExitCall:
		p.returns = append(p.returns, b.End)
	case ir.ExitReturn:
		if last < 0 || p.returns[last] != uint64(target.lo) {
			return false
		}
		p.returns = p.returns[:last]
	}
	return w.goTo(uint64(target.lo), p)
}

// addBytes adds those of an access to a list.
func addBytes(list []span, addr span, width uint8) []span {
	if bytes := bytesOf(addr, width); !slices.Contains(list, bytes) {
		return append(list, bytes)
	}
	return list
}

func (w *walker) load(p *point, addr span, width uint8) span {
	if !addr.isKnown {
		w.mayFault = true
		return anyOf(width)
	}
	w.reads = addBytes(w.reads, addr, width)
	if v := p.slots[addr.lo]; v.isKnown && addr.isExact() && addr.base == ir.RSP && width == 64 {
		w.saved = addBytes(w.saved, addr, width)
		return v
	}
	return anyOf(width)
}

func (w *walker) store(p *point, addr, v span, width uint8) bool {
	if !addr.isKnown {
		return false
	}
	w.writes = addBytes(w.writes, addr, width)
	if addr.base == ir.RSP {
		maps.DeleteFunc(p.slots, func(offset int64, _ span) bool { return offset < addr.hi+int64(width/8) && addr.lo < offset+wordSize })
		if addr.isExact() && width == 64 && v.isKnown {
			p.slots[addr.lo] = v
		}
	}
	return true
}
