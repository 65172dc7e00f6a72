package native

import (
	"unsafe"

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
		g.directCall()
	case uop.CallTo:
		g.computedCall(op)
	case uop.Return:
		g.returnFromCall(op)
	case uop.JumpTo:
		g.computedJump(op)
	case uop.Leave:
		g.jump(always, g.exit(NoEdge))
	default:
		if taken := g.branchCondition(op); g.block.Last == ToTarget {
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
	exit := &g.exits[len(g.exits)-1]
	exit.jump, exit.isPlain = end, when == always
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

// computedJump takes an edge if the target is the usual one.
func (g *generator) computedJump(op *uop.Op) {
	unknown := g.exit(NoEdge)
	if g.block.Target != 0 {
		g.testTarget(op)
		g.edge(equal, ToTarget)
	}
	g.lookUp(op, unknown)
	g.emit(32, controlGroup, jumpTo, rax.operand())
}

// testTarget sets the zero flag if a computed target is the block's usual one, and the same code is mapped as when that was found.
func (g *generator) testTarget(op *uop.Op) {
	g.constant(rax, g.block.Target+*g.layout.CodeHash)
	g.calculate(64, sub, rax, field(&g.layout, g.layout.CodeHash))
	g.calculate(64, cmp, rax, homeOf(op.A))
}

// lookUp sets rax to the code for the target of a computed jump or call.
func (g *generator) lookUp(op *uop.Op, unknown uint32) {
	const jumpBits = 5 // of the size of an entry
	l := &g.layout
	g.constant(rcx, g.block.Salt)
	g.calculate(64, xor, rcx, field(l, l.CodeHash))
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
}

// addressOf is for what lies in Go's heap, which does not move.
func addressOf[T any](p *T) uint64 { return uint64(uintptr(unsafe.Pointer(p))) }

func (g *generator) count(counter *uint32) {
	if offset := addressOf(counter) - uint64(uintptr(g.layout.base())); fits(64, offset) {
		g.emit(32, controlGroup, increment, context.at(int32(offset)))
		return
	}
	g.constant(rax, addressOf(counter))
	g.emit(32, controlGroup, increment, rax.at(0))
}
