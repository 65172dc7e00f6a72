package cfg

import (
	"cmp"
	"slices"
	"sort"

	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/ehframe"
)

// An extent is code that an unwind record or a symbol says belongs to one function.
type extent struct {
	span
	fragment bool // it is not the function's start
	sites    []ehframe.CallSite
}

func (r *recovery) findExtents() {
	r.extents = make([]extent, 0, len(r.frames.Frames))
	for i := range r.frames.Frames {
		frame := &r.frames.Frames[i]
		if region := r.regionAt(frame.Addr); region == nil || region.stubs {
			continue
		}
		e := extent{span{frame.Addr, frame.End}, !frame.Signal && r.startsInFrame(frame), r.frames.CallSites(frame)}
		if frame.Signal && (e.addr+1)%functionAlignment == 0 {
			e.addr++ // the record starts a byte early, for unwinders that look before a return address
		}
		r.extents = append(r.extents, e)
	}
	var unframed []extent
	for _, s := range r.file.Symbols() {
		if !s.Func || r.regionAt(s.Addr) == nil {
			continue
		}
		cold := debuginfo.IsColdPart(s.Name)
		switch e := r.extentAt(s.Addr); {
		case e != nil && e.addr == s.Addr:
			e.fragment = cold
		case e == nil && s.Size > 0 && (len(unframed) == 0 || unframed[len(unframed)-1].end <= s.Addr):
			unframed = append(unframed, extent{span: span{s.Addr, s.Addr + s.Size}, fragment: cold})
		}
	}
	r.extents = append(r.extents, unframed...)
	slices.SortStableFunc(r.extents, func(a, b extent) int { return cmp.Compare(a.addr, b.addr) })
}

// startsInFrame reports whether more than a return address is on the stack where a record starts.
func (r *recovery) startsInFrame(frame *ehframe.Frame) bool {
	addr := frame.Addr
	if in := r.at(r.decode(addr)); in.has(padding) && in.next() < frame.End {
		addr = in.next() // gcc puts a nop before a landing pad that would otherwise have offset zero
	}
	row, err := frame.RowAt(addr)
	return err == nil && (row.CFA.Kind != ehframe.InRegister || row.CFA.Register != ehframe.RSP || row.CFA.Offset != 8)
}

func (r *recovery) extentAt(addr uint64) *extent {
	i := r.lastExtent
	if i < 0 || i+1 >= len(r.extents) || addr < r.extents[i].addr || addr >= r.extents[i+1].addr {
		i = sort.Search(len(r.extents), func(i int) bool { return r.extents[i].addr > addr }) - 1
		r.lastExtent = i
	}
	if i < 0 || !r.extents[i].holds(addr) {
		return nil
	}
	return &r.extents[i]
}

// changesFrame reports whether a jump leads to the start of other code that expects a different stack.
// It is then never taken: gcc gives unreachable code a label of no size, which falls on whatever comes next.
func (r *recovery) changesFrame(from, to uint64) bool {
	if e := r.extentAt(to); e != nil && e.addr != to {
		return false
	}
	target := r.frames.Find(to)
	if target == nil || target.Addr != to {
		return false
	}
	source := r.frames.Find(from)
	if source == nil || source == target {
		return false
	}
	before, sourceErr := source.RowAt(from)
	after, targetErr := target.RowAt(to)
	return sourceErr == nil && targetErr == nil && (before.CFA.Register != after.CFA.Register || before.CFA.Offset != after.CFA.Offset)
}

// landingPad returns where an exception that passes through a call lands, or zero.
func (r *recovery) landingPad(call *instruction) uint64 {
	e := r.extentAt(call.addr)
	if e == nil {
		return 0
	}
	last := call.next() - 1
	i := sort.Search(len(e.sites), func(i int) bool { return e.sites[i].End > last })
	if i == len(e.sites) || e.sites[i].Addr > last {
		return 0
	}
	return e.sites[i].LandingPad
}
