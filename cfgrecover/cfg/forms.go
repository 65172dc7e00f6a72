package cfg

import "math/bits"

// A formCache spares most decoding, since a program repeats few encodings. An instruction is known by its bytes,
// less a relative address at its end. No such key starts another, so one that fits the code is the right one.
type formCache struct {
	keySizes [1 << 16]uint8 // by the first two bytes: a bit for each size that a key has had
	forms    []form
	shift    int // from a hash to a place in forms
}

type form struct {
	key     uint64
	summary instruction
}

const (
	longestKey   = 7
	relativeSize = 4
)

func newFormCache(codeSize int) *formCache {
	const mostBits = 15
	size := min(bits.Len(uint(codeSize/64)), mostBits)
	return &formCache{forms: make([]form, 1<<size), shift: 64 - size}
}

// keyOf joins the first bytes of code, and how many those are.
func keyOf(code []byte, size int) uint64 {
	return le.Uint64(code)&(1<<(8*size)-1) | uint64(size)<<(8*longestKey)
}

func (c *formCache) placeOf(key uint64) *form { return &c.forms[key*hashFactor>>c.shift] }

const hashFactor = 0x9e3779b97f4a7c15

// recall sets in to the instruction at the start of code, if its form is known.
func (c *formCache) recall(in *instruction, addr uint64, code []byte) bool {
	if len(code) < longestKey+relativeSize {
		return false
	}
	for sizes := c.keySizes[le.Uint16(code)]; sizes != 0; sizes &= sizes - 1 {
		size := bits.TrailingZeros8(sizes)
		key := keyOf(code, size)
		f := c.placeOf(key)
		if f.key != key {
			continue
		}
		*in = f.summary
		if in.addr = addr; size == int(in.size) {
			return true
		}
		if offset := int32(le.Uint32(code[size:])); in.has(relativeOperand) {
			in.operand = in.next() + uint64(offset)
		} else {
			in.amount = offset
		}
		return true
	}
	return false
}

// remember takes an instruction that has just been decoded from code.
func (c *formCache) remember(in *instruction, code []byte, endsInRelative bool) {
	size := int(in.size)
	if endsInRelative {
		size -= relativeSize
	}
	if len(code) >= longestKey+relativeSize && size <= longestKey && (endsInRelative || !in.has(relativeOperand)) {
		key := keyOf(code, size)
		*c.placeOf(key) = form{key, *in}
		c.keySizes[le.Uint16(code)] |= 1 << size
	}
}
