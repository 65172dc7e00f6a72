package ir

import "github.com/binexec/binexec/lift/bv"

// A Condition is a bit by which an instruction chooses its result, with no branch.
// It tells observers where to look, and adds nothing to a block's meaning.
type Condition struct {
	Inst    uint8 // the index in Block.Insts
	Bit     Value
	Negated bool // the condition holds when Bit is clear
}

// Choosing notes that the current instruction chooses by a bit, and returns the bit.
func (b *Builder) Choosing(bit Value) Value {
	if _, constant := b.Constant(bit); !constant {
		b.conditions = append(b.conditions, Condition{Inst: uint8(len(b.insts) - 1), Bit: bit})
	}
	return bit
}

// dropDeadConditions leaves those whose bit, or its opposite, the block computes anyway.
func (b *Builder) dropDeadConditions() {
	kept := b.conditions[:0]
	for _, c := range b.conditions {
		if opposite, _, ok := b.match(c.Bit, bv.Not); ok {
			c.Bit, c.Negated = opposite, true
		}
		if b.renumbered[c.Bit] == needed {
			kept = append(kept, c)
		}
	}
	b.conditions = kept
}
