package packaging

import (
	"slices"
	"strings"
	"testing"
)

// techniques plug into the engine, which must not know them.
var techniques = []string{
	"search/internal/directed", "search/internal/redundant", "search/internal/chopped", "search/internal/fuzzing",
	"search/concolic", "search/repro",
}

func TestTheEngineImportsNoTechnique(t *testing.T) {
	graph := readImports(t)
	for _, name := range append([]string{"search/engine"}, techniques...) {
		if len(graph[name]) == 0 {
			t.Fatalf("there is no package %s", name)
		}
	}
	for _, technique := range techniques {
		isWithin := func(name string) bool { return strings.HasPrefix(name+"/", technique+"/") }
		if chain := graph.chainTo("search/engine", isWithin); chain != nil {
			t.Error(strings.Join(chain, " imports "))
		}
	}
}

// chainTo returns a shortest chain of imports from a package to one that is wanted, or nil.
func (g importGraph) chainTo(from string, isWanted func(string) bool) []string {
	seen := map[string]bool{}
	for chains := [][]string{{from}}; len(chains) > 0; chains = chains[1:] {
		chain := chains[0]
		for _, next := range g[chain[len(chain)-1]] {
			longer := append(slices.Clip(chain), next)
			if isWanted(next) {
				return longer
			}
			if !seen[next] {
				seen[next], chains = true, append(chains, longer)
			}
		}
	}
	return nil
}
