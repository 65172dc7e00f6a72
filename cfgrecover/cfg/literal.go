package cfg

import (
	"bytes"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/x86"
)

// Decode returns the instruction at addr, which is the zero one if there is none.
func (g *Graph) Decode(addr uint64) x86.Inst {
	if code, base, ok := g.File.Code(addr); ok {
		if in, err := x86.Decode(code[addr-base:]); err == nil {
			return in
		}
	}
	return x86.Inst{}
}

// Literal returns the start of the text whose address the instruction at addr takes, or "".
func (g *Graph) Literal(addr uint64) string {
	in := g.Decode(addr)
	switch source := in.Args[1].(type) {
	case x86asm.Mem:
		if in.Op == x86asm.LEA && source.Base == x86asm.RIP {
			return g.textAt(addr + uint64(in.Len) + uint64(int32(source.Disp)))
		}
	case x86asm.Imm:
		if in.Op == x86asm.MOV && !g.File.PIE {
			return g.textAt(uint64(source))
		}
	}
	return ""
}

func (g *Graph) textAt(addr uint64) string {
	const shortest, longest = 2, 80
	var text []byte
	for len(text) <= longest {
		next, ok := g.File.Bytes(addr+uint64(len(text)), 1)
		if !ok || next[0] == 0 {
			break
		}
		text = append(text, next[0])
	}
	isBinary := func(c rune) bool { return c > '~' || c < ' ' && c != '\n' && c != '\t' }
	if len(text) < shortest || bytes.ContainsFunc(text, isBinary) || g.BlockAt(addr) != nil {
		return ""
	}
	return string(text)
}
