package debuginfo

import (
	"cmp"
	"debug/dwarf"
	"slices"
	"sort"
	"sync"

	"github.com/binexec/binexec/cfgrecover/elffile"
)

// Locals returns the variables in the frame of the function around an address, in scope there or not.
func (info *Info) Locals(addr uint64) []Local {
	unit, _ := info.frames().at(addr)
	if unit == nil {
		return nil
	}
	locals, _ := unit().at(addr)
	return locals
}

// HasLocals reports whether there is DWARF for any code.
func (info *Info) HasLocals() bool { return len(info.frames()) > 0 }

// Variables returns the symbols of data that have a size, by address. isComplete says that those of no linkage are among them.
func (info *Info) Variables() (variables []elffile.Symbol, isComplete bool) {
	static, isComplete := elffile.Variables(info.file.ELF())
	if !isComplete {
		static, isComplete = elffile.Variables(info.separate())
	}
	variables = slices.DeleteFunc(slices.Concat(info.file.Symbols(), static), func(s elffile.Symbol) bool { return s.Func || s.Indirect || s.Size == 0 })
	slices.SortStableFunc(variables, func(a, b elffile.Symbol) int { return cmp.Compare(a.Addr, b.Addr) })
	return variables, isComplete
}

// A codeMap holds something for each of some ranges of code, in order.
type codeMap[T any] []codeItem[T]

type codeItem[T any] struct {
	start, end uint64
	item       T
}

func (c *codeMap[T]) add(ranges [][2]uint64, item T) {
	for _, r := range ranges {
		if r[0] != 0 { // what the linker has discarded
			*c = append(*c, codeItem[T]{r[0], r[1], item})
		}
	}
}

func (c codeMap[T]) sorted() codeMap[T] {
	slices.SortFunc(c, func(a, b codeItem[T]) int { return cmp.Compare(a.start, b.start) })
	return c
}

func (c codeMap[T]) at(addr uint64) (item T, ok bool) {
	if i := sort.Search(len(c), func(i int) bool { return c[i].start > addr }) - 1; i >= 0 && addr < c[i].end {
		return c[i].item, true
	}
	return item, false
}

// A frameIndex has for each unit what reads the locals of its functions, once.
type frameIndex = codeMap[func() codeMap[[]Local]]

func (info *Info) indexFrames() (index frameIndex) {
	d := info.dwarf()
	if d == nil {
		return nil
	}
	b := d.newBudget()
	var mutex sync.Mutex // for the budget
	for _, offset := range d.units {
		if unit := d.entryAt(offset, b); unit != nil && unit.Tag == dwarf.TagCompileUnit {
			index.add(d.ranges(unit, b), lazily(func() codeMap[[]Local] {
				mutex.Lock()
				defer mutex.Unlock()
				return d.localsIn(unit, b)
			}))
		}
	}
	return index.sorted()
}
