package redundant

import (
	"bytes"
	"debug/elf"
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
)

// code is what is known of the program without running it. Only its own module is analysed:
// in a library, every branch with a side that was not taken is relevant.
type code struct {
	program *guest.Program
	module  *guest.Module
	graph   *cfg.Graph
	effects *effects.Analysis // nil if the program is too large, or if nothing may be assumed

	constant       interval.Set[uint64] // memory that has a single value on all paths, and so need not be compared
	postDominators map[*cfg.Function]*postDominatorTree
	footprints     map[*cfg.Block]*footprint
	spans          map[*ir.Block][]span
	regions        map[*cfg.Block]*region
	straight       map[*machine.Unit]*effects.Set
	blocks         map[uint64]*cfg.Block // by any address of a run
}

// A region is the code from a branch up to where its sides meet again, or a call up to its return.
type region struct {
	head, join *cfg.Block
	blocks     []*cfg.Block // none for a call
	hasCalls   bool
	effects    func() []*effects.Set
}

func newCode(program *guest.Program, mostBlocks int) *code {
	main := program.Main()
	c := &code{
		program: program, module: main, graph: main.Graph(), constant: constantMemory(program),
		postDominators: map[*cfg.Function]*postDominatorTree{}, regions: map[*cfg.Block]*region{},
		footprints: map[*cfg.Block]*footprint{}, spans: map[*ir.Block][]span{},
		straight: map[*machine.Unit]*effects.Set{}, blocks: map[uint64]*cfg.Block{},
	}
	if len(c.graph.Blocks) <= mostBlocks {
		c.effects = effects.New(c.graph)
	}
	return c
}

// constantMemory returns the files' read-only segments, unless the program may make them writable.
func constantMemory(program *guest.Program) (constant interval.Set[uint64]) {
	main := program.Main()
	if len(main.File.Lookup("mprotect")) > 0 || slices.ContainsFunc(main.Graph().Blocks, func(b *cfg.Block) bool { return b.Import == "mprotect" }) {
		return nil
	}
	for _, m := range program.Modules() {
		for _, s := range m.File.Segments {
			if s.Flags&elf.PF_W == 0 {
				constant.Add(interval.Of(m.Bias+s.Addr, m.Bias+s.Addr+s.MemSize))
			}
		}
	}
	return constant
}

// keepsConstants reports whether the memory that is taken to be constant has never been writable in a state.
func (c *code) keepsConstants(mappings []memory.Region) bool {
	return !slices.ContainsFunc(mappings, func(m memory.Region) bool {
		return m.WasWritable() && c.constant.Meets(m.Start, m.End-m.Start)
	})
}

// blockAt returns the program's own block that holds an address of a run, or nil.
func (c *code) blockAt(addr uint64) *cfg.Block {
	if !c.module.Holds(addr) {
		return nil
	}
	b, known := c.blocks[addr]
	if !known {
		b = c.graph.BlockAt(addr - c.module.Bias)
		c.blocks[addr] = b
	}
	return b
}

func (c *code) blockEndedBy(u *machine.Unit) *cfg.Block {
	last := u.IR.Last()
	if b := c.blockAt(last); b != nil && b.Last == last-c.module.Bias {
		return b
	}
	return nil
}

// callBefore returns the call that pushes a return address, or nil.
func (c *code) callBefore(returnTo uint64) *cfg.Block {
	if b := c.blockAt(returnTo - 1); b != nil && b.Kind == cfg.Call && b.Addr+b.Size == returnTo-c.module.Bias {
		return b
	}
	return nil
}

// joinAt returns the block at an address of a run, if some region ends there.
func (c *code) joinAt(addr uint64) *cfg.Block {
	if b := c.blockAt(addr); b != nil && b.Addr == addr-c.module.Bias && c.postDominatorsOf(b.Function).isJoin[b.Position] {
		return b
	}
	return nil
}

func (c *code) startsBlock(addr uint64) bool {
	b := c.blockAt(addr)
	return b != nil && b.Addr == addr-c.module.Bias
}

// hasSyscall reports whether a block may enter the kernel by itself.
func (c *code) hasSyscall(b *cfg.Block) bool {
	syscall := []byte{0x0f, 0x05}
	text, _ := c.graph.File.Bytes(b.Addr, b.Size)
	return bytes.Contains(text, syscall) &&
		slices.ContainsFunc(c.graph.Instructions(b), func(addr uint64) bool { return bytes.HasPrefix(text[addr-b.Addr:], syscall) })
}

// regionOf returns the region that starts at the end of a block, or nil.
func (c *code) regionOf(b *cfg.Block) *region {
	r, known := c.regions[b]
	if !known && c.effects != nil {
		switch b.Kind {
		case cfg.Call:
			r = c.callRegion(b)
		case cfg.Branch, cfg.Switch:
			r = c.branchRegion(b)
		}
		c.regions[b] = r
	}
	return r
}

func (c *code) callRegion(b *cfg.Block) *region {
	next := continuation(b)
	if next == nil {
		return nil
	}
	return &region{head: b, join: next, hasCalls: true, effects: sync.OnceValue(func() []*effects.Set {
		if b.Callee == nil {
			return []*effects.Set{c.effects.Until(b, next)}
		}
		return []*effects.Set{c.effects.InCaller(c.effects.OfFunction(b.Callee), b)}
	})}
}

// continuation returns the block that a call returns to, or nil.
func continuation(call *cfg.Block) *cfg.Block {
	if len(call.Succs) > 0 && call.Succs[0].Addr == call.Addr+call.Size {
		return call.Succs[0]
	}
	return nil
}

func (c *code) branchRegion(b *cfg.Block) *region {
	r := &region{head: b, join: c.postDominatorsOf(b.Function).next[b.Position]}
	if r.join == nil {
		return nil
	}
	if _, isSteady := c.effects.FrameOffset(r.join.Addr); !isSteady {
		return nil
	}
	seen := map[*cfg.Block]bool{r.join: true}
	for todo := slices.Clone(b.Succs); len(todo) > 0; {
		next := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[next] {
			continue
		}
		if returns(next) {
			return nil
		}
		seen[next], r.blocks, todo = true, append(r.blocks, next), append(todo, next.Succs...)
		r.hasCalls = r.hasCalls || next.Kind == cfg.Call
	}
	r.effects = sync.OnceValue(func() (sets []*effects.Set) {
		for _, side := range b.Succs {
			if side != r.join {
				sets = append(sets, c.effects.Until(side, r.join))
			}
		}
		return sets
	})
	return r
}

// returns reports whether a block may leave its function for the caller.
func returns(b *cfg.Block) bool {
	return b.Kind == cfg.Return || b.Kind == cfg.TailCall && (b.Callee == nil || b.Callee.Returns) || b.Kind != cfg.Call && b.Unresolved
}

// effectsOfStraight returns effects that include those of a unit's stores, or nil.
func (c *code) effectsOfStraight(u *machine.Unit) *effects.Set {
	set, known := c.straight[u]
	if b := c.blockAt(u.IR.Addr()); !known && c.effects != nil && b != nil && len(b.Succs) > 0 && b.Succs[0] != b && u.IR.End-c.module.Bias <= b.Addr+b.Size {
		if set = c.effects.Until(b, b.Succs[0]); !set.Arrives {
			set = nil
		}
		c.straight[u] = set
	}
	return set
}
