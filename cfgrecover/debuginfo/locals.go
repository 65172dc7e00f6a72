package debuginfo

import (
	"debug/dwarf"
	"encoding/binary"
	"slices"
)

// An Anchor is what the place of a local variable is counted from.
type Anchor uint8

// The anchors. FrameTop is the stack pointer before the call, which DWARF calls the CFA.
const (
	FrameTop Anchor = iota + 1
	StackPointer
)

// A Local is a variable that has one place in its function's frame.
type Local struct {
	Name, Function string // the function may be an inlined one
	Anchor         Anchor
	Offset         int64
	Size           uint64

	isAggregate bool        // an array or a record, of a language that leaves its bounds to the programmer
	block       [][2]uint64 // the code of the innermost block around it
	scope       [][2]uint64 // that of an inlined call within the block, or else the same
}

// IsVisibleAt takes the variables of an inlined call to last as long as the block around that, since its code may end before a call that it makes returns.
func (l *Local) IsVisibleAt(addr uint64) bool { return InlinedCall{Ranges: l.block}.Holds(addr) }

// IsLiveAt reports whether the variable is an array or a record, and sure to have its place there.
func (l *Local) IsLiveAt(addr uint64) bool {
	return l.isAggregate && InlinedCall{Ranges: l.scope}.Holds(addr)
}

type scope struct {
	function     *dwarf.Entry
	frameBase    Local
	frame        int // its index among the unit's
	block, scope [][2]uint64
}

func (d *debugData) localsIn(unit *dwarf.Entry, b *budget) (index codeMap[[]Local]) {
	const rust = 0x1c
	frames, code := [][]Local{nil}, [][][2]uint64{nil}
	scopes := []scope{{}} // at each depth
	for e, depth := range d.entries(unit.Offset, b) {
		s := scopes[depth]
		switch e.Tag {
		case dwarf.TagSubprogram:
			ranges := d.ranges(e, b)
			s = scope{e, placeOf(e.Val(dwarf.AttrFrameBase), Local{}), len(frames), ranges, ranges}
			frames, code = append(frames, nil), append(code, ranges)
		case dwarf.TagInlinedSubroutine:
			s.function, s.scope = e, d.ranges(e, b)
		case dwarf.TagLexDwarfBlock:
			if ranges := d.ranges(e, b); len(ranges) > 0 {
				s.block, s.scope = ranges, ranges
			}
		case dwarf.TagVariable, dwarf.TagFormalParameter:
			if l := placeOf(e.Val(dwarf.AttrLocation), s.frameBase); len(s.block) > 0 && l.Anchor != 0 {
				declared := e
				if origin, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok {
					declared = d.entryAt(origin, b)
				}
				if l.Size = d.sizeOf(declared, b); l.Size > 0 {
					l.Name, l.Function, l.block, l.scope = nameOf(d, e, b), nameOf(d, s.function, b), s.block, s.scope
					l.isAggregate = unit.Val(dwarf.AttrLanguage) != int64(rust) && isAggregate(d.bareType(declared, b))
					frames[s.frame] = append(frames[s.frame], l)
				}
			}
		}
		scopes = append(scopes[:depth+1], s)
	}
	for i, locals := range frames {
		index.add(code[i], locals)
	}
	return index.sorted()
}

func isAggregate(t *dwarf.Entry) bool {
	return t != nil && slices.Contains([]dwarf.Tag{dwarf.TagArrayType, dwarf.TagStructType, dwarf.TagClassType, dwarf.TagUnionType}, t.Tag)
}

// placeOf reads a location of one operation. For any other, the anchor is zero.
func placeOf(location any, frameBase Local) Local {
	const inRBP, inRSP, fromRSP, fromFrameBase, frameTop = 0x56, 0x57, 0x77, 0x91, 0x9c
	const linkSize = 16 // the return address and the saved rbp
	code, _ := location.([]byte)
	if len(code) == 0 {
		return Local{}
	}
	bits, size := binary.Uvarint(code[1:])
	if size != len(code)-1 {
		return Local{}
	}
	unused := max(0, 64-7*size)
	offset := int64(bits) << unused >> unused
	switch code[0] {
	case frameTop:
		return Local{Anchor: FrameTop}
	case inRBP:
		return Local{Anchor: FrameTop, Offset: -linkSize}
	case inRSP, fromRSP:
		return Local{Anchor: StackPointer, Offset: offset}
	case fromFrameBase:
		return Local{Anchor: frameBase.Anchor, Offset: frameBase.Offset + offset}
	}
	return Local{}
}

// sizeOf returns that of an entry's type, or zero if it is not constant.
func (d *debugData) sizeOf(e *dwarf.Entry, b *budget) uint64 {
	const pointerSize, mostLayers = 8, 32
	count := uint64(1)
	for layer := 0; e != nil && layer < mostLayers; layer++ {
		if size, ok := e.Val(dwarf.AttrByteSize).(int64); ok {
			return count * uint64(size)
		}
		switch e.Tag {
		case dwarf.TagPointerType, dwarf.TagReferenceType:
			return count * pointerSize
		case dwarf.TagArrayType:
			count *= d.elementsOf(e, b)
		}
		next, ok := e.Val(dwarf.AttrType).(dwarf.Offset)
		if !ok {
			break
		}
		e = d.entryAt(next, b)
	}
	return 0
}

func (d *debugData) elementsOf(array *dwarf.Entry, b *budget) uint64 {
	count := uint64(1)
	for e := range d.entries(array.Offset, b) {
		if e.Tag != dwarf.TagSubrangeType {
			continue
		}
		length, _ := e.Val(dwarf.AttrCount).(int64)
		if last, ok := e.Val(dwarf.AttrUpperBound).(int64); ok {
			length = last + 1
		}
		count *= uint64(length)
	}
	return count
}
