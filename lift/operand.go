package lift

import (
	"math/bits"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/ir"
)

// A register is a general register or a part of one.
type register struct {
	slot       ir.Reg
	low, width uint8
}

func isGeneral(reg x86asm.Reg) bool { return reg >= x86asm.AL && reg <= x86asm.R15 }

func registerOf(reg x86asm.Reg) register {
	switch {
	case reg >= x86asm.AX:
		index := uint8(reg - x86asm.AX)
		return register{ir.Reg(index % 16), 0, 16 << (index / 16)}
	case reg >= x86asm.SPB:
		return register{ir.RSP + ir.Reg(reg-x86asm.SPB), 0, 8}
	case reg >= x86asm.AH:
		return register{ir.Reg(reg - x86asm.AH), 8, 8}
	}
	return register{ir.Reg(reg - x86asm.AL), 0, 8}
}

func lowPart(slot ir.Reg, width uint8) register { return register{slot, 0, width} }

func (l *lifter) get(r register) ir.Value { return l.Extract(l.Get(r.slot), r.low, r.width) }

// set writes a register. A 32-bit write clears the upper half; narrower ones keep the rest.
func (l *lifter) set(r register, v ir.Value) {
	if r.width < 32 {
		v = l.Insert(l.Get(r.slot), r.low, v)
	}
	l.Put(r.slot, v)
}

// setIf is like set, but leaves even the upper half alone unless cond holds.
func (l *lifter) setIf(cond ir.Value, r register, v ir.Value) {
	if r.width == 32 {
		r, v = lowPart(r.slot, 64), l.ZExt(v, 64)
	}
	l.set(r, l.Select(cond, v, l.get(r)))
}

// register returns the general register that an operand names, if it does.
func (l *lifter) register(operand int) (register, bool) {
	reg, ok := l.inst.Args[operand].(x86asm.Reg)
	return registerOf(reg), ok && isGeneral(reg)
}

func (l *lifter) inMemory(operand int) bool {
	_, ok := l.inst.Args[operand].(x86asm.Mem)
	return ok
}

// immediate returns the instruction's last immediate operand, or zero.
func (l *lifter) immediate() (value uint64) {
	for _, arg := range l.inst.Args {
		if imm, ok := arg.(x86asm.Imm); ok {
			value = uint64(imm)
		}
	}
	return value
}

// width returns the size in bits of a general register or memory operand.
func (l *lifter) width(operand int) uint8 {
	if r, ok := l.register(operand); ok {
		return r.width
	}
	return uint8(8 * l.inst.MemBytes)
}

// read returns a scalar operand. An immediate is as wide as the first operand.
func (l *lifter) read(operand int) ir.Value {
	switch arg := l.inst.Args[operand].(type) {
	case x86asm.Reg:
		if isSegment(arg) {
			return l.Const(l.width(0), selector(arg))
		}
		return l.get(registerOf(arg))
	case x86asm.Imm:
		return l.Const(l.width(0), uint64(arg))
	}
	return l.Load(l.width(operand), l.address(operand))
}

func (l *lifter) write(operand int, v ir.Value) {
	if r, ok := l.register(operand); ok {
		l.set(r, v)
	} else {
		l.Store(l.address(operand), v)
	}
}

// address returns the address of the instruction's one memory operand. It does
// not change when the instruction goes on to write the registers in it.
func (l *lifter) address(operand int) ir.Value {
	if !l.hasEffective {
		l.effective, l.hasEffective = l.addressOf(l.inst.Args[operand].(x86asm.Mem)), true
	}
	return l.effective
}

func (l *lifter) addressOf(mem x86asm.Mem) ir.Value {
	return l.inSegment(mem.Segment, l.offsetOf(mem, uint8(l.inst.AddrSize)))
}

func (l *lifter) inSegment(segment x86asm.Reg, offset ir.Value) ir.Value {
	offset = l.ZExt(offset, 64)
	switch segment {
	case x86asm.FS:
		return l.Add(l.Get(ir.FSBase), offset)
	case x86asm.GS:
		return l.Add(l.Get(ir.GSBase), offset)
	}
	return offset
}

// offsetOf returns the low width bits of base + index*scale + displacement.
func (l *lifter) offsetOf(mem x86asm.Mem, width uint8) ir.Value {
	if mem.Base == x86asm.RIP || mem.Base == x86asm.EIP {
		return l.Const(width, l.next()+uint64(mem.Disp))
	}
	sum, displacement := l.Const(width, 0), mem.Disp
	if mem.Base != 0 {
		base, offset := l.SplitOffset(l.get(lowPart(registerOf(mem.Base).slot, width)))
		sum, displacement = base, displacement+offset
	}
	if mem.Index != 0 {
		index := l.get(lowPart(registerOf(mem.Index).slot, width))
		sum = l.Add(sum, l.Shl(index, l.Const(width, uint64(bits.TrailingZeros8(mem.Scale)))))
	}
	return l.Offset(sum, displacement)
}

// requireAligned raises #GP unless addr is a multiple of size.
func (l *lifter) requireAligned(addr ir.Value, size int) {
	if base, offset := l.SplitOffset(addr); offset%int64(size) == 0 {
		addr = base // so that one check serves all the accesses to a frame or a structure
	}
	l.trapUnlessZero(l.Low(addr, uint8(bits.TrailingZeros(uint(size)))))
}

func (l *lifter) trapUnlessZero(v ir.Value) { l.Trap(l.Ult(l.Like(v, 0), v), ir.FaultProtection) }

func (l *lifter) push(v ir.Value) {
	top := l.Offset(l.Get(ir.RSP), -int64(l.Width(v)/8))
	l.Store(top, v)
	l.Put(ir.RSP, top)
}

func (l *lifter) pop(width uint8) ir.Value {
	top := l.Get(ir.RSP)
	v := l.Load(width, top)
	l.Put(ir.RSP, l.Offset(top, int64(width/8)))
	return v
}

// stackWidth returns how many bits the instruction pushes or pops.
func (l *lifter) stackWidth() uint8 {
	if l.inst.DataSize == 16 {
		return 16
	}
	return 64
}
