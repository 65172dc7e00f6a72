// Package lattice finds integer solutions of linear equations within a box.
//
// The solutions are one point plus the multiples of some vectors. Each equation takes a vector away by Euclid's
// algorithm, and the rest are kept short by that of Lenstra, Lenstra and Lovász. Points are then listed
// outwards from the inside of the box, in the order of Schnorr and Euchner.
//
// Rounding and overflow can lose points, or make false ones. The caller checks what it gets.
package lattice

import (
	"iter"
	"math"
	"slices"
)

// A Span is the integers from Low to High.
type Span struct{ Low, High int64 }

type vector []int64

func (v vector) subtract(times int64, other vector) {
	for i := range v {
		v[i] -= times * other[i]
	}
}

func (v vector) dot(other vector) (sum int64) {
	for i := range v {
		sum += v[i] * other[i]
	}
	return sum
}

// A Lattice is the solutions of the equations so far.
type Lattice struct {
	box   []Span
	spend func(work int) bool
	point vector
	basis []vector
	frame frame
}

// New returns all integer points. spend is told of the work, and returns false to end it.
func New(box []Span, spend func(work int) bool) *Lattice {
	l := &Lattice{box: box, spend: spend, point: make(vector, len(box))}
	for i := range box {
		l.basis = append(l.basis, make(vector, len(box)))
		l.basis[i][i] = 1
	}
	return l
}

// Require keeps the points whose product with factors is sum, in so many bits. It reports false if it finds none.
func (l *Lattice) Require(factors []int64, sum int64, width uint8) bool {
	const widestModulus = 40
	products := make(vector, len(l.basis))
	for i, v := range l.basis {
		products[i] = v.dot(factors)
	}
	missing := sum - l.point.dot(factors)
	if modulus := int64(1) << width; width <= widestModulus && l.mayWrap(factors, sum, modulus) {
		l.basis, products = append(l.basis, make(vector, len(l.box))), append(products, modulus)
	}
	pivot := l.isolate(products)
	if pivot < 0 {
		return missing == 0 && l.reduce()
	}
	if missing%products[pivot] != 0 {
		return false
	}
	l.point.subtract(-missing/products[pivot], l.basis[pivot])
	l.basis = slices.Delete(l.basis, pivot, pivot+1)
	return l.reduce() && l.centre()
}

// mayWrap reports whether the box has points whose product is a modulus away from sum.
func (l *Lattice) mayWrap(factors []int64, sum, modulus int64) bool {
	low, high := -sum, -sum
	for i, span := range l.box {
		low, high = low+min(factors[i]*span.Low, factors[i]*span.High), high+max(factors[i]*span.Low, factors[i]*span.High)
	}
	return low <= -modulus || high >= modulus
}

// isolate changes the basis until one vector at most has a product other than zero, and returns that, or -1.
func (l *Lattice) isolate(products vector) int {
	for {
		pivot, others := -1, 0
		for i, product := range products {
			if product != 0 && (pivot < 0 || math.Abs(float64(product)) < math.Abs(float64(products[pivot]))) {
				pivot = i
			}
		}
		for i, product := range products {
			if i != pivot && product != 0 {
				times := int64(math.Round(float64(product) / float64(products[pivot])))
				products[i] -= times * products[pivot]
				l.basis[i].subtract(times, l.basis[pivot])
				others++
			}
		}
		if others == 0 || !l.spend(others*len(l.box)) {
			return pivot
		}
	}
}

// centre moves the point near the middle of the box. A distant one takes several steps, for lack of precision.
func (l *Lattice) centre() bool {
	for hasMoved := true; hasMoved; {
		hasMoved = false
		offsets := l.frame.coordinates(l.fromMiddle())
		for i := range slices.Backward(l.basis) {
			if math.Abs(offsets[i]) > reducedOffset {
				times := math.Round(offsets[i])
				l.point.subtract(int64(times), l.basis[i])
				l.frame.subtract(offsets, times, i)
				hasMoved = true
			}
		}
		if !l.spend(len(l.basis) * len(l.box)) {
			return false
		}
	}
	return true
}

// scaled returns a vector in units that make the box a cube with sides of one.
func (l *Lattice) scaled(v vector) []float64 {
	scaled := make([]float64, len(v))
	for i, span := range l.box {
		scaled[i] = float64(v[i]) / float64(span.High-span.Low+1)
	}
	return scaled
}

func (l *Lattice) fromMiddle() []float64 {
	offsets := l.scaled(l.point)
	for i, span := range l.box {
		offsets[i] -= float64(span.Low+span.High) / 2 / float64(span.High-span.Low+1)
	}
	return offsets
}

// Points yields solutions in the box, after at least one Require. A point lasts until the next.
func (l *Lattice) Points() iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		e := enumeration{Lattice: l, yield: yield, offsets: l.fromInside()}
		for diagonal := float64(len(l.box)); e.outer < diagonal; {
			if e.inner, e.outer = e.outer, max(1.5*e.outer, diagonal/1024); !e.descend(len(l.basis)-1, 0) {
				return
			}
		}
	}
}

// fromInside returns the point's coordinates, from a real solution that is well within the box if there is one.
// The solution that is nearest to the middle may lie outside.
func (l *Lattice) fromInside() (offsets []float64) {
	const rounds, reach = 100, 0.45
	point, inside := l.fromMiddle(), make([]float64, len(l.box))
	for range rounds {
		rest := make([]float64, len(point))
		for i := range rest {
			rest[i] = point[i] - inside[i]
		}
		offsets = l.frame.coordinates(rest)
		isInside := true
		for i := range inside {
			solution := inside[i] + rest[i]
			inside[i], isInside = max(-reach, min(solution, reach)), isInside && math.Abs(solution) <= reach
		}
		if !l.spend(len(l.basis)*len(l.box)) || isInside {
			break
		}
	}
	return offsets
}

// An enumeration lists the points whose squared distance from the origin of the offsets is within two bounds.
type enumeration struct {
	*Lattice
	yield        func([]int64) bool
	offsets      []float64 // of the point, in the frame
	inner, outer float64
}

// descend tries the multiples of one vector, nearest first, and reports whether to go on.
func (e *enumeration) descend(i int, distance float64) bool {
	if i < 0 {
		return distance < e.inner || !e.isInBox() || e.yield(e.point)
	}
	nearest := math.Round(e.offsets[i])
	side := math.Copysign(1, e.offsets[i]-nearest)
	for try := 0.0; e.spend(2 * len(e.box)); try++ {
		times := nearest + side*math.Ceil(try/2)*(2*math.Mod(try, 2)-1)
		further := distance + (e.offsets[i]-times)*(e.offsets[i]-times)*e.frame.lengths[i]
		if further >= e.outer {
			return true
		}
		e.move(times, i)
		if !e.descend(i-1, further) {
			return false
		}
		e.move(-times, i)
	}
	return false
}

func (e *enumeration) move(times float64, i int) {
	e.point.subtract(int64(times), e.basis[i])
	e.frame.subtract(e.offsets, times, i)
}

func (l *Lattice) isInBox() bool {
	for i, span := range l.box {
		if l.point[i] < span.Low || l.point[i] > span.High {
			return false
		}
	}
	return true
}
