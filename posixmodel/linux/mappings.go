package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
)

const (
	allRights = memory.Read | memory.Write | memory.Execute
	// maxMappings is Linux's default for vm.max_map_count.
	maxMappings = 65530
)

// findRoom returns the highest free range below the libraries' ceiling.
func findRoom(mem *memory.MMU, size, align uint64) (uint64, bool) {
	return findRoomBelow(mem, mmapTop, size, align)
}

func findRoomBelow(mem *memory.MMU, top, size, align uint64) (uint64, bool) {
	for _, r := range slices.Backward(mem.Regions()) {
		if top >= size && r.End <= (top-size)&^(align-1) {
			break
		}
		top = min(top, r.Start)
	}
	start := (top - size) &^ (align - 1)
	return start, top >= size && start >= lowestAddress
}

// findAnonymousRoom aligns a private mapping of whole huge pages, as Linux does since 6.7.
func (c *call) findAnonymousRoom(size uint64) (uint64, bool) {
	const hugePage = 2 << 20
	if size%hugePage != 0 || c.host.lacks(adviceProbe(unix.MADV_HUGEPAGE)) != nil || c.host.isOlderThan(release{6, 7}) {
		return findRoom(c.mem, size, memory.PageSize)
	}
	start, found := findRoom(c.mem, size+hugePage, memory.PageSize)
	return (start + hugePage) &^ (hugePage - 1), found
}

// addressRoom returns how much more the process may map, once the range from start to end is gone.
func (c *call) addressRoom(start, end uint64) uint64 {
	const initialStack = 132 << 10 // Linux counts a stack as it grows
	used := uint64(initialStack)
	for _, r := range c.mem.Regions() {
		if r.Start < stackBottom && r.Name != memory.SparseName {
			used += r.End - r.Start - (max(min(r.End, end), start) - min(max(r.Start, start), end))
		}
	}
	limit := c.process.limits[unix.RLIMIT_AS].Cur
	return limit - min(limit, used)
}

// pages rounds a size or address up to whole pages, unless it is above limit. The values
// that round alike share a path.
func (c *call) pages(v memory.Value, limit uint64) (uint64, bool) {
	if !c.below(v, limit+1) {
		return 0, false
	}
	if v.Sym == nil {
		return pageCeil(v.Bits), true
	}
	const within = memory.PageSize - 1
	b := c.m.Exprs()
	rounded := b.And(b.Add(v.Sym, b.Const(within, 64)), b.Const(^uint64(within), 64))
	return c.enumerate(memory.ValueOf(rounded), maxValues, "length"), true
}

// pageRange returns the range that the first two arguments give. It fails with beyond if that leaves the address space.
func (c *call) pageRange(beyond error) (start, end uint64, err error) {
	if start = c.word(0); start != pageFloor(start) {
		return 0, 0, syscall.EINVAL
	}
	size, ok := c.pages(c.args[1], stackTop-min(start, stackTop))
	if !ok {
		return 0, 0, beyond
	}
	return start, start + size, nil
}

func (c *call) isMapped(start, end uint64) bool {
	for start < end {
		r := c.mem.RegionAt(start)
		if r == nil {
			return false
		}
		start = r.End
	}
	return true
}

func (c *call) brk() (uint64, error) {
	heap := &c.process.heap
	oldTop := pageCeil(heap.end)
	if c.below(c.args[0], heap.start) {
		return heap.end, nil
	}
	if !c.below(c.args[0], oldTop+c.addressRoom(0, 0)+1) {
		_ = c.lacksAddresses(c.args[0]) // brk fails by not moving
		return heap.end, nil
	}
	end := c.word(0)
	switch top := pageCeil(end); {
	case top < oldTop:
		c.unshare(top, oldTop)
		c.mem.Unmap(top, oldTop)
	case top == oldTop:
	case c.mem.IsFree(oldTop, top+memory.PageSize):
		c.mem.Map(memory.Region{Start: oldTop, End: top, Perm: readWrite, Name: "[heap]"})
	default:
		return heap.end, nil
	}
	heap.end = end
	return end, nil
}

func (c *call) mmap() (uint64, error) {
	hint, perm, flags, offset := c.word(0), memory.Perm(c.int(2))&allRights, c.int(3), c.word(5)
	var f *openFile
	var err error
	if offset != pageFloor(offset) {
		return 0, syscall.EINVAL
	}
	if flags&unix.MAP_ANONYMOUS == 0 {
		if f, err = c.file(4); err != nil {
			return 0, err
		}
	}
	if c.equals(c.args[1], 0) {
		return 0, syscall.EINVAL
	}
	pageFlags, err := c.flagsOfMapping(flags, f)
	if err != nil {
		return 0, err
	}
	size, ok := c.pages(c.args[1], c.process.limits[unix.RLIMIT_AS].Cur)
	if !ok {
		return 0, c.lacksAddresses(c.args[1])
	}
	if flags&unix.MAP_HUGETLB != 0 {
		c.dependOn(hostMemory)
		return 0, syscall.ENOMEM
	}
	start, err := c.place(hint, size, flags)
	if err != nil {
		return 0, err
	}
	r := memory.Region{Start: start, End: start + size, Perm: perm, Flags: pageFlags}
	switch {
	case c.anyFlagged(r.Start, r.End, sealedPages):
		return 0, syscall.EPERM
	case f != nil && f.driver != zeroDevice:
		return start, c.mapFile(r, f, offset)
	}
	if c.unshare(r.Start, r.End); pageFlags&sharedPages != 0 {
		return start, c.mapAnonymousShared(r)
	}
	c.mem.Map(r)
	return start, nil
}

// flagsOfMapping returns those of the region that mmap makes. The file is nil for anonymous memory.
func (c *call) flagsOfMapping(flags int, f *openFile) (pageFlags uint16, _ error) {
	if flags&(unix.MAP_GROWSDOWN|unix.MAP_LOCKED|unix.MAP_SYNC) != 0 || c.process.locksFuture {
		c.approximate("a mapping that grows, is locked or is synchronous")
	}
	switch kind := flags & unix.MAP_TYPE; {
	case kind == unix.MAP_PRIVATE:
		return 0, nil
	case kind == unix.MAP_DROPPABLE && f == nil:
		return wipedInChild, c.host.lacks(droppableMaps)
	case kind != unix.MAP_SHARED && (kind != unix.MAP_SHARED_VALIDATE || f == nil):
		return 0, syscall.EINVAL
	case f != nil && (!f.canWrite() || f.driver == (stored{}) && c.fs.CheckWrite(f.node, 0) != nil):
		return sharedPages | neverWritable, nil
	}
	return sharedPages, nil
}

// place returns where a new mapping goes.
func (c *call) place(hint, size uint64, flags int) (uint64, error) {
	start, found := pageFloor(hint), true
	isFixed := flags&(unix.MAP_FIXED|unix.MAP_FIXED_NOREPLACE) != 0
	fits := start <= stackTop-size
	switch {
	case isFixed && !fits:
		return 0, syscall.ENOMEM
	case isFixed && start != hint:
		return 0, syscall.EINVAL
	case isFixed && start < lowestAddress && start > 0:
		return 0, c.refuse(syscall.EPERM, "an address that some hosts allow")
	case isFixed && start < lowestAddress:
		return 0, syscall.EPERM
	case flags&unix.MAP_FIXED_NOREPLACE != 0 && !c.mem.IsFree(start, start+size):
		return 0, syscall.EEXIST
	case isFixed, start >= lowestAddress && fits && c.mem.IsFree(start, start+size):
	case flags&unix.MAP_32BIT != 0:
		start, found = findRoomBelow(c.mem, 1<<31, size, memory.PageSize)
	case flags&(unix.MAP_TYPE|unix.MAP_ANONYMOUS) == unix.MAP_PRIVATE|unix.MAP_ANONYMOUS && hint == 0:
		start, found = c.findAnonymousRoom(size)
	default:
		start, found = findRoom(c.mem, size, memory.PageSize)
	}
	if !found || size > c.addressRoom(start, start+size) || len(c.mem.Regions()) > maxMappings {
		return 0, c.lacksAddresses(memory.Concrete(size))
	}
	return start, nil
}

func (c *call) mapFile(r memory.Region, f *openFile, offset uint64) (err error) {
	isShared := r.Flags&sharedPages != 0
	writesBack := isShared && r.Perm&memory.Write != 0
	switch {
	case offset+(r.End-r.Start) >= 1<<63 || offset >= 1<<63:
		return syscall.EOVERFLOW
	case !f.canRead() || writesBack && !f.canWrite():
		return syscall.EACCES
	case f.driver != (stored{}) || f.node.InProc():
		return syscall.ENODEV
	case writesBack && r.Flags&neverWritable != 0:
		return syscall.EPERM
	}
	if r.File, err = c.fs.HostFile(f.node); err != nil {
		return err
	}
	c.noteAccess(f.node)
	c.unshare(r.Start, r.End)
	if isShared && !f.node.ReadOnly() {
		r.File = nil
		c.mapShared(r, sharedMapping{node: f.node, offset: offset, mayWrite: r.Flags&neverWritable == 0})
		return nil
	}
	if r.File == nil && !c.m.Claim(2*min(r.End-r.Start, uint64(c.fs.Length(f.node)))) {
		return syscall.ENOMEM
	}
	data, err := c.fs.ReadAt(f.node, int64(offset), int64(r.End-r.Start))
	if err != nil {
		return err
	}
	if r.File != nil {
		r.Offset = offset
		c.mem.Map(r)
		c.bindLibrary(r)
	} else {
		c.mem.Map(memory.Region{Start: r.Start, End: r.End, Perm: readWrite})
		c.mem.Write(r.Start, data)
		c.mem.Protect(r.Start, r.End, r.Perm)
		c.noteTapped(f.node, r.Start, offset, data.Len())
		c.chargeCopy(data.Len())
	}
	flagPages(c.mem, r.Start+pageCeil(uint64(data.Len())), r.End, pagesPastEnd, true)
	if !f.node.ReadOnly() {
		c.process.private = appended(c.process.private, sharedMapping{
			start: r.Start, end: r.End, offset: offset, node: f.node, isPrivate: true, seen: data, version: c.fs.Version(f.node),
		})
		c.noteAliases()
	}
	return nil
}

// bindLibrary asks for eager binding if the loader has just mapped a dynamic section.
func (c *call) bindLibrary(r memory.Region) {
	if !c.bindsEagerly() || r.Perm&memory.Write == 0 || c.host.interpreter == nil {
		return
	}
	if caller := c.mem.RegionAt(c.m.PC()); caller == nil || caller.File != c.host.interpreter.backing {
		return
	}
	// Only the libraries of start-up are known to bind whole; a plug-in may lack a function that it never calls.
	startsWithProgram := slices.ContainsFunc(c.host.view.Libraries, func(name string) bool {
		library, err := c.host.open(name)
		return err == nil && library.backing == r.File
	})
	img, err := c.host.parse(r.File)
	if err != nil || !startsWithProgram {
		return
	}
	if at, ok := img.FileOffset(img.DynamicAddr); ok && at >= r.Offset && at+img.DynamicSize <= r.Offset+r.End-r.Start {
		img.bindEagerly(c.mem, r.Start+at-r.Offset)
	}
}

func (c *call) munmap() (uint64, error) {
	start, end, err := c.pageRange(syscall.EINVAL)
	if err != nil || start == end {
		return 0, syscall.EINVAL
	} else if c.anyFlagged(start, end, sealedPages) {
		return 0, syscall.EPERM
	}
	c.unshare(start, end)
	c.mem.Unmap(start, end)
	return 0, nil
}

func (c *call) mremap() (uint64, error) {
	flags := c.int(3)
	if flags&(unix.MREMAP_FIXED|unix.MREMAP_DONTUNMAP) != 0 {
		return 0, unsupported("MREMAP_FIXED or MREMAP_DONTUNMAP")
	}
	start, end, err := c.pageRange(syscall.EINVAL)
	if err != nil || flags&^unix.MREMAP_MAYMOVE != 0 || start == end || c.equals(c.args[2], 0) || !c.below(c.args[2], stackTop+1) {
		return 0, syscall.EINVAL
	}
	if c.mem.RegionAt(start) == nil {
		return 0, syscall.EFAULT
	} else if c.anyFlagged(start, end, sealedPages) {
		return 0, syscall.EPERM
	}
	size, ok := c.pages(c.args[2], pageFloor(c.addressRoom(start, end)))
	switch {
	case ok && size <= end-start:
		c.unshare(start+size, end)
		c.mem.Unmap(start+size, end)
		return start, nil
	case !c.isOneMapping(start, end):
		return 0, syscall.EFAULT
	case !ok:
		return 0, c.lacksAddresses(c.args[2])
	}
	to, found := start, true
	if start+size > stackTop || !c.mem.IsFree(end, start+size) {
		to, found = findRoom(c.mem, size, memory.PageSize)
		if r := c.mem.RegionAt(start); r.File == nil && r.Flags&sharedPages == 0 {
			to, found = c.findAnonymousRoom(size)
		}
	}
	if !found || to != start && flags == 0 {
		return 0, syscall.ENOMEM
	}
	c.remap(start, end, to, size)
	return to, nil
}

// isOneMapping reports whether Linux would see one mapping in a range. The model splits it at fences.
func (c *call) isOneMapping(start, end uint64) bool {
	regions := c.regionsIn(start, end)
	return c.isMapped(start, end) && !slices.ContainsFunc(regions, func(r memory.Region) bool {
		first := &regions[0]
		return r.File != first.File || rightsOf(&r) != rightsOf(first) || (r.Flags^first.Flags)&^fencedPages != 0
	})
}

// remap gives a mapping a larger size, and perhaps another place.
func (c *call) remap(start, end, to, size uint64) {
	followed, isFollowed := c.detach(start, end)
	regions := c.regionsIn(start, end)
	added := continuation(&regions[len(regions)-1], end, to+end-start, size-(end-start))
	added.Flags &^= guardPages
	setRights(&added, rightsOf(&added))
	if c.mem.Map(added); isFollowed {
		flagPages(c.mem, added.Start, added.End, pagesPastEnd, true)
	} else if added.File != nil {
		held := pageCeil(uint64(len(added.File.Data)))
		flagPages(c.mem, added.Start+held-min(held, added.Offset), added.End, pagesPastEnd, true)
	}
	if to != start {
		for _, r := range regions {
			from := max(r.Start, start)
			c.mem.Map(continuation(&r, from, to+from-start, min(r.End, end)-from))
		}
		c.mem.Move(start, to, end-start)
		c.mem.Unmap(start, end)
	}
	if isFollowed {
		followed.start, followed.end = to, to+size
		c.attach(followed)
	}
}

// continuation returns a region at to that maps what old does, or would, at from.
func continuation(old *memory.Region, from, to, size uint64) memory.Region {
	r := *old
	if r.Start, r.End = to, to+size; r.File != nil {
		r.Offset = old.Offset + from - old.Start
	}
	return r
}
