// Package ehframe reads a file's unwind tables: where functions lie, how to find
// their callers' frames, and where exceptions land. Damaged records are left out.
package ehframe

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
	"sort"
	"strings"

	"github.com/binexec/binexec/cfgrecover/elffile"
)

// A Frame describes one contiguous piece of code (an FDE): a function, or a part of one.
type Frame struct {
	Addr, End uint64
	Signal    bool // it is a signal trampoline, so its return address is not that of a call

	lsda    uint64
	common  *common
	program reader
}

// A common holds what several frames share (a CIE).
type common struct {
	codeAlign       uint64
	dataAlign       int64
	augmented       bool
	signal          bool
	addressEncoding byte
	lsdaEncoding    byte
	program         reader
}

// A Table holds the frames of one file. It is safe for concurrent use.
type Table struct {
	Frames []Frame // by address
	file   *elffile.File
}

// Read returns the table of a file, which is empty if the file has none.
func Read(file *elffile.File) *Table {
	t := &Table{file: file}
	commons := map[uint64]*common{}
	room := len(file.Data) // for tables of call sites, which only damage makes frames share
	const usualRecordSize = 32
	section := locate(file)
	t.Frames = make([]Frame, 0, len(section.data)/usualRecordSize)
	for section.more() {
		start := section.addr
		length := section.fixed(4)
		if length == 0xffffffff {
			length = section.fixed(8)
		}
		record := section.take(length)
		if length == 0 || record.failed {
			break
		}
		here := record.addr
		if distance := record.fixed(4); distance == 0 {
			commons[start] = readCommon(record)
		} else if frame, ok := readFrame(record, commons[here-distance]); ok {
			if table, _, _ := t.siteTable(&frame); len(table.data) <= room {
				room -= len(table.data)
			} else {
				frame.lsda = 0
			}
			t.Frames = append(t.Frames, frame)
		}
	}
	slices.SortStableFunc(t.Frames, func(a, b Frame) int { return cmp.Compare(a.Addr, b.Addr) })
	return t
}

// Find returns the frame that covers addr, or nil.
func (t *Table) Find(addr uint64) *Frame {
	i := sort.Search(len(t.Frames), func(i int) bool { return t.Frames[i].Addr > addr }) - 1
	if i < 0 || addr >= t.Frames[i].End {
		return nil
	}
	return &t.Frames[i]
}

// locate finds .eh_frame by its section, or else as the unwinder does, by its header's segment.
func locate(file *elffile.File) reader {
	if sections := file.ELF(); sections != nil {
		if s := sections.Section(".eh_frame"); s != nil {
			data, _ := file.Bytes(s.Addr, s.Size)
			return reader{data: data, addr: s.Addr}
		}
	}
	segment, ok := ProgramHeader(file, elf.PT_GNU_EH_FRAME)
	if !ok {
		return reader{}
	}
	header := readerAt(file, segment.Vaddr)
	version, encoding := header.byte(), header.byte()
	header.take(2)
	if addr := header.pointer(encoding); version == 1 && !header.failed {
		return readerAt(file, addr)
	}
	return reader{}
}

// ProgramHeader returns the file's first program header of a type.
func ProgramHeader(file *elffile.File, kind elf.ProgType) (elf.Prog64, bool) {
	var header elf.Header64
	if _, err := binary.Decode(file.Data, binary.LittleEndian, &header); err != nil || header.Phoff > uint64(len(file.Data)) {
		return elf.Prog64{}, false
	}
	programs := make([]elf.Prog64, header.Phnum)
	if _, err := binary.Decode(file.Data[header.Phoff:], binary.LittleEndian, programs); err == nil {
		for _, p := range programs {
			if elf.ProgType(p.Type) == kind {
				return p, true
			}
		}
	}
	return elf.Prog64{}, false
}

// readerAt reads from addr to the end of its segment.
func readerAt(file *elffile.File, addr uint64) reader {
	for _, s := range file.Segments {
		if skip := addr - s.Addr; skip < s.FileSize {
			data, _ := file.Bytes(addr, s.FileSize-skip)
			return reader{data: data, addr: addr}
		}
	}
	return reader{failed: true}
}

func readCommon(r reader) *common {
	const longest = 1024 // its program runs again for every row
	if len(r.data) > longest {
		return nil
	}
	c := &common{lsdaEncoding: omitted}
	version, augmentation := r.byte(), r.text()
	c.codeAlign, c.dataAlign = r.uleb(), r.sleb()
	if version == 1 { // the column of the return address, which the ABI fixes
		r.byte()
	} else {
		r.uleb()
	}
	if augmentation, c.augmented = strings.CutPrefix(augmentation, "z"); c.augmented {
		data := r.take(r.uleb())
		for _, letter := range augmentation {
			switch letter {
			case 'R':
				c.addressEncoding = data.byte()
			case 'L':
				c.lsdaEncoding = data.byte()
			case 'P':
				data.number(data.byte())
			case 'S':
				c.signal = true
			}
		}
		r.failed = r.failed || data.failed
	}
	if c.program = r; r.failed || version != 1 && version != 3 || !c.augmented && augmentation != "" {
		return nil
	}
	return c
}

func readFrame(r reader, c *common) (Frame, bool) {
	if c == nil {
		return Frame{}, false
	}
	f := Frame{Addr: r.pointer(c.addressEncoding), Signal: c.signal, common: c}
	f.End = f.Addr + r.number(c.addressEncoding)
	if c.augmented {
		data := r.take(r.uleb())
		f.lsda = data.pointer(c.lsdaEncoding)
	}
	f.program = r
	return f, !r.failed && f.Addr != 0 && f.End > f.Addr
}

// A CallSite says where an exception lands when it passes through a call in a range.
type CallSite struct {
	Addr, End, LandingPad uint64
}

// CallSites returns the ranges of f that have a landing pad, by address.
func (t *Table) CallSites(f *Frame) (sites []CallSite) {
	table, encoding, padBase := t.siteTable(f)
	for table.more() {
		start, size, pad := f.Addr+table.number(encoding), table.number(encoding), table.number(encoding)
		table.uleb() // the action
		if pad != 0 && !table.failed && start < f.End {
			sites = append(sites, CallSite{Addr: start, End: start + size, LandingPad: padBase + pad})
		}
	}
	return sites
}

// siteTable reads the header of f's data for exceptions (its LSDA).
func (t *Table) siteTable(f *Frame) (table reader, encoding byte, padBase uint64) {
	if f.lsda == 0 {
		return reader{}, 0, 0
	}
	r := readerAt(t.file, f.lsda)
	padBase = f.Addr
	if encoding := r.byte(); encoding != omitted {
		padBase = r.pointer(encoding)
	}
	if typeEncoding := r.byte(); typeEncoding != omitted {
		r.uleb()
	}
	encoding = r.byte()
	return r.take(r.uleb()), encoding, padBase
}
