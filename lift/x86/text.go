package x86

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"
)

// Mnemonic returns the name of op in lower case.
func Mnemonic(op x86asm.Op) string {
	if op >= ENDBR64 && op < NumOps {
		return missingNames[op-ENDBR64]
	}
	return strings.TrimSuffix(strings.ToLower(op.String()), "_xmm")
}

// Text returns the instruction, taken to lie at addr, in Intel syntax.
func (in *Inst) Text(addr uint64) string {
	if in.Op < ENDBR64 {
		return x86asm.IntelSyntax(in.Inst, addr, nil)
	}
	standIn := in.Inst
	standIn.Op = x86asm.ADD
	return Mnemonic(in.Op) + strings.TrimPrefix(x86asm.IntelSyntax(standIn, addr, nil), "add")
}

func (in Inst) String() string { return in.Text(0) }
