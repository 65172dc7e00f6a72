package native

import (
	"unsafe"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// A Layout says where generated code finds its machine. All its pointers but those of the TLB lead into one object, which must outlive the cache.
type Layout struct {
	Slots     *[uop.NumSlots]uint64
	Arguments *[4]uint64
	// A block runs if Budget is above zero and it touches none of Avoid. It then takes its instructions from Budget.
	Budget *int64
	Avoid  *uop.RegSet

	Private *Private

	Calls *Calls

	// Jumps has a power of two of entries, and must not change. One's key is CodeHash XOR the salt of the block that jumps.
	Jumps    *[]Jump
	CodeHash *uint64

	memory.TLB
}

// Private is the room that generated code needs in its machine.
type Private struct {
	bias  int64 // while it is not zero, each block looks at Avoid
	saved [2]uint64
	// The bytes around the border of two chunks, and where those lie.
	border, chunks [2]uint64

	hostSP, callsSP, fullCalls uintptr
	popped                     uint64 // by a return; or nonsense, so that each one exits
	returnedTo                 int32  // the edge of a call that has no link for its return, or zero
}

// A Jump is an entry of the table of computed jumps, at the index Addr XOR Key.
type Jump struct {
	Addr, Key uint64
	Code      Entry          // or zero
	Block     unsafe.Pointer // the machine's
}

// The registers that are the same in all generated code. rax and rcx are free within an operation.
const (
	context = r15 // points at the slot contextSlot
	tlb     = r14
	fuel    = rbp // the budget less the bias

	contextSlot = 16 // so that a byte's offset reaches the general registers and the flags
)

// pinned returns the host's register that holds a slot, or absent.
func pinned(slot uint8) register {
	switch ir.Reg(slot) {
	case ir.RAX:
		return rbx
	case ir.RCX:
		return r8
	case ir.RDX:
		return rdx
	case ir.RBX:
		return r9
	case ir.RSP:
		return r10
	case ir.RBP:
		return r11
	case ir.RSI:
		return rsi
	case ir.RDI:
		return rdi
	case ir.NumRegs: // the first temporaries
		return r12
	case ir.NumRegs + 1:
		return r13
	}
	return absent
}

func inMemory(slot uint8) operand { return context.at(8 * (int32(slot) - contextSlot)) }

func homeOf(slot uint8) operand {
	if r := pinned(slot); r != absent {
		return r.operand()
	}
	return inMemory(slot)
}

func (l *Layout) base() unsafe.Pointer { return unsafe.Pointer(&l.Slots[contextSlot]) }

// field returns the operand for a part of the machine.
func field[T any](l *Layout, part *T) operand {
	return context.at(int32(uintptr(unsafe.Pointer(part)) - uintptr(l.base())))
}
