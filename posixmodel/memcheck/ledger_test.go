package memcheck

import (
	"hash/maphash"
	"math/rand/v2"
	"testing"

	"github.com/binexec/binexec/binexec/memory"
)

func newLease() memory.Lease { return memory.NewMMU(nil, maphash.Seed{}).Lease() }

func TestEachByteBelongsToTheLastBlockThatCoveredIt(t *testing.T) {
	const size = 4000
	random := rand.New(rand.NewPCG(1, 1))
	type version struct {
		ledger
		owners [size]*block
	}
	versions := []version{{}}
	for range 150 {
		// Most steps go on from the latest version, and some fork an older one.
		next := versions[max(random.IntN(len(versions)), (len(versions)-1)*min(random.IntN(9), 1))]
		lease := newLease()
		for range 10 {
			b := &block{Object: sized(1 + random.Uint64N(200))}
			b.Start = 1 + random.Uint64N(size-b.Capacity)
			next.record(b, lease)
			for at := b.Start; at < b.end(); at++ {
				next.owners[at] = b
			}
			if next.blockAt(b.Start) != b || next.nearest(b.end()-1, 1) != b {
				t.Fatalf("the block at %d is not found", b.Start)
			}
		}
		versions = append(versions, next)
	}
	for _, v := range versions {
		for at, want := range v.owners {
			if s, _ := v.spans.around(uint64(at)); s != nil && uint64(at) < s.end && s.block != want {
				t.Fatalf("byte %d belongs to %+v, want %+v", at, s.block, want)
			}
		}
	}
}

func TestTheTreeOfNeighbouringBlocksStaysShallow(t *testing.T) {
	var l ledger
	lease := newLease()
	for i := range uint64(50_000) {
		b := &block{Object: sized(24)}
		b.Start = 0x555555559000 + 32*i
		l.record(b, lease)
	}
	var depth func(s *span) int
	depth = func(s *span) int {
		if s == nil {
			return 0
		}
		return 1 + max(depth(s.left), depth(s.right))
	}
	if got := depth(l.spans); got > 60 {
		t.Errorf("the tree is %d deep", got)
	}
}
