package linux

import (
	"bytes"
	"math"
	"slices"

	"github.com/binexec/binexec/internal/memory"
	"github.com/binexec/binexec/internal/vfs"
)

// pastEnd names the pages of a mapping that lie beyond its file. Touching one raises SIGBUS.
const pastEnd = "[past the end]"

// The sizes up to which syncShared looks at a mapping.
const (
	always     = math.MaxUint64
	atEachCall = 1 << 20
)

// A sharedMapping is private memory that the kernel keeps equal to a file. Anonymous
// memory has a file with no name.
type sharedMapping struct {
	start, end, offset uint64
	node               *vfs.Node
	perm               memory.Perm
	isAnonymous        bool
	isReadOnly         bool         // its file was not opened for writing
	seen               memory.Bytes // the file's part, when the two were last equal
}

// syncShared carries changes between the running process's shared mappings and their files.
// Only another process can see anonymous ones, so they wait for a limit of always.
func (k *Kernel) syncShared(mem *memory.MMU, limit uint64) {
	if len(k.process.shared) == 0 {
		return
	}
	defer k.mute()()
	mappings := slices.Clone(k.process.shared)
	for _, carry := range [...]func(*memory.MMU, *sharedMapping){k.writeBack, k.refresh} {
		for i := range mappings {
			if s := &mappings[i]; limit == always || !s.isAnonymous && s.end-s.start <= limit {
				carry(mem, s)
			}
		}
	}
	k.process.shared = mappings
}

// eachChangedPage visits the pages of now that differ from those of before.
func eachChangedPage(before, now memory.Bytes, visit func(offset uint64, data memory.Bytes)) {
	for start := 0; start < now.Len(); start += memory.PageSize {
		end := min(start+memory.PageSize, now.Len())
		old, page := before.Slice(min(start, before.Len()), min(end, before.Len())), now.Slice(start, end)
		if !bytes.Equal(old.Data, page.Data) || !slices.Equal(old.Sym, page.Sym) && (!old.IsConcrete() || !page.IsConcrete()) {
			visit(uint64(start), page)
		}
	}
}

func (k *Kernel) writeBack(mem *memory.MMU, s *sharedMapping) {
	if s.isReadOnly {
		return
	}
	size := min(int64(s.seen.Len()), max(0, k.fs.Length(s.node)-int64(s.offset)))
	now, _ := mem.Read(s.start, mem.Accessible(s.start, uint64(size), memory.Read))
	eachChangedPage(s.seen, now, func(offset uint64, page memory.Bytes) {
		_ = k.fs.WriteAt(s.node, int64(s.offset+offset), page) // a full file system loses the write
	})
}

func (k *Kernel) refresh(mem *memory.MMU, s *sharedMapping) {
	now, err := k.fs.ReadAt(s.node, int64(s.offset), int64(s.end-s.start))
	if err != nil {
		return
	}
	switch before, after := s.start+pageCeil(uint64(s.seen.Len())), s.start+pageCeil(uint64(now.Len())); {
	case after > before:
		mem.Map(memory.Region{Start: before, End: after, Perm: s.perm})
	case after < before:
		mem.Map(memory.Region{Start: after, End: before, Name: pastEnd})
	}
	eachChangedPage(s.seen, now, func(offset uint64, page memory.Bytes) {
		at := s.start + offset
		if blank := !slices.ContainsFunc(page.Data, func(b byte) bool { return b != 0 }); blank && page.IsConcrete() && offset >= uint64(s.seen.Len()) {
			return
		}
		if !mem.Write(at, page) {
			perm := mem.RegionAt(at).Perm
			mem.Protect(at, at+memory.PageSize, readWrite)
			mem.Write(at, page)
			mem.Protect(at, at+memory.PageSize, perm)
		}
	})
	s.seen = now
}

// mapShared maps a region that follows a file.
func (c *call) mapShared(r memory.Region, s sharedMapping) {
	s.start, s.end, s.perm = r.Start, r.End, r.Perm
	c.mem.Map(memory.Region{Start: r.Start, End: r.End, Name: pastEnd})
	c.refresh(c.mem, &s)
	c.noteTapped(s.node, s.start, s.offset, s.seen.Len())
	c.m.Claim(uint64(s.seen.Len()))
	c.process.shared = appended(c.process.shared, s)
	c.chargeCopy(s.seen.Len())
}

// newSharedMemory returns a file with no name, for anonymous mappings to follow.
func (k *Kernel) newSharedMemory(size uint64) (*vfs.Node, error) {
	const largest, mode = 64 << 20, 0o100600
	if size > largest {
		return nil, unsupported("more than 64 MiB of shared memory")
	}
	node := k.fs.Unnamed(mode, memory.Bytes{})
	return node, k.fs.Resize(node, int64(size))
}

func (c *call) mapAnonymousShared(r memory.Region) error {
	node, err := c.newSharedMemory(r.End - r.Start)
	if err == nil {
		c.mapShared(r, sharedMapping{node: node, isAnonymous: true})
	}
	return err
}

func (k *Kernel) isShared(start, end uint64) bool {
	return slices.ContainsFunc(k.process.shared, func(s sharedMapping) bool { return s.start < end && start < s.end })
}

// unshare writes back and forgets the shared pages in a range that is about to be unmapped.
func (c *call) unshare(start, end uint64) {
	if !c.isShared(start, end) {
		return
	}
	c.syncShared(c.mem, always)
	var kept []sharedMapping
	for _, s := range c.process.shared {
		for _, part := range [...][2]uint64{{s.start, min(s.end, start)}, {max(s.start, end), s.end}} {
			if part[0] < part[1] {
				within := func(addr uint64) int { return min(int(addr-s.start), s.seen.Len()) }
				rest := s
				rest.start, rest.end, rest.offset = part[0], part[1], s.offset+part[0]-s.start
				rest.seen = s.seen.Slice(within(part[0]), within(part[1]))
				kept = append(kept, rest)
			}
		}
	}
	c.process.shared = kept
}
