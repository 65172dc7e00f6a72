package unwind

import (
	"bytes"
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/lift/x86"
)

const (
	inferenceBudget = 1_000_000 // instructions, for a whole stack
	maxWalk         = 8192      // instructions, from one entry
	maxFunction     = 32768     // bytes of code
	maxScan         = 16384     // bytes of stack
)

// inferRow reads the row off code that has no table, as in musl and Go. Without a symbol, the
// function's entry is the target of a call whose return address is just where that entry implies.
func (u *unwinder) inferRow(m *image, addr uint64, regs *Registers) (ehframe.Row, bool) {
	if symbol, ok := m.File.SymbolAt(addr - m.Bias); ok && symbol.Func {
		if row, ok := u.walk(m, m.Bias+symbol.Addr, addr); ok && u.returnsToCall(row, regs) {
			return row, true
		}
	}
	for slot := regs[rsp]; slot-regs[rsp] < maxScan && u.budget > 0; slot += 8 {
		u.budget--
		word, ok := u.load(slot, 8)
		if !ok {
			continue // an overflowed stack starts below its mapping
		}
		if entry, _ := u.callBefore(word); entry != 0 && u.imageAt(entry) == m {
			row, ok := u.walk(m, entry, addr)
			if cfa, _ := u.recover(row.CFA, regs); ok && cfa == slot+8 {
				return row, true
			}
		}
	}
	if row, ok := u.rowFromLikelyEntry(m, addr, regs, maxFunction, startsPrologue); ok {
		return row, true
	}
	const smallFunction = 512 // which may do other things before it pushes
	return u.rowFromLikelyEntry(m, addr, regs, smallFunction, func([]byte) bool { return true })
}

// rowFromLikelyEntry serves a function that was called through a pointer, by trying the likely entries before addr.
func (u *unwinder) rowFromLikelyEntry(m *image, addr uint64, regs *Registers, reach int, mayStart func([]byte) bool) (ehframe.Row, bool) {
	const stackAlignment = 16
	code, base, _ := m.File.Code(addr - m.Bias)
	here := int(addr - m.Bias - base)
	for at := here; at >= max(here-reach, 0) && u.budget > 0; at-- {
		if !mayStart(code[at:]) || !endsFunction(code[:at]) {
			continue
		}
		row, ok := u.walk(m, m.Bias+base+uint64(at), addr)
		if cfa, _ := u.recover(row.CFA, regs); ok && cfa%stackAlignment == 0 && u.returnsToCall(row, regs) {
			return row, true
		}
	}
	return ehframe.Row{}, false
}

func startsPrologue(code []byte) bool {
	return slices.ContainsFunc([]string{
		"\x53", "\x55", "\x41\x54", "\x41\x55", "\x41\x56", "\x41\x57", // push
		"\x48\x83\xec", "\x48\x81\xec", // sub rsp
		"\xf3\x0f\x1e\xfa", // endbr64
	}, func(start string) bool { return bytes.HasPrefix(code, []byte(start)) })
}

// endsFunction reports whether code may end in a return, a jump, a call or padding.
func endsFunction(code []byte) bool {
	has := func(back int, opcodes ...byte) bool {
		return len(code) >= back && slices.Contains(opcodes, code[len(code)-back])
	}
	return has(1, 0xc3, 0xcc, 0x90, 0x00) || has(2, 0xeb, 0xff) || has(5, 0xe8, 0xe9)
}

// A position is a point on a way through a function.
type position struct {
	pc    uint64
	depth int64 // of rsp below the CFA
	row   ehframe.Row
}

// walk follows jumps from a function's entry to the instruction that holds goal, and returns
// the row there. The cases of a switch cannot be followed, and are given the row at its jump.
func (u *unwinder) walk(m *image, entry, goal uint64) (row ehframe.Row, ok bool) {
	seen := make(map[uint64]bool)
	// What follows a call is tried last, since the call may not return.
	ways, afterCalls := []position{{entry, 8, entryRow()}}, []position(nil)
	for len(seen) < maxWalk && u.budget > 0 && len(ways)+len(afterCalls) > 0 {
		if len(ways) == 0 {
			ways, afterCalls = append(ways, afterCalls[0]), afterCalls[1:]
		}
		at := ways[len(ways)-1]
		ways = ways[:len(ways)-1]
		if seen[at.pc] {
			continue
		}
		seen[at.pc] = true
		u.budget--
		in, err := x86.Decode(m.codeAt(at.pc))
		if err != nil {
			continue
		}
		if goal-at.pc < uint64(in.Len) {
			return at.row, true
		}
		if target, direct := in.Target(at.pc); direct && in.Op != x86asm.CALL {
			ways = append(ways, position{target, at.depth, at.row})
		} else if in.Op == x86asm.JMP && at.depth > 8 && entry < goal && goal-entry < maxFunction {
			row, ok = at.row, true
		}
		switch at.pass(&in); in.Op {
		case x86asm.JMP, x86asm.RET, x86asm.HLT, x86asm.UD2, x86asm.INT:
		case x86asm.CALL:
			afterCalls = append(afterCalls, at)
		default:
			ways = append(ways, at)
		}
	}
	return row, ok
}

// pass moves on by one instruction, of which only the usual ones of prologues and epilogues count.
func (p *position) pass(in *x86.Inst) {
	p.pc += uint64(in.Len)
	amount, _ := in.Args[1].(x86asm.Imm)
	cfa := &p.row.CFA
	switch {
	case in.Op == x86asm.PUSH:
		p.depth += 8
		if r, ok := calleeSaved(in.Args[0]); ok && p.row.Registers[r].Kind == ehframe.Unchanged {
			p.row.Registers[r] = ehframe.Rule{Kind: ehframe.AtOffset, Offset: -p.depth}
		}
	case in.Op == x86asm.POP && in.Args[0] == x86asm.RBP && cfa.Register == rbp, in.Op == x86asm.LEAVE:
		p.depth, cfa.Register, p.row.Registers[rbp] = cfa.Offset-8, rsp, ehframe.Rule{}
	case in.Op == x86asm.POP:
		p.depth -= 8
	case in.Op == x86asm.SUB && in.Args[0] == x86asm.RSP:
		p.depth += int64(amount)
	case in.Op == x86asm.ADD && in.Args[0] == x86asm.RSP:
		p.depth -= int64(amount)
	case in.Op == x86asm.MOV && in.Args[0] == x86asm.RBP && in.Args[1] == x86asm.RSP && p.depth == 16:
		cfa.Register = rbp
	}
	if cfa.Register == rsp {
		cfa.Offset = p.depth
	}
}

// calleeSaved returns DWARF's number of a register that calls preserve.
func calleeSaved(arg x86asm.Arg) (int, bool) {
	i := slices.Index([]x86asm.Arg{3: x86asm.RBX, rbp: x86asm.RBP, 12: x86asm.R12, x86asm.R13, x86asm.R14, x86asm.R15}, arg)
	return i, i >= 0 && arg != nil
}
