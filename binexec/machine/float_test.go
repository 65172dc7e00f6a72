package machine

import (
	"math/rand/v2"
	"testing"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/fp/fptest"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/ir/irtest"
)

// The fast path takes shortcuts in floating point, and one machine must tell its blocks for the modes apart.
func TestFastPathAgreesWithTheReferenceOnFloats(t *testing.T) {
	const start, jumpBack = 0x100_0000, "\xeb\xfe"
	var codes []string
	for _, prefix := range []string{"", "\x66", "\xf3", "\xf2"} {
		for _, opcode := range []byte{0x51, 0x58, 0x59, 0x5a, 0x5c, 0x5d, 0x5e, 0x5f} { // sqrt, add, mul, cvt, sub, min, div, max
			codes = append(codes, prefix+"\x0f"+string(opcode)+"\xc1")
		}
	}
	codes = append(codes, "\xf2\x0f\x2c\xc1", "\xf3\x48\x0f\x2d\xc1", "\x0f\x5b\xc1", "\x66\x0f\x2f\xc1", // cvttsd2si, cvtss2si, cvtdq2ps, comisd
		"\xc4\xe2\x71\x98\xc2", "\xc4\xe2\xf1\x98\xc2", "\xc4\xe3\x79\x1d\xc8\x04", "\xd8\xf1") // vfmadd132ps and pd, vcvtps2ph, fdiv
	random, m := rand.New(rand.NewPCG(3, 4)), New(Config{Code: NewCode(nil)})
	for _, code := range codes {
		text := memory.Region{Start: start, End: start + memory.PageSize, Perm: memory.Execute, File: &memory.File{Data: []byte(code + jumpBack)}}
		for range 300 {
			regs := randomFloatRegisters(random)
			e := experiment{text: text, addr: start, before: irtest.Machine{Regs: regs, Memory: []irtest.Region{{Addr: scratchAddr, Data: make([]byte, scratchSize)}}}}
			e.check(t, m, lift.Lift(text.File.Data, start, start, lift.Options{FloatMode: ir.FloatModeOf(regs[ir.MXCSR], regs[ir.X87Control])}))
		}
	}
}

func randomFloatRegisters(random *rand.Rand) [ir.NumRegs]uint64 {
	const flushing, inexactMask = 0x8040, 0x1000
	regs, format := randomRegisters(random), [...]fp.Format{fp.Single, fp.Double}[random.IntN(2)]
	for i := range 6 {
		low, _ := fptest.Value(random, format)
		high, _ := fptest.Value(random, format)
		regs[ir.Vector(i/2, i%2)] = high<<format.Width | low
	}
	regs[ir.MXCSR] ^= [...]uint64{0, 0, 0, flushing, inexactMask, 1 << 13, 3 << 13}[random.IntN(7)]
	regs[ir.SSERaised], regs[ir.X87Tags] = fp.Inexact*min(random.Uint64N(4), 1), 3
	return regs
}
