package cfg

import (
	"cmp"
	"slices"
)

// partition settles which instructions are entries, and gives every other one to a single entry.
func (r *recovery) partition() {
	r.weighPointers()
	r.demoteFragments()
	r.cutFalseReturns()
	r.splitAtForeignJumps()
	r.findTailCalls()
	r.owners = make([]index, r.insts.count)
	for entries := r.entries(); len(entries) > 0; {
		entries = r.assignOwners(entries)
	}
}

func (r *recovery) entries() (entries []index) {
	heed(r.ctx)
	for i := range index(r.insts.count) {
		if r.at(i).entry != noEntry {
			entries = append(entries, i)
		}
	}
	return r.byAddress(entries)
}

func (r *recovery) byAddress(insts []index) []index {
	slices.SortFunc(insts, func(a, b index) int { return cmp.Compare(r.at(a).addr, r.at(b).addr) })
	return slices.Compact(insts)
}

func (r *recovery) reachedInOrder(yield func(index) bool) {
	for n := range r.regions {
		for _, i := range r.regions[n].index {
			if i != 0 && r.at(i).reached && !yield(i) {
				return
			}
		}
	}
}

// weighPointers makes entries of the code whose address is taken, unless it is a label.
func (r *recovery) weighPointers() {
	for _, addr := range r.takenAddresses() {
		i := r.lookup(addr)
		in, e := r.at(i), r.extentAt(addr)
		if in.reached && (e == nil && !r.isLabel(i) || e != nil && e.addr == addr && !e.fragment) {
			in.entry = certainEntry
		}
	}
}

// isLabel reports whether the ways to an instruction show that it lies within a function.
func (r *recovery) isLabel(i index) bool {
	aligned := r.at(i).addr%functionAlignment == 0
	for e := range r.preds(i) {
		from := r.at(e.from)
		if e.kind != edgeJump && (!aligned || e.kind == edgeCase || e.kind == edgeNext && !from.has(padding) && !from.isCall()) {
			return true
		}
	}
	return false
}

// demoteFragments finds the cold parts that passed for functions. Compilers branch to those, and
// call functions. A part that starts in a frame of its own is known from its unwind record.
func (r *recovery) demoteFragments() {
	for _, i := range r.entries() {
		in := r.at(i)
		if in.entry == guessedEntry && r.isBranchedTo(i) {
			in.entry = noEntry
		} else if in.entry == framedEntry && r.isFramelessFragment(i) {
			in.entry, r.extentAt(in.addr).fragment = noEntry, true
		}
	}
}

// isBranchedTo reports whether code that is not reached from i leads to it other than by a jump or the return of a call.
func (r *recovery) isBranchedTo(i index) bool {
	var sources []index
	for e := range r.preds(i) {
		from := r.at(e.from)
		if e.kind != edgeJump && (e.kind != edgeNext || !from.isCall() && !from.has(padding)) {
			sources = append(sources, e.from)
		}
	}
	if len(sources) == 0 {
		return false
	}
	body := r.body(i)
	for _, source := range sources {
		// A cold part may jump back to before the branch, but it lies apart from it.
		if !body[source] || r.surroundings(r.at(source).addr) != r.surroundings(r.at(i).addr) {
			return true
		}
	}
	return false
}

func (r *recovery) isFramelessFragment(i index) bool {
	home := r.extentAt(r.at(i).addr)
	var parent *extent
	conditional := false
	for e := range r.preds(i) {
		switch from := r.extentAt(r.at(e.from).addr); {
		case from == home:
		case from == nil || parent != nil && from != parent || e.kind == edgeNext:
			return false
		default:
			parent, conditional = from, conditional || e.kind != edgeJump
		}
	}
	return conditional && home != nil
}

// cutFalseReturns removes the edges from calls to functions that were found after them.
func (r *recovery) cutFalseReturns() {
	for e := range r.listedEdges {
		if e.kind == edgeNext && r.at(e.from).isCall() && r.precedesEntry(r.at(e.from), guessedEntry) {
			r.removeReturn(e.from)
		}
	}
}

// splitAtForeignJumps starts a function wherever one jumps into another, as hand-written code does.
func (r *recovery) splitAtForeignJumps() {
	for e := range r.listedEdges {
		if e.kind != edgeJump && e.kind != edgeBranch {
			continue
		}
		heed(r.ctx)
		from, to := r.extentAt(r.at(e.from).addr), r.extentAt(r.at(e.to).addr)
		foreign := from != to && to != nil && !to.fragment && from != nil && !from.fragment
		if foreign || r.stubSlot(r.at(e.to).addr) != 0 && (r.hasSections || from != to) {
			r.at(e.to).entry = certainEntry
		}
	}
}

// findTailCalls finds the functions without an extent that are only ever jumped to.
func (r *recovery) findTailCalls() {
	type place struct {
		at    index
		depth stackDepth
	}
	for entries := r.entries(); len(entries) > 0; {
		entry := pop(&entries)
		if r.extentAt(r.at(entry).addr) != nil {
			continue
		}
		fresh := r.newSearch()
		for stack := []place{{at: entry}}; len(stack) > 0; {
			p := pop(&stack)
			depth := p.depth.after(r.at(p.at))
			for e := range r.succs(p.at) {
				switch {
				case r.at(e.to).entry != noEntry || !fresh(e.to):
				case e.kind == edgeJump && r.isFrameGone(p.at, depth) && r.standsAlone(entry, e.to):
					r.at(e.to).entry = guessedEntry
					entries = append(entries, e.to)
				default:
					stack = append(stack, place{e.to, depth})
				}
			}
		}
	}
}

func (r *recovery) isFrameGone(jump index, depth stackDepth) bool {
	if depth != unknownDepth {
		return depth == 0
	}
	before := r.at(r.onlyPred(jump))
	return before.grows() < 0 || before.has(resetsStack)
}

// standsAlone reports whether the code at target, to which the function at entry jumps, can be a function of its own.
func (r *recovery) standsAlone(entry, target index) bool {
	from, addr := r.at(entry).addr, r.at(target).addr
	home := r.surroundings(from)
	nearby := home.holds(addr) && addr > from
	if r.extentAt(addr) != nil || nearby && addr%functionAlignment != 0 {
		return false
	}
	body := r.body(target)
	for i := range body {
		if at := r.at(i).addr; nearby && at >= from && at < addr {
			return false
		}
		for e := range r.preds(i) {
			if !body[e.from] && (i != target || e.kind != edgeJump) && (e.kind != edgeJump || r.at(i).addr%functionAlignment != 0) {
				return false
			}
		}
	}
	return true
}

// body returns the instructions that are reached from start without passing an entry.
func (r *recovery) body(start index) map[index]bool {
	heed(r.ctx)
	body := map[index]bool{start: true}
	for stack := []index{start}; len(stack) > 0; {
		for e := range r.succs(pop(&stack)) {
			if !body[e.to] && r.at(e.to).entry == noEntry {
				body[e.to] = true
				stack = append(stack, e.to)
			}
		}
	}
	return body
}

// assignOwners gives each instruction to the entry that reaches it. If two do, it makes an
// entry of the place where they meet, and returns the entries whose turn must come again.
func (r *recovery) assignOwners(entries []index) (again []index) {
	var shared, stack []index
	for _, entry := range entries {
		heed(r.ctx)
		r.owners[entry] = entry
		for stack = append(stack, entry); len(stack) > 0; {
			for e := range r.succs(pop(&stack)) {
				switch {
				case r.at(e.to).entry != noEntry || r.owners[e.to] == entry:
				case r.owners[e.to] == 0:
					r.owners[e.to] = entry
					stack = append(stack, e.to)
				case e.kind == edgeNext && r.at(e.from).isCall():
					r.removeReturn(e.from) // a call does not return into another function
				default:
					shared, again = append(shared, e.to), append(again, entry, r.owners[e.to])
				}
			}
		}
	}
	for _, entry := range again {
		r.disown(entry)
	}
	for _, i := range shared {
		r.at(i).entry = guessedEntry
	}
	return r.byAddress(append(again, shared...))
}

func (r *recovery) disown(entry index) {
	for stack := []index{entry}; len(stack) > 0; {
		if i := pop(&stack); r.owners[i] == entry {
			r.owners[i] = 0
			for e := range r.succs(i) {
				stack = append(stack, e.to)
			}
		}
	}
}
