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
}

// Locals returns those that are in scope at an address.
func (info *Info) Locals(addr uint64) (locals []Local) {
	if data := info.dwarf(); data != nil {
		guarded(func() {
			b := data.newBudget()
			if unit := data.unitAt(addr, b); unit != nil {
				locals = data.localsIn(unit, addr, b)
			}
		})
	}
	return locals
}

type scope struct {
	holds     bool
	function  *dwarf.Entry
	frameBase Local
}

func (d *debugData) localsIn(unit *dwarf.Entry, addr uint64, b *budget) (locals []Local) {
	scopes := []scope{{}} // at each depth
	for e, depth := range d.entries(unit.Offset, b) {
		s := scopes[depth]
		switch e.Tag {
		case dwarf.TagSubprogram:
			s = scope{InlinedCall{Ranges: d.ranges(e, b)}.Holds(addr), e, placeOf(e.Val(dwarf.AttrFrameBase), Local{})}
		case dwarf.TagInlinedSubroutine:
			s.function = e // its scope may end before a call that it makes returns
		case dwarf.TagLexDwarfBlock:
			if ranges := d.ranges(e, b); len(ranges) > 0 {
				s.holds = s.holds && InlinedCall{Ranges: ranges}.Holds(addr)
			}
		case dwarf.TagVariable, dwarf.TagFormalParameter:
			if l := placeOf(e.Val(dwarf.AttrLocation), s.frameBase); s.holds && l.Anchor != 0 {
				declared := e
				if origin, ok := e.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok {
					declared = d.entryAt(origin, b)
				}
				l.Name, l.Function, l.Size = nameOf(d, e, b), nameOf(d, s.function, b), d.sizeOf(declared, b)
				locals = append(locals, l)
			}
		}
		scopes = append(scopes[:depth+1], s)
	}
	return slices.DeleteFunc(locals, func(l Local) bool { return l.Size == 0 })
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
