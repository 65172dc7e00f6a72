package redundant

import (
	"slices"
	"testing"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// returnsWithout reports whether there is a way from a block to a return that does not pass through another.
func returnsWithout(b, without *cfg.Block, seen map[*cfg.Block]bool) bool {
	if b == without || seen[b] {
		return false
	}
	seen[b] = true
	return returns(b) || slices.ContainsFunc(b.Succs, func(next *cfg.Block) bool { return returnsWithout(next, without, seen) })
}

func TestPostDominanceByDefinition(t *testing.T) {
	file, err := elffile.Open("/usr/bin/sort")
	if err != nil {
		t.Skip("needs coreutils' sort: ", err)
	}
	c, pairs := &code{postDominators: map[*cfg.Function]*postDominatorTree{}}, 0
	for _, f := range cfg.Recover(file).Functions {
		if len(f.Blocks) > 50 || !slices.ContainsFunc(f.Blocks, returns) {
			continue
		}
		for _, b := range f.Blocks {
			mayReturn := returnsWithout(b, nil, map[*cfg.Block]bool{})
			if c.mayReturn(b) != mayReturn {
				t.Fatalf("%#x: mayReturn is %v", b.Addr, !mayReturn)
			}
			for _, later := range f.Blocks {
				want := mayReturn && later != b && !returnsWithout(b, later, map[*cfg.Block]bool{})
				if c.postDominates(later, b) != want {
					t.Fatalf("%#x post-dominates %#x: got %v", later.Addr, b.Addr, !want)
				}
				if want {
					pairs++
				}
			}
		}
	}
	if pairs < 500 {
		t.Errorf("only %d pairs", pairs)
	}
}
