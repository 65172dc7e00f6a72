package heuristic

import (
	"math/bits"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
)

const (
	mostSignatures = 4 << 20 // after which all are forgotten, to bound memory
	lookWork       = 12
)

// Meet reports whether a pending state is isLikelyRedundant, and makes it so for the next. It also
// returns how many paths through the state's point have been learnt from.
func (t *Table) Meet(m *machine.Machine, s *machine.State) (isLikelyRedundant bool, paths int) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.sites[s.ForkSite()] = true
	p := t.points[pointKey(s.ForkSite(), s.CallStack())]
	if p == nil {
		return false, 0
	}
	// A signature for each goal, not one for all: states that only combine known values anew are then likely redundant.
	var signatures [64]uint64
	used := goals(1)
	m.Enter(s, func() {
		for _, r := range p.relevant {
			value := mix(uint64(r.location), r.value(m))
			used |= r.goals
			for rest := uint64(r.goals); rest != 0; rest &= rest - 1 {
				signatures[bits.TrailingZeros64(rest)] += value
			}
		}
	})
	m.Spend(lookWork * uint64(len(p.relevant)+bits.OnesCount64(uint64(used))))

	before, side := len(p.seen), mix(s.PC(), s.Pending().Hash().Lo)
	for rest := uint64(used); rest != 0; rest &= rest - 1 {
		p.seen[mix(signatures[bits.TrailingZeros64(rest)], side)] = struct{}{}
	}
	added := len(p.seen) - before
	if t.signatures += added; t.signatures > mostSignatures {
		for _, p := range t.points {
			p.seen = map[uint64]struct{}{}
		}
		t.signatures = 0
	}
	return added == 0, p.paths
}

// value stands for what the location holds in the state that a machine has entered.
func (r relevance) value(m *machine.Machine) (hash uint64) {
	if reg, ok := r.register(); ok {
		return identify(m.RawReg(reg))
	}
	word, isPlain := m.Memory().LoadPlain(uint64(r.location), 8)
	for rest := r.bytes; rest != 0; rest &= rest - 1 {
		i := uint64(bits.TrailingZeros8(rest))
		v := memory.Concrete(word >> (8 * i) & 0xff)
		if !isPlain {
			v, _ = m.Memory().Load(uint64(r.location)+i, 1)
		}
		hash = hash*0x100000001b3 + identify(v)
	}
	return hash
}

// identify leaves out what the path says of a symbolic value: hardly two states agree on that.
func identify(v memory.Value) uint64 {
	if v.Sym != nil {
		return v.Sym.Hash().Lo
	}
	return v.Bits
}
