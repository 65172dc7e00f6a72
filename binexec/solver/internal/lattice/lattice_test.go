package lattice

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

type testEquation struct {
	factors vector
	sum     int64
}

func randomSystem(random *rand.Rand, box []Span, equations int, width uint8) (system []testEquation) {
	secret := make(vector, len(box))
	for i, span := range box {
		secret[i] = span.Low + random.Int64N(span.High-span.Low+1)
	}
	for range equations {
		e := testEquation{factors: make(vector, len(box))}
		for i := range box {
			e.factors[i] = random.Int64N(200) - 100
		}
		if len(box) < 10 && random.IntN(8) == 0 {
			clear(e.factors)
		}
		e.sum = e.factors.dot(secret) << (64 - width) >> (64 - width)
		system = append(system, e)
	}
	return system
}

func solves(point vector, system []testEquation, width uint8) bool {
	return !slices.ContainsFunc(system, func(e testEquation) bool { return (e.factors.dot(point)-e.sum)<<(64-width) != 0 })
}

func latticeOf(t *testing.T, box []Span, system []testEquation, width uint8) *Lattice {
	work := 0
	l := New(box, func(more int) bool { work += more; return work < 100_000_000 })
	for _, e := range system {
		if !l.Require(e.factors, e.sum, width) {
			t.Fatalf("%v has no solution in %d bits", system, width)
		}
	}
	return l
}

func TestThePointsAreThoseOfExhaustiveSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	box := []Span{{0, 9}, {-5, 5}, {0, 1}, {-20, 3}}
	for range 100 {
		width := []uint8{8, 10, 32, 64}[random.IntN(4)]
		system := randomSystem(random, box, 1+random.IntN(5), width)
		var got, want []string
		for point := range latticeOf(t, box, system, width).Points() {
			got = append(got, fmt.Sprint(point))
		}
		for n := range int64(10 * 11 * 2 * 24) {
			if point := (vector{n % 10, n/10%11 - 5, n / 110 % 2, n/220 - 20}); solves(point, system, width) {
				want = append(want, fmt.Sprint(point))
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("%v in %d bits: %v, want %v", system, width, got, want)
		}
	}
}

func TestSystemsOfAnyRankOnManyBytesAreSolved(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	box := slices.Repeat([]Span{{0, 255}}, 24)
	for _, width := range []uint8{8, 16, 32} {
		for equations := 2; equations <= 26; equations += 3 {
			system, isSolved := randomSystem(random, box, equations, width), false
			for point := range latticeOf(t, box, system, width).Points() {
				isSolved = solves(point, system, width)
				break
			}
			if !isSolved {
				t.Errorf("%d equations in %d bits are not solved", equations, width)
			}
		}
	}
}
