package cfg

import (
	"slices"

	"github.com/binexec/binexec/lift/ir"
)

// takenAddresses returns the code addresses that data holds or that reached instructions take.
func (r *recovery) takenAddresses() []uint64 {
	var addrs []uint64
	take := func(addr uint64) {
		if r.regionAt(addr) != nil {
			addrs = append(addrs, addr)
		}
	}
	for _, addr := range r.pointers {
		take(addr)
	}
	for i := range r.insts.count {
		if in := r.insts.at(i); in.reached && in.has(takesAddress) {
			take(in.operand)
		}
	}
	slices.Sort(addrs)
	return slices.Compact(addrs)
}

// followPointers explores the code whose address instructions take.
func (r *recovery) followPointers() {
	for len(r.taken) > 0 {
		addr := pop(&r.taken)
		if e := r.extentAt(addr); e != nil && addr != e.addr {
			continue // a label
		}
		if !r.isCovered(addr) && r.looksLikeFunction(addr) {
			r.addEntry(addr, guessedEntry)
			r.settle()
		}
	}
}

// isCovered reports whether addr is in an instruction that has been reached.
func (r *recovery) isCovered(addr uint64) bool {
	region := r.regionAt(addr)
	offset := addr - region.addr
	for _, i := range region.index[offset-min(offset, 14) : offset+1] {
		if in := r.at(i); in.reached && in.next() > addr {
			return true
		}
	}
	return false
}

// scanGaps looks for functions in the code that nothing has claimed.
func (r *recovery) scanGaps() {
	for n := range r.regions {
		region := &r.regions[n]
		if region.stubs {
			continue
		}
		bounds := r.codeBounds(region)
		for addr := bounds.addr; addr < bounds.end; {
			if e := r.extentAt(addr); e != nil {
				addr = e.end
			} else {
				addr = r.scanGap(region, addr)
			}
		}
	}
}

// codeBounds leaves out the ends of a segment, where it may hold data.
func (r *recovery) codeBounds(region *region) span {
	bounds := region.span
	if !r.hasSections {
		reached := func(addr uint64) bool { return r.at(region.index[addr-region.addr]).reached }
		for bounds.addr < bounds.end && !reached(bounds.addr) {
			bounds.addr++
		}
		for bounds.addr < bounds.end && !reached(bounds.end-1) {
			bounds.end--
		}
	}
	return bounds
}

// scanGap deals with the code at addr, and returns where to look next.
func (r *recovery) scanGap(region *region, addr uint64) uint64 {
	if region.code[addr-region.addr] == 0 && !r.at(r.lookup(addr)).reached {
		return addr + 1
	}
	in := r.at(r.decode(addr))
	if in.reached || in.has(padding) {
		return in.next()
	}
	if r.isCovered(addr) {
		return addr + 1
	}
	if r.looksLikeFunction(addr) {
		r.addEntry(addr, guessedEntry)
		r.settle()
		r.followPointers()
		return in.next()
	}
	for (in.flow == flowOn || in.flow == flowBranch || in.isCall()) && !in.has(padding) {
		next := r.decode(in.next())
		if next == 0 || r.at(next).reached || in.isCall() && in.next()%functionAlignment == 0 {
			break
		}
		in = r.at(next)
	}
	return in.next()
}

const functionAlignment = 16

// looksLikeFunction walks unclaimed code from addr. A function holds only instructions that compilers
// emit, keeps to its own stack frame, and does not run into the middle of other code.
func (r *recovery) looksLikeFunction(addr uint64) bool {
	const maxSteps = 2000
	type place struct {
		addr  uint64
		depth stackDepth
	}
	fresh := r.newSearch()
	for steps, stack := 0, []place{{addr: addr}}; len(stack) > 0 && steps < maxSteps; steps++ {
		p := pop(&stack)
		i := r.decode(p.addr)
		in := r.at(i)
		switch {
		case i == 0 || in.has(unlikely):
			return false
		case !fresh(i):
			continue
		case in.reached:
			if in.entry == noEntry && !r.isOnlyJumpedTo(i) {
				return false
			}
			continue
		case p.depth == 0 && r.needsFrame(i), p.addr == addr && (in.has(resetsStack) || in.flow == flowHalt && in.size == 1):
			return false
		}
		depth := p.depth.after(in)
		if depth < 0 {
			return false
		}
		if in.has(usesRedZone) { // it may be saving registers there
			depth = unknownDepth
		}
		if in.flow == flowJump || in.flow == flowBranch {
			stack = append(stack, place{in.target(), depth})
		}
		if in.flow == flowOn || in.flow == flowBranch || in.isCall() && r.surelyReturns(in) {
			stack = append(stack, place{in.next(), depth})
		}
	}
	return true
}

// needsFrame reports whether an instruction breaks the ABI unless something has been put on the
// stack: it changes a register that must be preserved, or calls code that may expect an aligned stack.
func (r *recovery) needsFrame(i index) bool {
	in := r.at(i)
	if in.isCall() {
		callee := r.at(r.lookup(in.target()))
		return in.has(viaSlot) || r.slotCalled(in) != 0 || callee.reached && !callee.has(canReturn) && in.addr%functionAlignment != 0
	}
	return r.writes(i)&^(callerSaved|1<<ir.RSP) != 0
}

func (r *recovery) surelyReturns(call *instruction) bool {
	if name := r.importCalled(call); name != "" {
		return !neverReturns(name) && !takesStatus(name)
	}
	return call.flow == flowIndirectCall || r.at(r.lookup(call.target())).has(canReturn)
}

func (r *recovery) isOnlyJumpedTo(i index) bool {
	for e := range r.preds(i) {
		if e.kind != edgeJump {
			return false
		}
	}
	return true
}

// A stackDepth is how many bytes a function has put on the stack.
type stackDepth int64

const unknownDepth stackDepth = 1 << 62

func (d stackDepth) after(in *instruction) stackDepth {
	if d == unknownDepth || in.has(resetsStack) {
		return unknownDepth
	}
	return d + stackDepth(in.grows())
}
