package solver

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// A number is the variables under an operand of a floating-point call, seen as
// the digits of one counter. Counting up moves through the floats of one sign in
// order, and likewise through integers, whether in binary or as text.
type number struct {
	places []place   // the least significant first
	format fp.Format // of the bytes, if they are the operand itself
}

type place struct {
	variable int32
	digits   []byte // the values that it may take, in rising order
}

// A numberSearch moves one number at a time by ever smaller steps, for as long as
// that brings the comparisons closer. On a monotonic function it is bisection.
type numberSearch struct {
	*gauge
	numbers   []number
	landmarks []float64 // values worth starting from
	exhausted func() bool
	cost      float64 // of the bytes as they are
}

// searchNumbers is the local search for slices with floating-point calls.
func (c *slice) searchNumbers() Verdict {
	const perStep, most, pairShare, starts = 40_000, 12_000_000, 12, 24
	if c.callCount() == 0 {
		return Unknown
	}
	if !c.prepare() {
		return Unsat
	}
	s := numberSearch{gauge: newGauge(c), numbers: c.findNumbers(), landmarks: c.findLandmarks()}
	if len(s.numbers) == 0 {
		return Unknown
	}
	share := func(times int) { s.exhausted = c.effort(times * min(perStep, most/len(c.steps))) }
	c.approach(c.start)
	s.cost = s.measure()
	share(1)
	s.repeat(starts, s.settle)
	if len(s.numbers) > 1 && s.equations() > 1 {
		share(pairShare)
		s.repeat(starts/4, func() {
			order := c.solver.random.Perm(len(s.numbers))
			s.descend(&s.numbers[order[0]], &s.numbers[order[1]])
		})
	}
	if s.cost == 0 {
		return Sat
	}
	return Unknown
}

func (s *numberSearch) done() bool { return s.cost == 0 || s.exhausted() }

func (s *numberSearch) repeat(times int, search func()) {
	for ; times > 0 && !s.done(); times-- {
		search()
		s.restart()
	}
}

// equations counts the comparisons that the conditions force to be equalities.
func (s *numberSearch) equations() (count int) {
	for i, source := range s.comparisons {
		if set := s.sets[i]; source == int32(i) && !set.Has(fp.Less) && !set.Has(fp.Greater) && set.Has(fp.Equal) {
			count++
		}
	}
	return count
}

// settle improves each number in turn, until that gains little.
func (s *numberSearch) settle() {
	const slightGain = 0.25
	for before := math.Inf(1); s.cost < before-slightGain && !s.done(); {
		before = s.cost
		for _, i := range s.solver.random.Perm(len(s.numbers)) {
			s.visitLandmarks(&s.numbers[i])
			s.descend(&s.numbers[i], nil)
		}
	}
}

func (s *numberSearch) visitLandmarks(n *number) {
	if n.format.Width == 0 {
		return
	}
	for _, value := range s.landmarks {
		s.try(func() { s.assign(n, value) }, nil)
	}
}

// descend moves n to a local optimum. A follower, if there is one, goes to its own
// after each move, which keeps an equation between the two true.
func (s *numberSearch) descend(n, follower *number) {
	const maxRepeats = 8
	for at, p := range slices.Backward(n.places) {
		for stride := 1 << bits.Len(uint(len(p.digits)-1)) / 2; stride > 0; stride /= 2 {
			for _, by := range [...]int{stride, -stride} {
				repeats := 0
				for repeats < maxRepeats && s.try(func() { s.count(n.places[at:], by) }, follower) {
					repeats++
				}
				if repeats > 0 {
					break
				}
			}
		}
	}
}

// try makes a move, and takes it back unless it helps.
func (s *numberSearch) try(move func(), follower *number) (helped bool) {
	if s.done() {
		return false
	}
	var buffer [64]byte
	bytes, cost := append(buffer[:0], s.bytes...), s.cost
	move()
	if s.cost = s.measure(); follower != nil {
		s.descend(follower, nil)
	}
	if s.cost < cost {
		return true
	}
	copy(s.bytes, bytes)
	s.cost = cost
	return false
}

// count adds to the first of some places, and carries into the rest.
func (s *numberSearch) count(places []place, by int) {
	for _, p := range places {
		digit, _ := slices.BinarySearch(p.digits, s.bytes[p.variable])
		radix := len(p.digits)
		sum := digit + by + radix
		s.bytes[p.variable] = p.digits[sum%radix]
		if by = sum/radix - 1; by == 0 {
			return
		}
	}
}

// restart goes to the best of a few random points, unless the slice is solved.
func (s *numberSearch) restart() {
	const points = 32
	if s.cost > 0 {
		s.cost = math.Inf(1)
	}
	for range points {
		s.try(s.scatter, nil)
	}
}

func (s *numberSearch) scatter() {
	random := s.solver.random
	for i := range s.numbers {
		switch n := &s.numbers[i]; {
		case n.format.Width == 0 || random.IntN(8) == 0:
			for _, p := range n.places {
				s.bytes[p.variable] = p.digits[random.IntN(len(p.digits))]
			}
		case random.IntN(2) == 0:
			s.assign(n, s.landmarks[random.IntN(len(s.landmarks))])
		default:
			s.assign(n, math.Ldexp(float64(random.IntN(65)-32), -random.IntN(4)))
		}
	}
}

// assign brings n as near to value as its digits allow.
func (s *numberSearch) assign(n *number, value float64) {
	args := [4]uint64{math.Float64bits(value)}
	words := [2]uint64{args[0]}
	switch {
	case n.format.IsInteger():
		words[0] = fp.Int64From64.Eval(args)
	case n.format == fp.Single:
		words[0] = fp.Narrow64.Eval(args)
	case n.format == fp.Extended:
		words = [2]uint64{fp.Extend64.Eval(args), fp.Extend64.Part(fp.Exponent).Eval(args)}
	}
	for i, p := range n.places {
		digit, _ := slices.BinarySearch(p.digits, byte(words[i/8]>>(i%8*8)))
		s.bytes[p.variable] = p.digits[min(digit, len(p.digits)-1)]
	}
}

// findLandmarks returns the special values, and some constants of the slice.
func (c *slice) findLandmarks() []float64 {
	const most = 24
	landmarks := []float64{0, 1, -1, math.Inf(1), math.Inf(-1), math.NaN(), math.Copysign(0, -1)}
	for call := range c.calls {
		from := call.e.Func().Meaning().From
		for _, arg := range call.e.Args() {
			value, constant := arg.Const()
			if from == fp.Single {
				value = fp.Widen32.Eval([4]uint64{value})
			}
			if constant && arg.Width() == from.Width && !from.IsInteger() && len(landmarks) < most {
				landmarks = append(landmarks, math.Float64frombits(value))
			}
		}
	}
	return landmarks
}

// findNumbers puts every variable that has a choice in a number, if need be in one of its own.
func (c *slice) findNumbers() (numbers []number) {
	derived := make([]bool, len(c.steps)) // from a call
	for i := range c.steps {
		st := &c.steps[i]
		derived[i] = st.isCall() || slices.ContainsFunc(st.operands(), func(arg int32) bool { return derived[arg] })
	}
	covered := make([]bool, len(c.bytes))
	add := func(variables []int32, format fp.Format) {
		isNew := func(v int32) bool { return !covered[v] && c.domains[v].Len() > 1 }
		if slices.ContainsFunc(variables, isNew) {
			numbers = append(numbers, c.newNumber(variables, format))
		}
		for _, variable := range variables {
			covered[variable] = true
		}
	}
	for call := range c.calls {
		for _, arg := range call.operands() {
			if !derived[arg] {
				add(c.variablesUnder(arg), call.e.Func().Meaning().From)
				derived[arg] = true // so that it is looked at only once
			}
		}
	}
	for _, n := range numbers {
		for _, p := range n.places {
			covered[p.variable] = true
		}
	}
	for variable := range c.bytes {
		add([]int32{int32(variable)}, fp.Format{})
	}
	return numbers
}

// variablesUnder returns those that a step depends on, in the order of the input.
func (c *slice) variablesUnder(root int32) []int32 {
	variables := c.leavesUnder(root)
	slices.SortFunc(variables, func(x, y int32) int { return cmp.Compare(c.inputs[x], c.inputs[y]) })
	return slices.Compact(variables)
}

func (c *slice) newNumber(variables []int32, format fp.Format) (n number) {
	const maxTextDigits = 32
	isBinary := func(v int32) bool {
		return c.domains[v].Len() > maxTextDigits || !c.domains[v].minus(printableBytes()).isEmpty()
	}
	if !slices.ContainsFunc(variables, isBinary) {
		slices.Reverse(variables)
	} else if format == fp.Extended && len(variables) == 8 { // its exponent is another operand, and follows it in the input
		for range 2 {
			if next := slices.Index(c.inputs, c.inputs[variables[len(variables)-1]]+1); next >= 0 {
				variables = append(variables, int32(next))
			}
		}
	}
	if size := 8 * len(variables); slices.ContainsFunc(variables, isBinary) && (size == int(format.Width) || format.IsInteger() && size <= 64) {
		n.format = format
	}
	for i, variable := range variables {
		domain := c.domains[variable]
		// Without its integer bit, a long double that is counted through would stop being a number.
		if normal := domain.and(ByteSet{2: bv.Mask(64), 3: bv.Mask(64)}); n.format == fp.Extended && i == 7 && !normal.isEmpty() {
			domain = normal
		}
		n.places = append(n.places, place{variable, slices.Collect(domain.All())})
	}
	return n
}
