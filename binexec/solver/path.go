package solver

import (
	"iter"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/internal/approx"
)

// A Path is a conjunction of conditions. It is immutable and shares structure
// with the paths it came from. A nil *Path is empty.
//
// A condition on one byte only shrinks that byte's set. Any other joins the
// groups of the bytes it mentions, so that a slice is a look-up.
type Path struct {
	// Runs of conditions concern one byte, so the last one written is kept out of the trie.
	latest   byteState
	latestID uint32
	bytes    *trie[byteState]
	terms    *trie[approx.Set] // what the conditions imply for terms of several bytes
	touched  uint64            // the residues, as in a Footprint, of the bytes in any condition
}

// A byteState is what a path knows of one input byte. The zero value is nothing.
type byteState struct {
	excluded ByteSet
	group    *group // if this byte leads one
	parent   uint32 // one more than the id of a byte nearer the leader; 0 for a leader
}

// A group is the conditions that tie some bytes together: its own and those of
// the groups that were merged to make it.
type group struct {
	cond        *expr.Expr // nil in a mere merge
	left, right *group
	bytes       int
}

func (g *group) size() int {
	if g == nil {
		return 1
	}
	return g.bytes
}

// appendConditions appends g's conditions, the newest first.
func (g *group) appendConditions(conds []*expr.Expr) []*expr.Expr {
	for ; g != nil; g = g.left {
		if g.cond != nil {
			conds = append(conds, g.cond)
		}
		conds = g.right.appendConditions(conds) // the smaller side, so recursion is shallow
	}
	return conds
}

// NewPath returns the path on which each of some bytes, named once, keeps to a set that is not empty.
func NewPath(domains iter.Seq2[uint32, ByteSet]) *Path {
	var states []binding[byteState]
	for id, allowed := range domains {
		if allowed != allBytes() {
			states = append(states, binding[byteState]{byteKey(id), byteState{excluded: allowed.complement()}})
		}
	}
	if len(states) == 0 {
		return nil
	}
	p := new(Path)
	p.setStates(states)
	return p
}

func byteKey(id uint32) expr.Hash { return expr.Hash{Lo: uint64(id)} }

func (p *Path) state(id uint32) byteState {
	if !p.touches(1 << (id % 64)) {
		return byteState{}
	}
	if id == p.latestID {
		return p.latest
	}
	state, _ := p.bytes.get(byteKey(id))
	return state
}

func (p *Path) allowed(id uint32) ByteSet { return p.state(id).excluded.complement() }

func (p *Path) touches(residues uint64) bool { return p != nil && p.touched&residues != 0 }

func (p *Path) leader(id uint32) (uint32, byteState) {
	state := p.state(id)
	for state.parent != 0 {
		id = state.parent - 1
		state = p.state(id)
	}
	return id, state
}

// draft returns a copy of p that the methods below may change.
func (p *Path) draft() Path {
	if p == nil {
		return Path{}
	}
	return *p
}

func (p *Path) setState(id uint32, state byteState) {
	if id != p.latestID && p.latest != (byteState{}) {
		p.bytes = p.bytes.with(byteKey(p.latestID), p.latest, 0)
	}
	p.latestID, p.latest = id, state
	p.touched |= 1 << (id % 64)
}

func (p *Path) setStates(states []binding[byteState]) {
	for _, s := range states {
		p.touched |= 1 << (s.key.Lo % 64)
		if s.key == byteKey(p.latestID) {
			p.latest = s.value
		}
	}
	p.bytes = p.bytes.withAll(states, 0)
}

// restrict keeps a byte within a set, and reports whether a value is left.
func (p *Path) restrict(id uint32, to ByteSet) bool {
	state := p.state(id)
	left := to.minus(state.excluded)
	if excluded := left.complement(); excluded != state.excluded && !left.isEmpty() {
		state.excluded = excluded
		p.setState(id, state)
	}
	return !left.isEmpty()
}

func (p *Path) record(term *expr.Expr, values approx.Set) {
	p.terms = p.terms.with(term.Hash(), values, 0)
	p.touched |= term.Footprint().Residues
}

// tie adds cond to one group that holds all the given bytes, which are distinct.
func (p *Path) tie(cond *expr.Expr, ids []uint32) {
	const many = 64
	var lone []binding[byteState] // bytes that no other leads to, so they can be written together
	if len(ids) > many {
		lone = make([]binding[byteState], 0, len(ids))
	}
	leader, state := p.leader(ids[0])
	for _, id := range ids[1:] {
		other, otherState := p.leader(id)
		if other == leader {
			continue
		}
		if otherState.group.size() > state.group.size() {
			leader, other, state, otherState = other, leader, otherState, state
		}
		state.group = &group{left: state.group, right: otherState.group, bytes: state.group.size() + otherState.group.size()}
		if joined := (byteState{excluded: otherState.excluded, parent: leader + 1}); lone != nil && otherState.group == nil {
			lone = append(lone, binding[byteState]{byteKey(other), joined})
		} else {
			p.setState(other, joined)
		}
	}
	p.setStates(lone)
	state.group = &group{cond: cond, left: state.group, bytes: state.group.size()}
	p.setState(leader, state)
}

// A trie is a persistent map: a digital search tree, steered by two bits of the
// key at each level. A nil *trie is empty.
type trie[V any] struct {
	children [4]*trie[V]
	key      expr.Hash
	value    V
}

func (t *trie[V]) get(key expr.Hash) (value V, ok bool) {
	for route := key.Lo; t != nil; route >>= 2 {
		if t.key == key {
			return t.value, true
		}
		t = t.children[route%4]
	}
	return value, false
}

func (t *trie[V]) with(key expr.Hash, value V, level uint) *trie[V] {
	if t == nil {
		return &trie[V]{key: key, value: value}
	}
	changed := *t
	if t.key == key {
		changed.value = value
	} else {
		child := &changed.children[key.Lo>>(2*level)%4]
		*child = (*child).with(key, value, level+1)
	}
	return &changed
}

type binding[V any] struct {
	key   expr.Hash
	value V
}

// withAll is with for many distinct keys, which it reorders. It copies no node twice.
func (t *trie[V]) withAll(bindings []binding[V], level uint) *trie[V] {
	if len(bindings) == 0 {
		return t
	}
	changed := &trie[V]{key: bindings[0].key}
	if t != nil {
		*changed = *t
	}
	if i := slices.IndexFunc(bindings, func(b binding[V]) bool { return b.key == changed.key }); i >= 0 {
		changed.value, bindings[i] = bindings[i].value, bindings[0]
		bindings = bindings[1:]
	}
	for route := range changed.children {
		count := 0
		for i := range bindings {
			if bindings[i].key.Lo>>(2*level)%4 == uint64(route) {
				bindings[count], bindings[i] = bindings[i], bindings[count]
				count++
			}
		}
		changed.children[route], bindings = changed.children[route].withAll(bindings[:count], level+1), bindings[count:]
	}
	return changed
}
