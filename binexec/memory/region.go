package memory

import (
	"hash/maphash"
	"slices"
	"sort"
)

// PageSize is the unit of mapping and protection.
const PageSize = 1 << pageBits

// A Perm is a set of access rights, with the values of PROT_READ and its kin.
type Perm uint8

// The access rights.
const (
	Read Perm = 1 << iota
	Write
	Execute
)

// A File is the unchanging content behind a mapping. Lifted code is cached by
// its identity, so map one host file through one File.
type File struct {
	Path string // the guest's, with symbolic links resolved
	Data []byte
}

// A Region is a run of pages that were mapped alike.
type Region struct {
	Start, End uint64
	Perm       Perm
	File       *File  // nil for zeroed memory; zeros also follow the end of the file
	Offset     uint64 // of Start in File
	Name       string // such as "[stack]"
	// The operating system keeps these, for pages that it treats apart and for rights that they are yet to get.
	Flags    uint16
	Withheld Perm

	everWritable bool
}

// SparseName names a mapping that only reserves addresses for heap blocks, and counts against no limit.
const SparseName = "[arenas]"

// HoldsFixedCode reports whether the region is executable and sure to hold its file's bytes.
func (r *Region) HoldsFixedCode() bool {
	return r.Perm&Execute != 0 && r.File != nil && !r.everWritable
}

// WasWritable reports whether the region has ever allowed writing.
func (r *Region) WasWritable() bool { return r.everWritable }

// Allows reports whether the processor permits an access. Any right implies reading.
func (r *Region) Allows(access Perm) bool {
	return r.Perm&access != 0 || access == Read && r.Perm != 0
}

func (r Region) clip(start, end uint64) Region {
	start = max(start, r.Start)
	if r.File != nil {
		r.Offset += start - r.Start
	}
	r.Start, r.End = start, min(end, r.End)
	return r
}

func (r *Region) continuesInto(next *Region) bool {
	return r.End == next.Start && r.Perm == next.Perm && r.File == nil && next.File == nil && r.Name == next.Name &&
		r.Flags == next.Flags && r.Withheld == next.Withheld
}

// A layout is an immutable list of regions, sorted and disjoint.
type layout struct {
	regions  []Region
	codeHash uint64
}

// Regions returns the mappings in address order. The caller must not change them.
func (m *MMU) Regions() []Region { return m.space.Regions() }

// Regions returns the mappings in address order. The caller must not change them.
func (s Space) Regions() []Region {
	if s.layout == nil {
		return nil
	}
	return s.layout.regions
}

// MapsAlike reports whether two spaces have the same mappings because one stems from the other.
func (s Space) MapsAlike(other Space) bool { return s.layout == other.layout }

// RegionAt returns the region that holds addr, or nil.
func (m *MMU) RegionAt(addr uint64) *Region {
	regions := m.space.Regions()
	isAt := func(i int) bool { return i < len(regions) && regions[i].Start <= addr && addr < regions[i].End }
	if !isAt(m.regionHint) {
		if m.regionHint = firstEndingAfter(regions, addr); !isAt(m.regionHint) {
			return nil
		}
	}
	return &regions[m.regionHint]
}

// RegionAt returns the region that holds addr, or nil.
func (s Space) RegionAt(addr uint64) *Region {
	regions := s.Regions()
	if i := firstEndingAfter(regions, addr); i < len(regions) && regions[i].Start <= addr {
		return &regions[i]
	}
	return nil
}

func firstEndingAfter(regions []Region, addr uint64) int {
	return sort.Search(len(regions), func(i int) bool { return regions[i].End > addr })
}

// CodeHash is equal for two address spaces that map the same code at the same addresses.
// Trust changes it, so that jumps that were linked without trust are not followed unseen.
func (m *MMU) CodeHash() uint64 {
	if m.space.layout == nil {
		return 0
	}
	if m.space.trusted {
		return ^m.space.layout.codeHash
	}
	return m.space.layout.codeHash
}

// Accessible returns how many of the size bytes at addr, from the first on, allow an access.
func (m *MMU) Accessible(addr, size uint64, access Perm) uint64 {
	var done uint64
	for done < size {
		r := m.RegionAt(addr + done)
		if r == nil || !r.Allows(access) {
			return done
		}
		done = r.End - addr
	}
	return size
}

// IsFree reports whether nothing is mapped from start up to end.
func (m *MMU) IsFree(start, end uint64) bool {
	regions := m.Regions()
	i := firstEndingAfter(regions, start)
	return i == len(regions) || regions[i].Start >= end
}

// Map adds a page-aligned region, in place of whatever was there.
func (m *MMU) Map(r Region) {
	r.everWritable = r.Perm&Write != 0
	if r.File != nil || !m.IsFree(r.Start, r.End) { // a free range holds only zeros, in chunks that Rewind has kept for reuse
		m.Discard(r.Start, r.End)
	}
	m.replace(r.Start, r.End, []Region{r})
}

// Unmap removes the pages from start up to end.
func (m *MMU) Unmap(start, end uint64) {
	m.Discard(start, end)
	m.replace(start, end, nil)
}

// Protect sets the rights of the mapped pages from start up to end.
func (m *MMU) Protect(start, end uint64, perm Perm) {
	m.Change(start, end, func(r *Region) { r.Perm = perm })
}

// Change applies change to the mapped parts of the range from start up to end. It must leave their bounds alone.
func (m *MMU) Change(start, end uint64, change func(*Region)) {
	if start >= end {
		return
	}
	var changed []Region
	for _, r := range m.Regions() {
		if r.Start < end && start < r.End {
			changed = append(changed, r.clip(start, end))
			part := &changed[len(changed)-1]
			change(part)
			part.everWritable = part.everWritable || part.Perm&Write != 0
		}
	}
	m.replace(start, end, changed)
}

func (m *MMU) replace(start, end uint64, with []Region) {
	old := m.Regions()
	regions := make([]Region, 0, len(old)+len(with)+1)
	add := func(r Region) {
		if last := len(regions) - 1; last >= 0 && regions[last].continuesInto(&r) {
			regions[last].End = r.End
		} else if r.Start < r.End {
			regions = append(regions, r)
		}
	}
	for _, r := range old {
		if r.Start < start {
			add(r.clip(0, start))
		}
	}
	for _, r := range with {
		add(r)
	}
	for _, r := range old {
		if r.End > end {
			add(r.clip(end, r.End))
		}
	}
	m.space.layout = &layout{regions: slices.Clip(regions), codeHash: hashCode(m.seed, regions)}
	m.forget(start, end)
}

// hashCode has low bits that are the same in every process. They pick the slots of a cache, whose misses observers hear of.
func hashCode(seed maphash.Seed, regions []Region) uint64 {
	const steadyBits = 16
	var sum uint64
	for i := range regions {
		if r := &regions[i]; r.Perm&Execute != 0 {
			sum += maphash.Comparable(seed, *r)<<steadyBits + r.End/PageSize
		}
	}
	return sum
}
