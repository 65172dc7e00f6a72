package cfg

import (
	"maps"
	"slices"
)

// straightPath returns i and the instructions that must run just before it, back to a call, last first.
// The result lasts until the next call.
func (r *recovery) straightPath(i index) []index {
	r.path = append(r.path[:0], i)
	for from := r.onlyPred(i); from != 0 && !r.at(from).isCall() && len(r.path) < maxRunLength; from = r.onlyPred(from) {
		r.path = append(r.path, from)
	}
	return r.path
}

// newSearch returns a function that reports whether it sees an instruction for the first time. Searches do not nest.
func (r *recovery) newSearch() func(index) bool {
	heed(r.ctx)
	r.search++
	search := r.search
	return func(i index) bool {
		in := r.at(i)
		fresh := in.visit != search
		in.visit = search
		return fresh
	}
}

func (r *recovery) reach(addr uint64) index {
	i := r.decode(addr)
	if i != 0 && !r.at(i).reached {
		r.at(i).reached = true
		r.unvisited = append(r.unvisited, i)
	}
	return i
}

func (r *recovery) addEntry(addr uint64, why evidence) index {
	i := r.reach(addr)
	if i != 0 {
		r.at(i).entry = max(r.at(i).entry, why)
	}
	return i
}

func (r *recovery) link(from index, addr uint64, kind edgeKind) {
	to := r.reach(addr)
	if to == 0 {
		return
	}
	if r.addEdge(from, to, kind); r.at(to).has(canReturn) {
		r.markReturning(from)
	}
}

// settle explores until nothing is left to do. Questions about values wait
// until all plain edges are in, because they are answered from the graph.
func (r *recovery) settle() {
	for {
		for len(r.unvisited) > 0 {
			r.visit(pop(&r.unvisited))
		}
		r.terms.recycle()
		switch {
		case len(r.statusCalls) > 0:
			r.decideStatusCall(pop(&r.statusCalls))
		case len(r.newJumps) > 0:
			r.resolveJump(pop(&r.newJumps))
		default:
			return
		}
	}
}

func pop[T any](stack *[]T) T {
	last := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return last
}

// review asks again what was decided on a part of the graph, until the answers hold for all of it.
func (r *recovery) review() {
	const maxRounds = 8
	for range maxRounds {
		before := r.edgeCount
		r.statusCalls, r.exitingCalls = r.exitingCalls, nil
		clear(r.exits)
		r.newJumps = slices.Sorted(maps.Keys(r.jumps))
		r.settle()
		r.followPointers()
		if r.edgeCount == before {
			r.guessRemainingJumps()
			if r.settle(); r.edgeCount == before {
				return
			}
		}
	}
}

func (r *recovery) visit(i index) {
	in := r.at(i)
	if in.operand != 0 {
		r.named[in.operand] = true
		if in.has(takesAddress) && r.regionAt(in.operand) != nil {
			r.taken = append(r.taken, in.operand)
		}
	}
	switch in.flow {
	case flowOn:
		r.link(i, in.next(), edgeNext)
	case flowJump:
		r.link(i, in.target(), edgeJump)
	case flowBranch:
		r.link(i, in.next(), edgeNext)
		if !r.changesFrame(in.addr, in.target()) {
			r.link(i, in.target(), edgeBranch)
		}
	case flowCall, flowIndirectCall:
		r.visitCall(i)
	case flowIndirectJump:
		r.visitIndirectJump(i)
	case flowReturn:
		r.markReturning(i)
	}
}

func (r *recovery) visitIndirectJump(i index) {
	in := r.at(i)
	if !in.has(viaSlot) {
		r.newJumps = append(r.newJumps, i)
	} else if !neverReturns(r.imports[in.operand]) {
		r.markReturning(i)
	}
}

func (r *recovery) visitCall(i index) {
	in := r.at(i)
	if pad := r.landingPad(in); pad != 0 {
		r.link(i, pad, edgeLanding)
	}
	var callee index
	if in.flow == flowCall && in.target() != in.next() { // the other is a way to read the program counter
		callee = r.addEntry(in.target(), certainEntry)
	}
	switch {
	case neverReturns(r.importCalled(in)), callee != 0 && r.unwinders[in.target()]:
	case callee == 0 || r.at(callee).has(canReturn):
		r.calleeReturns(i)
	default:
		r.waiting[callee] = append(r.waiting[callee], i)
	}
}

// markReturning records that a return can be reached from i, and so from all that leads to it.
func (r *recovery) markReturning(i index) {
	waited := len(r.resumed)
	for r.marking = append(r.marking, i); len(r.marking) > 0; {
		i := pop(&r.marking)
		in := r.at(i)
		if in.has(canReturn) {
			continue
		}
		in.traits |= canReturn
		for e := range r.preds(i) {
			r.marking = append(r.marking, e.from)
		}
		if in.entry == certainEntry {
			r.resumed = append(r.resumed, r.waiting[i]...)
			delete(r.waiting, i)
		}
	}
	if slices.Reverse(r.resumed[waited:]); r.isResuming {
		return // to the loop below, since a chain of callers can be longer than our stack
	}
	for r.isResuming = true; len(r.resumed) > 0; {
		r.calleeReturns(pop(&r.resumed))
	}
	r.isResuming = false
}

func (r *recovery) calleeReturns(call index) {
	if takesStatus(r.importCalled(r.at(call))) || r.at(call).flow == flowCall && r.passesStatus(call) {
		r.statusCalls = append(r.statusCalls, call)
	} else {
		r.continueAfter(call)
	}
}

// continueAfter adds the edge to the instruction after a call, unless the
// function ends there: then the compiler knew that this call does not return.
func (r *recovery) continueAfter(call index) {
	in := r.at(call)
	if e := r.extentAt(in.addr); e != nil && r.skipPadding(in.next(), e.end) >= e.end || r.precedesEntry(in, framedEntry) {
		return
	}
	r.link(call, in.next(), edgeNext)
}

func (r *recovery) precedesEntry(in *instruction, least evidence) bool {
	const maxPadding = 64
	next := r.lookup(r.skipPadding(in.next(), in.next()+maxPadding))
	return next != 0 && r.at(next).entry >= least
}

// stubSlot returns the slot through which the PLT stub at addr jumps, or zero if there is no stub.
func (r *recovery) stubSlot(addr uint64) uint64 {
	region := r.regionAt(addr)
	if region == nil || r.hasSections && !region.stubs {
		return 0
	}
	in := r.at(r.decode(addr))
	if in.has(landmark) {
		in = r.at(r.decode(in.next()))
	}
	if in.flow != flowIndirectJump || !in.has(viaSlot) {
		return 0
	}
	return in.operand
}

// slotCalled returns the slot that a call or jump goes through, itself or by a stub, or zero.
func (r *recovery) slotCalled(in *instruction) uint64 {
	switch in.flow {
	case flowCall, flowJump, flowBranch:
		return r.stubSlot(in.target())
	case flowIndirectCall, flowIndirectJump:
		if in.has(viaSlot) {
			return in.operand
		}
	}
	return 0
}

func (r *recovery) importCalled(in *instruction) string { return r.imports[r.slotCalled(in)] }
