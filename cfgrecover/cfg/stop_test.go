package cfg

import (
	"context"
	"math"
	"testing"

	"github.com/binexec/binexec/cfgrecover/elffile"
)

// A countdown is a context that ends once it has been asked so many times.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestRecoveryCanBeStoppedAtAnyStage(t *testing.T) {
	const stages = 20
	file := must(elffile.Open("/bin/true"))
	whole := &countdown{t.Context(), math.MaxInt}
	if g := RecoverUntil(whole, file); g.Abandoned || g.Main == nil {
		t.Fatal("the graph is incomplete")
	}
	questions := math.MaxInt - whole.left
	for stage := range stages + 1 {
		if g := RecoverUntil(&countdown{t.Context(), (questions - 1) * stage / stages}, file); !g.Abandoned || len(g.Blocks) > 0 {
			t.Errorf("stopped at stage %d, it has %d blocks", stage, len(g.Blocks))
		}
	}
}
