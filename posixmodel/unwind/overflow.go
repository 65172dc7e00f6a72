package unwind

import (
	"io"
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/x86"
)

// Overflows reports whether a thread's next instruction faults for want of stack.
func Overflows(regs Registers, memory io.ReaderAt, isWritable func(addr uint64) bool) bool {
	const deepestProbe, largestFrame = 64 << 10, 1 << 32
	code := make([]byte, x86.MaxLen)
	n, _ := memory.ReadAt(code, int64(regs[rip]))
	inst, err := x86.Decode(code[:max(n, 0)])
	if err != nil {
		return false
	}
	sp := regs[rsp]
	// Above a sound stack pointer, a fault is a stray access.
	return slices.ContainsFunc(touched(&inst, &regs), func(addr uint64) bool {
		return !isWritable(addr) && (addr < sp && sp-addr <= deepestProbe || addr-sp < largestFrame && !isWritable(sp))
	})
}

// touched returns the addresses that an instruction accesses, as far as general registers make them.
func touched(inst *x86.Inst, regs *Registers) (addrs []uint64) {
	inOrder := []x86asm.Reg{x86asm.RAX, x86asm.RDX, x86asm.RCX, x86asm.RBX, x86asm.RSI, x86asm.RDI, x86asm.RBP, x86asm.RSP}
	value := func(r x86asm.Reg) uint64 {
		if i := slices.Index(inOrder, r); i >= 0 {
			return regs[i]
		} else if x86asm.R8 <= r && r <= x86asm.R15 {
			return regs[r-x86asm.RAX]
		}
		return 0
	}
	if inst.Op == x86asm.PUSH || inst.Op == x86asm.CALL || inst.Op == x86asm.PUSHFQ {
		addrs = append(addrs, regs[rsp]-8)
	}
	for _, arg := range inst.Args {
		if mem, ok := arg.(x86asm.Mem); ok {
			addrs = append(addrs, value(mem.Base)+value(mem.Index)*uint64(mem.Scale)+uint64(mem.Disp))
		}
	}
	return addrs
}
