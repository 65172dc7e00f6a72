package effects

import (
	"bytes"
	"debug/elf"
	"sort"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/cfgrecover/interval"
)

// pieBias is where position-independent code is lifted, so that its addresses look like no constant in it.
const pieBias = 0x5a5a << 32

// A layout is what is known of the objects in a module's data.
type layout struct {
	graph *cfg.Graph
	bias  uint64

	addresses Range  // the constants that count as pointers into the module
	writable  Ranges // once the program has started
	sections  []Range
	objects   []Range // that symbols describe, in order and disjoint

	exported      Ranges // what other modules can name
	exportedNames map[string]Range
}

func newLayout(g *cfg.Graph) *layout {
	l := &layout{graph: g, addresses: Range{Start: highest, End: lowest}, exportedNames: map[string]Range{}}
	if g.File.PIE {
		l.bias = pieBias
	}
	l.readSegments(g.File)
	l.readSymbols(g.File)
	return l
}

func sized(addr, size uint64) Range { return Range{Start: int64(addr), End: int64(addr + size)} }

func (l *layout) readSegments(file *elffile.File) {
	const margin = 1 << 12 // compilers fold part of an index into the address of an array
	var relro Range
	if p, ok := ehframe.ProgramHeader(file, elf.PT_GNU_RELRO); ok && file.Interpreter != "" {
		relro = sized(p.Vaddr, p.Memsz)
	}
	for _, s := range file.Segments {
		r, isWritable := sized(s.Addr, s.MemSize), s.Flags&elf.PF_W != 0
		if isWritable || file.PIE {
			l.addresses = Range{Start: min(l.addresses.Start, r.Start-margin), End: max(l.addresses.End, r.End+margin)}
		}
		if isWritable {
			l.writable.Add(r.Within(Range{Start: lowest, End: relro.Start}))
			l.writable.Add(r.Within(Range{Start: relro.End, End: highest}))
		}
	}
}

func (l *layout) readSymbols(file *elffile.File) {
	for _, s := range file.Symbols() {
		r, last := sized(s.Addr, s.Size), len(l.objects)-1
		switch {
		case s.Func || r.IsEmpty():
		case last >= 0 && l.objects[last].Meets(r):
			l.objects[last].End = max(l.objects[last].End, r.End)
		default:
			l.objects = append(l.objects, r)
		}
	}
	headers := file.ELF()
	if headers == nil || len(headers.Sections) == 0 {
		l.exported = l.writable
		return
	}
	for _, s := range headers.Sections {
		if s.Flags&elf.SHF_ALLOC != 0 && s.Flags&elf.SHF_TLS == 0 {
			l.sections = append(l.sections, sized(s.Addr, s.Size))
		}
	}
	symbols, _ := headers.DynamicSymbols() // a static program has none
	for _, s := range symbols {
		if s.Section != elf.SHN_UNDEF && elf.ST_TYPE(s.Info) != elf.STT_TLS {
			l.exportedNames[s.Name] = sized(s.Value, s.Size)
			l.addWritable(&l.exported, sized(s.Value, s.Size))
		}
	}
}

// constant returns the value of a literal in lifted code.
func (l *layout) constant(word uint64, width uint8) value {
	if addr := int64(word - l.bias); width >= 32 && l.addresses.Holds(addr) {
		return moduleAddress(addr)
	}
	return exactly(word, width)
}

// text returns the string at which v points, if it is in read-only data.
func (l *layout) text(v value) ([]byte, bool) {
	if v.lo != v.hi || v.roots&^inModule != 0 || l.writable.Meets(v.lo, 1) {
		return nil, false
	}
	offset, ok := l.graph.File.FileOffset(uint64(v.lo))
	if !ok || offset >= uint64(len(l.graph.File.Data)) {
		return nil, false
	}
	text, _, ok := bytes.Cut(l.graph.File.Data[offset:], []byte{0})
	return text, ok
}

func (l *layout) addWritable(to *Ranges, r Range) {
	for _, w := range l.writable {
		to.Add(r.Within(w))
	}
}

// symbolAt returns the extent of the symbol that holds addr.
func (l *layout) symbolAt(addr int64) (Range, bool) {
	i := sort.Search(len(l.objects), func(i int) bool { return l.objects[i].End > addr })
	if i == len(l.objects) || l.objects[i].Start > addr {
		return Range{}, false
	}
	return l.objects[i], true
}

// objectAt bounds the object that holds addr. With no symbol, nothing tells a field from the next
// variable, so it runs from the nearest address that is named to the end of the section.
func (l *layout) objectAt(addr int64) Range {
	if r, ok := l.symbolAt(addr); ok {
		return r
	}
	r, here := everywhere(), Range{Start: addr, End: addr + 1}
	for _, section := range l.sections {
		if section.Meets(here) {
			r = section
		}
	}
	if r == everywhere() && len(l.sections) > 0 {
		return here
	}
	r.Start = max(r.Start, int64(l.graph.NamedBelow(uint64(addr+1))))
	if i := sort.Search(len(l.objects), func(i int) bool { return l.objects[i].Start > addr }); i < len(l.objects) {
		r.End = min(r.End, l.objects[i].Start)
	}
	return r
}

// around bounds the objects that pointers from first to last belong to. One may point just past its object.
func (l *layout) around(first, last int64) Range {
	if first == lowest || last == highest {
		return everywhere()
	}
	return Range{Start: l.objectAt(first - 1).Start, End: l.objectAt(last).End}
}

// touched returns the addresses that an access of r, relative to a pointer into the module, may touch.
func (l *layout) touched(v value, r Range, isWrite bool) Range {
	const smallSpan = 1 << 10
	span := v.bytes(r)
	if uint64(span.End-span.Start) <= smallSpan {
		return span
	}
	readOnly := len(l.writable) == 0 || v.last < l.writable[0].Start
	switch {
	case readOnly && l.graph.File.PIE && !isWrite:
		return Range{}
	case v.lo == v.hi && r.Start >= 0 && !readOnly:
		return span.Within(l.around(v.lo, v.lo))
	case l.startsArray(v.first) && l.startsArray(v.last):
		return span.Within(l.around(v.first, v.last))
	}
	return span
}

// startsArray reports whether an address that is indexed can be trusted to belong to the object at it.
// One inside an object, or at a scalar, may be that of a later array less a constant.
func (l *layout) startsArray(addr int64) bool {
	r, ok := l.symbolAt(addr)
	return ok && r.Start == addr && r.End-r.Start > wordSize
}

// expose adds what the holder of a pointer into the module can reach.
func (l *layout) expose(to *Ranges, v value) {
	if r := l.touched(v, Range{Start: 0, End: 1}, false); !r.IsEmpty() {
		l.addWritable(to, l.around(r.Start, interval.AddUpper(r.End, -1)))
	}
}
