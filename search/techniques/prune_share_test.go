package techniques

import (
	"testing"

	"github.com/binexec/binexec/search/engine"
)

func TestAutomaticPruningLeavesAFruitfulCoverAlone(t *testing.T) {
	p := load(t, "/usr/bin/cut", "--sym-args", "0", "2", "4", "--sym-stdin", "4")
	options := engine.Options{Jobs: 1, Work: 45_000_000, Merge: "off"}
	off := run(t, p, options).Summary
	options.Prune = PruneAuto
	if auto := run(t, p, options).Summary; auto.Paths != off.Paths || auto.Blocks != off.Blocks || auto.Work != off.Work {
		t.Errorf("with auto: %+v\nwith off: %+v", auto, off)
	}
}

// No proof can pass over the printed hash, so only putting states off gets the search to the target.
func TestStatesThatArePutOffMakeWayForATarget(t *testing.T) {
	const source = `
unsigned hash;
int run;
int main(void) {
	read(0, in, 48);
	for (int i = 0; i < 48; i++)
		if (in[i] > 'm') hash = hash * 31 + i;
		else if (in[i] == 'a' + run % 7 && i % 3 == 0) run++;
		else if (in[i] == 'l') run = 0;
	printf("%u\n", hash);
	if (run == 15) target();
}`
	p := loadExample(t, source, "-O0", "--sym-stdin", "48")
	options := engine.Options{Targets: []string{"target"}, Strategy: "dfs", Work: 15_000_000}
	for guesses, want := range map[bool]string{true: engine.Reached, false: engine.Unknown} {
		if s := runAuto(t, p, options, pruningAtOnce(guesses)).Summary; s.Verdict != want {
			t.Errorf("guessing %t: %s after pruning %d", guesses, s.Verdict, s.Pruned)
		}
	}
	// Merging hides the hash's paths but not the others, and makes each step dearer. With or without it, about one seed in ten fails.
	options = engine.Options{Targets: options.Targets, Jobs: 1, Seed: 1, Prune: PruneAuto, Work: 300_000_000}
	if s := run(t, p, options).Summary; s.Verdict != engine.Reached || s.Merged == 0 {
		t.Errorf("under the defaults: %s after merging %d", s.Verdict, s.Merged)
	}
}
