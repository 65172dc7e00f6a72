package techniques

import (
	"path/filepath"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/redundant"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// runWithLowPriority searches with likely redundant states put behind, but none pruned.
func runWithLowPriority(t *testing.T, p *guest.Program, options engine.Options) *engine.Result {
	t.Helper()
	options.Out, options.Native, options.Prune = filepath.Join(t.TempDir(), "out"), engine.NativeOff, PruneOn
	return finish(t.Context(), t, prepare(t, p, options, replacing(redundant.Join)...))
}

// The thirty branches have nothing to do with the status.
const wordAfterNoise = `
int main(void) {
	read(0, in, 34);
	for (int i = 0; i < 30; i++) if (in[i] > 'm') noise++;
	if (in[30] == 'd' && in[31] == 'e' && in[32] == 'e' && in[33] == 'p') return 7;
}`

func TestLikelyRedundantStatesMakeWayForNewOnes(t *testing.T) {
	p := loadExample(t, wordAfterNoise, "-O0", "--sym-stdin", "34")
	for _, name := range []string{"bfs", "random-path", "random-state"} {
		options := engine.Options{Strategy: name, Jobs: 1, Work: 10_000_000}
		plain, guided := run(t, p, options).Summary.Blocks, runWithLowPriority(t, p, options).Summary.Blocks
		if guided.Covered <= plain.Covered {
			t.Errorf("%s covers %d blocks, and %d with likely redundant states behind", name, plain.Covered, guided.Covered)
		}
	}
}

func TestLikelyRedundantStatesAreNotLost(t *testing.T) {
	const source = examplePrelude + `int main(void) { read(0, in, 9); for (int i = 0; i < 9; i++) if (in[i]) noise++; }`
	p := load(t, testbuild.C(t, source, "-w"), "--sym-stdin", "9")
	for _, name := range []string{"auto", "dfs", "klee", "sage", "random-path"} {
		for _, jobs := range []int{1, 3} {
			if s := runWithLowPriority(t, p, engine.Options{Strategy: name, Jobs: jobs, Merge: "off"}).Summary; s.Verdict != engine.Exhausted || s.Paths != 512 {
				t.Errorf("%s with %d jobs: %s after %d paths", name, jobs, s.Verdict, s.Paths)
			}
		}
	}
}
