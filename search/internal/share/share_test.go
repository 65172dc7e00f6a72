package share

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestACreditKeepsToItsPart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, part := range []float64{0, 1.0 / 16, 0.5, 0.9, 1} {
		c := NewCredit(part, 0, 0)
		var own, all uint64
		for range 100_000 {
			work := 1 + random.Uint64N(1000)
			if all += work; c.IsDue() {
				c.Pay(work)
				own += work
			} else {
				c.Follow(all - own)
			}
		}
		if got := float64(own) / float64(all); math.Abs(got-part) > 0.001 {
			t.Errorf("a part of %v got %v", part, got)
		}
	}
}

func TestACreditSavesUpNoMoreThanItMay(t *testing.T) {
	c := NewCredit(0.5, 100, 1000)
	if c.Left() != 100 {
		t.Errorf("it starts with %d", c.Left())
	}
	c.Earn(1 << 40)
	if c.Pay(1001); c.IsDue() || c.Left() != -1 {
		t.Errorf("%d are left", c.Left())
	}
}

func TestTurnsGoByWeightAndAnIdlePeerSavesNothingUp(t *testing.T) {
	turns, weights := make(Turns, 3), []float64{1, 2, 5}
	var counts [3]int
	for i := range 11_000 {
		peer := turns.Pick(func(peer int) bool { return peer != 2 || i >= 3000 })
		turns.Charge(peer, 10, weights[peer])
		counts[peer]++
	}
	for peer, want := range [...]int{2000, 4000, 5000} {
		if math.Abs(float64(counts[peer]-want)) > 5 {
			t.Errorf("turns = %v", counts)
		}
	}
	if turns.Pick(func(int) bool { return false }) != -1 {
		t.Error("a peer that passed got the turn")
	}
}
