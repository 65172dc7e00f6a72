package track

import (
	"math/rand/v2"
	"testing"

	"github.com/binexec/binexec/lift/bv"
)

// The truth is found by trying every value of the undefined bits.
func TestUndefinedBitsAgreeWithExhaustiveSearch(t *testing.T) {
	const width, values = 4, 16
	random := rand.New(rand.NewPCG(1, 1))
	isExact := map[bv.Op]bool{bv.Add: true, bv.Sub: true, bv.And: true, bv.Or: true, bv.Xor: true, bv.Eq: true, bv.Ult: true, bv.Slt: true}
	for op := bv.Add; op.IsBinary(); op++ {
		for range 500 {
			x, y := partial{random.Uint64N(values), random.Uint64N(values) & random.Uint64()}, partial{random.Uint64N(values), random.Uint64N(values) & random.Uint64() & random.Uint64()}
			var varying uint64
			for other := range uint64(values * values) {
				varying |= bv.Binary(op, width, x.bits, y.bits) ^ bv.Binary(op, width, x.bits^other&x.undefined, y.bits^other>>width&y.undefined)
			}
			if got := binaryUndefined(op, width, x, y) & bv.Mask(width); varying&^got != 0 || isExact[op] && got != varying {
				t.Fatalf("%v of %v and %v: %#b are undefined, but %#b vary", op, x, y, got, varying)
			}
		}
	}
}

func TestTheShadowAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var s shadow
	s.reset()
	plain := map[uint64]byte{}
	for range 20_000 {
		addr, size, bits := (1+64*random.Uint64N(2))*pageSize+random.Uint64N(40)-20, uint64(1)<<random.IntN(4), random.Uint64()
		switch random.IntN(4) {
		case 0:
			size, bits = random.Uint64N(30), 0
			s.define(addr, size)
		case 1:
			size, bits = random.Uint64N(30), ^uint64(0)
			s.undefine(addr, size)
		case 2:
			s.store(addr, size, tag{undefined: bits})
		default:
			bits = s.load(addr, size).undefined
			for i := range size {
				if byte(bits>>(8*i)) != plain[addr+i] {
					t.Fatalf("%d bytes at %#x have %#x", size, addr, bits)
				}
			}
		}
		for i := range size {
			plain[addr+i] = byte(bits >> (8 * i % 64))
		}
	}
}
