package solver

import (
	"math/bits"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
)

// A Table gives a term's value for each allowed value of one input byte.
type Table struct {
	Input   uint32
	Allowed ByteSet
	Values  *[256]uint64 // read-only, and meaningful only where Allowed
}

const cacheSlots = 1 << 12

// A cache remembers results of a pure function; a new entry evicts an old one.
type cache[V any] struct {
	slots *[cacheSlots]cacheSlot[V] // made when first needed, since most machines run only concrete inputs
}

type cacheSlot[V any] struct {
	key   expr.Hash
	value V
}

func (c *cache[V]) get(key expr.Hash) (none V, isKnown bool) {
	if c.slots == nil {
		return none, false
	}
	slot := &c.slots[key.Lo%cacheSlots]
	return slot.value, slot.key == key
}

func (c *cache[V]) put(key expr.Hash, value V) {
	if c.slots == nil {
		c.slots = new([cacheSlots]cacheSlot[V])
	}
	c.slots[key.Lo%cacheSlots] = cacheSlot[V]{key, value}
}

// A byteTerm is an expression that, on some path, varies with one byte at most.
type byteTerm struct {
	e       *expr.Expr
	path    *Path // gives the other bytes' values; nil if e has no others
	key     expr.Hash
	input   uint32
	allowed ByteSet
}

// maxMixedDepth bounds the terms of several bytes that are worth tabulating: their
// tables hold for one choice of the fixed bytes, and are seldom used again.
const maxMixedDepth = 48

// asByteTerm reports whether the path fixes all of e's bytes but one at most.
func asByteTerm(p *Path, e *expr.Expr) (byteTerm, bool) {
	if id, ok := e.SoleInput(); ok {
		return byteTerm{e: e, key: e.Shape(), input: id, allowed: p.allowed(id)}, true
	}
	footprint := e.Footprint()
	members, exact := footprint.Exact()
	if !exact || !p.touches(footprint.Residues) || e.Depth() > maxMixedDepth {
		return byteTerm{}, false
	}
	term := byteTerm{e: e, path: p, key: e.Shape()}
	for ; members != 0; members &= members - 1 {
		id := footprint.First + uint32(bits.TrailingZeros64(members))
		allowed := p.allowed(id)
		if term.allowed.Len() <= 1 {
			term.input, term.allowed = id, allowed
		} else if allowed.Len() > 1 {
			return byteTerm{}, false
		}
		term.key = allowed.mixInto(term.key)
	}
	return term, true
}

// SoleByte returns the one input byte that e varies with on a path, if there is no other, and its values.
func (s *Solver) SoleByte(p *Path, e *expr.Expr) (input uint32, allowed ByteSet, ok bool) {
	s.stats.Work += cheapWork
	term, ok := asByteTerm(p, e)
	return term.input, term.allowed, ok
}

// Tabulate lists e's values if they depend on one input byte only.
func (s *Solver) Tabulate(p *Path, e *expr.Expr) (t Table, ok bool) {
	term, ok := asByteTerm(p, e)
	if !ok {
		return Table{}, false
	}
	return Table{term.input, term.allowed, s.table(&term)}, true
}

func (s *Solver) soleTable(e *expr.Expr) *[256]uint64 {
	id, _ := e.SoleInput()
	return s.table(&byteTerm{e: e, key: e.Shape(), input: id})
}

func (s *Solver) knownTable(e *expr.Expr) *[256]uint64 {
	if e.Op() == bv.Input {
		return s.identity
	}
	if table, ok := s.tables.get(e.Shape()); ok {
		return table
	}
	return nil
}

func (s *Solver) table(term *byteTerm) *[256]uint64 {
	if term.e.Op() == bv.Input {
		return s.identity
	}
	table, ok := s.tables.get(term.key)
	if !ok {
		table = s.computeTable(term)
		s.tables.put(term.key, table)
	}
	return table
}

func (s *Solver) computeTable(term *byteTerm) *[256]uint64 {
	g := &s.tabulator
	g.reset()
	variable := g.variable(term.input)
	root := g.add(term.e, s.knownTable)
	rows := allBytes()
	if term.path != nil {
		rows = term.allowed
		for i, id := range g.inputs {
			g.bytes[i] = term.path.allowed(id).nth(0)
		}
	}
	var links []link
	if term.path == nil {
		links = s.keepLinks(term.e)
	}
	table := new([256]uint64)
	for value := range rows.All() {
		g.bytes[variable] = value
		g.run(0, root+1)
		table[value] = g.values[root]
		for _, link := range links {
			link.table[value] = g.values[link.step]
		}
	}
	s.stats.Work += tableWork + uint64(len(g.steps))*(compileWork+uint64(rows.Len())*stepWork)
	return table
}

// A link is a step of the tabulator whose table is kept too.
type link struct {
	step  int
	table *[256]uint64
}

// keepLinks caches tables, still to be filled, for the top of a deep term. A loop
// that extends a chain and tests it each time then pays only for the new part.
func (s *Solver) keepLinks(root *expr.Expr) (links []link) {
	const longChain, keptLevels, maxLinks = 16, 8, 16
	if root.Depth() < longChain {
		return nil
	}
	for i, st := range slices.Backward(s.tabulator.steps) {
		if st.table == nil && st.e != root && st.e.Depth() >= root.Depth()-keptLevels && len(links) < maxLinks {
			table := new([256]uint64)
			links = append(links, link{i, table})
			s.tables.put(st.e.Shape(), table)
		}
	}
	return links
}

// truth returns the values of a condition's byte that satisfy it.
func (s *Solver) truth(cond *byteTerm) ByteSet {
	set, ok := s.truths.get(cond.key)
	if !ok {
		set = s.computeTruth(cond)
		s.truths.put(cond.key, set)
	}
	return set
}

// computeTruth makes no table for an equality with a constant: a read at a symbolic address has one for each place.
func (s *Solver) computeTruth(cond *byteTerm) ByteSet {
	if cond.e.Op() == bv.Eq && cond.path == nil {
		operand := cond.e.Args()[0]
		if value, isConst := cond.e.Args()[1].Const(); isConst {
			s.stats.Work += tableWork
			return filter(allBytes(), s.soleTable(operand), approx.Exact(value, operand.Width()))
		}
	}
	return filter(allBytes(), s.table(cond), approx.Exact(1, 1))
}

// filter returns the bytes of domain whose entries are wanted.
func filter(domain ByteSet, table *[256]uint64, wanted approx.Set) (kept ByteSet) {
	for value := range domain.All() {
		if wanted.Has(table[value]) {
			kept.add(value)
		}
	}
	return kept
}

// hull returns a set that holds a term's values as its byte ranges over allowed.
func (s *Solver) hull(term *byteTerm) approx.Set {
	if term.e.Width() == 1 {
		return s.truthHull(term)
	}
	key := term.allowed.mixInto(term.key)
	set, ok := s.hulls.get(key)
	if !ok {
		var hull approx.Hull
		table, width := s.table(term), term.e.Width()
		for value := range term.allowed.All() {
			hull.Add(table[value], width)
		}
		set = meetOrKeep(term.e.Values(), hull.Set(width))
		s.hulls.put(key, set)
		s.stats.Work += uint64(term.allowed.Len())
	}
	return set
}

// truthHull is hull for a condition, whose truth is known for all values of its byte at once.
func (s *Solver) truthHull(cond *byteTerm) approx.Set {
	switch satisfying := cond.allowed.and(s.truth(cond)); {
	case satisfying.isEmpty():
		return approx.Exact(0, 1)
	case satisfying == cond.allowed:
		return approx.Exact(1, 1)
	}
	return cond.e.Values()
}

// meetOrKeep intersects two sets that can be disjoint only on an impossible path.
func meetOrKeep(x, y approx.Set) approx.Set {
	if both, ok := x.Meet(y); ok {
		return both
	}
	return x
}
