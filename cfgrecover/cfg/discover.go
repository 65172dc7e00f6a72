package cfg

import (
	"iter"
	"maps"
	"slices"
)

// An edge joins two instructions other than by a call. It is in a list at each end.
type edge struct {
	from, to           index
	nextPred, nextSucc int32
	kind               edgeKind
}

type edgeKind uint8

const (
	edgeNext edgeKind = iota // to the following instruction
	edgeJump
	edgeBranch
	edgeCase
	edgeLanding
	edgeRemoved
)

func (r *recovery) preds(i index) iter.Seq[*edge] {
	return func(yield func(*edge) bool) {
		for e := r.at(i).firstPred; e != 0; e = r.edges[e].nextPred {
			if r.edges[e].kind != edgeRemoved && !yield(&r.edges[e]) {
				return
			}
		}
	}
}

func (r *recovery) succs(i index) iter.Seq[*edge] {
	return func(yield func(*edge) bool) {
		for e := r.at(i).firstSucc; e != 0; e = r.edges[e].nextSucc {
			if r.edges[e].kind != edgeRemoved && !yield(&r.edges[e]) {
				return
			}
		}
	}
}

// onlyPred returns the edge that leads to i, or nil if there are several or none, or calls lead there too.
func (r *recovery) onlyPred(i index) (only *edge) {
	if r.at(i).entry != noEntry {
		return nil
	}
	for e := range r.preds(i) {
		if only != nil {
			return nil
		}
		only = e
	}
	return only
}

// straightPath returns i and the instructions that must run just before it, back to a call, last first.
func (r *recovery) straightPath(i index) []index {
	path := []index{i}
	for e := r.onlyPred(i); e != nil && !r.at(e.from).isCall() && len(path) < maxRunLength; e = r.onlyPred(e.from) {
		path = append(path, e.from)
	}
	return path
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
	source, target := r.at(from), r.at(to)
	r.edges = append(r.edges, edge{from: from, to: to, nextPred: target.firstPred, nextSucc: source.firstSucc, kind: kind})
	source.firstSucc, target.firstPred = int32(len(r.edges)-1), int32(len(r.edges)-1)
	if target.returns {
		r.markReturning(from)
	}
}

// settle explores until nothing is left to do. Questions about values wait
// until all plain edges are in, because they are answered from the graph.
func (r *recovery) settle() {
	for {
		switch {
		case len(r.unvisited) > 0:
			r.visit(pop(&r.unvisited))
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
		before := len(r.edges)
		r.statusCalls, r.exitingCalls = r.exitingCalls, nil
		clear(r.exits)
		r.newJumps = slices.Sorted(maps.Keys(r.jumps))
		r.settle()
		r.followPointers()
		if len(r.edges) == before {
			r.guessRemainingJumps()
			if r.settle(); len(r.edges) == before {
				return
			}
		}
	}
}

func (r *recovery) visit(i index) {
	in := r.at(i)
	if in.operand != 0 {
		r.named[in.operand] = true
		if in.takesAddress && r.regionAt(in.operand) != nil {
			r.taken = append(r.taken, in.operand)
		}
	}
	switch in.flow {
	case flowOn:
		r.link(i, in.next(), edgeNext)
	case flowJump:
		r.link(i, in.target, edgeJump)
	case flowBranch:
		r.link(i, in.next(), edgeNext)
		if !r.changesFrame(in.addr, in.target) {
			r.link(i, in.target, edgeBranch)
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
	if !in.viaSlot {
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
	if in.flow == flowCall && in.target != in.next() { // the other is a way to read the program counter
		callee = r.addEntry(in.target, certainEntry)
	}
	switch {
	case neverReturns(r.importCalled(in)), callee != 0 && r.leavesByUnwinding(in.target):
	case callee == 0 || r.at(callee).returns:
		r.calleeReturns(i)
	default:
		r.waiting[callee] = append(r.waiting[callee], i)
	}
}

// markReturning records that a return can be reached from i, and so from all that leads to it.
func (r *recovery) markReturning(i index) {
	var resumed []index
	for stack := []index{i}; len(stack) > 0; {
		i := pop(&stack)
		in := r.at(i)
		if in.returns {
			continue
		}
		in.returns = true
		for e := range r.preds(i) {
			stack = append(stack, e.from)
		}
		if in.entry == certainEntry {
			resumed = append(resumed, r.waiting[i]...)
			delete(r.waiting, i)
		}
	}
	slices.Reverse(resumed)
	if r.resumed = append(r.resumed, resumed...); r.isResuming {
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
	if in.landmark {
		in = r.at(r.decode(in.next()))
	}
	if in.flow != flowIndirectJump || !in.viaSlot {
		return 0
	}
	return in.operand
}

// slotCalled returns the slot that a call or jump goes through, itself or by a stub, or zero.
func (r *recovery) slotCalled(in *instruction) uint64 {
	switch in.flow {
	case flowCall, flowJump, flowBranch:
		return r.stubSlot(in.target)
	case flowIndirectCall, flowIndirectJump:
		if in.viaSlot {
			return in.operand
		}
	}
	return 0
}

func (r *recovery) importCalled(in *instruction) string { return r.imports[r.slotCalled(in)] }
