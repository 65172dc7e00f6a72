package syminput

import (
	"iter"
	"math/rand/v2"
	"slices"
)

// To deal arguments is to say how many of them each group gets.

// dealt pairs arguments with the texts that take them, as far as both go.
func dealt[A any](groups []argumentGroup, counts []int, arguments []A) iter.Seq2[text, A] {
	return func(yield func(text, A) bool) {
		next := 0
		for i, group := range groups {
			for _, t := range group.texts[:counts[i]] {
				if next == len(arguments) || !yield(t, arguments[next]) {
					return
				}
				next++
			}
		}
	}
}

// deal gives each spare argument to a group that has room: a random one, or with no random the first.
func deal(groups []argumentGroup, total int, random *rand.Rand) []int {
	counts := make([]int, len(groups))
	for i, group := range groups {
		counts[i], total = group.least, total-group.least
	}
	for ; total > 0 && len(groups) > 0; total-- {
		first := 0
		if random != nil {
			first = random.IntN(len(groups))
		}
		for i := range groups {
			if at := (first + i) % len(groups); counts[at] < len(groups[at].texts) {
				counts[at]++
				break
			}
		}
	}
	return counts
}

// place deals a draft's arguments. It changes their order only if fewer bytes are then lost.
func place(groups []argumentGroup, arguments [][]byte, random *rand.Rand) (counts []int, order [][]byte) {
	const tries, triesInOrder = 12, 3
	counts, order = deal(groups, len(arguments), nil), arguments
	for try, least := 1, loss(groups, counts, order); try < tries && least != 0; try++ {
		tried := slices.Clone(arguments)
		if try >= triesInOrder && len(tried) > 1 {
			moved := random.IntN(len(tried))
			tried = slices.Insert(slices.Delete(tried, moved, moved+1), random.IntN(len(tried)-1), arguments[moved])
		}
		shares := deal(groups, len(tried), random)
		if lost := loss(groups, shares, tried); lost < least {
			least, counts, order = lost, shares, tried
		}
	}
	return counts, order
}

// loss returns how many bytes of the arguments, terminators included, find no room.
func loss(groups []argumentGroup, counts []int, arguments [][]byte) (lost int) {
	for _, argument := range arguments {
		lost += len(argument) + 1
	}
	for t, argument := range dealt(groups, counts, arguments) {
		lost -= min(len(argument), len(t.holes)) + 1
	}
	return lost
}

// dealExactly finds a way to deal argv that loses nothing, if there is one.
func (s *Shape) dealExactly(argv []string) (counts []int, ok bool) {
	return DealExactly(s.arguments, argv, func(group argumentGroup, rest []string) (least, most int) {
		for most < min(len(rest), len(group.texts)) && s.canHold(group.texts[most], rest[most]) {
			most++
		}
		return group.least, most
	})
}

// DealExactly returns how many of the arguments each group takes, if there is a way for all to be taken. Earlier groups
// take as many as they can. capacity says how few and how many of some arguments, from the first on, a group can take.
func DealExactly[G any](groups []G, argv []string, capacity func(group G, rest []string) (least, most int)) (counts []int, ok bool) {
	counts = make([]int, len(groups))
	failed := map[[2]int]bool{} // by the next group and the number of arguments left
	var dealFrom func(i int, rest []string) bool
	dealFrom = func(i int, rest []string) bool {
		if i == len(groups) || failed[[2]int{i, len(rest)}] {
			return i == len(groups) && len(rest) == 0
		}
		least, most := capacity(groups[i], rest)
		for counts[i] = most; counts[i] >= least; counts[i]-- {
			if dealFrom(i+1, rest[counts[i]:]) {
				return true
			}
		}
		failed[[2]int{i, len(rest)}] = true
		return false
	}
	return counts, dealFrom(0, argv)
}

// canHold ignores the charset, which is the same for every argument.
func (s *Shape) canHold(t text, argument string) bool {
	if s.isFreeArgument(t) {
		return len(argument) <= len(t.data)
	}
	if len(argument) != len(t.data) {
		return false
	}
	filled := slices.Clone(t.data)
	for _, at := range t.holes {
		filled[at] = argument[at]
	}
	return string(filled) == argument
}
