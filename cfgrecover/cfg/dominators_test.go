package cfg

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomFunction(random *rand.Rand) *Function {
	f := &Function{}
	for n := range 1 + random.IntN(12) {
		f.Blocks = append(f.Blocks, &Block{Position: n, Addr: uint64(n)})
	}
	for _, b := range f.Blocks {
		for _, n := range random.Perm(len(f.Blocks))[:min(random.IntN(4), len(f.Blocks))] {
			b.Succs, f.Blocks[n].Preds = append(b.Succs, f.Blocks[n]), append(f.Blocks[n].Preds, b)
		}
		if random.IntN(12) == 0 {
			b.Kind = TailCall
		}
	}
	return f
}

// escapes reports whether a path leads from b out of the function without passing avoided.
func escapes(b, avoided *Block, seen map[*Block]bool) bool {
	if b == avoided || seen[b] {
		return false
	}
	seen[b] = true
	return len(b.Succs) == 0 || b.Kind == TailCall || slices.ContainsFunc(b.Succs, func(next *Block) bool { return escapes(next, avoided, seen) })
}

func postDominates(a, b *Block) bool { return !escapes(b, a, map[*Block]bool{}) }

func TestDominanceByDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		f := randomFunction(random)
		parents, dependence := f.PostDominators(), f.ControlDependence()
		if slices.ContainsFunc(f.Blocks, func(b *Block) bool { return postDominates(nil, b) }) {
			continue // the definition says nothing of endless loops
		}
		for _, b := range f.Blocks {
			ancestors := map[*Block]bool{}
			for a := b; a != nil; a = parents[a.Position] {
				ancestors[a] = true
			}
			for _, a := range f.Blocks {
				if ancestors[a] != postDominates(a, b) {
					t.Fatalf("block %d post-dominates %d: got %v", a.Position, b.Position, ancestors[a])
				}
				decides := slices.ContainsFunc(b.Succs, func(next *Block) bool { return postDominates(a, next) }) && (a == b || !postDominates(a, b))
				if slices.Contains(dependence[a.Position], b) != decides {
					t.Fatalf("block %d depends on %d: want %v", a.Position, b.Position, decides)
				}
			}
		}
	}
}

func TestEndlessLoopExitsAtItsLastBlock(t *testing.T) {
	f := &Function{Blocks: []*Block{{Position: 0}, {Position: 1}, {Position: 2}}}
	for _, e := range [][2]int{{0, 1}, {0, 2}, {1, 2}, {2, 0}} {
		from, to := f.Blocks[e[0]], f.Blocks[e[1]]
		from.Succs, to.Preds = append(from.Succs, to), append(to.Preds, from)
	}
	if got, want := f.PostDominators(), []*Block{f.Blocks[2], f.Blocks[2], nil}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
