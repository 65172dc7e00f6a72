package machine

import (
	"math"
	"unsafe"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/native"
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
}

// runNatively goes on from a block that has been paid for. It returns the operation at which the interpreter takes over, or nil after a halt.
func (m *Machine) runNatively(b *block) *uop.Op {
	f := &m.fast
	if b.heat = 0; !m.compile(b) {
		return b.ops
	}
	for code := b.code + native.BodyOffset; ; {
		exit := m.compiler.cache.Run(code, f.avoidsMore)
		b = m.compiler.compiled[exit.Block]
		if f.block = b; exit.Op == native.BeforeBlock {
			f.halt = halt{kind: haltBefore}
			return nil
		}
		op := &b.unit.ops[exit.Op]
		if code = exit.Resume; code == 0 {
			m.linkCode(b, op, exit)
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
func (m *Machine) linkCode(from *block, op *uop.Op, exit *native.Exit) {
	c := &m.compiler
	if exit.Edge != native.NoEdge {
		to := [...]*block{from.next[0], from.next[1], from.variant}[exit.Edge]
		if code := c.codeOf(to); code != 0 {
			if c.cache.Link(exit, code); exit.Edge != native.ToVariant && (from.unit.mayChange() || to.unit.mayChange()) {
				m.guarded.exits = append(m.guarded.exits, *exit)
			}
		}
	} else if op.Code >= uop.CallTo && op.Code <= uop.Return {
		if e := m.jumpEntry(m.slots[op.A], m.fast.codeHash^from.salt); e.Code == 0 {
			e.Code = c.codeOf((*block)(e.Block))
		}
	}
}

// codeOf returns the code for what a link holds, or zero.
func (c *compiler) codeOf(link *block) native.Entry {
	if link == nil {
		return 0
	}
	if link.code == 0 && link.counter != nil && link.next[0].code != 0 {
		if link.code = c.cache.Counting(link.counter, link.next[0].code); link.code != 0 {
			c.compiled = append(c.compiled, link)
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
	described := c.describe(b)
	if !c.cache.HasRoom(&described) {
		m.forgetCode()
		described = c.describe(b)
	}
	for b.code = c.cache.Add(&described); ; {
		if b.heat, c.compiled = 0, append(c.compiled, b); described.Likely == native.NoEdge {
			return true
		}
		link := b.next[described.Likely]
		b = link.destination()
		if described = c.describe(b); !c.cache.HasRoom(&described) {
			return true
		}
		b.code = c.cache.Extend(link.counter, &described)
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

func (c *compiler) describe(b *block) native.Block {
	described := native.Block{
		ID: int32(len(c.compiled)), IR: b.unit.IR, Ops: b.unit.ops, Salt: b.salt, Target: b.unit.target,
		Touched: &b.touched, IsWatched: b.reports || b.demands.Has(attention), Likely: native.NoEdge,
	}
	if b.unit.ops[len(b.unit.ops)-1].Code > uop.Call || b.unit.mayChange() {
		return described
	}
	coolest := int32(hotRuns * 3 / 4)
	for edge, next := range b.next {
		if next == nil {
			continue
		}
		if next = next.destination(); next != b && next.code == 0 && next.heat < coolest && !next.demands.Has(attention) && !next.unit.mayChange() {
			described.Likely, coolest = native.Edge(edge), next.heat
		}
	}
	return described
}

// forgetCode empties the cache, and readies it for the machine as it now is.
func (m *Machine) forgetCode() {
	c := &m.compiler
	if c.cache == nil {
		return
	}
	for _, b := range c.compiled {
		b.code = 0
	}
	c.compiled, c.tlb, m.guarded.exits = nil, m.mem.TLB(), nil
	m.widenJumps()
	m.calls.reserve()
	c.cache.Reset(native.Layout{
		Slots: &m.slots, Arguments: &m.fast.arguments, Budget: &m.fast.budget, Avoid: &m.fast.avoid, Private: &c.private,
		Calls: &m.calls.recent, OpenCalls: &m.calls.open, OlderCall: unsafe.Pointer(&m.calls.older), OlderSP: unsafe.Offsetof(Frame{}.SP),
		Jumps: &m.jumps, CodeHash: &m.fast.codeHash, TLB: c.tlb,
	})
}

func (m *Machine) firstHeat() int32 {
	if m.config.Compiling == CompileAlways {
		return 0
	}
	return hotRuns
}
