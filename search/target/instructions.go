package target

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/interval"
	"github.com/binexec/binexec/lift/x86"
	"github.com/binexec/binexec/posixmodel/guest"
)

// An instruction is a decoded one, at the address that objdump prints.
type instruction struct {
	x86.Inst
	addr  uint64
	block *cfg.Block
}

func (in *instruction) end() uint64 { return in.addr + uint64(in.Len) }

// blocksIn yields the blocks that spans touch, each with what is left of its span from there on.
func blocksIn(m *guest.Module, spans []Span) iter.Seq2[*cfg.Block, Span] {
	return func(yield func(*cfg.Block, Span) bool) {
		for _, span := range spans {
			for ; !span.IsEmpty(); span.Start++ {
				if b := m.Graph().BlockAt(span.Start); b != nil {
					if !yield(b, span) {
						return
					}
					span.Start = b.Addr + b.Size - 1
				}
			}
		}
	}
}

// instructionsIn returns those that spans touch.
func instructionsIn(m *guest.Module, spans []Span) (found []instruction) {
	for b, span := range blocksIn(m, spans) {
		for _, start := range m.Graph().Instructions(b) {
			code, base, _ := m.File.Code(start)
			if inst, err := x86.Decode(code[start-base:]); err == nil && span.Meets(interval.Of(start, start+uint64(inst.Len))) {
				found = append(found, instruction{inst, start, b})
			}
		}
	}
	return found
}

// uses says what an instruction does with one of its operands.
func (in *instruction) uses(operand int) (reads, writes bool) {
	startsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(in.Op.String(), p) })
	}
	switch {
	case in.Op == x86asm.NOP || startsWith("PREFETCH") || in.Op == x86asm.LEA && operand > 0:
		return false, false
	case startsWith("XCHG", "XADD", "CMPXCHG"):
		return true, true
	case operand > 0 || in.Op == x86asm.BT || in.Op == x86asm.IMUL && in.Args[1] == nil:
		return true, false
	case startsWith("MOV", "VMOV", "SET", "STOS", "FST", "FIST", "PEXTR", "VPEXTR", "VEXTRACT"):
		return false, true
	}
	return true, !startsWith("CMP", "TEST", "PUSH", "CALL", "JMP", "MUL", "DIV", "IDIV", "F")
}

// mayWrite reports whether an instruction may change a 64-bit register, or a part of it.
func (in *instruction) mayWrite(r x86asm.Reg) bool {
	const general = 16
	written, isRegister := in.Args[0].(x86asm.Reg)
	if _, writes := in.uses(0); in.Args[0] == nil || !isRegister || !writes {
		return in.Args[0] == nil && r == x86asm.RAX // as cdqe does
	}
	return written < x86asm.AX || written <= x86asm.R15 && (written-x86asm.AX)%general == r-x86asm.RAX
}

// addend returns the register that was last added to r before an instruction, if it still has that value.
// Code that is not optimised adds an index to its array so.
func addend(m *guest.Module, in *instruction, r x86asm.Reg) x86asm.Reg {
	before := instructionsIn(m, []Span{interval.Of(in.block.Addr, in.addr)})
	for i, earlier := range slices.Backward(before) {
		if !earlier.mayWrite(r) {
			continue
		}
		added, _ := earlier.Args[1].(x86asm.Reg)
		isChanged := slices.ContainsFunc(before[i:], func(later instruction) bool { return later.mayWrite(added) })
		if earlier.Op == x86asm.ADD && earlier.Args[0] == r && !isChanged {
			return added
		}
		break
	}
	return 0
}
