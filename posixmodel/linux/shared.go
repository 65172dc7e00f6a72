package linux

import (
	"bytes"
	"math"
	"slices"
	"syscall"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/internal/vfs"
)

// The sizes up to which syncShared looks at a mapping.
const (
	always     = math.MaxUint64
	atEachCall = 1 << 20
)

// A sharedMapping is a process's own memory, which the kernel keeps equal to a file. Anonymous
// memory has a file with no name. A private mapping shares the file's pages too, until it writes to them.
type sharedMapping struct {
	start, end, offset uint64
	node               *vfs.Node
	isAnonymous        bool
	mayWrite           bool
	isPrivate          bool         // only the pages that the guest has not changed follow the file
	seen               memory.Bytes // the file's part, when the two were last equal
	version            int          // of the file then
}

func overlapping(start, end uint64) func(sharedMapping) bool {
	return func(s sharedMapping) bool { return s.start < end && start < s.end }
}

// syncShared carries changes between the running process's mappings and their files.
// Only another process can see anonymous ones, so they wait for a limit of always.
func (k *Kernel) syncShared(mem *memory.MMU, limit uint64) {
	if len(k.process.shared)+len(k.process.private) == 0 {
		return
	}
	defer k.mute()()
	for _, s := range k.process.shared {
		if limit == always || !s.isAnonymous && s.end-s.start <= limit {
			k.writeBack(mem, &s)
		}
	}
	k.refreshStale(mem, &k.process.shared)
	k.refreshStale(mem, &k.process.private)
}

// syncMappingsOf writes back the mappings of a file that are too large to look at in every call.
func (c *call) syncMappingsOf(n *vfs.Node) {
	for _, s := range c.process.shared {
		if s.end-s.start > atEachCall && s.node.Is(n) {
			c.chargeCopy(s.seen.Len())
			c.syncShared(c.mem, s.end-s.start)
		}
	}
}

func (k *Kernel) refreshStale(mem *memory.MMU, mappings *[]sharedMapping) {
	for i, s := range *mappings {
		if s.version != k.fs.Version(s.node) {
			*mappings = slices.Clone(*mappings)
			k.refresh(mem, &(*mappings)[i])
		}
	}
}

func equalBytes(x, y memory.Bytes) bool {
	return bytes.Equal(x.Data, y.Data) && (slices.EqualFunc(x.Sym, y.Sym, (*expr.Expr).Same) || x.IsConcrete() && y.IsConcrete())
}

// pageOf returns what data has of the page at an offset.
func pageOf(data memory.Bytes, offset int) memory.Bytes {
	return data.Slice(min(offset, data.Len()), min(offset+memory.PageSize, data.Len()))
}

func (k *Kernel) writeBack(mem *memory.MMU, s *sharedMapping) {
	if !s.mayWrite {
		return
	}
	seen := s.seen.Slice(0, min(s.seen.Len(), int(max(0, k.fs.Length(s.node)-int64(s.offset)))))
	for offset := 0; offset < seen.Len(); offset += memory.PageSize {
		at, old := s.start+uint64(offset), pageOf(seen, offset)
		if mem.Accessible(at, 1, memory.Write) == 0 {
			continue // it was written back when it lost that right
		}
		if page, _ := mem.Read(at, uint64(old.Len())); !equalBytes(old, page) {
			_ = k.fs.WriteAt(s.node, int64(s.offset)+int64(offset), page) // a full file system loses the write
		}
	}
}

func (k *Kernel) refresh(mem *memory.MMU, s *sharedMapping) {
	now, err := k.fs.ReadAt(s.node, int64(s.offset), int64(s.end-s.start))
	if err != nil {
		return
	}
	before, after := s.start+pageCeil(uint64(s.seen.Len())), s.start+pageCeil(uint64(now.Len()))
	flagPages(mem, before, after, pagesPastEnd, false)
	if after < before {
		flagPages(mem, after, before, pagesPastEnd, true)
		mem.Discard(after, before)
	}
	for offset := 0; offset < now.Len(); offset += memory.PageSize {
		at, old, page := s.start+uint64(offset), pageOf(s.seen, offset), pageOf(now, offset)
		isBlank := old.Len() == 0 && page.IsConcrete() && mem.RegionAt(at).File == nil && !slices.ContainsFunc(page.Data, func(b byte) bool { return b != 0 })
		if isBlank || equalBytes(old, page) {
			continue
		}
		overriding(mem, at, func() {
			if held, _ := mem.Read(at, uint64(old.Len())); !s.isPrivate || equalBytes(held, old) {
				mem.Write(at, memory.Join(page, memory.Bytes{Data: make([]byte, max(0, old.Len()-page.Len()))}))
			}
		})
	}
	s.seen, s.version = now, k.fs.Version(s.node)
}

// overriding lets change read and write the page at addr, whatever its rights.
func overriding(mem *memory.MMU, addr uint64, change func()) {
	if perm := mem.RegionAt(addr).Perm; perm&memory.Write == 0 {
		mem.Protect(addr, addr+memory.PageSize, readWrite)
		defer mem.Protect(addr, addr+memory.PageSize, perm)
	}
	change()
}

// mapShared maps a region that follows a file.
func (c *call) mapShared(r memory.Region, s sharedMapping) {
	s.start, s.end = r.Start, r.End
	if r.Flags |= sharedPages | pagesPastEnd; !s.mayWrite {
		r.Flags |= neverWritable
	}
	rights := r.Perm
	r.Withheld, r.Perm = readWrite, 0 // so that filling it does not change the rights of each page in turn
	c.mem.Map(r)
	c.refresh(c.mem, &s)
	c.mem.Change(r.Start, r.End, func(r *memory.Region) { setRights(r, rights) })
	c.m.Claim(uint64(s.seen.Len()))
	c.process.shared = appended(c.process.shared, s)
	c.chargeCopy(s.seen.Len())
	c.noteTapped(s.node, s.start, s.offset, s.seen.Len())
	c.noteAliases()
}

// noteAliases records a gap if a store to one mapping would show at once in another.
func (c *call) noteAliases() {
	isWritable := func(r memory.Region) bool { return rightsOf(&r)&memory.Write != 0 }
	for _, s := range c.process.shared {
		isAlias := func(other sharedMapping) bool {
			return other.start != s.start && other.node.Is(s.node) && other.offset < s.offset+s.end-s.start && s.offset < other.offset+other.end-other.start
		}
		if (slices.ContainsFunc(c.process.shared, isAlias) || slices.ContainsFunc(c.process.private, isAlias)) &&
			slices.ContainsFunc(c.regionsIn(s.start, s.end), isWritable) {
			c.approximate("writable pages that are mapped twice")
			return
		}
	}
}

// hasMapped reports whether some process maps a file that may change.
func (k *Kernel) hasMapped(n *vfs.Node) bool {
	isOfFile := func(s sharedMapping) bool { return s.node.Is(n) }
	for p := range k.allProcesses {
		if slices.ContainsFunc(p.shared, isOfFile) || slices.ContainsFunc(p.private, isOfFile) {
			return true
		}
	}
	return false
}

// dropPrivatePages forgets what was written to a range that is not shared.
func (c *call) dropPrivatePages(start, end uint64) {
	c.mem.Discard(start, end)
	for _, s := range c.process.private {
		for at := max(start, s.start); at < min(end, s.start+uint64(s.seen.Len())); at += memory.PageSize {
			page := pageOf(s.seen, int(at-s.start))
			overriding(c.mem, at, func() { c.mem.Write(at, page) })
			c.noteTapped(s.node, at, s.offset+at-s.start, page.Len())
		}
	}
}

// punchMapped makes a hole in the file behind a part of a region.
func (c *call) punchMapped(r *memory.Region, start, end uint64) error {
	if r.Flags&(sharedPages|neverWritable) != sharedPages {
		return syscall.EACCES
	}
	c.syncShared(c.mem, always)
	for _, s := range c.process.shared {
		if from, to := max(start, s.start), min(end, s.end); from < to {
			if err := c.fs.Punch(s.node, int64(s.offset+from-s.start), int64(s.offset+to-s.start)); err != nil {
				return err
			}
		}
	}
	return nil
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
		c.mapShared(r, sharedMapping{node: node, isAnonymous: true, mayWrite: true})
	}
	return err
}

func (k *Kernel) isShared(start, end uint64) bool {
	return slices.ContainsFunc(k.process.shared, overlapping(start, end))
}

// unshare writes back and forgets the pages in a range that is about to be unmapped.
func (c *call) unshare(start, end uint64) {
	if c.isShared(start, end) {
		c.syncShared(c.mem, always)
	}
	c.process.forget(start, end)
}

func (space *addressSpace) forget(start, end uint64) {
	for _, mappings := range [...]*[]sharedMapping{&space.shared, &space.private} {
		if !slices.ContainsFunc(*mappings, overlapping(start, end)) {
			continue
		}
		var kept []sharedMapping
		for _, s := range *mappings {
			if s.start < start {
				kept = append(kept, s.part(s.start, min(s.end, start)))
			}
			if s.end > end {
				kept = append(kept, s.part(max(s.start, end), s.end))
			}
		}
		*mappings = kept
	}
}

func (s sharedMapping) part(start, end uint64) sharedMapping {
	within := func(addr uint64) int { return min(int(addr-s.start), s.seen.Len()) }
	s.seen = s.seen.Slice(within(start), within(end))
	s.start, s.end, s.offset = start, end, s.offset+start-s.start
	return s
}

// detach is unshare for pages that are about to move. It returns their mapping, if they follow a file.
func (c *call) detach(start, end uint64) (sharedMapping, bool) {
	if c.isShared(start, end) {
		c.syncShared(c.mem, always)
	}
	mappings := slices.Concat(c.process.shared, c.process.private)
	i := slices.IndexFunc(mappings, overlapping(start, end))
	if i < 0 {
		return sharedMapping{}, false
	} else if mappings[i].start > start || mappings[i].end < end {
		c.approximate("neighbouring mappings of files")
		return sharedMapping{}, false
	}
	c.process.forget(start, end)
	return mappings[i].part(start, end), true
}

// attach follows a file again, in a mapping that has grown.
func (c *call) attach(s sharedMapping) {
	c.refresh(c.mem, &s)
	c.noteTapped(s.node, s.start, s.offset, s.seen.Len())
	if s.isPrivate {
		c.process.private = appended(c.process.private, s)
	} else {
		c.process.shared = appended(c.process.shared, s)
	}
}
