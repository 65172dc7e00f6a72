package share

import "slices"

// Turns divides the work among peers, which are numbered from zero. Each holds its work so far, divided by its weight.
type Turns []float64

// Pick offers the turn to each peer, the one that is furthest behind first, and returns the one that takes it, or -1.
// Those that pass save nothing up.
func (t Turns) Pick(takes func(peer int) bool) int {
	var passed uint64
	for range t {
		next := -1
		for peer := range t {
			if passed>>peer&1 == 0 && (next < 0 || t[peer] < t[next]) {
				next = peer
			}
		}
		if takes(next) {
			for peer := range t {
				t[peer] = max(t[peer], t[next])
			}
			return next
		}
		passed |= 1 << next
	}
	return -1
}

// Charge takes in a peer's work. One with twice the weight gets twice the work.
func (t Turns) Charge(peer int, work uint64, weight float64) { t[peer] += float64(work) / weight }

// Lead returns how much weighted work a peer is ahead of the one that is furthest behind.
func (t Turns) Lead(peer int) float64 { return t[peer] - slices.Min(t) }
