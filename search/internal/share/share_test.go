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

func TestWorkGoesToWhoeverFindsSomething(t *testing.T) {
	y := NewYields(2, 1, 1)
	// Each phase is long enough for the one before it to be forgotten.
	for phase, c := range []struct {
		finder int
		want   [3]float64 // the weights
	}{
		{1, [3]float64{1, heaviest, lightest}},
		{0, [3]float64{1, lightest, lightest}},
		{2, [3]float64{1, lightest, heaviest}},
		{-1, [3]float64{1, lightest, lightest}},
	} {
		steps := 200 << (4 * phase)
		var counts [3]float64
		for step := range steps {
			explorer, finds := y.Pick(func(int) bool { return true }), 0
			if explorer == c.finder && int(counts[explorer])%(1+steps/200) == 0 {
				finds = 1
			}
			if y.Charge(explorer, 1000, finds, false); step == steps/2 {
				counts = [3]float64{}
			}
			counts[explorer]++
		}
		for explorer, weight := range c.want {
			got, want := counts[explorer]/float64(steps/2), weight/(c.want[0]+c.want[1]+c.want[2])
			if math.Abs(got-want) > 0.05 {
				t.Errorf("phase %d: explorer %d got %.2f of the work, want %.2f", phase, explorer, got, want)
			}
		}
	}
}
