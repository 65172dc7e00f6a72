package strategy

import (
	"math/rand/v2"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
)

func TestSheddingKeepsWhatWaitsAndWhatRecurs(t *testing.T) {
	tree := shareTree{groups: map[groupKey]*group{}, random: rand.New(rand.NewPCG(1, 2))}
	leaf := func(i uint64) *group { return tree.child(tree.child(&tree.root, i%10), i) }
	waiting := map[*Entry]bool{}
	for i := range uint64(100) {
		e := NewEntry(new(machine.State))
		if leaf(i).add(e); i%20 == 0 {
			waiting[e] = true
		} else {
			e.Take()
		}
	}
	leaf(7).picks, leaf(7).charged = 2, 7
	tree.shed()
	if len(tree.groups) != 5+1+2 || leaf(7).charged != 7 {
		t.Errorf("%d groups are left, and the one that recurs is charged %d", len(tree.groups), leaf(7).charged)
	}
	for _, i := range []uint64{7, 8, 20} {
		e := NewEntry(new(machine.State))
		leaf(i).add(e)
		waiting[e] = true
	}
	for len(waiting) > 0 {
		_, e := tree.pick(&tree.root)
		if !waiting[e] {
			t.Fatalf("with %d entries waiting, the pick is %v", len(waiting), e)
		}
		delete(waiting, e)
	}
}
