package solver

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
)

// A plain model holds each byte's set and the number of its group.
func TestManyBytesAtOnceAgreeWithAPlainModel(t *testing.T) {
	const size = 600
	random, cond := rand.New(rand.NewPCG(1, 2)), expr.NewBuilder().Bool(true)
	domains, groups := map[uint32]ByteSet{}, make([]int, size)
	for id := range uint32(size) {
		if domains[id], groups[id] = allBytes(), int(id); random.IntN(2) == 0 {
			domains[id] = ByteSet{random.Uint64() | 1}
		}
	}
	check := func(p *Path, groups []int) {
		t.Helper()
		leaders := map[int]uint32{}
		for id := range uint32(size) {
			leader, _ := p.leader(id)
			known, isKnown := leaders[groups[id]]
			if leaders[groups[id]] = leader; isKnown && known != leader || groups[leader] != groups[id] || p.allowed(id) != domains[id] {
				t.Fatalf("byte %d has the leader %d and the set %x, want group %d and %x", id, leader, p.allowed(id), groups[id], domains[id])
			}
		}
	}
	path := NewPath(maps.All(domains))
	for _, count := range []int{2, 70, 3, 100, 2, 65, 300} {
		var ids []uint32
		longer, merged := path.draft(), slices.Clone(groups)
		for _, id := range random.Perm(size)[:count] {
			ids = append(ids, uint32(id))
			for other := range groups {
				if groups[other] == groups[id] {
					merged[other] = groups[ids[0]]
				}
			}
		}
		longer.tie(cond, ids)
		check(&longer, merged)
		check(path, groups)
		path, groups = &longer, merged
	}
}
