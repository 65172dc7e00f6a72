package unwind

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/lift/x86"
)

// entryRow holds at a function's first instruction.
func entryRow() (row ehframe.Row) {
	row.CFA = ehframe.Rule{Kind: ehframe.InRegister, Register: rsp, Offset: 8}
	row.Registers[rip] = ehframe.Rule{Kind: ehframe.AtOffset, Offset: -8}
	return row
}

func framePointerRow() ehframe.Row {
	row := entryRow()
	row.CFA.Register, row.CFA.Offset = rbp, 16
	row.Registers[rbp] = ehframe.Rule{Kind: ehframe.AtOffset, Offset: -16}
	return row
}

// rowOutsideCode serves a call through a bad pointer and generated code. A smashed return address has no row.
func (u *unwinder) rowOutsideCode(regs *Registers, exact bool) (ehframe.Row, bool) {
	if exact && u.returnsToCall(entryRow(), regs) {
		return entryRow(), true
	}
	_, mapped := u.load(regs[rip], 1)
	return framePointerRow(), mapped && u.returnsToCall(framePointerRow(), regs)
}

// guessRow is the last resort: a leaf that has pushed nothing, or else a frame pointer.
func (u *unwinder) guessRow(regs *Registers, exact bool) (ehframe.Row, bool) {
	if exact && u.returnsToCall(entryRow(), regs) {
		return entryRow(), true
	}
	row := framePointerRow()
	caller, ok := u.apply(&row, regs)
	return row, ok && u.imageAt(caller[rip]).codeAt(caller[rip]) != nil
}

// returnsToCall reports whether a row gives a return address that a call or a signal could have pushed.
func (u *unwinder) returnsToCall(row ehframe.Row, regs *Registers) bool {
	caller, ok := u.apply(&row, regs)
	if !ok {
		return false
	}
	_, isCall := u.callBefore(caller[rip])
	_, isSignal := u.leaveSignalFrame(&caller)
	return isCall || isSignal
}

// callBefore reports whether a call ends at addr, and gives its target if it is direct.
func (u *unwinder) callBefore(addr uint64) (target uint64, ok bool) {
	m := u.imageAt(addr - 1)
	for _, size := range []uint64{5, 2, 3, 6, 7, 4} {
		code := m.codeAt(addr - size)
		if uint64(len(code)) < size {
			continue
		}
		if in, err := x86.Decode(code[:size]); err == nil && in.Op == x86asm.CALL && uint64(in.Len) == size {
			if target, direct := in.Target(addr - size); direct {
				return target, true
			}
			return 0, true
		}
	}
	return 0, false
}

// isEntryCall reports whether addr is in the call that a program's entry point makes, and never returns from.
func (m *image) isEntryCall(addr uint64) bool {
	const longestStart = 64
	for pc := m.Bias + m.File.Entry; addr-pc < longestStart; {
		in, err := x86.Decode(m.codeAt(pc))
		if err != nil {
			break
		}
		if pc += uint64(in.Len); in.Op == x86asm.CALL {
			return addr < pc
		}
	}
	return false
}
