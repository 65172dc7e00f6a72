package search_test

import (
	"path/filepath"
	"testing"

	"github.com/binexec/binexec/internal/testbuild"
	"github.com/binexec/binexec/posixmodel"
	"github.com/binexec/binexec/search"
)

// The target lies behind 2^40 paths that do not affect it.
const manyPaths = `
#include <unistd.h>
int digits;
void target(void) {}
void count(char *in) { for (int i = 0; i < 40; i++) if (in[i] == '0') digits++; }
int main(void) {
	char in[41];
	read(0, in, sizeof in);
	count(in);
	if (in[40] > 5 && in[40] * 2 == 4) target();
}`

func reach(t *testing.T, source string, options search.Options) (*search.Result, error) {
	t.Helper()
	program, err := posixmodel.Load(posixmodel.Config{Program: testbuild.C(t, source, "-O0", "-w"), Args: []string{"--sym-stdin", "41"}})
	if err != nil {
		t.Fatal(err)
	}
	options.Targets, options.Jobs, options.Out = []string{"target"}, 1, filepath.Join(t.TempDir(), "out")
	return search.Run(t.Context(), program, options)
}

func TestPruning(t *testing.T) {
	if result, err := reach(t, manyPaths, search.Options{Prune: "on"}); err != nil || result.Verdict != "unreachable" || result.Pruned == 0 {
		t.Errorf("%+v, %v", result, err)
	}
	if _, err := reach(t, manyPaths, search.Options{Prune: "yes"}); err == nil {
		t.Error("an unknown mode was taken")
	}
	if _, err := reach(t, manyPaths, search.Options{Prune: "on", Custom: &shortestFirst{}}); err == nil {
		t.Error("a custom strategy was left to miss the states that pruning takes")
	}
}
