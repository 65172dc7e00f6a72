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

// The branch on the hash ties all bytes together, so that each query about the path after it is hard.
const hashedFirst = `
#include <string.h>
#include <unistd.h>
int main(void) {
	unsigned char in[64];
	unsigned long hash = 1, tag;
	read(0, in, sizeof in);
	for (int i = 0; i < 4 * sizeof in; i++) hash = (hash ^ hash >> 29 ^ in[i % sizeof in]) * (hash | 1);
	if (hash == 0x5eed) return 1;
	memcpy(&tag, in + 8, sizeof tag);
	if (tag * 3 == 0x1122334455667788) return 42;
	for (int i = 16; i < sizeof in; i++) if (in[i] > 'm') hash++;
	return 0;
}`

func TestFollowingOneInputGetsPastWhatTiesAPathDown(t *testing.T) {
	p := load(t, testbuild.C(t, hashedFirst, "-O0", "-w"), "--sym-stdin", "64")
	for _, c := range []struct {
		parts []engine.Maker
		want  string
	}{{All(), engine.Reached}, {replacing(concolic.Join), engine.Unknown}} {
		options := engine.Options{Targets: []string{"exit:42"}, Jobs: 1, Work: 25_000_000, Out: filepath.Join(t.TempDir(), "out"), Native: engine.NativeOff}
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
