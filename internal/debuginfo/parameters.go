package debuginfo

import (
	"debug/dwarf"
	"slices"
)

// A Class is what a parameter's type is, behind its other names.
type Class uint8

// The classes.
const (
	OtherType Class = iota
	Integer
	BytePointer // or a pointer to void
	OtherPointer
	Record // a structure or class, by value
)

// Parameters returns those of the function that starts at addr. It returns none if DWARF does not list any.
func (info *Info) Parameters(addr uint64) (classes []Class) {
	if data := info.dwarf(); data != nil {
		guarded(func() { classes = data.parametersAt(addr, data.newBudget()) })
	}
	return classes
}

func (d *debugData) parametersAt(addr uint64, b *budget) (classes []Class) {
	unit := d.unitAt(addr, b)
	if unit == nil {
		return nil
	}
	for function := range d.entries(unit.Offset, b) {
		if function.Tag != dwarf.TagSubprogram || entryAddress(d, function, b) != addr {
			continue
		}
		declared := function.Offset
		if origin, ok := function.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset); ok {
			declared = origin
		}
		for e, depth := range d.entries(declared, b) {
			if depth == 1 && (e.Tag == dwarf.TagFormalParameter || e.Tag == dwarf.TagUnspecifiedParameters) {
				classes = append(classes, d.classOf(e, b))
			}
		}
		break
	}
	return classes
}

func (d *debugData) classOf(parameter *dwarf.Entry, b *budget) Class {
	const signed, unsigned = 5, 7 // DW_ATE_*
	t := d.bareType(parameter, b)
	if t == nil {
		return OtherType
	}
	switch encoding, _ := t.Val(dwarf.AttrEncoding).(int64); {
	case t.Tag == dwarf.TagPointerType && (d.bareType(t, b) == nil || d.sizeOf(d.bareType(t, b), b) == 1):
		return BytePointer
	case t.Tag == dwarf.TagPointerType || t.Tag == dwarf.TagReferenceType:
		return OtherPointer
	case t.Tag == dwarf.TagStructType || t.Tag == dwarf.TagClassType:
		return Record
	case t.Tag == dwarf.TagBaseType && (encoding == signed || encoding == unsigned):
		return Integer
	}
	return OtherType
}

// bareType returns an entry's type without its aliases and qualifiers, or nil for void.
func (d *debugData) bareType(e *dwarf.Entry, b *budget) *dwarf.Entry {
	const mostLayers = 32
	for range mostLayers {
		offset, ok := e.Val(dwarf.AttrType).(dwarf.Offset)
		if !ok {
			break
		}
		e = d.entryAt(offset, b)
		if e == nil || !slices.Contains([]dwarf.Tag{dwarf.TagTypedef, dwarf.TagConstType, dwarf.TagVolatileType, dwarf.TagRestrictType}, e.Tag) {
			return e
		}
	}
	return nil
}
