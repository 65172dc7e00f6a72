package harness

import (
	"encoding/binary"
	"encoding/hex"
)

var le = binary.LittleEndian

// A callee is a function at an address, or the one that a slot at that address points to.
type callee struct {
	addr   uint64
	isSlot bool
}

// An assembler collects position-independent machine code.
type assembler struct {
	base uint64
	code []byte
}

func (a *assembler) here() uint64 { return a.base + uint64(len(a.code)) }

// emit takes one instruction, in hexadecimal.
func (a *assembler) emit(digits string) {
	a.code, _ = hex.AppendDecode(a.code, []byte(digits)) // all are literals
}

// immediate emits an instruction that ends in a 32-bit value.
func (a *assembler) immediate(digits string, value uint32) {
	a.emit(digits)
	a.code = le.AppendUint32(a.code, value)
}

// relative emits an instruction that ends in the distance to an address.
func (a *assembler) relative(digits string, to uint64) {
	a.emit(digits)
	a.code = le.AppendUint32(a.code, uint32(to-a.here()-4))
}

// forward emits a jump to where land is called.
func (a *assembler) forward(digits string) (land func()) {
	a.immediate(digits, 0)
	end := len(a.code)
	return func() { le.PutUint32(a.code[end-4:], uint32(len(a.code)-end)) }
}

func (a *assembler) call(f callee) {
	if f.isSlot {
		a.relative("ff15", f.addr)
	} else {
		a.relative("e8", f.addr)
	}
}

func (a *assembler) syscall(number uint32) {
	a.immediate("b8", number) // mov eax
	a.emit("0f05")
}
