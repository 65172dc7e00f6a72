package native

import (
	"unsafe"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// control emits a guard or the end of a block. After an exit the interpreter does the
// operation again, which is harmless: noting a call or a return twice is as good as once.
func (g *generator) control(op *uop.Op) {
	switch op.Code {
	case uop.Guard:
		g.guard(op)
	case uop.Jump:
		g.edge(always, ToTarget)
	case uop.Call:
		g.noteCall(uop.Zero, g.block.Target)
		g.edge(always, ToTarget)
	case uop.CallTo:
		g.noteCall(op.A, 0)
		g.computedJump(op)
	case uop.Return:
		g.noteReturn()
		g.computedJump(op)
	case uop.JumpTo:
		g.computedJump(op)
	case uop.Leave:
		g.jump(always, g.exit(NoEdge))
	default:
		if taken := g.branchCondition(op); g.block.Likely == ToTarget {
			g.edge(taken^1, ToEnd)
			g.edge(always, ToTarget)
		} else {
			g.edge(taken, ToTarget)
			g.edge(always, ToEnd)
		}
	}
}

// edge emits a jump that exits until it is linked.
func (g *generator) edge(when condition, edge Edge) {
	end := g.jump(when, g.exit(edge))
	g.exits[len(g.exits)-1].jump = end
}

func (g *generator) guard(op *uop.Op) {
	cold, count := &g.cold, uint64(len(g.block.IR.Insts))
	value := homeOf(op.A)
	if op.Mask != allBits {
		g.extract(rax, op.A, op.Mask)
		value = rax.operand()
	}
	g.calculateImm(64, cmp, value, op.Imm)
	g.jump(unequal, cold.here())
	cold.calculateImm(64, add, fuel.operand(), count)
	end := cold.jump(always, cold.here()+jumpSize)
	cold.calculateImm(64, sub, fuel.operand(), count)
	g.exit(ToVariant)
	g.exits[len(g.exits)-1].jump = end
}

const (
	callSize = int32(unsafe.Sizeof(Call{}))
	callSP   = int32(unsafe.Offsetof(Call{}.SP))
)

// findCalls sets rax to the address after the last open call.
func (g *generator) findCalls() {
	l := &g.layout
	g.emit(64, imulImm, rax, field(l, l.OpenCalls))
	g.immediate(32, uint64(callSize))
	g.calculate(64, add, rax, field(l, l.Calls))
}

// noteCall exits if the list is full, or has calls that a longjmp has ended. The callee is a slot plus a constant.
func (g *generator) noteCall(callee uint8, plus uint64) {
	l, sp, unusual := &g.layout, pinned(uint8(ir.RSP)), g.exit(NoEdge)
	length := field(l, l.Calls)
	length.offset += 8
	g.emit(64, movFrom, rcx, field(l, l.OpenCalls))
	g.calculate(64, cmp, rcx, length)
	g.jump(equal, unusual)
	g.findCalls()
	g.calculate(64, cmp, sp, rax.at(callSP-callSize))
	g.jump(notBelow, unusual)
	g.emit(64, controlGroup, increment, field(l, l.OpenCalls))
	g.constant(rcx, g.block.IR.End)
	g.emit(64, movTo, rcx, rax.at(int32(unsafe.Offsetof(Call{}.Return))))
	g.sum(64, rcx, callee, uop.Zero, 0, plus)
	g.emit(64, movTo, rcx, rax.at(int32(unsafe.Offsetof(Call{}.Callee))))
	g.emit(64, movTo, sp, rax.at(callSP))
}

// noteReturn exits unless just the last open call ends.
func (g *generator) noteReturn() {
	l, sp, unusual := &g.layout, pinned(uint8(ir.RSP)), g.exit(NoEdge)
	g.findCalls()
	g.calculate(64, cmp, sp, rax.at(callSP-callSize))
	g.jump(notAbove, unusual)
	g.calculate(64, cmp, sp, rax.at(callSP-2*callSize))
	g.jump(above, unusual)
	g.emit(64, movFrom, rcx, field(l, (*uintptr)(l.OlderCall)))
	g.emit(64, test, rcx, rcx.operand())
	hasNone := g.jump(equal, 0)
	g.calculate(64, cmp, sp, rcx.at(int32(l.OlderSP)))
	g.jump(above, unusual)
	retarget(g.code, hasNone, g.here())
	g.emit(64, controlGroup, decrement, field(l, l.OpenCalls))
}

func (g *generator) computedJump(op *uop.Op) {
	const jumpBits = 5 // of the size of an entry
	l, unknown := &g.layout, g.exit(NoEdge)
	if g.block.Salt == 0 {
		g.emit(64, movFrom, rcx, field(l, l.CodeHash))
	} else {
		g.constant(rcx, g.block.Salt)
		g.calculate(64, xor, rcx, field(l, l.CodeHash))
	}
	g.copy(32, rax, op.A)
	g.calculate(32, xor, rax, rcx.operand())
	g.calculateImm(32, and, rax.operand(), uint64(len(*l.Jumps)-1))
	g.shift(32, shl, rax, jumpBits)
	g.calculate(64, add, rax, field(l, l.Jumps))
	g.calculate(64, cmp, rcx, rax.at(int32(unsafe.Offsetof(Jump{}.Key))))
	g.jump(unequal, unknown)
	g.calculate(64, cmp, g.inRegister(op.A, rcx), rax.at(int32(unsafe.Offsetof(Jump{}.Addr))))
	g.jump(unequal, unknown)
	g.emit(64, movFrom, rax, rax.at(int32(unsafe.Offsetof(Jump{}.Code))))
	g.emit(64, test, rax, rax.operand())
	g.jump(equal, unknown)
	g.emit(32, controlGroup, jumpTo, rax.operand())
}

// addressOf is for what lies in Go's heap, which does not move.
func addressOf[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

func (g *generator) count(counter *uint32) {
	g.constant(rax, addressOf(counter))
	g.emit(32, controlGroup, increment, rax.at(0))
}
