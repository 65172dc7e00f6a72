package interval

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

// The bitmaps are of the bytes from a base on.
const window = 48

func TestSetsAgreeWithBitmaps(t *testing.T) {
	for _, base := range []int64{Lowest, -window / 2, Highest - window} {
		compareWithBitmaps(t, base)
	}
	for _, base := range []uint64{0, 1<<63 - window/2, math.MaxUint64 - window} {
		compareWithBitmaps(t, base)
	}
}

func compareWithBitmaps[T Bound](t *testing.T, base T) {
	random := rand.New(rand.NewPCG(1, uint64(base)))
	bitsOf := func(r Range[T]) (bits uint64) {
		for at := r.Start; at < r.End; at++ {
			bits |= 1 << (at - base)
		}
		return bits
	}
	draw := func() Range[T] { // some are empty, or backwards
		start := random.IntN(window)
		return Of(base+T(start), base+T(min(max(start+random.IntN(12)-2, 0), window)))
	}
	for range 200 {
		var s Set[T]
		var list []Range[T]
		var want, got uint64
		for range random.IntN(12) {
			r, other := draw(), draw()
			if both := bitsOf(r) & bitsOf(other); bitsOf(r.Within(other)) != both || r.Meets(other) != (both != 0) {
				t.Fatalf("%v and %v share %v", r, other, r.Within(other))
			}
			s.Add(r)
			list, want = append(list, r), want|bitsOf(r)
		}
		for i, r := range s {
			if got |= bitsOf(r); r.IsEmpty() || i > 0 && s[i-1].End >= r.Start {
				t.Fatalf("%v is no set", s)
			}
		}
		if got != want || !slices.Equal(Union(list), s) {
			t.Fatalf("%v add up to %v and unite to %v", list, s, Union(list))
		}
		for offset := range window {
			for size := range 16 { // which may run past the end of T
				start, asked := base+T(offset), uint64(1<<size-1)<<offset
				if s.Meets(start, T(size)) != (want&asked != 0) || s.Covers(start, T(size)) != ((asked|1<<offset)&^want == 0) {
					t.Fatalf("%v is wrong about %d bytes at %d", s, size, start)
				}
			}
		}
	}
}

func TestSumsOfBoundsAreExactOrUnbounded(t *testing.T) {
	edges := []int64{Lowest, Lowest + 1, -2, -1, 0, 1, 2, Highest - 1, Highest}
	for none, add := range map[int64]func(x, y int64) int64{Lowest: AddLower, Highest: AddUpper} {
		for _, x := range edges {
			for _, y := range edges {
				want := none
				if sum := new(big.Int).Add(big.NewInt(x), big.NewInt(y)); sum.IsInt64() && x != none && y != none {
					want = sum.Int64()
				}
				if got := add(x, y); got != want {
					t.Errorf("%d + %d = %d, want %d", x, y, got, want)
				}
			}
		}
	}
}
