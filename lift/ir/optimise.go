package ir

import "slices"

// Marks in Builder.renumbered, before it holds the statements' new numbers.
const (
	unneeded Value = iota
	needed
)

// Finish returns the block, less the statements that nothing needs. flagsLive
// says whether code after the block may read the flags.
func (b *Builder) Finish(end uint64, exit Exit, flagsLive bool) *Block {
	b.flushPuts()
	b.renumbered = slices.Grow(b.renumbered[:0], len(b.stmts))[:len(b.stmts)]
	clear(b.renumbered)
	b.markEffects(flagsLive)
	b.unmarkIdlePuts()
	block := &Block{Insts: slices.Clone(b.insts), End: end, Exit: exit}
	if exit.HasTarget() {
		b.renumbered[exit.Target] = needed
	}
	if exit.Kind == ExitBranch {
		b.renumbered[exit.Cond] = needed
	}
	count := b.markOperands()
	b.dropDeadConditions()
	block.Stmts = b.compact(count)
	for _, c := range b.conditions {
		c.Bit = b.renumbered[c.Bit]
		block.Conditions = append(block.Conditions, c)
	}
	if exit.HasTarget() {
		block.Exit.Target = b.renumbered[exit.Target]
	}
	if exit.Kind == ExitBranch {
		block.Exit.Cond = b.renumbered[exit.Cond]
	}
	return block
}

// HasTarget reports whether e.Target counts.
func (e *Exit) HasTarget() bool { return e.Kind <= ExitReturn }

func (r Reg) isFlags() bool { return r >= FlagOp && r <= FlagC }

// markEffects marks the restart points, and the Puts that one of them or the exit can see.
func (b *Builder) markEffects(flagsSeen bool) {
	var overwritten regSet
	for i := len(b.stmts) - 1; i >= 0; i-- {
		switch s := &b.stmts[i]; {
		case s.IsRestartPoint():
			b.renumbered[i] = needed
			overwritten = regSet{}
			flagsSeen = flagsSeen || b.flagsLive[s.Inst]
		case s.Kind != Put:
		case s.Reg.isFlags():
			// The flag slots stand or fall together, and FlagOp is put first.
			if flagsSeen {
				b.renumbered[i] = needed
			}
			flagsSeen = flagsSeen && s.Reg != FlagOp
		case !overwritten.has(s.Reg), s.Reg.IsRaised(): // exceptions that were put off would keep all their operands alive
			b.renumbered[i] = needed
			overwritten.add(s.Reg)
		}
	}
}

// unmarkIdlePuts drops the Puts of what a slot holds already.
func (b *Builder) unmarkIdlePuts() {
	var held [NumRegs]Value // plus one
	for i := range b.stmts {
		switch s := &b.stmts[i]; {
		case s.Kind == Get:
			held[s.Reg] = Value(i) + 1
		case s.Kind == Put && b.renumbered[i] == needed:
			// A slot of exception flags may have changed unseen.
			if held[s.Reg] == s.Args[0]+1 && s.Reg < SSEFlags {
				b.renumbered[i] = unneeded
			}
			held[s.Reg] = s.Args[0] + 1
		}
	}
}

// markOperands marks what the marked statements use, and counts them all.
func (b *Builder) markOperands() (count int) {
	for i := len(b.stmts) - 1; i >= 0; i-- {
		if b.renumbered[i] == needed {
			count++
			for _, operand := range b.stmts[i].Operands() {
				b.renumbered[operand] = needed
			}
		}
	}
	return count
}

func (b *Builder) compact(count int) []Stmt {
	kept := make([]Stmt, 0, count)
	for i := range b.stmts {
		if b.renumbered[i] == unneeded {
			continue
		}
		b.renumbered[i] = Value(len(kept))
		kept = append(kept, b.stmts[i])
		operands := kept[len(kept)-1].Operands()
		for j, operand := range operands {
			operands[j] = b.renumbered[operand]
		}
	}
	return kept
}
