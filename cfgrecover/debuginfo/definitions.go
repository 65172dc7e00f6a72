package debuginfo

import "slices"

// A Definition is a function with code of its own, and the line at which that starts.
type Definition struct {
	Symbol string
	Addr   uint64
	File   string
	Line   int
}

// Definitions returns the functions that have a symbol and source lines, under one name each and in no order.
func (info *Info) Definitions() (functions []Definition) {
	names := map[uint64]string{}
	for _, s := range slices.Concat(info.file.Symbols(), info.symbols()) {
		if s.Func && names[s.Addr] == "" && !IsColdPart(s.Name) {
			names[s.Addr] = s.Name
		}
	}
	for file, starts := range info.lines().starts {
		for _, s := range starts {
			if s.outermost && names[s.addr] != "" {
				functions = append(functions, Definition{names[s.addr], s.addr, file, s.line})
			}
		}
	}
	return functions
}
