package native

import "github.com/binexec/binexec/lift/uop"

// A generator compiles blocks. Its own assembler takes the code that usually runs.
type generator struct {
	assembler
	cold    assembler
	spare   assembler // for the general form of what has a faster one
	layout  Layout
	origin  uintptr
	exits   []Exit
	leave   uint32 // the half of the gate that returns the exit in eax
	landing uint32 // like leave, for the exit in ecx
	// shadowChecks are the routines for accesses of 1, 2, 4 and 8 bytes, in each table of the TLB.
	shadowChecks [2][4]uint32
	gathers      [2]uint32
	scatter      uint32

	block     *Block
	addresses []address
	kept      keptPairs
	index     int // of the operation in hand
	resumes   int // the exit that resumes after it, or -1
}

// gate emits the way into generated code, at rcx, the way out, and the routines that all blocks share.
func (g *generator) gate() {
	l := &g.layout
	move := func(direction opcode, bias arithmetic) {
		for slot := range uint8(uop.Zero) {
			if r := pinned(slot); r != absent {
				g.emit(64, direction, r, inMemory(slot))
			}
		}
		if direction == movFrom {
			g.emit(64, movFrom, fuel, field(l, l.Budget))
		}
		if g.calculate(64, bias, fuel, field(l, &l.Private.bias)); direction == movTo {
			g.emit(64, movTo, fuel, field(l, l.Budget))
		}
	}
	move(movFrom, sub)
	g.emit(64, movTo, rsp, field(l, &l.Private.hostSP))
	g.emit(64, movFrom, rsp, field(l, &l.Private.callsSP))
	g.emit(32, controlGroup, jumpTo, rcx.operand())
	g.landing = g.here()
	g.emit(32, movFrom, rax, rcx.operand())
	g.leave = g.here()
	g.emit(64, movTo, rsp, field(l, &l.Private.callsSP))
	g.emit(64, movFrom, rsp, field(l, &l.Private.hostSP))
	move(movTo, add)
	g.ret()
	for table := range g.shadowChecks {
		for i := range g.shadowChecks[table] {
			g.shadowChecks[table][i] = g.shadowCheck(table, 1<<i)
		}
		g.gathers[table] = g.gather(int32(table))
	}
	g.scatter = g.scatterBorder()
}

func (g *generator) compile(b *Block) Entry {
	entry := g.entry()
	g.block = b
	if g.payForBlock(); g.entry() != entry+BodyOffset {
		panic("native: a block has too many instructions")
	}
	g.findAddresses()
	g.kept = keptPairs{}
	for g.index = 0; g.index < len(b.Ops); g.index++ {
		if p := g.groupInHand(); p.members > 1 {
			g.accessTogether(&p)
		} else {
			g.operationAndResume()
		}
	}
	return entry
}

// operationAndResume emits the operation in hand, or an exit for Go to do it.
func (g *generator) operationAndResume() {
	if g.resumes = -1; g.pair() {
		return
	}
	first := g.index
	if !g.operation(&g.block.Ops[first]) {
		g.jump(always, g.exitAndResume())
	}
	for _, op := range g.block.Ops[first : g.index+1] {
		g.kept.drop(op.D)
	}
	if g.resumes >= 0 {
		g.exits[g.resumes].Resume, g.kept = g.entry(), keptPairs{}
	}
}

// aside has some code emitted to another part of the buffer.
func (g *generator) aside(part *assembler, emit func()) {
	g.assembler, *part = *part, g.assembler
	emit()
	g.assembler, *part = *part, g.assembler
}

func (g *generator) entry() Entry { return Entry(g.origin + uintptr(g.here())) }

// operation emits nothing and reports false if only Go can do it.
func (g *generator) operation(op *uop.Op) bool {
	switch op.Code {
	case uop.Load8, uop.Load16, uop.Load32, uop.Load64, uop.Store8, uop.Store16, uop.Store32, uop.Store64:
		g.access(op)
	case uop.Binary:
		return g.binary(op)
	case uop.Unary:
		return g.unary(op)
	case uop.Eval:
		return g.wideDivision(op) || g.floatCall(op)
	case uop.Packed, uop.SignBits, uop.Interleave:
		return g.lanes(op)
	case uop.TryDouble, uop.TrySingle, uop.TryExceptions:
		g.tryFloat(op)
		g.index += int(op.Flip)
	case uop.Trap:
		g.testBits(homeOf(op.A), op.Mask)
		g.jump(unequal, g.exit(NoEdge))
	case uop.Unspecified:
		g.testBits(homeOf(op.A), op.Mask)
		g.jump(unequal, g.exitAndResume())
		g.assign(op.D, uop.Zero, 0)
	default:
		if op.Code >= uop.Guard {
			g.control(op)
		} else {
			g.arithmetic(op)
		}
	}
	return true
}

// payForBlock takes the block's instructions from the fuel. Only if that leaves it below zero,
// as the bias always does, is it worked out whether the block may run.
func (g *generator) payForBlock() {
	l, cold, count := &g.layout, &g.cold, uint64(len(g.block.IR.Insts))
	g.index = BeforeBlock
	refuse := cold.here()
	cold.calculateImm(64, add, fuel.operand(), count)
	g.exit(NoEdge)

	const nop = 0x90
	if g.calculateImm(64, sub, fuel.operand(), count); g.block.IsWatched {
		g.jump(always, cold.here())
		g.bytes(nop)
	} else {
		g.jump(less, cold.here())
	}
	cold.emit(64, lea, rax, fuel.at(int32(count)))
	cold.calculate(64, add, rax, field(l, &l.Private.bias))
	cold.jump(notMore, refuse)
	for i, touched := range g.block.Touched {
		switch {
		case g.block.IsWatched:
			cold.constant(rax, addressOf(&g.block.Touched[i]))
			cold.emit(64, movFrom, rax, rax.at(0))
			cold.emit(64, test, rax, field(l, &l.Avoid[i]))
		case touched != 0:
			cold.testBits(field(l, &l.Avoid[i]), touched)
		default:
			continue
		}
		cold.jump(unequal, refuse)
	}
	cold.jump(always, g.here())
}

// exit emits a cold way out at the operation in hand, and returns its place.
func (g *generator) exit(edge Edge) uint32 {
	place := g.cold.here()
	g.cold.constant(rax, uint64(len(g.exits)))
	g.cold.jump(always, g.leave)
	g.exits = append(g.exits, Exit{Block: g.block.ID, Op: int16(g.index), Edge: edge, place: place})
	return place
}

// exitAndResume is like exit, for an operation that Go does with a call. It may be used once in each.
func (g *generator) exitAndResume() uint32 {
	g.resumes = len(g.exits)
	return g.exit(NoEdge)
}
