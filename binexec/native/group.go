package native

import (
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// A group is some accesses of a block that lie close together, such as a row of pushes, the halves of a vector, or the
// load and store of one instruction. They share one look-up in the TLB. If that fails, a spare copy of the code has one for each.
type group struct {
	first, last int     // of the block's operations
	offsets     []int32 // for each of those: of its address from the first's, or noMember
	members     int
	low, high   int32 // the bounds of the bytes, as offsets
	table       int32
	base        register // rax, or a temporary's that is free meanwhile
}

const (
	noMember = 1 << 30
	// The wider a group is, the likelier it is to lie in two chunks. Each member is worth so many bytes.
	bytesPerMember, widestGroup = 24, 96
)

func isAccess(op *uop.Op) bool { return op.Code >= uop.Load8 && op.Code <= uop.Store64 }

func isStore(op *uop.Op) bool { return op.Code >= uop.Store8 && op.Code <= uop.Store64 }

func sizeOf(op *uop.Op) int32 { return 1 << ((op.Code - uop.Load8) % 4) }

// overwrites reports whether an operation sets a slot.
func overwrites(op *uop.Op, slot uint8) bool {
	switch {
	case op.Code == uop.SetFlags:
		return slot >= uint8(ir.FlagOp) && slot <= uint8(ir.FlagB)
	case op.Code == uop.Argument, op.Code >= uop.Store8 && op.Code != uop.Unspecified:
		return false
	}
	return op.D == slot
}

// A value is known as the result of some operation, or as what a slot held at first, plus a constant.
type value struct {
	source int32
	plus   uint64
}

// An address is that of an access. Two lie at a known distance if only base.plus differs.
type address struct {
	base, index value
	shift       uint8
}

// findAddresses sets g.addresses, which has one for each operation of the block in hand.
func (g *generator) findAddresses() {
	var values [uop.NumSlots]value
	for slot := range values {
		values[slot].source = int32(slot)
	}
	g.addresses = g.addresses[:0]
	for i := range g.block.Ops {
		op, fresh := &g.block.Ops[i], int32(len(values)*(i+1))
		sum := value{values[op.A].source, values[op.A].plus + op.Imm}
		switch g.addresses = append(g.addresses, address{sum, values[op.B], op.Shift}); {
		case op.Code == uop.AddImm && op.Mask == allBits:
			values[op.D] = sum
		case op.Code == uop.SetFlags:
			values[ir.FlagOp], values[ir.FlagA], values[ir.FlagB] = value{source: fresh}, value{source: fresh + 1}, value{source: fresh + 2}
		case overwrites(op, op.D):
			values[op.D] = value{source: fresh}
		}
	}
}

// groupInHand returns the largest group that starts with the operation in hand. It may have fewer than two members.
func (g *generator) groupInHand() (best group) {
	ops := g.block.Ops[g.index:]
	if !isAccess(&ops[0]) || ops[0].A == uop.Zero && ops[0].B == uop.Zero {
		return best
	}
	best = g.groupWith(rax, usesRAX)
	for _, temporary := range [...]uint8{ir.NumRegs + 1, ir.NumRegs} {
		if isDead(temporary, ops) {
			if found := g.groupWith(pinned(temporary), func(op *uop.Op) bool { return overwrites(op, temporary) }); found.members > best.members {
				best = found
			}
		}
	}
	return best
}

// usesRAX reports whether an operation may, unless it is a member of a group.
func usesRAX(op *uop.Op) bool {
	return op.Code != uop.AddImm || op.Mask != allBits || pinned(op.D) == absent || !fits(64, op.Imm)
}

// groupWith ends the group at the first operation that takes its register.
func (g *generator) groupWith(base register, takes func(*uop.Op) bool) group {
	leader, found := g.addresses[g.index], group{first: g.index, base: base}
	for i := g.index; ; i++ {
		op, at := &g.block.Ops[i], g.addresses[i]
		if op.Code > uop.Interleave && op.Code != uop.SetFlags && op.Code != uop.Trap && !isAccess(op) {
			return found
		}
		found.offsets = append(found.offsets, noMember)
		if isAccess(op) && at.base.source == leader.base.source && at.index == leader.index && at.shift == leader.shift {
			found.admit(op, i, int64(at.base.plus-leader.base.plus))
		}
		if takes(op) && (base != rax || found.offsets[i-g.index] == noMember) {
			return found
		}
	}
}

func (p *group) admit(op *uop.Op, index int, offset int64) {
	if offset < -widestGroup || offset > widestGroup {
		return
	}
	low, high := min(p.low, int32(offset)), max(p.high, int32(offset)+sizeOf(op))
	if high-low > int32(min(widestGroup, bytesPerMember*(p.members+1))) {
		return
	}
	p.last, p.members, p.low, p.high, p.offsets[index-p.first] = index, p.members+1, low, high, int32(offset)
	if isStore(op) {
		p.table = forStores
	}
}

// isIdle reports whether an operation within a group only moves a pointer that nothing needs, since members do not exit.
func (p *group) isIdle(ops []uop.Op, index int) bool {
	slot := ops[index].D
	for i := index + 1; i < len(ops) && ops[index].Code == uop.AddImm; i++ {
		switch op := &ops[i]; {
		case i <= p.last && p.offsets[i-p.first] != noMember:
			if op.C == slot {
				return false
			}
		case op.Code > uop.Select || op.A == slot || op.B == slot || op.C == slot:
			return false
		}
		if overwrites(&ops[i], slot) {
			return true
		}
	}
	return false
}

// accessTogether emits the operations of a group, from the first to the last.
func (g *generator) accessTogether(p *group) {
	ops, kept := g.block.Ops, g.kept
	apart, resumes := g.spare.here(), make([]Entry, len(p.offsets))
	g.aside(&g.spare, func() {
		for g.index = p.first; g.index <= p.last; g.index++ {
			g.kept = keptPairs{} // for what resumes here
			g.operationAndResume()
			resumes[g.index-p.first] = g.entry()
		}
	})
	g.kept = kept

	leader := ops[p.first]
	leader.Imm += uint64(p.low)
	g.calculate(64, add, p.base, g.lookUpChunk(p.base, &leader, p.high-p.low, p.table, apart))
	for g.index = p.first; g.index <= p.last; g.index++ {
		if offsets := p.offsets[g.index-p.first:]; offsets[0] != noMember {
			g.member(p.base.at(offsets[0]-p.low), g.index < p.last && offsets[1] == offsets[0]+8)
		} else if !p.isIdle(ops, g.index) {
			if g.operationAndResume(); g.resumes >= 0 { // Go may change the TLB
				g.exits[g.resumes].Resume = resumes[g.index-p.first]
			}
		}
	}

	for i, low := range g.kept.slots {
		if low != 0 {
			g.spare.loadHalves(firstKept+register(i), low)
		}
	}
	g.spare.jump(always, g.here())
	g.index = p.last
}

func (g *generator) member(place operand, adjoinsNext bool) {
	if op := &g.block.Ops[g.index]; !adjoinsNext || !g.accessPair(place) {
		g.move(op, place)
		g.kept.drop(op.D)
	}
}
