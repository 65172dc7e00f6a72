package machine

import (
	"math"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/native"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

const (
	// A block is compiled once the interpreter has entered it this often, which takes about as long as compiling.
	hotRuns = 64
	// A machine that runs fewer instructions than this is not worth a cache.
	firstCompiling = 200_000
)

// Compiling says when blocks become the host's code. It changes nothing but the speed.
type Compiling uint8

// The choices. The last two are for tests and benchmarks.
const (
	CompileWhenHot Compiling = iota
	CompileNever
	CompileAlways
)

// A compiler keeps a machine's generated code.
type compiler struct {
	cache     *native.Cache // made when first needed
	isRefused bool          // by the host, so all is interpreted
	compiled  []*block      // by their ID in the cache
	tlb       memory.TLB    // that the code is for
	private   native.Private

	// The links of returns hold for one CodeHash, as the entries of the table that they were made from do.
	returns     []native.Exit
	returnsHash uint64
}

// runNatively goes on from a block that has been paid for. It returns the operation at which the interpreter takes over, or nil after a halt.
func (m *Machine) runNatively(b *block) *uop.Op {
	f := &m.fast
	if b.heat = 0; !m.compile(b) {
		return b.ops
	}
	for code := b.code + native.BodyOffset; ; {
		m.calls.bound()
		exit, call := m.compiler.cache.Run(code, f.avoidsMore, f.codeHash == m.compiler.returnsHash)
		b = m.compiler.compiled[exit.Block]
		if f.block = b; exit.Op == native.BeforeBlock {
			f.halt = halt{kind: haltBefore}
			return nil
		}
		op := &b.unit.ops[exit.Op]
		if code = exit.Resume; code == 0 {
			m.linkCode(b, op, exit, call)
			return op
		}
		if !m.runComplex(op) {
			f.halt = halt{kind: haltWithin, inst: op.Inst}
			return nil
		}
		if m.compiler.tlb.Size != m.mem.TLB().Size {
			return following(op)
		}
	}
}

// linkCode spares the code an exit at a link that has been made, if what it leads to is compiled.
func (m *Machine) linkCode(from *block, op *uop.Op, exit, call *native.Exit) {
	c := &m.compiler
	switch {
	case exit.Edge != native.NoEdge:
		to := [...]*block{from.next[0], from.next[1], from.variant}[exit.Edge]
		if op.Code == uop.CallTo || op.Code == uop.JumpTo {
			to = m.cachedJump(m.slots[op.A], m.fast.codeHash^from.salt)
		}
		switch code := m.codeOf(to); {
		case code == 0:
		case exit.Edge != native.ToVariant && (from.unit.mayChange() || to.unit.mayChange()):
			c.link(exit, code, &m.guarded.exits)
		default:
			c.cache.Link(exit, code)
		}
	case op.Code == uop.Return:
		m.linkReturn(m.cachedJump(m.slots[op.A], m.fast.codeHash^returnSalt), call)
	case op.Code == uop.CallTo || op.Code == uop.JumpTo:
		if e := m.jumpEntry(m.slots[op.A], m.fast.codeHash^from.salt); e.Code == 0 {
			e.Code = m.codeOf((*block)(e.Block))
		}
	}
}

// linkReturn has the edge of a call, unless that is nil, lead to the block that is known to follow it.
func (m *Machine) linkReturn(to *block, call *native.Exit) {
	c := &m.compiler
	switch {
	case to == nil || to.code == 0:
	case c.returnsHash != m.fast.codeHash:
		c.unlink(&c.returns)
		c.unlink(&m.guarded.exits)
		c.returnsHash = m.fast.codeHash
	case call == nil:
	case to.unit.mayChange():
		c.link(call, to.code, &m.guarded.exits)
	default:
		c.link(call, to.code, &c.returns)
	}
}

// link makes a link that unlink can undo with the others of a list.
func (c *compiler) link(from *native.Exit, to native.Entry, list *[]native.Exit) {
	c.cache.Link(from, to)
	*list = append(*list, *from)
}

func (c *compiler) unlink(list *[]native.Exit) {
	for i := range *list {
		c.cache.Unlink(&(*list)[i])
	}
	*list = (*list)[:0]
}

// codeOf returns the code for what a link holds, or zero.
func (m *Machine) codeOf(link *block) native.Entry {
	c := &m.compiler
	if link == nil {
		return 0
	}
	if link.code == 0 && link.counter != nil && link.next[0].code != 0 {
		if link.code = c.cache.Counting(link.counter, link.next[0].code); link.code != 0 {
			c.compiled = append(c.compiled, link)
		} else {
			m.forgetCode()
		}
	}
	return link.code
}

// compile reports whether a block has code. It lays out after it the warm blocks that it most likely leads to.
func (m *Machine) compile(b *block) bool {
	c := &m.compiler
	if c.cache == nil && !m.startCompiling(b) {
		return false
	}
	if c.tlb.Size != m.mem.TLB().Size {
		m.forgetCode()
	}
	if b.code != 0 {
		return true
	}
	described, link := m.describe(b)
	if !c.cache.HasRoom(&described) {
		m.forgetCode()
		described, link = m.describe(b)
	}
	for b.code = c.cache.Add(&described); ; {
		if b.heat, c.compiled = 0, append(c.compiled, b); link == nil {
			return true
		}
		from, counter := b.unit, link.counter
		b = link.destination()
		switch described, link = m.describe(b); {
		case !c.cache.HasRoom(&described):
			return true
		case from.IR.Exit.Kind == ir.ExitCall || from.mayChange() || b.unit.mayChange(): // the link may be undone
			b.code = c.cache.Follow(&described)
		default:
			b.code = c.cache.Extend(counter, &described)
		}
	}
}

func (m *Machine) startCompiling(b *block) bool {
	c := &m.compiler
	if c.isRefused = c.isRefused || m.config.Compiling == CompileNever; !c.isRefused && (m.stats.Instructions >= firstCompiling || m.config.Compiling == CompileAlways) {
		var err error
		c.cache, err = native.New()
		c.isRefused = err != nil
	}
	if b.heat = hotRuns; c.isRefused {
		b.heat = math.MaxInt32
	}
	return c.cache != nil
}

// describe also returns the link that a block most likely goes on by, if what that leads to is warm and has no code.
func (m *Machine) describe(b *block) (described native.Block, likely *block) {
	described = native.Block{
		ID: int32(len(m.compiler.compiled)), IR: b.unit.IR, Ops: b.unit.ops, Salt: b.salt, Target: b.unit.target,
		Touched: &b.touched, IsWatched: b.reports || b.demands.Has(attention), Last: native.NoEdge,
	}
	last := b.unit.ops[len(b.unit.ops)-1].Code
	if (last == uop.CallTo || last == uop.JumpTo) && b.targets == 1 {
		described.Target = b.usual
	}
	links, usual := b.next, native.Edge(bv.Bool(b.bias > 0 || last == uop.Jump))
	switch {
	case last == uop.Call || last == uop.CallTo:
		links, usual = [2]*block{m.cachedJump(b.end, m.fast.codeHash^returnSalt)}, native.ToEnd
	case last > uop.Call:
		return described, nil
	}
	// Of two jumps the first is the cheaper one, unless the second can be left out.
	for _, described.Last = range [...]native.Edge{usual, usual ^ 1} {
		if link := links[described.Last]; link != nil && link.destination() != b && link.destination().isWarm() {
			return described, link
		}
	}
	return described, nil
}

func (b *block) isWarm() bool {
	return b.code == 0 && b.heat < hotRuns*3/4 && !b.demands.Has(attention)
}

// forgetCode empties the cache, and readies it for the machine as it now is.
func (m *Machine) forgetCode() {
	c := &m.compiler
	if c.cache == nil {
		return
	}
	for _, b := range c.compiled {
		b.code, b.heat, b.bias = 0, m.firstHeat(), 0
	}
	c.compiled, c.tlb, c.returns, m.guarded.exits = nil, m.mem.TLB(), nil, nil
	m.widenJumps()
	c.cache.Reset(native.Layout{
		Slots: &m.slots, Arguments: &m.fast.arguments, Budget: &m.fast.budget, Avoid: &m.fast.avoid, Private: &c.private,
		Calls: &m.calls.recent, Jumps: &m.jumps, CodeHash: &m.fast.codeHash, TLB: c.tlb,
	})
}

func (m *Machine) firstHeat() int32 {
	if m.config.Compiling == CompileAlways {
		return 0
	}
	return hotRuns
}
