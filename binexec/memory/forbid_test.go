package memory

import (
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
)

func TestForbiddenBytesAgreeWithAPlainListAcrossForks(t *testing.T) {
	const base, size = 0x10000, 80 * PageSize
	random, m := rand.New(rand.NewPCG(3, 3)), NewMMU(expr.NewBuilder(), maphash.MakeSeed())
	m.OnTrespass = func(uint64, uint64, Perm) {}
	m.Map(Region{Start: base, End: base + size, Perm: Read | Write})
	m.SetLedger(t)
	type version struct {
		space     Space
		forbidden []bool
	}
	var versions []version
	forbidden := make([]bool, size)
	for step := range 1500 {
		if step%10 == 0 {
			versions = append(versions, version{m.Fork(), forbidden})
			v := versions[random.IntN(len(versions))]
			m.Resume(v.space)
			forbidden = slices.Clone(v.forbidden)
		}
		count := 1 + random.Uint64N([...]uint64{9, 600, 9000, size - 9}[step%4])
		start, forbids := random.Uint64N(size-count), random.IntN(2) == 0
		if forbids {
			m.Forbid(base+start, count)
		} else {
			m.Allow(base+start, count)
		}
		copy(forbidden[start:], slices.Repeat([]bool{forbids}, int(count)))

		for _, near := range []uint64{start, start + count, random.Uint64N(size)} {
			at := min(near-min(near, random.Uint64N(12)), size-8)
			want := slices.Index(forbidden[at:at+8], true)
			first, found := m.FirstForbidden(base+at, 8)
			_, loaded := m.LoadPlain(base+at, 8)
			if found != (want >= 0) || found && first != base+at+uint64(want) || loaded == found || m.StorePlain(base+at, 8, 1) == found {
				t.Fatalf("step %d: at %#x, found %v at %#x and loaded %v; want offset %d", step, at, found, first, loaded, want)
			}
			m.Trust(true)
			if !m.StorePlain(base+at, 8, 2) {
				t.Fatalf("step %d: a trusted store at %#x failed", step, at)
			}
			m.Trust(false)
		}
	}
}

func TestRewindingRestoresForbiddenBytes(t *testing.T) {
	const base, size = 0x10000, 2 * PageSize
	random, m := rand.New(rand.NewPCG(4, 4)), NewMMU(expr.NewBuilder(), maphash.MakeSeed())
	m.OnTrespass = func(uint64, uint64, Perm) {}
	m.Map(Region{Start: base, End: base + size, Perm: Read | Write})
	m.SetLedger(t)
	mark := func(forbidden []bool) {
		for range 6 {
			count := 1 + random.Uint64N(600)
			start, forbids := random.Uint64N(size-count), random.IntN(2) == 0
			m.mark(base+start, count, forbids)
			copy(forbidden[start:], slices.Repeat([]bool{forbids}, int(count)))
		}
	}
	check := func(forbidden []bool) {
		for at, want := range forbidden {
			if _, loaded := m.LoadPlain(base+uint64(at), 1); loaded == want {
				t.Fatalf("the byte at %#x is forbidden: %v, want %v", at, !loaded, want)
			}
		}
	}
	original := make([]bool, size)
	mark(original)
	origin := NewOrigin(m.Fork())
	for range 100 {
		m.Resume(m.Rewind(&origin, m.Suspend()))
		check(original)
		marked := slices.Clone(original)
		mark(marked)
		check(marked)
	}
}
