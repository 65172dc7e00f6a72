package memcheck

import (
	"maps"
	"math/bits"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
)

// A Suspicion is a heap error that a screened run seems to make. Only a run with all checks can tell.
type Suspicion struct {
	PC, Caller uint64
	// IsPartial says that the access began in bounds, as a harmless wide read does.
	IsPartial bool
	// IsAfter and IsBefore say that it is within the RedZone of a block.
	IsAfter, IsBefore bool
	// Damages says that the real allocator might not survive it.
	Damages bool
}

// The heap of a screened run. Its first word holds how much has been used. Each block follows a header
// with its size and its capacity, which is zero once it is freed.
const (
	screenStart, screenEnd = 0x3000_0000_0000, 0x3100_0000_0000
	screenGap, headerSize  = 48, 16
	// screenRoom is how much a run gets there. The real allocator serves the rest, since it reuses memory.
	screenRoom = 16 << 20
)

// A screen stands in for malloc and free, at less than their cost. It keeps no record, and reuses no memory.
type screen struct {
	*Checker
	suspect    func(Suspicion)
	readsAhead map[uint64]bool // by instruction
}

// Screen returns the configuration of a machine for many concrete runs, which tells suspect of what may be
// heap errors. The machine must run its states from their start. It checks nothing unless the allocator is glibc's.
func (c *Checker) Screen(config machine.Config, suspect func(Suspicion)) machine.Config {
	s := &screen{c, suspect, map[uint64]bool{}}
	hooks := map[machine.Site][]machine.Hook{}
	maps.Copy(hooks, config.Hooks)
	for site, f := range c.Allocator {
		if !c.Runtime[site.Path] || len(c.AllocatorCode) == 0 {
			return config // an entry that we do not know would be given our blocks
		}
		addHook(hooks, site, func(m *machine.Machine) { s.serve(m, f) })
	}
	config.Hooks, config.Guard = hooks, s
	return config
}

func word(mem *memory.MMU, addr uint64) uint64 {
	v, _ := mem.Load(addr, 8)
	return v.Bits
}

// serve leaves to the real allocator what it does not return from.
func (s *screen) serve(m *machine.Machine, f Function) {
	const typicalInstructions = 100
	mem, first, second := m.Memory(), m.Witnessed(m.Reg(ir.RDI)), m.Witnessed(m.Reg(ir.RSI))
	var result uint64
	switch isOurs := screenStart <= first && first < screenEnd; {
	case f == Malloc:
		result = placeIfRoom(mem, 1, first)
	case f == Calloc:
		result = placeIfRoom(mem, first, second)
	case f == Realloc && first == 0:
		result = placeIfRoom(mem, 1, second)
	case isOurs && (f == Free || f == Realloc || f == UsableSize):
		m.Charge(typicalInstructions)
		m.Return(memory.Concrete(s.change(m, f, first, second)))
		return
	}
	if result != 0 {
		m.Charge(typicalInstructions)
		m.Return(memory.Concrete(result))
	}
}

func placeIfRoom(mem *memory.MMU, count, unit uint64) uint64 {
	if excess, size := bits.Mul64(count, unit); excess == 0 && size < screenRoom && word(mem, screenStart) < screenRoom {
		return place(mem, size, size)
	}
	return 0
}

// MapScreenedHeap makes sure that a space has that heap, and returns how much of it is used. It is cheaper done once, before many runs.
func MapScreenedHeap(mem *memory.MMU) (used uint64) {
	if used = word(mem, screenStart); used != 0 {
		return used
	}
	mem.Map(memory.Region{Start: screenStart, End: screenEnd, Perm: memory.Read | memory.Write, Name: memory.SparseName})
	mem.SetLedger(new(ledger))
	mem.Forbid(screenStart, screenGap)
	mem.Store(screenStart, 8, memory.Concrete(screenGap))
	return screenGap
}

func place(mem *memory.MMU, size, capacity uint64) (start uint64) {
	const alignment = 16
	used := MapScreenedHeap(mem)
	start, capacity = screenStart+used, (max(capacity, 1)+alignment-1)&^(alignment-1)
	mem.Store(screenStart, 8, memory.Concrete(used+capacity+screenGap))
	mem.Store(start-headerSize, 8, memory.Concrete(size))
	mem.Store(start-headerSize/2, 8, memory.Concrete(capacity))
	mem.Forbid(start+size, min(capacity-size, alignment)+screenGap)
	return start
}

// change performs a call on one of our blocks.
func (s *screen) change(m *machine.Machine, f Function, start, wanted uint64) (result uint64) {
	const mostForbidden, mostMoved = 1024, 4096
	mem := m.Memory()
	size, capacity := word(mem, start-headerSize), word(mem, start-headerSize/2)
	switch {
	case capacity == 0 || size > capacity || capacity > 2*world.MaxAddresses:
		s.note(m, Suspicion{Damages: true})
		return 0
	case f == UsableSize:
		return size
	case f == Realloc && wanted >= world.MaxAddresses:
		return 0
	case f == Realloc && wanted > 0 && wanted <= capacity && (size > mostMoved || word(mem, screenStart) >= screenRoom):
		mem.Allow(start, wanted)
		mem.Forbid(start+wanted, min(capacity-wanted, headerSize)+screenGap)
		mem.Store(start-headerSize, 8, memory.Concrete(wanted))
		return start
	case f == Realloc && wanted > 0:
		result = place(mem, wanted, 2*wanted) // or a block that grows in small steps would use up all memory
		content, _ := mem.Read(start, min(size, wanted))
		mem.Write(result, content)
	}
	mem.Store(start-headerSize/2, 8, memory.Concrete(0))
	mem.Forbid(start, min(size, mostForbidden))
	return result
}

func (s *screen) note(m *machine.Machine, suspicion Suspicion) {
	if suspicion.PC = m.PC(); m.CallStack() != nil {
		suspicion.Caller = m.CallStack().Return
	}
	s.suspect(suspicion)
}

// Access implements machine.Guard.
func (s *screen) Access(m *machine.Machine, addr, _ uint64, access memory.Perm) {
	if mem := m.Memory(); mem.RegionAt(addr) != nil && (access != memory.Read || !s.mayReadAhead(m)) {
		s.note(m, Suspicion{
			IsPartial: !mem.IsForbidden(addr, 1), IsAfter: !mem.IsForbidden(addr-RedZone, 1), IsBefore: !mem.IsForbidden(addr+RedZone, 1),
			Damages: access != memory.Read,
		})
	}
}

// mayReadAhead holds in the C library, but for those string functions that stay in bounds. Each is taken to last until the next.
func (s *screen) mayReadAhead(m *machine.Machine) bool {
	may, isKnown := s.readsAhead[m.PC()]
	if !isKnown {
		site, nearest := m.SiteOf(m.PC()), uint64(0)
		may = s.Runtime[site.Path]
		for entry, r := range s.Routines {
			if entry.Path == site.Path && nearest < entry.Offset && entry.Offset <= site.Offset {
				nearest, may = entry.Offset, r.ReadsAhead()
			}
		}
		s.readsAhead[m.PC()] = may
	}
	return may
}

// Transfer implements machine.Guard.
func (s *screen) Transfer(m *machine.Machine, _, _ uint64, access memory.Perm) {
	s.note(m, Suspicion{Damages: access != memory.Read})
}

// ObjectNear implements machine.Guard. A concrete run has no use for it.
func (*screen) ObjectNear(*machine.Machine, uint64) (machine.Object, bool) {
	return machine.Object{}, false
}
