package blockers

import (
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/x86"
)

// A condition is the comparison on which a block branches.
type condition struct {
	x86.Inst
	addr uint64
	jump x86asm.Op

	// The compared value is the result of a call, or a variable at a fixed address, or neither.
	call     *cfg.Block
	variable uint64
}

func (e explainer) conditionOf(b *cfg.Block) (c condition, ok bool) {
	if b.Kind != cfg.Branch {
		return c, false
	}
	g := e.module.Graph()
	for _, addr := range slices.Backward(g.Instructions(b)) {
		switch in := g.Decode(addr); {
		case addr == b.Last:
			c.jump = in.Op
		case isComparison(in.Op):
			c.Inst, c.addr = in, addr
			c.call, c.variable = e.sourceOf(locationOf(in.Args[0], addr+uint64(in.Len)), b, addr)
			return c, true
		case !isMove(in.Op):
			return c, false
		}
	}
	return c, false
}

// sourceOf follows a value back from an address, through moves and a few blocks that have run, to a call or a variable.
func (e explainer) sourceOf(value location, b *cfg.Block, before uint64) (call *cfg.Block, variable uint64) {
	const mostBlocks = 6
	g := e.module.Graph()
	for range mostBlocks {
		for _, addr := range slices.Backward(g.Instructions(b)) {
			in := g.Decode(addr)
			end := addr + uint64(in.Len)
			if value.fixed != 0 || addr >= before || isComparison(in.Op) || locationOf(in.Args[0], end) != value {
				continue
			}
			if !isMove(in.Op) || in.Op == x86asm.LEA {
				return nil, 0
			}
			value = locationOf(in.Args[1], end)
		}
		ran := slices.DeleteFunc(slices.Clone(b.Preds), func(p *cfg.Block) bool { return !e.hasRun(p) })
		if value.fixed != 0 || len(ran) != 1 {
			break
		}
		if b, before = ran[0], ran[0].Last; b.Kind == cfg.Call && value.operand == x86asm.RAX {
			return b, 0
		}
	}
	return nil, value.fixed
}

func isMove(op x86asm.Op) bool {
	return op == x86asm.MOV || op == x86asm.MOVZX || op == x86asm.MOVSX || op == x86asm.MOVSXD || op == x86asm.LEA
}

// A location is a fixed address, or else an operand in which a register stands for all its parts.
type location struct {
	fixed   uint64
	operand x86asm.Arg
}

func locationOf(operand x86asm.Arg, instructionEnd uint64) location {
	switch operand := operand.(type) {
	case x86asm.Mem:
		if operand.Base == x86asm.RIP {
			return location{fixed: instructionEnd + uint64(int32(operand.Disp))}
		}
	case x86asm.Reg:
		switch {
		case operand >= x86asm.AX && operand <= x86asm.R15:
			return location{operand: x86asm.RAX + (operand-x86asm.AX)%16}
		case operand >= x86asm.SPB && operand <= x86asm.R15B:
			return location{operand: x86asm.RSP + operand - x86asm.SPB}
		case operand >= x86asm.AL && operand <= x86asm.BL:
			return location{operand: x86asm.RAX + operand - x86asm.AL}
		}
	}
	return location{operand: operand}
}

// jumpsOn reports whether the branch is taken if the compared value is a small number.
func (c condition) jumpsOn(value int64) (jumps, isKnown bool) {
	bound, isConstant := c.Args[1].(x86asm.Imm)
	if c.Op == x86asm.CMP && !isConstant || c.Op == x86asm.TEST && c.Args[0] != c.Args[1] {
		return false, false
	}
	d := value - int64(int32(bound))
	jumps, isKnown = map[x86asm.Op]bool{
		x86asm.JE: d == 0, x86asm.JNE: d != 0, x86asm.JS: d < 0, x86asm.JNS: d >= 0,
		x86asm.JL: d < 0, x86asm.JGE: d >= 0, x86asm.JLE: d <= 0, x86asm.JG: d > 0,
	}[c.jump]
	return jumps, isKnown
}

func isComparison(op x86asm.Op) bool { return op == x86asm.CMP || op == x86asm.TEST }
