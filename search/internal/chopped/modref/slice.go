package modref

import (
	"slices"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/lift/ir"
)

// A Slice says what a recovery passes over. It must not be changed.
type Slice struct {
	// Passes takes the address of a call or branch instruction to where the run goes on in place of executing it.
	Passes map[uint64]uint64
	// Size counts the instructions that may still run, and Whole those of the function and its callees.
	Size, Whole int
	// Work is what finding it cost, in the units of Machine.Work.
	Work uint64
}

// Slice returns the part of a call that gives a location its value. Locations that the same stores reach share one.
func (a *Analysis) Slice(e *Effects, wanted Location) *Slice {
	if e.solution == nil {
		return &Slice{}
	}
	if slice, ok := e.slices.Load(wanted); ok {
		return slice.(*Slice)
	}
	places := e.placesOf(wanted)
	var stores []*access
	key := []byte{0}
	if wanted.Result {
		key[0] = 1
	}
	for i, access := range e.solution.accesses {
		if access.writes && slices.ContainsFunc(places, access.touches) {
			stores, key = append(stores, access), append(key, byte(i), byte(i>>8), byte(i>>16))
		}
	}
	slice, ok := e.slices.Load(string(key))
	if !ok {
		slice, _ = e.slices.LoadOrStore(string(key), e.solution.slice(stores, wanted.Result))
	}
	e.slices.Store(wanted, slice)
	return slice.(*Slice)
}

func (e *Effects) placesOf(wanted Location) (places []place) {
	whole := func(o object) { places = append(places, place{o, anywhere()}) }
	if wanted.Kernel {
		whole(object{kind: kernel})
	}
	r := wanted.Memory
	if r.IsEmpty() {
		return places
	}
	places = append(places, place{span: spanOf(r)})
	inOlder := e.solution.arenas.Meets(r.Start, r.End-r.Start)
	inFresh := !e.Writes.Covers(r.Start, r.End-r.Start)
	for _, a := range e.solution.accesses {
		for _, p := range a.places {
			inArena := inOlder && p.kind == older || inFresh && (p.kind == fresh || p.kind == allocator)
			if inArena && !slices.Contains(places, place{p.object, anywhere()}) {
				whole(p.object)
			}
		}
	}
	return places
}

func (a *access) touches(p place) bool {
	return slices.ContainsFunc(a.places, func(own place) bool { return own.object == p.object && own.meets(p.span) })
}

// A point is a block of an instance.
type point struct {
	*instance
	block *cfg.Block
}

// A slicer works out three things that feed each other. A block runs if the sliced call can get to it. A block is
// essential if it must not be passed over, so the branches and calls that lead to it are kept. A value is needed
// if it must be right: what runs needs its addresses and its kept branches' conditions, whatever else it computes.
type slicer struct {
	*solution
	reads  map[site][]*access
	stores map[object][]*access

	runs, essential, kept map[point]bool
	neededValues          map[site]bool
	neededRegisters       map[registerAt]bool
	neededPlaces          map[place]bool
	neededResults         map[registerAt]bool
	neededArguments       map[*instance][]ir.Reg
	work                  []func()
}

func (s *solution) slice(stores []*access, wantsResult bool) *Slice {
	c := &slicer{
		solution: s, reads: map[site][]*access{}, stores: map[object][]*access{},
		runs: map[point]bool{}, essential: map[point]bool{}, kept: map[point]bool{},
		neededValues: map[site]bool{}, neededRegisters: map[registerAt]bool{},
		neededPlaces: map[place]bool{}, neededResults: map[registerAt]bool{}, neededArguments: map[*instance][]ir.Reg{},
	}
	for _, a := range s.accesses {
		if !a.writes {
			c.reads[a.site] = append(c.reads[a.site], a)
			continue
		}
		for _, p := range a.places {
			if list := c.stores[p.object]; len(list) == 0 || list[len(list)-1] != a {
				c.stores[p.object] = append(list, a)
			}
		}
	}
	c.run(point{s.root, s.root.Entry})
	for _, a := range stores {
		c.need(a.site)
	}
	if wantsResult {
		for _, r := range ResultRegisters() {
			c.needResult(s.root, r)
		}
	}
	for ; len(c.work) > 0; c.work = c.work[1:] {
		c.work[0]()
	}
	return c.result()
}

// once queues a step the first time that its key is added to a set.
func once[K comparable](c *slicer, set map[K]bool, key K, step func()) {
	if !set[key] {
		set[key] = true
		c.work = append(c.work, step)
	}
}

// resumption returns the block at which a run can go on without the call or branch that ends p, or nil.
func (p point) resumption() *cfg.Block {
	d := p.detail(p.block)
	switch p.block.Kind {
	case cfg.Call:
		return p.block.Succs[0]
	case cfg.Branch, cfg.Switch:
		join := p.PostDominators()[p.block.Position]
		if join != nil && d.Exit.IsExact(effects.Frame) && p.detail(join).SP == d.Exit {
			return join
		}
	}
	return nil
}

func (c *slicer) run(p point) {
	if !p.detail(p.block).Arrives {
		c.runs[p] = true
		return
	}
	once(c, c.runs, p, func() {
		c.needToRun(p)
		if next := p.resumption(); next != nil {
			c.run(point{p.instance, next})
		} else {
			c.follow(p)
		}
	})
}

// follow makes the last instruction of a block that runs do what it says.
func (c *slicer) follow(p point) {
	once(c, c.kept, p, func() {
		c.needExit(p)
		for _, next := range p.block.Succs {
			c.run(point{p.instance, next})
		}
		for _, callee := range p.callees[p.block] {
			c.run(point{callee, callee.Entry})
		}
	})
}

// keep makes sure that the last instruction of a block takes effect whenever the whole call would execute it.
func (c *slicer) keep(p point) {
	c.reach(p)
	c.follow(p)
}

// reach makes a block essential.
func (c *slicer) reach(p point) {
	once(c, c.essential, p, func() {
		c.run(p)
		for _, branch := range p.ControlDependence()[p.block.Position] {
			if p.detail(branch).Arrives {
				c.keep(point{p.instance, branch})
			}
		}
		for _, caller := range p.callers {
			c.keep(point{caller.instance, caller.block})
		}
	})
}

func (c *slicer) result() *Slice {
	slice := &Slice{Passes: map[uint64]uint64{}, Work: workPerNeed * uint64(len(c.neededValues)+len(c.neededRegisters))}
	for _, in := range c.instances {
		for _, b := range in.Blocks {
			p := point{in, b}
			if slice.Whole += b.Count; !c.runs[p] {
				continue
			}
			if slice.Size += b.Count; !c.kept[p] && in.detail(b).Arrives {
				slice.Passes[in.module.Bias+b.Last] = in.module.Bias + p.resumption().Addr
			}
		}
	}
	return slice
}
