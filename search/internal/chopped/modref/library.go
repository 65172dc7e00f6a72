package modref

import (
	"slices"

	"github.com/binexec/binexec/cfgrecover/effects"
	"github.com/binexec/binexec/lift/ir"
)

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

// libraryPlaces returns libc's data in the snapshot, and the arenas in which skipped calls may have put more.
func (s *solver) libraryPlaces() (places []place) {
	for bounds := range slices.Chunk(s.ask(libraryData, Range{}), 2) {
		places = append(places, place{span: spanOf(Range{Start: bounds[0], End: bounds[1]})})
	}
	for _, call := range s.snapshot.earlier {
		if earlier := call.Effects.solution; earlier == nil || earlier.usesStreams {
			places = append(places, place{span: spanOf(call.Arena)})
		}
	}
	return places
}

// touchRuntime records what a library call does besides following its arguments.
func (s *solver) touchRuntime(here site, row *effects.Call) {
	read, written := &access{site: here, anything: row.ReadsAnything}, &access{site: here, writes: true}
	update := func(k kind) { read.places = append(read.places, place{object{kind: k}, anywhere()}) }
	if row.Allocates || row.Frees || row.Streams { // streams get their buffers when they are first used
		update(allocator)
	}
	if row.Kernel {
		update(kernel)
	}
	if row.Streams {
		update(library)
		// Inlined getc and putc follow the pointers that the call leaves in a stream.
		for _, p := range s.libraryPlaces() {
			s.add(s.cellAt(p, true), pointer{anchor: anchor{object: object{kind: library}}})
		}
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
