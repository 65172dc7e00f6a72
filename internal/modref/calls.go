package modref

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/binexec/binexec/internal/cfg"
	"github.com/binexec/binexec/internal/effects"
	"github.com/binexec/binexec/internal/ir"
	"github.com/binexec/binexec/internal/machine"
)

// A solution is what a call may run, and what each part of that may touch.
type solution struct {
	root      *instance
	instances []*instance
	accesses  []*access
	arenas    Ranges // of earlier calls

	allocations map[uint64]bool // the ids of its fresh objects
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

func (s *solver) callLibrary(in *instance, c *call, row *effects.Call) {
	here, result := site{in, c.position}, &in.holders[c.results[0]]
	in.library[c.position] = append(in.library[c.position], row)
	for i, t := range c.args {
		arg := in.source(t)
		for _, r := range row.Reads[i] {
			s.transfer(here, false, arg, bytesOf(r), source{})
		}
		for _, r := range row.Writes[i] {
			s.transfer(here, true, arg, bytesOf(r), source{})
		}
		if row.ReturnsInto[i] {
			s.flow(arg.plus(span{0, highest}), result)
		}
	}
	first, second := in.source(c.args[0]), in.source(c.args[1])
	if row.Copies && len(row.Writes[0]) > 0 {
		s.copy(first, second, bytesOf(row.Writes[0][0]))
	}
	if row.Sorts {
		element := c.args[0].plus(span{0, highest})
		s.copy(first, first, span{0, highest})
		s.callIndirectly(in, &call{position: c.position, target: c.args[3], args: [numArgs]term{element, element}, results: c.results})
	}
	if row.StoresFirst {
		s.move(true, second, span{0, wordSize - 1}, first.plus(span{0, highest}))
	}
	if row.Frees {
		s.transfer(here, true, first, span{0, highest}, source{})
	}
	if row.Frees && row.Allocates { // the old block stands for the new one's content
		s.transfer(here, false, first, span{0, highest}, source{})
		s.flow(first, result)
	}
	if row.Allocates {
		id := in.module.Bias + c.block.Last
		s.allocations[id] = true
		s.add(result, pointer{anchor: anchor{object: object{fresh, id}}})
	}
	if row.ReturnsOwn {
		s.add(result, pointer{anchor: anchor{object: object{kind: library}}})
	}
	if row.ReturnsErrno {
		s.add(result, s.errno())
	}
	s.touchRuntime(here, row)
}

// copy keeps the words of a small copy apart.
func (s *solver) copy(to, from source, bytes span) {
	const maxWords = 32
	parts := []span{bytes}
	if bytes.isShorterThan(maxWords * wordSize) {
		parts = nil
		for offset := bytes.lo; offset+wordSize-1 <= bytes.hi; offset += wordSize {
			parts = append(parts, span{offset, offset + wordSize - 1})
		}
	}
	for _, part := range parts {
		moved := source{holder: new(holder)}
		s.move(false, from, part, moved)
		s.move(true, to, part, moved)
	}
}

// errno returns its address, or else a pointer to all of the thread's data.
func (s *solver) errno() pointer {
	base := s.ask(inRegister, Range{Start: uint64(ir.FSBase)})
	if len(base) == 0 {
		return pointer{anchor: anchor{object: object{kind: library}}}
	}
	if offset := s.snapshot.analysis.errnoOffset(); offset != 0 {
		return pointer{anchor: anchor{object{kind: errno}, int64(base[0]) + offset}}
	}
	return pointer{anchor{offset: int64(base[0])}, anywhere()}
}

// usesAllocator counts streams, which get their buffers when they are first used.
func usesAllocator(row *effects.Call) bool { return row.Allocates || row.Frees || row.Streams }

// touchRuntime records what a library call does besides following its arguments.
func (s *solver) touchRuntime(here site, row *effects.Call) {
	read, written := &access{site: here, anything: row.ReadsAnything}, &access{site: here, writes: true}
	update := func(k kind) { read.places = append(read.places, place{object{kind: k}, anywhere()}) }
	if usesAllocator(row) {
		update(allocator)
	}
	if row.Kernel {
		update(kernel)
	}
	if row.Streams {
		update(library)
	}
	written.places = slices.Clone(read.places)
	if row.Errno {
		written.places = append(written.places, s.placeOf(s.errno(), at(0)))
	}
	if row.Streams {
		read.places = append(read.places, s.placeOf(s.errno(), at(0)))
	}
	s.accesses = append(s.accesses, read, written)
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
		if a.writes && slices.ContainsFunc(a.places, func(p place) bool { return p.kind == library }) {
			for bounds := range slices.Chunk(s.ask(libraryData, Range{}), 2) {
				a.places = append(a.places, place{span: spanOf(Range{bounds[0], bounds[1]})})
			}
		}
	}
}
