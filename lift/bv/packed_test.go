package bv

import (
	"math/rand/v2"
	"testing"
)

func TestWholeWordsAgreeWithLanes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	edges := [...]uint64{0, 1, 0x7f, 0x80, 0x81, 0xff, 0xff, 0}
	word := func() (w uint64) {
		for range 8 {
			w = w<<8 | edges[rng.IntN(len(edges))]
		}
		return w
	}
	for range 5000 {
		x, y := word(), word()
		for op := Add; op.IsBinary(); op++ {
			for _, lane := range []uint8{8, 16, 32, 64} {
				if got, want := Packed(op, lane, x, y), laneByLane(op, lane, x, y); got != want {
					t.Fatalf("%v on %d-bit lanes of %#x and %#x is %#x, want %#x", op, lane, x, y, got, want)
				}
			}
		}
	}
}
