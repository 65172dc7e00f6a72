package linux

import (
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/memory"
)

// The flags of a region.
const (
	sharedPages   = 1 << iota
	neverWritable // it is shared, and its file was not opened for writing or is sealed
	wipedInChild
	absentInChild
	sealedPages
	lockedPages
	// Touching these pages faults, whatever their rights, which are in Region.Withheld.
	guardPages
	pagesPastEnd // of the file; they raise SIGBUS

	fencedPages = guardPages | pagesPastEnd
)

func rightsOf(r *memory.Region) memory.Perm { return r.Perm | r.Withheld }

// setRights gives a region rights, and withholds them if it is fenced.
func setRights(r *memory.Region, rights memory.Perm) {
	if r.Perm, r.Withheld = rights, 0; r.Flags&fencedPages != 0 {
		r.Perm, r.Withheld = 0, rights
	}
}

func flagPages(mem *memory.MMU, start, end uint64, flags uint16, on bool) {
	mem.Change(start, end, func(r *memory.Region) {
		if r.Flags &^= flags; on {
			r.Flags |= flags
		}
		setRights(r, rightsOf(r))
	})
}

// regionsIn returns those that have pages from start up to end.
func (c *call) regionsIn(start, end uint64) []memory.Region {
	regions := c.mem.Regions()
	first, _ := slices.BinarySearchFunc(regions, start, func(r memory.Region, addr uint64) int {
		if r.End <= addr {
			return -1
		}
		return 1
	})
	last := first
	for last < len(regions) && regions[last].Start < end && start < end {
		last++
	}
	return regions[first:last]
}

func (c *call) anyFlagged(start, end uint64, flags uint16) bool {
	return slices.ContainsFunc(c.regionsIn(start, end), func(r memory.Region) bool { return r.Flags&flags != 0 })
}

// mprotect changes the regions in turn, up to the first that is missing or refuses.
func (c *call) mprotect() (uint64, error) {
	rights := c.int(2)
	start, end, err := c.pageRange(syscall.ENOMEM)
	switch {
	case err != nil || start == end:
		return 0, err
	case rights&^(int(allRights)|unix.PROT_GROWSDOWN) != 0:
		return 0, syscall.EINVAL
	case c.mem.RegionAt(start) == nil || len(c.mem.Regions()) > maxMappings:
		return 0, syscall.ENOMEM
	case rights&unix.PROT_GROWSDOWN != 0:
		start = c.mem.RegionAt(start).Start
	}
	perm, reached := memory.Perm(rights)&allRights, start
	for _, r := range c.regionsIn(start, end) {
		if r.Start > reached {
			break
		} else if r.Flags&sealedPages != 0 {
			err = syscall.EPERM
			break
		} else if r.Flags&neverWritable != 0 && perm&memory.Write != 0 {
			err = syscall.EACCES
			break
		}
		reached = min(r.End, end)
	}
	if err == nil && reached < end {
		err = syscall.ENOMEM
	}
	isShared := c.isShared(start, reached)
	if isShared {
		c.syncShared(c.mem, always)
	}
	if c.mem.Change(start, reached, func(r *memory.Region) { setRights(r, perm) }); isShared {
		c.noteAliases()
	}
	return 0, err
}

func (c *call) mseal() (uint64, error) {
	start, end, err := c.pageRange(syscall.EINVAL)
	switch {
	case err != nil || c.word(2) != 0:
		return 0, syscall.EINVAL
	case !c.isMapped(start, end):
		return 0, syscall.ENOMEM
	}
	flagPages(c.mem, start, end, sealedPages, true)
	return 0, nil
}

func (c *call) madvise() (uint64, error) {
	advice := c.int(2)
	start, end, err := c.pageRange(syscall.EINVAL)
	if err != nil || advice < 0 || advice > mostAdviceProbed || c.host.lacks(adviceProbe(advice)) != nil && advice != unix.MADV_HWPOISON {
		return 0, syscall.EINVAL
	}
	for _, r := range c.regionsIn(start, end) {
		if err := c.advise(&r, max(r.Start, start), min(r.End, end), advice); err != nil {
			return 0, err
		}
	}
	if !c.isMapped(start, end) {
		return 0, syscall.ENOMEM
	}
	return 0, nil
}

// advise follows advice on the part of a region from start up to end.
func (c *call) advise(r *memory.Region, start, end uint64, advice int) error {
	isShared := r.Flags&sharedPages != 0
	isAnonymous := !isShared && r.File == nil && !slices.ContainsFunc(c.process.private, overlapping(start, end))
	discards := slices.Contains([]int{unix.MADV_DONTNEED, unix.MADV_FREE, unix.MADV_REMOVE, unix.MADV_GUARD_INSTALL, unix.MADV_COLD, unix.MADV_PAGEOUT}, advice)
	switch {
	case r.Flags&sealedPages != 0 && r.Perm&memory.Write == 0:
		return unsupported("sealed pages")
	case discards && r.Flags&lockedPages != 0, !isAnonymous && (advice == unix.MADV_FREE || advice == unix.MADV_WIPEONFORK):
		return syscall.EINVAL
	}
	switch advice {
	case unix.MADV_DONTNEED, unix.MADV_DONTNEED_LOCKED:
		if !isShared {
			c.dropPrivatePages(start, end)
		}
	case unix.MADV_FREE:
		// Linux may zero the pages whenever it likes. An allocator, which in a static program may be libc's, does not mind.
		if c.process.interpreter != nil && !c.isCalledByLibc() {
			c.approximate("pages that may be freed")
		}
	case unix.MADV_REMOVE:
		if isAnonymous {
			return syscall.EINVAL
		}
		return c.punchMapped(r, start, end)
	case unix.MADV_WIPEONFORK, unix.MADV_KEEPONFORK:
		flagPages(c.mem, start, end, wipedInChild, advice == unix.MADV_WIPEONFORK)
	case unix.MADV_DONTFORK, unix.MADV_DOFORK:
		flagPages(c.mem, start, end, absentInChild, advice == unix.MADV_DONTFORK)
	case unix.MADV_GUARD_INSTALL, unix.MADV_GUARD_REMOVE:
		if !isAnonymous {
			return c.refuse(syscall.EINVAL, "guards in a mapping of a file")
		} else if advice == unix.MADV_GUARD_INSTALL {
			c.mem.Discard(start, end)
		}
		flagPages(c.mem, start, end, guardPages, advice == unix.MADV_GUARD_INSTALL)
	case unix.MADV_POPULATE_READ, unix.MADV_POPULATE_WRITE:
		if needed := memory.Read << (advice - unix.MADV_POPULATE_READ); rightsOf(r)&needed == 0 {
			return syscall.EINVAL
		} else if r.Flags&fencedPages != 0 {
			return syscall.EFAULT
		}
	case unix.MADV_COLLAPSE, unix.MADV_HWPOISON, unix.MADV_HWPOISON + 1:
		return c.refuse(syscall.EINVAL, "advice on the host's physical memory")
	}
	return nil
}

// leaveOutOfChild makes the machine's memory what fork gives to a child.
func (c *call) leaveOutOfChild(child *addressSpace) {
	child.locksFuture = false
	for _, r := range c.mem.Regions() {
		switch {
		case r.Flags&absentInChild != 0:
			child.forget(r.Start, r.End)
			c.mem.Unmap(r.Start, r.End)
		case r.Flags&wipedInChild != 0:
			c.mem.Discard(r.Start, r.End)
		}
		if r.Flags&lockedPages != 0 {
			flagPages(c.mem, r.Start, r.End, lockedPages, false)
		}
	}
}

func (c *call) msync() (uint64, error) {
	flags := c.int(2)
	start, end, err := c.pageRange(syscall.ENOMEM)
	switch {
	case flags&^(unix.MS_ASYNC|unix.MS_SYNC|unix.MS_INVALIDATE) != 0 || flags&unix.MS_ASYNC != 0 && flags&unix.MS_SYNC != 0:
		return 0, syscall.EINVAL
	case err != nil:
		return 0, err
	case flags&unix.MS_INVALIDATE != 0 && c.anyFlagged(start, end, lockedPages):
		return 0, syscall.EBUSY
	}
	if c.syncShared(c.mem, always); !c.isMapped(start, end) {
		return 0, syscall.ENOMEM
	}
	return 0, nil
}

func (c *call) mincore() (uint64, error) {
	start, end, err := c.pageRange(syscall.ENOMEM)
	switch {
	case err != nil:
		return 0, err
	case !c.isMapped(start, end):
		return 0, syscall.ENOMEM
	}
	const mostVaried = 64
	addr, count := c.word(2), (end-start)/memory.PageSize
	if err := c.storeBytes(addr, slices.Repeat([]byte{1}, int(count))); err != nil {
		return 0, err
	} else if count > mostVaried {
		c.dependOn(hostMemory)
	}
	for i := range min(count, mostVaried) {
		c.m.MarkAmbient(addr+i, 1, hostMemory, 0, 1)
	}
	return 0, nil
}

// locker makes the handler of mlock or munlock.
func locker(locks bool) handler {
	return func(c *call) (uint64, error) {
		const alwaysAllowed = 64 << 10 // the lowest default of RLIMIT_MEMLOCK
		addr := c.word(0)
		size := c.length(c.args[1], stackTop)
		start, end := pageFloor(addr), pageCeil(addr+size)
		if end < start || !c.isMapped(start, end) {
			return 0, syscall.ENOMEM
		}
		flagPages(c.mem, start, end, lockedPages, locks)
		var locked uint64
		for _, r := range c.mem.Regions() {
			if r.Flags&lockedPages != 0 {
				locked += r.End - r.Start
			}
		}
		if locks && locked > alwaysAllowed {
			c.approximate("the host's limit on locked memory")
		}
		if locks && c.mem.Accessible(start, end-start, memory.Read) < end-start {
			return 0, syscall.ENOMEM
		}
		return 0, nil
	}
}

func (c *call) mlockall() (uint64, error) {
	flags := c.int(0)
	if flags&^(unix.MCL_CURRENT|unix.MCL_FUTURE|unix.MCL_ONFAULT) != 0 || flags&^unix.MCL_ONFAULT == 0 {
		return 0, syscall.EINVAL
	} else if flags&unix.MCL_CURRENT != 0 {
		c.approximate("the host's limit on locked memory")
	}
	c.process.locksFuture = flags&unix.MCL_FUTURE != 0
	return 0, nil
}

func (c *call) munlockall() (uint64, error) {
	c.process.locksFuture = false
	flagPages(c.mem, 0, stackTop, lockedPages, false)
	return 0, nil
}
