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

func inlinedCalls(data *dwarf.Data, addr uint64) (calls []InlinedCall) {
	entries := data.Reader()
	unit, err := entries.SeekPC(addr)
	if err != nil {
		return nil
	}
	lines, err := data.LineReader(unit)
	if lines == nil || err != nil {
		return nil
	}
	files := lines.Files()
	inside := []bool{false} // for each open entry, whether it is in the function
	for len(inside) > 0 {
		e, err := entries.Next()
		if e == nil || err != nil {
			break
		}
		isInside := inside[len(inside)-1]
		switch {
		case e.Tag == 0:
			inside = inside[:len(inside)-1]
		case e.Tag == dwarf.TagSubprogram:
			ranges, _ := data.Ranges(e)
			isInside = InlinedCall{Ranges: ranges}.Holds(addr)
		case e.Tag == dwarf.TagInlinedSubroutine && isInside:
			ranges, _ := data.Ranges(e)
			line, _ := e.Val(dwarf.AttrCallLine).(int64)
			call := InlinedCall{Ranges: ranges, Callee: nameOf(data, e), Line: int(line)}
			if file, _ := e.Val(dwarf.AttrCallFile).(int64); uint64(file) < uint64(len(files)) && files[file] != nil {
				call.File = files[file].Name
			}
			calls = append(calls, call)
		}
		if e.Children {
			inside = append(inside, isInside)
		}
	}
	return calls
}

// nameOf returns the name of an entry's function, without its scope unless it is mangled.
func nameOf(data *dwarf.Data, e *dwarf.Entry) string {
	const maxHops = 8
	d, entries := declare(e, ""), data.Reader()
	for hop := 0; d.symbol == "" && d.origin != 0 && hop < maxHops; hop++ {
		entries.Seek(d.origin)
		origin, err := entries.Next()
		if origin == nil || err != nil {
			break
		}
		d = declare(origin, "")
	}
	return Demangle(d.symbol)
}
