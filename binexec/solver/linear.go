package solver

import (
	"slices"

	"github.com/binexec/binexec/binexec/solver/internal/lattice"
	"github.com/binexec/binexec/lift/bv"
)

// The sizes of the systems that solveLinear takes. Propagation does well on smaller ones.
const fewestEquations, fewestUnknowns, mostUnknowns = 2, 4, 64

// A linearSystem is the equations of a slice, with the bytes read as numbers.
type linearSystem struct {
	*slice
	isSigned  bool
	unknowns  []int32
	equations []equation
}

// An equation says that a sum of multiples of the unknowns' changes, plus rest, is zero in so many bits.
type equation struct {
	root    int32
	width   uint8
	factors []int64
	rest    int64
}

// solveLinear finds the factors by running the slice, so it does not matter how the code has computed the sums. It proves nothing.
func (c *slice) solveLinear() Verdict {
	for _, isSigned := range [...]bool{false, true} {
		s := linearSystem{slice: c, isSigned: isSigned}
		if !s.collect() {
			break
		}
		if s.measure(); len(s.equations) >= fewestEquations && s.solve() {
			return Sat
		}
	}
	return Unknown
}

// collect reports whether there are enough equations, on few enough bytes.
func (s *linearSystem) collect() bool {
	for _, root := range s.roots {
		if st := &s.steps[root]; st.arity == 2 && st.e.Op() == bv.Eq {
			s.equations = append(s.equations, equation{root: root, width: st.e.Args()[0].Width()})
		}
	}
	if len(s.equations) < fewestEquations {
		return false
	}
	for _, e := range s.equations {
		s.unknowns = append(s.unknowns, s.leavesUnder(e.root)...)
	}
	slices.Sort(s.unknowns)
	s.unknowns = slices.DeleteFunc(slices.Compact(s.unknowns), func(v int32) bool { return s.domains[v].Len() == 1 })
	return len(s.unknowns) >= fewestUnknowns && len(s.unknowns) <= mostUnknowns
}

func (s *linearSystem) number(value byte) int64 {
	if s.isSigned {
		return int64(int8(value))
	}
	return int64(value)
}

func (e *equation) wrapped(value int64) int64 { return value << (64 - e.width) >> (64 - e.width) }

// residue returns the difference of an equation's sides in the last run.
func (s *linearSystem) residue(e *equation) int64 {
	args := s.steps[e.root].args
	return e.wrapped(int64(s.values[args[0]] - s.values[args[1]]))
}

// measure finds the factors around the start, and drops the equations that they do not describe elsewhere.
func (s *linearSystem) measure() {
	const trials = 3
	s.approach(s.start)
	origin := slices.Clone(s.bytes)
	s.evaluate()
	for i := range s.equations {
		s.equations[i].rest = s.residue(&s.equations[i])
	}
	for _, v := range s.unknowns {
		s.bytes[v] = s.neighbour(v)
		change := s.number(s.bytes[v]) - s.number(origin[v])
		s.evaluate()
		for i := range s.equations {
			e := &s.equations[i]
			e.factors = append(e.factors, e.wrapped(s.residue(e)-e.rest)/change)
		}
		s.bytes[v] = origin[v]
	}
	for range trials {
		for _, v := range s.unknowns {
			s.bytes[v] = s.domains[v].nth(s.solver.random.IntN(s.domains[v].Len()))
		}
		s.evaluate()
		s.equations = slices.DeleteFunc(s.equations, func(e equation) bool {
			predicted := e.rest
			for i, v := range s.unknowns {
				predicted += e.factors[i] * (s.number(s.bytes[v]) - s.number(origin[v]))
			}
			return e.wrapped(predicted) != s.residue(&e)
		})
	}
	copy(s.bytes, origin)
}

// neighbour returns the allowed value that is nearest to a variable's own.
func (s *linearSystem) neighbour(v int32) byte {
	distance := func(value byte) int64 {
		return max(s.number(value)-s.number(s.bytes[v]), s.number(s.bytes[v])-s.number(value))
	}
	others := slices.Collect(s.domains[v].minus(singleton(s.bytes[v])).All())
	return slices.MinFunc(others, func(a, b byte) int { return int(distance(a) - distance(b)) })
}

// solve seeks changes that keep each byte within the span of its set.
func (s *linearSystem) solve() bool {
	const mostWork, mostPoints = 3_000_000, 256 // beyond those, the other conditions are what is hard
	origin, box := slices.Clone(s.bytes), make([]lattice.Span, len(s.unknowns))
	for i, v := range s.unknowns {
		for value := range s.domains[v].All() {
			change := s.number(value) - s.number(origin[v])
			box[i] = lattice.Span{Low: min(box[i].Low, change), High: max(box[i].High, change)}
		}
	}
	limit, points := s.solver.stats.Work+mostWork, 0
	solutions := lattice.New(box, func(work int) bool {
		s.spend(work)
		return s.solver.stats.Work < limit && !s.solver.expired()
	})
	for _, e := range s.equations {
		if !solutions.Require(e.factors, -e.rest, e.width) {
			return false
		}
	}
	for changes := range solutions.Points() {
		isAllowed := true
		for i, v := range s.unknowns {
			s.bytes[v] = origin[v] + byte(changes[i])
			isAllowed = isAllowed && s.domains[v].Has(s.bytes[v])
		}
		if isAllowed && s.holds() {
			return true
		}
		if points++; points == mostPoints {
			break
		}
	}
	return false
}
