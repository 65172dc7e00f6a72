package memory

import (
	"hash/maphash"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/binexec/binexec/binexec/expr"
)

// A plainSpace is the obvious implementation that a Space is held against.
type plainSpace struct {
	perms   map[uint64]Perm // by page
	bytes   map[uint64]byte
	watched map[uint64]bool
}

func (p plainSpace) clone() plainSpace {
	return plainSpace{maps.Clone(p.perms), maps.Clone(p.bytes), maps.Clone(p.watched)}
}

func (p plainSpace) allows(addr, size uint64, access Perm) bool {
	for at := addr; at < addr+size; at++ {
		if p.perms[at/PageSize]&access == 0 {
			return false
		}
	}
	return true
}

func (p plainSpace) clear(page uint64) {
	onPage := func(addr uint64) bool { return addr/PageSize == page }
	maps.DeleteFunc(p.bytes, func(addr uint64, _ byte) bool { return onPage(addr) })
	maps.DeleteFunc(p.watched, func(addr uint64, _ bool) bool { return onPage(addr) })
}

type trial struct {
	*testing.T
	random  *rand.Rand
	mmu     *MMU
	exprs   *expr.Builder
	eval    *expr.Evaluator
	witness expr.Witness
	plain   plainSpace
}

// page returns one of a few pages, some of which compete for the same cache entries.
func (t *trial) page() uint64 {
	return 16 + t.random.Uint64N(3) + t.random.Uint64N(2)*leastTLBSize/chunksPerPage
}

// address favours the edges of chunks and of bitmap words.
func (t *trial) address() uint64 {
	return t.page()*PageSize + t.random.Uint64N(3)*chunkSize + t.random.Uint64N(2)*64 + t.random.Uint64N(24) - 12
}

func (t *trial) bits(v Value) uint64 {
	if v.Sym != nil {
		return t.eval.Eval(v.Sym, t.witness)
	}
	return v.Bits
}

func (t *trial) remap() {
	page := t.page()
	start, end := page*PageSize, (page+1)*PageSize
	switch t.random.IntN(6) {
	case 0:
		t.mmu.Unmap(start, end)
		delete(t.plain.perms, page)
		t.plain.clear(page)
	case 1:
		t.mmu.Protect(start, end, Read)
		if t.plain.perms[page] != 0 {
			t.plain.perms[page] = Read
		}
	case 2:
		t.mmu.Discard(start, end)
		t.plain.clear(page)
	default:
		t.mmu.Map(Region{Start: start, End: end, Perm: Read | Write})
		t.plain.perms[page] = Read | Write
		t.plain.clear(page)
	}
}

func (t *trial) store(addr, size uint64) {
	v := Concrete(t.random.Uint64() >> (64 - 8*size))
	if t.random.IntN(2) == 0 {
		v = Value{Sym: t.exprs.Input(t.random.Uint32N(16))}
		for range size - 1 {
			v.Sym = t.exprs.Concat(t.exprs.Input(t.random.Uint32N(16)), v.Sym)
		}
	}
	var ok bool
	switch e := t.mmu.WriteEntry(addr); {
	case v.Sym == nil && size == 1 && e.Holds(addr, 1):
		*(*byte)(e.At(addr)), ok = byte(v.Bits), true
	case v.Sym == nil && t.mmu.StorePlain(addr, size, v.Bits):
		ok = true
	default:
		ok = t.mmu.Store(addr, size, v)
	}
	if ok != t.plain.allows(addr, size, Write) {
		t.Fatalf("store of %d bytes at %#x: ok = %v", size, addr, ok)
	}
	for i := uint64(0); ok && i < size; i++ {
		t.plain.bytes[addr+i] = byte(t.bits(v) >> (8 * i))
	}
}

func (t *trial) load(addr, size uint64) {
	var want uint64
	var watched bool
	for i := range size {
		want |= uint64(t.plain.bytes[addr+i]) << (8 * i)
		watched = watched || t.plain.watched[addr+i]
	}
	if e := t.mmu.ReadEntry(addr); e.Holds(addr, size) && (watched || *(*byte)(e.At(addr)) != byte(want)) {
		t.Fatalf("the cache serves %#x wrongly", addr)
	}
	if bits, ok := t.mmu.LoadPlain(addr, size); ok && (bits != want || watched) {
		t.Fatalf("LoadPlain(%#x, %d) = %#x, want %#x; watched = %v", addr, size, bits, want, watched)
	}
	v, ok := t.mmu.Load(addr, size)
	if ok != t.plain.allows(addr, size, Read) || ok && (t.bits(v) != want || t.mmu.IsWatched(addr, size) != watched) {
		t.Fatalf("Load(%#x, %d) = %#x, %v; want %#x", addr, size, t.bits(v), ok, want)
	}
}

func (t *trial) copy(to, from, size uint64) {
	content, ok := t.mmu.Read(from, size)
	if !ok || !t.mmu.Write(to, content) {
		return
	}
	before := maps.Clone(t.plain.bytes)
	for i := range size {
		t.plain.bytes[to+i] = before[from+i]
	}
}

func (t *trial) watch(addr, size uint64) {
	if watched := t.random.IntN(3) == 0; t.plain.allows(addr, size, Read) {
		t.mmu.Watch(addr, size, watched)
		for i := range size {
			t.plain.watched[addr+i] = watched
		}
	}
}

func newTrial(test *testing.T, seed uint64) *trial {
	t := &trial{T: test, random: rand.New(rand.NewPCG(seed, 1)), exprs: expr.NewBuilder(), eval: expr.NewEvaluator()}
	t.mmu, t.witness = NewMMU(t.exprs, maphash.MakeSeed()), expr.NewWitness([]byte("sixteen witness!"))
	t.plain = plainSpace{map[uint64]Perm{}, map[uint64]byte{}, map[uint64]bool{}}
	return t
}

func (t *trial) step() {
	addr, size := t.address(), uint64(1)<<t.random.IntN(4)
	switch roll := t.random.IntN(100); {
	case roll < 2:
		t.remap()
	case roll < 4:
		t.copy(addr, t.address(), t.random.Uint64N(300))
	case roll < 6:
		t.watch(addr, size)
	case roll < 50:
		t.store(addr, size)
	default:
		t.load(addr, size)
	}
}

func TestForkedSpacesAgreeWithPlainMaps(test *testing.T) {
	for seed := range uint64(20) {
		t := newTrial(test, seed)
		spaces, plains := []Space{{}}, []plainSpace{t.plain.clone()}
		for range 10_000 {
			switch roll := t.random.IntN(100); {
			case roll < 1:
				spaces, plains = append(spaces, t.mmu.Fork()), append(plains, t.plain.clone())
			case roll < 3:
				i := t.random.IntN(len(spaces))
				next := spaces[i]
				spaces[i], plains[i], t.plain = t.mmu.Suspend(), t.plain, plains[i]
				t.mmu.Resume(next)
			case roll < 4:
				i := t.random.IntN(len(spaces))
				spaces[i], t.plain = spaces[i].Shared(), plains[i].clone()
				t.mmu.Recycle(t.mmu.Suspend())
				t.mmu.Resume(spaces[i])
			default:
				t.step()
			}
		}
	}
}

func TestAFileShowsThroughUntilWrittenAndThenZeros(t *testing.T) {
	mmu := NewMMU(expr.NewBuilder(), maphash.MakeSeed())
	file := &File{Data: append(make([]byte, PageSize), "content"...)}
	mmu.Map(Region{Start: 0x10000, End: 0x12000, Perm: Read | Write, File: file, Offset: PageSize})
	mmu.Store(0x10000, 1, Concrete('C'))
	mmu.Map(Region{Start: 0x20000, End: 0x22000, Perm: Read | Write})
	mmu.Move(0x10000, 0x20000, 0x2000)

	original, _ := mmu.Read(0x10000, 9)
	moved, _ := mmu.Read(0x20000, 9)
	if string(original.Data) != "content\x00\x00" || string(moved.Data) != "Content\x00\x00" {
		t.Errorf("the mapping holds %q and the moved pages %q", original.Data, moved.Data)
	}
}

func TestARewoundSpaceIsItsOrigin(test *testing.T) {
	for seed := range uint64(20) {
		t := newTrial(test, seed)
		for range 1000 {
			t.step()
		}
		origin, original := NewOrigin(t.mmu.Fork()), t.plain
		forks, forked := []Space{origin.base}, []plainSpace{original}
		for range 200 {
			t.mmu.Resume(t.mmu.Rewind(&origin, t.mmu.Suspend()))
			t.plain = original.clone()
			for range t.random.IntN(100) {
				t.step()
			}
			if t.random.IntN(30) == 0 {
				forks, forked = append(forks, t.mmu.Fork()), append(forked, t.plain)
			}
		}
		for i, fork := range forks {
			t.mmu.Resume(fork)
			for t.plain = forked[i]; t.random.IntN(200) > 0; {
				t.load(t.address(), 8)
			}
		}
	}
}

func TestARecycledSpaceServesTheNext(t *testing.T) {
	const start, end = 0x10000, 0x20000
	mmu := NewMMU(expr.NewBuilder(), maphash.MakeSeed())
	mmu.Map(Region{Start: start, End: end, Perm: Read | Write})
	base := mmu.Fork()
	allocations := testing.AllocsPerRun(50, func() {
		mmu.Resume(base)
		for addr := uint64(start); addr < end; addr += chunkSize {
			mmu.StorePlain(addr, 8, addr)
		}
		mmu.Recycle(mmu.Suspend())
	})
	if allocations > 1 {
		t.Errorf("a run allocates %v times, but needs only an owner", allocations)
	}
}

func TestRewindingAllocatesNothing(t *testing.T) {
	const start, end = 0x10000, 0x20000
	mmu := NewMMU(expr.NewBuilder(), maphash.MakeSeed())
	mmu.Map(Region{Start: start, End: end, Perm: Read | Write})
	origin := NewOrigin(mmu.Fork())
	allocations := testing.AllocsPerRun(50, func() {
		mmu.Resume(mmu.Rewind(&origin, mmu.Suspend()))
		for addr := uint64(start); addr < end; addr += 1000 {
			if bits, _ := mmu.LoadPlain(addr, 8); bits != 0 || !mmu.StorePlain(addr, 8, addr) {
				t.Fatalf("%#x holds %#x, or cannot be written", addr, bits)
			}
		}
	})
	if allocations != 0 {
		t.Errorf("a run allocates %v times", allocations)
	}
}
