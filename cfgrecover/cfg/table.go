package cfg

import (
	"maps"
	"slices"

	"github.com/binexec/binexec/lift/bv"
)

const (
	maxCases     = 1 << 12
	maxPathRuns  = 5  // straight runs of code on a path back from a jump
	maxRunLength = 48 // instructions
	maxPaths     = 64
)

// An indirectJump is what is known of a jump through a register or a table.
type indirectJump struct {
	targets   map[uint64]bool
	computed  bool // its target is a sum, so it is no tail call
	unchecked bool
	guessed   bool
}

// A tableSearch follows paths back from a jump until each has passed a check of the table's index.
type tableSearch struct {
	*recovery
	jump      *indirectJump
	home      *extent
	paths     int
	found     []uint64
	unchecked []table // those that some path reaches without a check
}

// A table is a load whose address varies with an index, on one path.
type table struct {
	*state
	load *term
	base uint64
	last uint64 // the highest offset that the index can give
}

func (r *recovery) resolveJump(i index) {
	jump := r.jumps[i]
	if jump == nil {
		jump = &indirectJump{targets: map[uint64]bool{}}
		r.jumps[i] = jump
	}
	search := tableSearch{recovery: r, jump: jump, home: r.extentAt(r.at(i).addr)}
	search.extend(append(r.path[:0], i), 1, nil)
	scanned := map[uint64]bool{}
	for _, t := range search.unchecked {
		if !scanned[t.base] {
			scanned[t.base] = true
			jump.unchecked = jump.unchecked || len(search.found) == 0
			search.found = append(search.found, r.scanTable(r.at(i), t)...)
		}
	}
	if !r.leadsToFunctions(search.found) {
		r.addCases(i, search.found)
	}
	if len(jump.targets) == 0 {
		r.markReturning(i)
	}
}

// leadsToFunctions tells a table of function pointers from that of a switch.
func (r *recovery) leadsToFunctions(targets []uint64) bool {
	entries := 0
	for _, target := range targets {
		if i := r.lookup(target); i != 0 && r.at(i).entry >= framedEntry {
			entries++
		}
	}
	return 2*entries > len(targets)
}

func (r *recovery) addCases(i index, targets []uint64) {
	home := r.extentAt(r.at(i).addr)
	for _, target := range targets {
		// A case that cannot happen has no code, and its label may end up past the function's end.
		impossible := r.regionAt(target) == nil || r.changesFrame(r.at(i).addr, target) ||
			home != nil && (target == home.end || r.extentAt(target) == nil)
		if known := r.jumps[i].targets; !known[target] && !impossible {
			known[target] = true
			r.link(i, target, edgeCase)
		}
	}
}

// extend lengthens a path, which is held last instruction first, by one run of code.
// best is the table that the shorter path showed, if any.
func (s *tableSearch) extend(path []index, runs int, best *table) {
	for range maxRunLength {
		from := s.onlyPred(path[len(path)-1])
		if from == 0 || s.at(from).flow != flowOn {
			break
		}
		path = append(path, from)
	}
	s.paths++
	start, state := path[len(path)-1], s.newState()
	guards := state.run(path)
	if state.target == nil {
		return
	}
	s.jump.computed = s.jump.computed || state.target.op == bv.Add
	if t, ok := s.findTable(state, start); ok {
		// A check can be looser than the table, when the compiler knows more about the index.
		if targets, ok := t.checkedTargets(guards); ok && !slices.ContainsFunc(targets, s.isStray) {
			s.found = append(s.found, targets...)
			return
		}
		best = &t
	}
	extended := false
	if hopeful := best != nil || runs < 3; hopeful && runs < maxPathRuns && s.at(start).entry != certainEntry {
		for e := range s.preds(start) {
			if extended = s.paths < maxPaths; !extended {
				break
			}
			s.extend(append(path, e.from), runs+1, best)
		}
	}
	if !extended && best != nil {
		s.unchecked = append(s.unchecked, *best)
	}
}

// isStray reports whether a target is in the middle of an instruction or of another function.
func (s *tableSearch) isStray(target uint64) bool {
	e := s.extentAt(target)
	if e == nil || target == e.addr {
		return false
	}
	if e != s.home && !s.mayBeFragment(e) {
		return true
	}
	s.sweep(e.span)
	return s.lookup(target) == 0
}

// mayBeFragment reports whether nothing shows that e starts a function.
func (r *recovery) mayBeFragment(e *extent) bool { return r.at(r.lookup(e.addr)).entry != certainEntry }

// findTable looks for a load from read-only memory among the addends of the jump's target.
func (s *tableSearch) findTable(state *state, start index) (table, bool) {
	for _, load := range state.target.addends() {
		for load.op == bv.SExt || load.op == bv.ZExt {
			load = load.x
		}
		if load.op != opLoad {
			continue
		}
		t := table{state: state, load: load}
		parts := load.x.addends()
		if len(parts) == 2 && load == state.target && !slices.ContainsFunc(parts, isScaled) {
			continue // a field of a structure, such as a method
		}
		s.bindBases(state, start, parts)
		varying := 0
		for _, part := range parts {
			if value, ok := state.value(part); ok {
				t.base += value
			} else {
				varying++
				t.last = part.ceiling()
			}
		}
		if varying <= 1 && s.isReadOnly(t.base) && t.base != 0 {
			s.bindBases(state, start, state.target.addends())
			return t, true
		}
	}
	return table{}, false
}

func isScaled(t *term) bool { return t.op == bv.Mul || t.op == bv.Shl }

// bindBases gives values to the registers among terms that were loaded with an address before the
// path began, as when it is hoisted out of a loop. Other definitions reach them only by edges that cannot be taken.
func (s *tableSearch) bindBases(state *state, start index, terms []*term) {
	for _, t := range terms {
		reg, isRegister := t.register()
		if _, bound := state.bound[t]; bound || !isRegister {
			continue
		}
		values, _ := s.constantsAt(start, reg)
		values = slices.DeleteFunc(values, func(value uint64) bool { return value < minAddress || !s.isReadOnly(value) })
		if len(values) == 1 {
			state.bound[t] = values[0]
		}
	}
}

// minAddress tells addresses from small numbers in a file whose addresses start at zero: its headers come first.
const minAddress = 0x200

// checkedTargets evaluates the jump for every value that the nearest check of its index lets through.
func (t table) checkedTargets(guards []guard) ([]uint64, bool) {
	if target, ok := t.value(t.target); ok {
		return []uint64{target}, true
	}
	for _, g := range slices.Backward(guards) {
		checked, count := g.limit()
		if count == 0 || count > maxCases {
			continue
		}
		if targets, ok := t.enumerate(checked, count); ok {
			return targets, true
		}
	}
	return nil, false
}

func (t table) enumerate(checked *term, count uint64) (targets []uint64, ok bool) {
	pivot, _ := checked.invert(0)
	if _, taken := t.bound[pivot]; taken {
		return nil, false
	}
	defer delete(t.bound, pivot)
	for n := range count {
		_, t.bound[pivot] = checked.invert(n)
		target, ok := t.value(t.target)
		if !ok || t.code.regionAt(target) == nil && t.code.regionAt(target-1) == nil {
			return nil, false
		}
		targets = append(targets, target)
	}
	return targets, true
}

// limit returns a term that the guard shows to be below count, which is zero if there is none.
func (g guard) limit() (checked *term, count uint64) {
	c, held := g.condition, g.held
	for c.op == bv.Not {
		c, held = c.x, !held
	}
	switch {
	case c.op != bv.Ult:
	case held && c.y.op == bv.Const:
		return c.x, c.y.literal
	case !held && c.x.op == bv.Const:
		return c.y, c.x.literal + 1
	}
	return nil, 0
}

// scanTable reads a table whose index is not checked. It ends where other data
// starts, or at the first entry that is not an instruction of the function.
func (r *recovery) scanTable(jump *instruction, t table) (targets []uint64) {
	home := r.surroundings(jump.addr)
	r.sweep(home)
	defer delete(t.bound, t.load.x)
	stride := uint64(t.load.width / 8)
	for offset := uint64(0); offset <= t.last && offset < maxCases*stride; offset += stride {
		t.bound[t.load.x] = t.base + offset
		target, ok := t.value(t.target)
		if !ok || offset > 0 && r.named[t.base+offset] {
			break
		}
		if target == home.end {
			continue
		}
		if e := r.extentAt(target); e != nil && r.mayBeFragment(e) {
			r.sweep(e.span)
		} else if !home.holds(target) {
			break
		}
		if r.lookup(target) == 0 {
			break
		}
		targets = append(targets, target)
	}
	return targets
}

// surroundings returns the extent around addr, or else the code between the nearest sure entries.
func (r *recovery) surroundings(addr uint64) span {
	if e := r.extentAt(addr); e != nil {
		return e.span
	}
	heed(r.ctx)
	region := r.regionAt(addr)
	isEntry := func(addr uint64) bool { return r.at(region.index[addr-region.addr]).entry >= framedEntry }
	s := span{addr, addr + 1}
	for s.addr > region.addr && !isEntry(s.addr) {
		s.addr--
	}
	for s.end < region.end && !isEntry(s.end) {
		s.end++
	}
	return s
}

// sweep decodes a span from end to end, to learn where its instructions start and what data they name.
func (r *recovery) sweep(s span) {
	if r.swept[s.addr] {
		return
	}
	r.swept[s.addr] = true
	for addr := s.addr; addr < s.end && r.regionAt(addr) != nil; {
		in := r.at(r.decode(addr))
		r.named[in.operand] = true
		addr = in.next()
	}
}

// guessRemainingJumps gives targets to the jumps that have no table: the labels of their function
// whose addresses are taken, and for a computed jump also the code that nothing else reaches.
func (r *recovery) guessRemainingJumps() {
	labels := map[*extent][]uint64{}
	for _, addr := range r.takenAddresses() {
		if e, i := r.extentAt(addr), r.lookup(addr); e != nil && addr != e.addr && r.at(i).entry == noEntry {
			labels[e] = append(labels[e], addr)
		}
	}
	for _, i := range slices.Sorted(maps.Keys(r.jumps)) {
		jump, home := r.jumps[i], r.extentAt(r.at(i).addr)
		if len(jump.targets) > 0 || home == nil {
			continue
		}
		r.sweep(home.span)
		targets := slices.DeleteFunc(slices.Clone(labels[home]), func(addr uint64) bool {
			return r.lookup(addr) == 0 || r.isCase(r.lookup(addr))
		})
		if jump.computed {
			targets = append(targets, r.orphans(home.span)...)
		}
		r.addCases(i, targets)
		jump.guessed = true
	}
}

// isCase reports whether a table that has been read leads to i.
func (r *recovery) isCase(i index) bool {
	for e := range r.preds(i) {
		if e.kind == edgeCase && !r.jumps[e.from].guessed {
			return true
		}
	}
	return false
}

// orphans returns where the runs of code start that nothing reaches, in a span that has been swept.
func (r *recovery) orphans(s span) (starts []uint64) {
	continues := false
	for addr := s.addr; addr < s.end && r.lookup(addr) != 0; {
		in := r.at(r.lookup(addr))
		if !in.has(padding) {
			if !in.reached && !continues {
				starts = append(starts, addr)
			}
			continues = !in.reached && (in.flow == flowOn || in.flow == flowBranch || in.isCall())
		}
		addr = in.next()
	}
	return starts
}
