package modref

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/lift/ir"
)

// A solution is what a call may run, and what each part of that may touch.
type solution struct {
	root      *instance
	instances []*instance
	accesses  []*access
	arenas    Ranges // of earlier calls

	allocations map[uint64]bool // the ids of its fresh objects
	usesStreams bool
	returned    []pointer
	left        []leftPointer
}

// An instance is a function in a solution. All its calls share it.
type instance struct {
	*function
	holders []holder // by node
	callers []site
	callees map[*cfg.Block][]*instance
	library map[position][]*effects.Call
}

// A site is a position in an instance.
type site struct {
	*instance
	position
}

// An access is what a statement or a library call reads, or what it writes.
type access struct {
	site
	writes   bool
	anything bool
	places   []place

	through source // the solver turns these into places
	bytes   span
}

func (in *instance) source(t term) source {
	if t.node == 0 {
		return source{}
	}
	return source{&in.holders[t.node], t.moved}
}

func (s *solver) instanceOf(f *function) *instance {
	if i := slices.IndexFunc(s.instances, func(in *instance) bool { return in.function == f }); i >= 0 {
		return s.instances[i]
	}
	in := &instance{
		function: f, holders: make([]holder, f.nodes+1),
		callees: map[*cfg.Block][]*instance{}, library: map[position][]*effects.Call{},
	}
	s.instances = append(s.instances, in)
	s.steps += int(f.nodes)
	if s.doubt = cmp.Or(s.doubt, f.doubt); s.doubt != "" {
		return in
	}
	for _, a := range slices.SortedFunc(maps.Keys(f.seeds), func(x, y anchor) int { return int(f.seeds[x] - f.seeds[y]) }) {
		if h := &in.holders[f.seeds[a]]; a.kind == thread {
			s.addRegister(h, ir.FSBase)
		} else {
			s.add(h, pointer{anchor: a})
		}
	}
	for _, flow := range f.flows {
		s.flow(in.source(flow.from), &in.holders[flow.to])
	}
	for _, t := range f.transfers {
		s.transfer(site{in, t.position}, t.writes, in.source(t.pointer), span{0, t.size - 1}, in.source(t.value))
	}
	for i := range f.calls {
		s.link(in, &f.calls[i])
	}
	return in
}

// transfer records an access, which stores value or loads into its holder.
func (s *solver) transfer(at site, writes bool, through source, bytes span, value source) {
	s.accesses = append(s.accesses, &access{site: at, writes: writes, through: through, bytes: bytes})
	s.move(writes, through, bytes, value)
}

func (s *solver) move(writes bool, through source, bytes span, value source) {
	if value.holder == nil {
		return
	}
	linked := map[*holder]bool{}
	s.each(through, func(p pointer) {
		s.steps++
		h := s.cellAt(s.placeOf(p, bytes), writes)
		if linked[h] {
			return
		}
		if linked[h] = true; writes {
			s.flow(value, h)
		} else {
			s.flow(source{holder: h}, value.holder)
		}
	})
}

func (s *solver) link(in *instance, c *call) {
	d, a := in.detail(c.block), s.snapshot.analysis
	switch {
	case s.doubt != "":
	case c.unit != atEnd:
		s.callLibrary(in, c, d.Units[c.unit].Call)
	case d.Callee != nil:
		s.callAt(in, c, in.module.Bias+d.Callee.Addr)
	case d.Import != "":
		if addr, ok := a.definitionOf(d.Import, in.module); ok {
			s.callAt(in, c, addr)
		} else {
			s.callNamed(in, c, d.Import, d.Call)
		}
	default:
		s.callIndirectly(in, c)
	}
}

func (s *solver) callIndirectly(in *instance, c *call) {
	called := map[uint64]bool{}
	s.each(in.source(c.target), func(p pointer) {
		addr := uint64(p.offset)
		if (p.kind == existing || p.kind == named) && !called[addr] && s.snapshot.analysis.isCode(addr) {
			called[addr] = true
			s.callAt(in, c, addr)
		}
	})
}

func (s *solver) callAt(in *instance, c *call, addr uint64) {
	f, name := s.snapshot.analysis.functionAt(addr)
	if f == nil {
		s.callNamed(in, c, name, in.module.effects.LibraryCall(name))
		return
	}
	callee := s.instanceOf(f)
	callee.callers = append(callee.callers, site{in, c.position})
	in.callees[c.block] = append(in.callees[c.block], callee)
	for i, arg := range c.args {
		if n := f.entry[machine.ArgumentRegister(i)]; n != 0 {
			s.flow(in.source(arg), &callee.holders[n])
		}
	}
	if n := f.entry[ir.RSP]; n != 0 {
		s.flow(in.source(c.sp), &callee.holders[n])
	}
	for i, result := range c.results {
		s.flow(callee.source(term{node: f.results[i]}), &in.holders[result])
	}
}

func (s *solver) callNamed(in *instance, c *call, name string, row *effects.Call) {
	if row == nil {
		s.doubt = fmt.Sprintf("it may call %s at %s", cmp.Or(name, "unknown code"), in.module.Describe(c.block.Last))
		return
	}
	s.callLibrary(in, c, row)
}

// settle gives each access its places. Those in the library stand for its data in the snapshot too.
func (s *solver) settle() {
	for _, a := range s.accesses {
		if a.through.holder != nil {
			for _, p := range a.through.holder.pointers {
				a.places = append(a.places, s.placeOf(pointer{p.anchor, p.moved.plus(a.through.moved)}, a.bytes))
			}
		}
		a.through = source{}
		if slices.ContainsFunc(a.places, func(p place) bool { return p.kind == library }) {
			s.usesStreams = s.usesStreams || a.writes
			a.places = append(a.places, s.libraryPlaces()...)
		}
	}
}
