package machine

import (
	"unsafe"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/native"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// attention is a register that no code uses and that the fast path takes to be
// symbolic. A block claims to touch it in order to be left to the dispatcher.
const attention ir.Reg = 63

// A block is one machine's view of a Unit. Links are per machine because a
// missing link is how an edge gets reported: an observer costs nothing once it
// has seen enough.
type block struct {
	ops     *uop.Op
	touched uop.RegSet
	count   int64
	next    [2]*block // at the end, and at the direct target
	heat    int32     // counts down to the run at which it is compiled, and then stays at zero
	bias    int32     // how much oftener the interpreter has taken its branch than not
	code    native.Entry
	// counter is set only in a stand-in, which a link holds in place of the block next[0].
	counter *uint32

	addr uint64
	end  uint64
	salt uint64 // tells this block's indirect edges from others'
	// usual is the latest target of a computed jump, and targets says how often that has changed.
	usual, targets uint64
	variant        *block // the same code for another setting
	hooks          []Hook
	demands        uop.RegSet // touched, unless it is held back
	unit           *Unit

	reports bool // its conditions
	looks   int  // how many more times it is held back from the fast path to do so

	warmth warmth
}

// The entries of the cache of computed jumps, at first and once there is generated code.
const fewJumps, manyJumps = 1 << 12, 1 << 15

// Salts of the look-ups that belong to no one block.
const (
	returnSalt  = 0
	restartSalt = 0x9e3779b97f4a7c15
)

type linker struct {
	blocks  []*block // by unit
	jumps   []native.Jump
	guarded guardedLinks

	lookedAt []*block // those that have spent a look
}

func newLinker() linker { return linker{jumps: make([]native.Jump, fewJumps)} }

func (l *linker) jumpEntry(addr, key uint64) *native.Jump {
	return (*native.Jump)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(l.jumps)), uintptr(addr^key)&uintptr(len(l.jumps)-1)*unsafe.Sizeof(native.Jump{})))
}

// cachedJump returns the block that is known to be at addr, or nil.
func (l *linker) cachedJump(addr, key uint64) *block {
	if e := l.jumpEntry(addr, key); e.Addr == addr && e.Key == key {
		return (*block)(e.Block)
	}
	return nil
}

func (m *Machine) cacheJump(key uint64, to *block) {
	const mostGuarded = 1 << 20 // entries that keep evicting one another would be listed without end
	if len(m.guarded.jumps) == mostGuarded {
		m.undoGuardedLinks()
	}
	jump := native.Jump{Addr: to.addr, Key: key, Code: to.code, Block: unsafe.Pointer(to)}
	if *m.jumpEntry(to.addr, key) = jump; to.unit.mayChange() {
		m.guarded.jumps = append(m.guarded.jumps, jump)
	}
}

// widenJumps also makes the entries forget their code.
func (l *linker) widenJumps() {
	old := l.jumps
	l.jumps = make([]native.Jump, manyJumps)
	for _, e := range old {
		if e.Code = 0; e.Block != nil {
			*l.jumpEntry(e.Addr, e.Key) = e
		}
	}
}

// Relink forgets which edges the observer has seen.
func (m *Machine) Relink() {
	m.linker = newLinker()
	m.forgetCode()
}

func (m *Machine) blockOf(u *Unit) *block {
	if u.id >= len(m.blocks) {
		m.blocks = append(m.blocks, make([]*block, u.id+1-len(m.blocks))...)
	}
	if b := m.blocks[u.id]; b != nil {
		return b
	}
	b := &block{
		demands: u.touched, count: int64(len(u.IR.Insts)), addr: u.IR.Addr(), end: u.IR.End,
		hooks: m.config.Hooks[u.Site], unit: u, heat: m.firstHeat(),
	}
	if u.IR.Exit.Kind != ir.ExitReturn {
		b.salt = b.end * restartSalt
	}
	if u.ops != nil {
		b.ops = &u.ops[0]
	}
	if u.ops == nil || b.hooks != nil {
		b.demands.Add(attention)
	}
	m.offerBlock(b)
	b.touched = b.demands
	m.watchConditions(b)
	m.blocks[u.id] = b
	return b
}

// fetch returns the block at PC. If there is none it faults, and returns nil.
func (m *Machine) fetch() *block {
	key := m.mem.CodeHash() ^ restartSalt
	if b := m.cachedJump(m.pc, key); b != nil {
		return b
	}
	b := m.translate()
	if b != nil {
		m.cacheJump(key, b)
	}
	return b
}

func (m *Machine) translate() *block {
	if m.calling && m.pc == callReturn {
		m.Pause()
		return nil
	}
	r := m.mem.RegionAt(m.pc)
	if r == nil || !r.Allows(memory.Execute) {
		m.fault(Fault{Kind: ir.FaultPage, Addr: m.pc, Access: memory.Execute})
		return nil
	}
	u, gap := m.config.Code.unitAt(m.mem, r, m.pc, m.setting())
	if u == nil {
		m.Abandon(gap)
		return nil
	}
	return m.blockOf(u)
}

// specialise returns the variant of b that suits the current setting, or nil if the path has ended.
func (m *Machine) specialise(b *block) *block {
	if b != nil && b.unit.mayChange() {
		b = m.fetch() // a hook may have changed it
	}
	for b != nil && b.unit.isSpecialised() && !b.unit.suits(m.setting()) {
		if b.variant == nil {
			lifted := m.translate()
			if lifted == nil {
				return nil
			}
			variant := *lifted // a copy, since the unit's own block may head a chain that leads back here
			variant.variant, variant.next, variant.code, variant.heat = nil, [2]*block{}, 0, m.firstHeat()
			m.watchConditions(&variant)
			b.variant = &variant
		}
		m.spendLook(b) // or it would stand in its variants' way for ever
		b = b.variant
	}
	return b
}

// cross returns the block at PC, which control has reached from the given one
// (or from nil), and reports the edge unless it is linked.
func (m *Machine) cross(from *block) *block {
	var link **block
	var source *Unit
	key := m.mem.CodeHash() ^ returnSalt
	if from != nil {
		source, key = from.unit, m.mem.CodeHash()^from.salt
		if link = from.directLink(m.pc); link != nil && *link != nil {
			return (*link).follow()
		}
	}
	if b := m.cachedJump(m.pc, key); b != nil && link == nil {
		return b.follow()
	}
	b := m.fetch()
	if b == nil || m.config.Observer != nil && m.config.Observer.Edge(m, source, b.unit) {
		return b
	}
	switch {
	case b.unit.mayChange() && m.cachedJump(m.pc, m.mem.CodeHash()^restartSalt) != b: // the observer has ended its guard
	case link == nil:
		from.noteTarget(b.addr)
		m.cacheJump(key, m.counted(source, b))
	case source.mayChange() || b.unit.mayChange():
		*link, m.guarded.direct = m.counted(source, b), append(m.guarded.direct, link)
	case source.image == b.unit.image:
		*link = m.counted(source, b)
	}
	return b
}

func (b *block) noteTarget(addr uint64) {
	if b != nil && b.usual != addr {
		b.usual, b.targets = addr, b.targets+1
	}
}

// counted returns what a link to a block is to hold.
func (m *Machine) counted(from *Unit, to *block) *block {
	if m.config.Counter != nil && from != nil && from.IsChoice() {
		if counter := m.config.Counter(from, to.unit); counter != nil {
			return &block{counter: counter, next: [2]*block{to}, addr: to.addr, unit: to.unit}
		}
	}
	return to
}

// destination returns the block that a link leads to.
func (b *block) destination() *block {
	if b.counter != nil {
		return b.next[0]
	}
	return b
}

// follow is destination for a link that is taken.
func (b *block) follow() *block {
	if b.counter != nil {
		*b.counter++
		return b.next[0]
	}
	return b
}

func (b *block) directLink(to uint64) **block {
	switch kind := b.unit.IR.Exit.Kind; {
	case kind <= ir.ExitCall && to == b.unit.target:
		return &b.next[1]
	case to == b.end && (kind == ir.ExitBranch || kind > ir.ExitReturn):
		return &b.next[0]
	}
	return nil
}
