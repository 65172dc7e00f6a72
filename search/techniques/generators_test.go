package techniques

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/search/concolic"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A path can only try a few indexes into so large a table, and must then keep to them.
const indexedFirst = `
#include <unistd.h>
static volatile char table[1 << 28];
int main(void) {
	unsigned in[32], noise = 0;
	read(0, in, sizeof in);
	table[in[0] >> 4] = 1;
	if (in[0] * 3 == 0x11223344) return 42;
	for (int i = 1; i < 32; i++) if (in[i] > 1000) noise++;
	return noise;
}`

func TestFollowingOneInputGetsPastWhatTiesAPathDown(t *testing.T) {
	p := load(t, testbuild.C(t, indexedFirst, "-O0", "-w"), "--sym-stdin", "128")
	for _, c := range []struct {
		parts []engine.Maker
		want  string
	}{{All(), engine.Reached}, {replacing(concolic.Join), engine.Unknown}} {
		options := engine.Options{Targets: []string{"exit:42"}, Jobs: 1, Work: 30_000_000, Out: filepath.Join(t.TempDir(), "out"), Native: engine.NativeOff}
		if r := finish(t.Context(), t, prepare(t, p, options, c.parts...)); r.Summary.Verdict != c.want {
			t.Errorf("%d parts: %s after %d of work", len(c.parts), r.Summary.Verdict, r.Summary.Work)
		}
	}
}

// No branch leads towards a word that is only looked up by its hash.
const hashedWord = `
#include <stdio.h>
static unsigned long hash(const char *word) {
	unsigned long h = 1;
	for (; *word > ' '; word++) for (int i = 0; i < 300; i++) h = (h ^ h >> 29 ^ *word) * (h | 1);
	return h;
}
int main(void) {
	char in[64] = "";
	fread(in, 1, sizeof in - 1, stdin);
	if (hash(in) == hash("frobnicate")) return puts("known");
	return 0;
}`

func TestMutantsGiveSeedsWhatNoQueryCan(t *testing.T) {
	p := load(t, testbuild.C(t, hashedWord, "-O0", "-w"))
	for _, mutates := range []bool{true, false} {
		var kept []string
		seeder, err := concolic.NewSeeder(p, concolic.Options{MaxSize: 32, Keep: func(data []byte) error {
			kept = append(kept, string(data))
			return nil
		}})
		if err != nil {
			t.Fatal(err)
		}
		parts := Seeds(seeder)
		if !mutates {
			parts = []engine.Maker{seeder.Join}
		}
		options := engine.Options{Jobs: 1, Out: filepath.Join(t.TempDir(), "out"), Native: engine.NativeOff}
		finish(t.Context(), t, prepare(t, p, options, parts...))
		if slices.ContainsFunc(kept, func(data string) bool { return strings.HasPrefix(data, "frobnicate") }) != mutates {
			t.Errorf("mutants: %v; kept %q", mutates, kept)
		}
	}
}
