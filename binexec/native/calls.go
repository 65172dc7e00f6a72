package native

import (
	"unsafe"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// While generated code runs, the host's stack pointer is in the list of open calls. A call of the guest's is then a few pushes and a call
// of the host's, so the processor predicts the return. The guest's own stack never decides where the host returns to: it is only compared.
// Go handles signals on a stack of their own, so nothing else writes there.

// A Call is one that has not returned.
type Call struct {
	// Code is where generated code goes on after the return. Go must set it to Calls.Landing.
	Code               Entry
	SP, Callee, Return uint64
}

// Calls are the open calls of a machine.
type Calls struct {
	// List grows downward. Its last element is no call, and has an SP that no open call reaches. Its first is room for the host's own calls.
	List []Call
	// Top is the index of the innermost.
	Top     int
	Landing Entry
}

const (
	callSize   = int32(unsafe.Sizeof(Call{}))
	callSP     = int32(unsafe.Offsetof(Call{}.SP))
	callReturn = int32(unsafe.Offsetof(Call{}.Return))
)

// admitCall exits if the list is full, or has calls that a longjmp has ended.
func (g *generator) admitCall(unusual uint32) {
	g.calculate(64, cmp, rsp, field(&g.layout, &g.layout.Private.fullCalls))
	g.jump(notAbove, unusual)
	g.emit(64, lea, rax, pinned(uint8(ir.RSP)).at(7))
	g.calculate(64, cmp, rax, rsp.at(callSP))
	g.jump(notBelow, unusual)
}

func (g *generator) directCall() {
	g.admitCall(g.exit(NoEdge))
	g.pushConstant(g.block.IR.End)
	g.pushConstant(g.block.Target)
	g.push(pinned(uint8(ir.RSP)))
	g.call(g.exit(ToTarget))
	g.exits[len(g.exits)-1].jump = g.here()
	g.awaitReturn()
}

// computedCall is a direct one if the target is the usual one.
func (g *generator) computedCall(op *uop.Op) {
	if g.block.Target == 0 {
		g.callByTable(op)
		return
	}
	g.testTarget(op)
	g.jump(unequal, g.spare.here())
	g.directCall()
	g.aside(&g.spare, func() { g.callByTable(op) })
}

func (g *generator) callByTable(op *uop.Op) {
	unusual := g.exit(NoEdge)
	g.admitCall(unusual)
	g.lookUp(op, unusual)
	g.pushConstant(g.block.IR.End)
	g.push(g.inRegister(op.A, rcx))
	g.push(pinned(uint8(ir.RSP)))
	g.emit(32, controlGroup, callTo, rax.operand())
	g.awaitReturn()
}

// awaitReturn emits the edge that a return to the call in hand takes. Without a link it takes the exit of the block that returns, which is in ecx.
func (g *generator) awaitReturn() {
	place := g.cold.here()
	g.cold.storeImm(32, field(&g.layout, &g.layout.Private.returnedTo), uint64(len(g.exits)))
	g.cold.jump(always, g.landing)
	end := g.jump(always, place)
	g.exits = append(g.exits, Exit{Block: g.block.ID, Edge: ToEnd, jump: end, place: place, isPlain: true})
}

// returnFromCall exits unless just the innermost call ends, at the address after it.
func (g *generator) returnFromCall(op *uop.Op) {
	const returnAndDrop = 0xc2
	number, unusual := len(g.exits), g.exit(NoEdge)
	g.copy(64, rax, uint8(ir.RSP))
	g.calculate(64, sub, rax, field(&g.layout, &g.layout.Private.popped))
	g.calculate(64, cmp, rax, rsp.at(callSP))
	g.jump(unequal, unusual)
	g.calculate(64, cmp, g.inRegister(op.A, rax), rsp.at(callReturn))
	g.jump(unequal, unusual)
	g.constant(rcx, uint64(number))
	g.bytes(returnAndDrop)
	g.immediate(16, uint64(callSize-8))
}
