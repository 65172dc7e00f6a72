package techniques

import (
	"testing"

	"github.com/binexec/binexec/search/engine"
)

func TestAutomaticPruningLeavesAFruitfulCoverAlone(t *testing.T) {
	p := load(t, "/usr/bin/cut", "--sym-args", "0", "2", "4", "--sym-stdin", "4")
	options := engine.Options{Jobs: 1, Work: 45_000_000}
	off := run(t, p, options).Summary
	options.Prune = PruneAuto
	if auto := run(t, p, options).Summary; auto.Paths != off.Paths || auto.Blocks != off.Blocks || auto.Work != off.Work {
		t.Errorf("with auto: %+v\nwith off: %+v", auto, off)
	}
}
