package debuginfo

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"
	"iter"
	"math"
)

const (
	maxAttributes = 256 // of an entry
	maxPathSize   = 4096
)

// The forms of attribute (DW_FORM) that vetting must tell apart.
const (
	formData2    = 0x05
	formData4    = 0x06
	formData8    = 0x07
	formString   = 0x08
	formBlock    = 0x09
	formData1    = 0x0b
	formStrp     = 0x0e
	formUdata    = 0x0f
	formData16   = 0x1e
	formLineStrp = 0x1f
	formImplicit = 0x21
)

// A cursor consumes a section. Once it has failed it yields only zeros.
type cursor struct {
	rest       []byte
	offsetSize uint64
	failed     bool
}

func (d *debugData) cursorAt(section string, offset uint64) *cursor {
	c := &cursor{rest: d.sections[section]}
	c.take(offset)
	return c
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

func (c *cursor) take(n uint64) (data []byte) {
	if n > uint64(len(c.rest)) {
		c.fail()
		return nil
	}
	data, c.rest = c.rest[:n], c.rest[n:]
	return data
}

func (c *cursor) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], c.take(size))
	return binary.LittleEndian.Uint64(word[:])
}

// leb reads a number as unsigned, or passes over a signed one.
func (c *cursor) leb() (value uint64) {
	for shift := 0; shift < 70; shift += 7 {
		b := c.fixed(1)
		if value |= b & 0x7f << shift; b < 0x80 {
			return value
		}
	}
	c.fail()
	return 0
}

// path returns the length of a string, and fails if that is more than a path's.
func (c *cursor) path() int {
	size := bytes.IndexByte(c.rest[:min(len(c.rest), maxPathSize)], 0)
	if size < 0 {
		c.fail()
		return 0
	}
	c.take(uint64(size) + 1)
	return size
}

// unit splits off a part that starts with its length.
func (c *cursor) unit() *cursor {
	length, offsetSize := c.fixed(4), uint64(4)
	if length == math.MaxUint32 {
		length, offsetSize = c.fixed(8), 8
	}
	return &cursor{rest: c.take(length), offsetSize: offsetSize, failed: c.failed}
}

// findUnits sets d.units, and reports whether the units' headers and abbreviations are sound.
func (d *debugData) findUnits() bool {
	const typeUnit, skeletonUnit, splitUnit, splitTypeUnit = 2, 4, 5, 6
	b, vetted := d.newBudget(), map[uint64]bool{}
	info := d.cursorAt("info", 0)
	for len(info.rest) > 0 {
		c := info.unit()
		if len(c.rest) == 0 {
			continue // padding
		}
		var kind uint64
		version := c.fixed(2)
		if version >= 5 {
			kind = c.fixed(2) & 0xff // and the size of an address
		}
		table := c.fixed(c.offsetSize)
		switch {
		case version < 5:
			c.take(1)
		case kind == skeletonUnit || kind == splitUnit:
			c.take(8)
		case kind == typeUnit || kind == splitTypeUnit:
			c.take(8 + c.offsetSize)
		}
		if c.failed || !vetted[table] && !hasSoundAbbreviations(d.cursorAt("abbrev", table), b) {
			return false
		}
		vetted[table] = true
		d.units = append(d.units, dwarf.Offset(len(d.sections["info"])-len(info.rest)-len(c.rest)))
	}
	return !info.failed
}

func hasSoundAbbreviations(c *cursor, b *budget) bool {
	for len(c.rest) > 0 && c.leb() != 0 {
		c.leb() // the tag
		c.take(1)
		for count := 0; ; count++ {
			attribute, form := c.leb(), c.leb()
			if count > maxAttributes || !b.spend(costOfKeeping) {
				return false
			} else if attribute == 0 && form == 0 {
				break
			} else if form == formImplicit {
				c.leb()
			}
		}
	}
	return !c.failed
}

// hasSoundLineHeader reports whether a table of lines holds the directories and files that it claims. It pays for the table.
func (d *debugData) hasSoundLineHeader(offset uint64, unitDir string, b *budget) bool {
	c := d.cursorAt("line", offset).unit()
	if !b.spend(costOfKeeping*len(c.rest)) || len(unitDir) > maxPathSize {
		return false
	}
	version := c.fixed(2)
	if version >= 5 {
		c.take(2) // the sizes of an address and a selector
	}
	c.take(c.offsetSize + 4) // the header's length, and how opcodes advance
	if version >= 4 {
		c.take(1)
	}
	c.take(max(c.fixed(1), 1) - 1) // the lengths of the opcodes

	longestDir := 0
	for _, isDirs := range []bool{true, false} {
		for size := range d.paths(c, version, isDirs) {
			if c.failed || !b.spendOnText(len(unitDir)+longestDir+size) {
				return false
			} else if isDirs {
				longestDir = max(longestDir, size)
			}
		}
	}
	return !c.failed
}

// paths yields the length of each path in a list of a header of lines.
func (d *debugData) paths(c *cursor, version uint64, isDirs bool) iter.Seq[int] {
	return func(yield func(int) bool) {
		if version < 5 {
			for size := c.path(); size > 0 && yield(size); size = c.path() {
				for i := 0; i < 3 && !isDirs; i++ {
					c.leb() // the directory, time and size
				}
			}
			return
		}
		forms := make([]uint64, c.fixed(1))
		for i := range forms {
			c.leb() // what the field means
			forms[i] = c.leb()
		}
		count := c.leb()
		if count > uint64(len(c.rest)) {
			c.fail()
			return
		}
		for range count {
			size := 0
			for _, form := range forms {
				size += d.skipField(c, form)
			}
			if !yield(size) {
				return
			}
		}
	}
}

// skipField returns the length of a field that is a path.
func (d *debugData) skipField(c *cursor, form uint64) int {
	switch form {
	case formString:
		return c.path()
	case formStrp:
		return d.pathAt("str", c)
	case formLineStrp:
		return d.pathAt("line_str", c)
	case formUdata:
		c.leb()
	case formBlock:
		c.take(c.leb())
	case formData1:
		c.take(1)
	case formData2, formData4, formData8:
		c.take(2 << (form - formData2))
	case formData16:
		c.take(16)
	default:
		c.fail()
	}
	return 0
}

// pathAt returns the length of the path whose offset in a section c holds.
func (d *debugData) pathAt(section string, c *cursor) int {
	text := d.cursorAt(section, c.fixed(c.offsetSize))
	size := text.path()
	if text.failed {
		c.fail()
	}
	return size
}
