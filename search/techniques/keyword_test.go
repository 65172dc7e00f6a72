package techniques

import (
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// No letter of these keywords but the last leads to new code, and the noise after them forks without end.
const keywords = `
#include <string.h>
#include <unistd.h>
static int is(const char *text, const char *word) {
	while (*word) if (*text++ != *word++) return 0;
	return 1;
}
int main(int argc, char **argv) {
	static const char *const words[] = {"transliterate", "transposition", "uncompressing"};
	char in[40];
	int noise = 0;
	read(0, in, sizeof in);
	for (int i = 0; i < 3; i++) if (is(in, words[i]) && i == 1) return 42;
	for (int i = 16; i < 40; i++) if (in[i] > 'm') noise++;
	return noise;
}`

func TestSharingByPlaceFindsAKeywordThatRandomPathsMiss(t *testing.T) {
	p := load(t, testbuild.C(t, keywords, "-w"), "--sym-stdin", "40")
	for name, want := range map[string]string{
		"sites": engine.Reached, "contexts": engine.Reached, "lineages": engine.Reached, "random-path": engine.Unknown,
	} {
		r := run(t, p, engine.Options{Targets: []string{"exit:42"}, Strategy: name, Jobs: 1, Work: 2_000_000})
		if r.Summary.Verdict != want {
			t.Errorf("%s: %s after %d paths", name, r.Summary.Verdict, r.Summary.Paths)
		}
	}
}
