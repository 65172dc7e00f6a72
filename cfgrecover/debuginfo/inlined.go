package debuginfo

import (
	"debug/dwarf"
	"slices"
)

// An InlinedCall says that some code stands for a call that a line makes.
type InlinedCall struct {
	Ranges [][2]uint64
	Callee string
	File   string
	Line   int
}

// Holds reports whether an address is part of the call.
func (c InlinedCall) Holds(addr uint64) bool {
	return slices.ContainsFunc(c.Ranges, func(r [2]uint64) bool { return r[0] <= addr && addr < r[1] })
}

// InlinedCalls returns the calls that were inlined into the function at addr, each before those within it.
func (info *Info) InlinedCalls(addr uint64) (calls []InlinedCall) {
	if data := info.dwarf(); data != nil {
		guarded(func() { calls = inlinedCalls(data, addr) })
	}
	return calls
}

func inlinedCalls(data *debugData, addr uint64) (calls []InlinedCall) {
	b := data.newBudget()
	if unit := data.unitAt(addr, b); unit != nil {
		return inlinedCallsIn(data, unit, addr, b)
	}
	return nil
}

// unitAt returns the unit that holds an instruction, or nil.
func (d *debugData) unitAt(addr uint64, b *budget) *dwarf.Entry {
	for _, offset := range d.units {
		if unit := d.entryAt(offset, b); unit != nil && (InlinedCall{Ranges: d.ranges(unit, b)}).Holds(addr) {
			return unit
		}
	}
	return nil
}

func inlinedCallsIn(data *debugData, unit *dwarf.Entry, addr uint64, b *budget) (calls []InlinedCall) {
	lines := data.lineReader(unit, b)
	if lines == nil {
		return nil
	}
	files := lines.Files()
	inside := []bool{false} // at each depth, whether the entries are in the function
	for e, depth := range data.entries(unit.Offset, b) {
		isInside := inside[depth]
		switch {
		case e.Tag == dwarf.TagSubprogram:
			isInside = InlinedCall{Ranges: data.ranges(e, b)}.Holds(addr)
		case e.Tag == dwarf.TagInlinedSubroutine && isInside:
			line, _ := e.Val(dwarf.AttrCallLine).(int64)
			call := InlinedCall{Ranges: data.ranges(e, b), Callee: nameOf(data, e, b), Line: int(line)}
			if file, _ := e.Val(dwarf.AttrCallFile).(int64); uint64(file) < uint64(len(files)) && files[file] != nil {
				call.File = files[file].Name
			}
			calls = append(calls, call)
		}
		inside = append(inside[:depth+1], isInside)
	}
	return calls
}

// nameOf returns the name of an entry's function, without its scope unless it is mangled.
func nameOf(data *debugData, e *dwarf.Entry, b *budget) string {
	d := declare(e, "")
	for hop := 0; d.symbol == "" && d.origin != 0 && hop < maxHops; hop++ {
		origin := data.entryAt(d.origin, b)
		if origin == nil {
			break
		}
		d = declare(origin, "")
	}
	return Demangle(d.symbol)
}
