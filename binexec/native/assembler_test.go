package native

import (
	"math/rand/v2"
	"testing"

	"golang.org/x/arch/x86/x86asm"
)

func decoded(r register, width uint8) x86asm.Reg {
	switch {
	case r == absent:
		return 0
	case width == 8 && r >= rsp:
		return x86asm.SPB + x86asm.Reg(r-rsp)
	}
	return map[uint8]x86asm.Reg{8: x86asm.AL, 16: x86asm.AX, 32: x86asm.EAX, 64: x86asm.RAX}[width] + x86asm.Reg(r)
}

func TestADisassemblerReadsEachOperandBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	anyRegister := func() register { return register(random.IntN(int(absent))) }
	for range 20_000 {
		width, r := uint8(8)<<random.IntN(4), anyRegister()
		o := anyRegister().operand()
		var want x86asm.Arg = decoded(o.base, width)
		if random.IntN(4) > 0 {
			o = anyRegister().at(int32(random.Uint32()) >> random.IntN(33))
			if index := anyRegister(); index != rsp && random.IntN(2) == 0 {
				if o.index, o.scale = index, uint8(random.IntN(4)); random.IntN(4) == 0 {
					o.base = absent
				}
			}
			want = x86asm.Mem{Base: decoded(o.base, 64), Index: decoded(o.index, 64), Scale: 1 << o.scale, Disp: int64(o.offset)}
		}
		var a assembler
		a.calculate(width, xor, r, o)
		inst, err := x86asm.Decode(a.code, 64)
		got := inst.Args[1]
		if mem, ok := got.(x86asm.Mem); ok {
			mem.Scale, mem.Disp = max(mem.Scale, 1), int64(int32(mem.Disp))
			got = mem
		}
		if err != nil || inst.Len != len(a.code) || inst.Op != x86asm.XOR || inst.Args[0] != decoded(r, width) || got != want {
			t.Fatalf("%x is %v (%v), want %v, %v", a.code, inst, err, decoded(r, width), want)
		}
	}
}
