package libc

import "github.com/binexec/binexec/binexec/memory"

// A wideScan says what a routine on wide characters reads.
type wideScan struct {
	texts      []int // the arguments that are read in step, until they differ
	limit      int   // the argument that bounds that, or zero
	stopsAtNUL bool
	seeks      bool // it stops at its second argument
}

const wideSize = 4

// touch stops at the first character that is symbolic.
func (w wideScan) touch(c call) (memory.Value, bool) {
	limit := memory.Concrete(unlimited)
	if w.limit != 0 {
		limit = c.argument(w.limit)
	}
	for i := uint64(0); limit.Sym == nil && i < min(limit.Bits, longestScan); i++ {
		first, ok := c.wideAt(w.texts[0], i)
		for _, text := range w.texts[1:] {
			other, isKnown := c.wideAt(text, i)
			ok = ok && isKnown && other == first
		}
		if !ok || w.stopsAtNUL && first == 0 || w.seeks && (c.argument(1).Sym != nil || first == uint32(c.argument(1).Bits)) {
			break
		}
	}
	return memory.Value{}, false
}

func (c call) wideAt(argument int, index uint64) (character uint32, isKnown bool) {
	text := c.argument(argument)
	if text.Sym != nil {
		return 0, false
	}
	for i := range uint64(wideSize) {
		v, ok := c.byteAt(text.Bits + wideSize*index + i)
		if !ok || v.Sym != nil {
			return 0, false
		}
		character |= uint32(v.Bits) << (8 * i)
	}
	return character, true
}
