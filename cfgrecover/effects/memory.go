package effects

import "slices"

// An access is a way to touch memory.
type access uint8

const (
	writing  access = iota
	scanning        // reading that keeps no pointer that it finds
	loading         // reading that may
)

func upTo(size int64) Range { return Range{Start: 0, End: size} }

// locals are the offsets below a function's return address.
func locals() Range { return Range{Start: lowest, End: 0} }

// touch records an access to r, relative to a pointer, that may or may not happen.
func (in *interpreter) touch(how access, pointer value, r Range) {
	if r.IsEmpty() {
		return
	}
	in.facts.usedArgs |= pointer.roots & inArgs
	switch how {
	case writing:
		in.note(&in.effects.Places, pointer, r, true)
		in.eachSlot(pointer, r, true, func(s *slot) { s.value = join(s.value, unknown(s.width())) })
	case loading:
		in.noteLoad(pointer, r)
		fallthrough
	case scanning:
		in.note(&in.effects.Reads, pointer, r, false)
	}
}

// noteLoad records that pointers which lie at r may go on untracked.
func (in *interpreter) noteLoad(pointer value, r Range) {
	if pointer.roots&(inArgs|inFrame) != 0 {
		own := pointer
		own.roots &= inArgs | inFrame
		in.note(&in.facts.loads, own, r, false)
	}
	in.facts.loads.Escaped = in.facts.loads.Escaped || pointer.roots&(inEscaped|inCaller) != 0
	in.eachSlot(pointer, r, false, func(s *slot) { in.leak(s.value) })
}

// frameBytes returns the offsets in the frame that an access may touch. A write that starts in the
// locals stays in them.
func frameBytes(pointer value, r Range, isWrite bool) Range {
	span := pointer.bytes(r)
	if isWrite && span.Start < 0 {
		return span.Within(locals())
	}
	return span
}

func (in *interpreter) note(p *Places, pointer value, r Range, isWrite bool) {
	for i := range p.Args {
		if pointer.roots&inArg(i) != 0 {
			p.Args[i].Add(pointer.bytes(r))
		}
	}
	if pointer.roots&inFrame != 0 {
		p.Frame.Add(frameBytes(pointer, r, isWrite))
	}
	if pointer.roots&inModule != 0 {
		in.layout.addWritable(&p.Globals, in.layout.touched(pointer, r, isWrite))
	}
	p.Heap = p.Heap || pointer.roots&inHeap != 0
	p.Library = p.Library || pointer.roots&inLibrary != 0
	p.Escaped = p.Escaped || pointer.roots&(inEscaped|inCaller) != 0
}

// eachSlot visits the slots that an access may touch.
func (in *interpreter) eachSlot(pointer value, r Range, isWrite bool, visit func(*slot)) {
	var slots []slot
	switch {
	case pointer.roots&inEscaped != 0 && in.facts.frameEscapes:
		slots = in.slots
	case pointer.roots&inFrame != 0:
		slots = in.slotsIn(frameBytes(pointer, r, isWrite))
	}
	for i := range slots {
		visit(&slots[i])
	}
}

// leak records that v goes where it is not tracked, so that an unknown pointer may be it.
func (in *interpreter) leak(v value) {
	in.facts.leakedArgs |= v.roots & inArgs
	if v.roots&inFrame != 0 {
		in.facts.frameEscapes = true
		if v.hi >= wordSize { // as va_start does
			in.facts.loads.Frame.Add(Range{Start: wordSize, End: highest})
			in.effects.Reads.Frame.Add(Range{Start: wordSize, End: highest})
		}
	}
	if v.roots&inModule != 0 {
		in.layout.expose(&in.facts.leakedGlobals, v)
	}
}

// asPointer returns v as an address that an instruction uses. A number may be that of a fixed mapping.
func (in *interpreter) asPointer(v value) value {
	if !v.isNumber() {
		return v
	}
	if _, inFile := in.layout.graph.File.FileOffset(uint64(v.lo)); inFile && v.lo == v.hi && in.layout.bias == 0 {
		return moduleAddress(v.lo)
	}
	return unknown(64)
}

func (in *interpreter) load(addr value, width uint8) value {
	size := int64(width / 8)
	if offset, ok := addr.frameOffset(); ok {
		r := Range{Start: offset, End: offset + size}
		if found := in.slotsIn(r); len(found) == 1 && found[0].Start == offset && found[0].End >= r.End {
			if whole := found[0]; whole.End == r.End || whole.isNumber() {
				in.effects.Reads.Frame.Add(r)
				return truncate(whole.value, width)
			}
		}
	}
	in.touch(loading, in.asPointer(addr), upTo(size))
	return unknown(width)
}

func (in *interpreter) store(addr, v value, width uint8) {
	size := int64(width / 8)
	offset, exact := addr.frameOffset()
	if !exact {
		in.leak(v)
		in.touch(writing, in.asPointer(addr), upTo(size))
		return
	}
	if offset >= 0 { // an argument of a tail call, which the caller's analysis does not see
		in.leak(v)
	}
	r := Range{Start: offset, End: offset + size}
	in.effects.Frame.Add(r)
	first, end := in.overlap(r)
	in.slots = slices.Replace(in.slots, first, end, slot{r, v})
}
