package memory

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/binexec/binexec/binexec/expr"
)

// A bitmap has a bit for each byte of a chunk, and a spare word so that window needs no test.
type bitmap [chunkSize/64 + 1]uint64

// window returns the bits of up to 64 bytes from offset on.
func (b *bitmap) window(offset, size uint64) uint64 {
	word, shift := offset/64%4, offset%64
	return (b[word]>>shift | b[word+1]<<1<<(63-shift)) & (1<<size - 1)
}

func (b *bitmap) fill(offset, size uint64, set bool) {
	for size > 0 {
		count := min(size, 64-offset%64)
		mask := (uint64(1)<<count - 1) << (offset % 64)
		if set {
			b[offset/64] |= mask
		} else {
			b[offset/64] &^= mask
		}
		offset, size = offset+count, size-count
	}
}

// count returns how many of size bits from offset on are set.
func (b *bitmap) count(offset, size uint64) int {
	if size <= 64 {
		return bits.OnesCount64(b.window(offset, size))
	}
	return b.rank(offset+size) - b.rank(offset)
}

func (b *bitmap) isEmpty() bool { return b[0]|b[1]|b[2]|b[3] == 0 }

// next returns the first set bit from offset on, or chunkSize.
func (b *bitmap) next(offset uint64) uint64 {
	for ; offset < chunkSize; offset = offset&^63 + 64 {
		if rest := b[offset/64] >> (offset % 64); rest != 0 {
			return offset + uint64(bits.TrailingZeros64(rest))
		}
	}
	return chunkSize
}

// rank counts the set bits below offset.
func (b *bitmap) rank(offset uint64) int {
	count := bits.OnesCount64(b[offset/64] & (1<<(offset%64) - 1))
	for _, word := range b[:offset/64] {
		count += bits.OnesCount64(word)
	}
	return count
}

// A cell is one byte of a stored expression. Keeping the whole spares most
// loads from taking it apart and putting it together again.
type cell struct {
	whole *expr.Expr
	index uint8
}

// A shadow says which bytes of a chunk the fast path must leave alone.
type shadow struct {
	symbolic  bitmap
	watched   bitmap
	forbidden bitmap
	cells     []cell // one for each symbolic byte, in order
}

// MarkOffsets returns where a shadow has its bitmaps, for generated code. An access is plain if none has a bit for its bytes.
func MarkOffsets() [3]uintptr {
	return [...]uintptr{unsafe.Offsetof(shadow{}.symbolic), unsafe.Offsetof(shadow{}.watched), unsafe.Offsetof(shadow{}.forbidden)}
}

func (s *shadow) clone() *shadow {
	if s == nil {
		return new(shadow)
	}
	copied := *s
	copied.cells = slices.Clone(s.cells)
	return &copied
}

func (s *shadow) isBlank() bool { return s == nil || s.onlyForbids() && s.forbidden.isEmpty() }

func (s *shadow) onlyForbids() bool { return s == nil || len(s.cells) == 0 && s.watched.isEmpty() }

func (s *shadow) isPlain(offset, size uint64, lenient bool) bool {
	word := func(i uint64) uint64 {
		if lenient {
			return s.symbolic[i] | s.watched[i]
		}
		return s.symbolic[i] | s.watched[i] | s.forbidden[i]
	}
	first, shift := offset/64%4, offset%64
	marks := word(first) >> shift
	if shift+size > 64 {
		marks |= word(first+1) << (64 - shift)
	}
	return marks&(1<<size-1) == 0
}

func (s *shadow) anySymbolic(offset, size uint64) bool {
	return s != nil && s.symbolic.count(offset, size) > 0
}

func (s *shadow) watchedCount(offset, size uint64) int {
	if s == nil {
		return 0
	}
	return s.watched.count(offset, size)
}

func (s *shadow) cellAt(offset uint64) cell {
	if s == nil || s.symbolic.window(offset, 1) == 0 {
		return cell{}
	}
	return s.cells[s.symbolic.rank(offset)]
}

// replace makes size bytes at offset concrete, or with as many cells, symbolic.
func (s *shadow) replace(offset, size uint64, cells []cell) {
	first, count := s.symbolic.rank(offset), s.symbolic.count(offset, size)
	if count == len(cells) {
		copy(s.cells[first:], cells)
		return
	}
	s.cells = slices.Replace(s.cells, first, first+count, cells...)
	s.symbolic.fill(offset, size, len(cells) > 0)
}
