package share

import (
	"cmp"
	"math/bits"
	"slices"
)

// Turns divides the work among peers, which are numbered from zero. Each holds its work so far, divided by its weight.
type Turns []float64

// Pick offers the turn to each peer, the one that is furthest behind first, and returns the one that takes it, or -1.
// Those that pass save nothing up.
func (t Turns) Pick(takes func(peer int) bool) int {
	order := make([]int, 0, 8) // which stays on the stack
	for peer := range t {
		order = append(order, peer)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(t[a], t[b]) })
	for i, peer := range order {
		if takes(peer) {
			for _, passed := range order[:i] {
				t[passed] = t[peer]
			}
			return peer
		}
	}
	return -1
}

// Charge takes in a peer's work. One with twice the weight gets twice the work.
func (t Turns) Charge(peer int, work uint64, weight float64) { t[peer] += float64(work) / weight }

// Lead returns how much weighted work a peer is ahead of the one that is furthest behind.
func (t Turns) Lead(peer int) float64 { return t[peer] - slices.Min(t) }

// IsPowerOfFour picks ever fewer of the times that something recurs: the first, the fourth, the sixteenth and so on.
func IsPowerOfFour(count uint64) bool {
	return bits.OnesCount64(count) == 1 && bits.TrailingZeros64(count)%2 == 0
}
