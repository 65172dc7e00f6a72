package lattice

import (
	"math"
	"slices"
)

// reducedOffset is a half, with room for rounding.
const reducedOffset = 0.51

// A frame is the Gram-Schmidt form of the first vectors of a basis.
type frame struct {
	axes    [][]float64
	lengths []float64   // of the axes, squared
	rows    [][]float64 // the coordinates of each vector on the axes before its own
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// coordinates returns those of v on the axes, and leaves in v what is off them.
func (f *frame) coordinates(v []float64) []float64 {
	row := make([]float64, len(f.axes))
	for i, axis := range f.axes {
		row[i] = dot(v, axis) / f.lengths[i]
		for j := range v {
			v[j] -= row[i] * axis[j]
		}
	}
	return row
}

// subtract takes a multiple of one vector of the basis from some coordinates.
func (f *frame) subtract(coordinates []float64, times float64, i int) {
	coordinates[i] -= times
	for j, x := range f.rows[i] {
		coordinates[j] -= times * x
	}
}

func (f *frame) cut(count int) {
	f.axes, f.lengths, f.rows = f.axes[:count], f.lengths[:count], f.rows[:count]
}

// reduce makes the basis short and nearly orthogonal, and fits the frame to it. It reports false if the work ran out.
func (l *Lattice) reduce() bool {
	const lovasz = 0.9
	f := &l.frame
	f.cut(0)
	for k := 0; k < len(l.basis); k = len(f.axes) {
		if !l.spend((k + 4) * len(l.box)) {
			return false
		}
		axis := l.scaled(l.basis[k])
		row := f.coordinates(axis)
		length := dot(axis, axis)
		switch {
		case l.shorten(k, row):
		case !slices.ContainsFunc(l.basis[k], func(x int64) bool { return x != 0 }):
			l.basis = slices.Delete(l.basis, k, k+1) // it depended on the others
		case k > 0 && length < (lovasz-row[k-1]*row[k-1])*f.lengths[k-1]:
			l.basis[k-1], l.basis[k] = l.basis[k], l.basis[k-1]
			f.cut(k - 1)
		default:
			f.axes, f.lengths, f.rows = append(f.axes, axis), append(f.lengths, length), append(f.rows, row)
		}
	}
	return true
}

// shorten takes multiples of the earlier vectors from one with the given coordinates. It reports whether
// they were so large that those must be computed again.
func (l *Lattice) shorten(k int, row []float64) (isImprecise bool) {
	const precise = 1 << 16
	for i := range slices.Backward(row) {
		if math.Abs(row[i]) > reducedOffset {
			times := math.Round(row[i])
			l.basis[k].subtract(int64(times), l.basis[i])
			l.frame.subtract(row, times, i)
			isImprecise = isImprecise || math.Abs(times) > precise
		}
	}
	return isImprecise
}
