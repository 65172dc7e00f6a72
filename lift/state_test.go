package lift

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/ir/irtest"
)

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

func edgeInteger(rng *rand.Rand, width int) uint64 {
	top := uint64(1) << (width - 1)
	value := pick(rng, 0, 0, 1, ^uint64(0), top, top-1, top+1, 1<<rng.IntN(width), rng.Uint64N(70), -rng.Uint64N(70), rng.Uint64())
	return value & (top<<1 - 1)
}

func edgeFloat(rng *rand.Rand, width int) uint64 {
	value := pick(rng, 0, 1, 0.5, 1.5, 2.5, 3, 0.1, 1<<31, 1<<31-0.5, 1<<31+0.5, 1<<63, math.Inf(1), math.MaxFloat32,
		math.SmallestNonzeroFloat32, rng.Float64(), rng.Float64()*1e9, float64(rng.IntN(100)))
	encoded, fraction := math.Float64bits(value), 52
	if width == 32 {
		encoded, fraction = uint64(math.Float32bits(float32(value))), 23
	}
	sign, normal := uint64(1)<<(width-1), uint64(1)<<fraction
	if infinity := sign - normal; rng.IntN(3) == 0 {
		encoded = pick(rng, 1, normal, normal-1, rng.Uint64N(4*normal), infinity-1, infinity+1, infinity+rng.Uint64N(normal))
	}
	return encoded | pick(rng, 0, sign)
}

// randomWord returns lanes that are mostly edge cases.
func randomWord(rng *rand.Rand, floats bool) (word uint64) {
	edge, width := edgeInteger, pick(rng, 8, 16, 32, 64, 64)
	if floats {
		edge, width = edgeFloat, pick(rng, 32, 64)
	}
	for low := 0; low < 64; low += width {
		word |= edge(rng, width) << low
	}
	return word
}

// randomMXCSR mostly masks every exception, and mostly has no flag set.
func randomMXCSR(rng *rand.Rand) uint64 {
	const flushToZero, denormalsAreZero = 1 << mxcsrFlushToZero, 1 << mxcsrDenormalsAreZero
	flushing := pick[uint64](rng, 0, 0, 0, flushToZero, denormalsAreZero, flushToZero|denormalsAreZero)
	unmasked := pick(rng, 0, 0, 0, 0, 0, 0, 1<<rng.IntN(exceptionBits), rng.Uint64N(1<<exceptionBits))
	flags := pick(rng, 0, 0, 0, rng.Uint64N(1<<exceptionBits))
	return ir.InitialMXCSR ^ unmasked<<mxcsrMasksPosition | pick[uint64](rng, 0, 0, 1, 2, 3)<<mxcsrRoundingPosition | flushing | flags
}

// randomState returns a state in which rbx and rsp point into memory, and rbp is small.
func randomState(rng *rand.Rand, memory uint64) (s state) {
	floats := rng.IntN(2) == 0
	common := randomWord(rng, floats) // so that operands are often equal
	for i := range s {
		s[i] = pick(rng, common, rng.Uint64(), randomWord(rng, floats && i > wordFlags), randomWord(rng, floats && i > wordFlags))
	}
	s[ir.RBX] = memory + 8*(middleWord-wordMemory)
	s[ir.RSP] = memory + stackOffset
	s[ir.RBP] = rng.Uint64N(8)
	s[wordFlags] = rng.Uint64()&uint64(allFlags|1<<directionBit) | 0x202

	// The x87's exceptions are masked: it has tests of its own.
	clear(s[wordFXSave:wordX87])
	s[wordFXSave] = rng.Uint64()&0xff_7f3f_0f00 | 0x7f
	s[wordMXCSR] = randomMXCSR(rng)
	for i := range 8 {
		s[wordX87+2*i+1] &= 0xffff
	}
	return s
}

// slotsOf calls visit for each word of a state that is simply a slot.
func slotsOf(visit func(word int, slot ir.Reg)) {
	for i := range 16 {
		visit(i, ir.Reg(i))
		visit(wordXMM+2*i, ir.Vector(i, 0))
		visit(wordXMM+2*i+1, ir.Vector(i, 1))
		visit(wordUpper+2*i, ir.Vector(i, 2))
		visit(wordUpper+2*i+1, ir.Vector(i, 3))
	}
	for i := range 8 {
		visit(wordX87+2*i, ir.X87Significand(i))
		visit(wordX87+2*i+1, ir.X87Exponent(i))
	}
}

func (s *state) toMachine(memory uint64) *irtest.Machine {
	var data wordStream = make([]byte, 0, 8*(wordUpper-wordMemory))
	data.put(s[wordMemory:wordUpper]...)
	m := &irtest.Machine{Memory: []irtest.Region{{Addr: memory, Data: data}}}
	slotsOf(func(word int, slot ir.Reg) { m.Regs[slot] = s[word] })
	m.Regs[ir.FSBase], m.Regs[ir.GSBase] = harnessFS, harnessGS
	m.Regs[ir.FlagA], m.Regs[ir.Direction] = s[wordFlags]&uint64(allFlags), s[wordFlags]>>directionBit&1
	x87 := s[wordFXSave]
	m.Regs[ir.X87Control], m.Regs[ir.X87Status], m.Regs[ir.X87Flags] = x87&0xffff, x87>>16&0x7f40, x87>>16&fp.AllExceptions
	m.Regs[ir.MXCSR], m.Regs[ir.SSEFlags] = s[wordMXCSR]&0xffc0, s[wordMXCSR]&fp.AllExceptions
	m.Regs[ir.X87Tags] = uint64(bits.RotateLeft8(uint8(x87>>32), -int(x87>>27&7)))
	return m
}

func (s *state) fromMachine(m *irtest.Machine) {
	slotsOf(func(word int, slot ir.Reg) { s[word] = m.Regs[slot] })
	s[wordFlags] = rflags(m)
	flags := func(raised ir.Reg) uint64 { return (m.Regs[raised.Flags()] | m.Regs[raised]) & fp.AllExceptions }
	s[wordMXCSR] = m.Regs[ir.MXCSR] | flags(ir.SSERaised)
	status := m.Regs[ir.X87Status]&^x87UnknownC1 | flags(ir.X87Raised)
	if status&^m.Regs[ir.X87Control]&fp.AllExceptions != 0 {
		status |= x87Pending
	}
	tags := bits.RotateLeft8(uint8(m.Regs[ir.X87Tags]), int(status>>11&7))
	s[wordFXSave] = m.Regs[ir.X87Control] | status<<16 | uint64(tags)<<32
	for i := range s[wordMemory:wordUpper] {
		s[wordMemory+i] = binary.LittleEndian.Uint64(m.Memory[0].Data[8*i:])
	}
}

// flagReaders holds the block for "pushfq; pop rax" under each flag operation seen.
var flagReaders = map[uint64]*Block{}

func rflags(m *irtest.Machine) uint64 {
	op := m.Regs[ir.FlagOp]
	if flagReaders[op] == nil {
		flagReaders[op] = Lift([]byte{0x9c, 0x58}, 0, 0, Options{FlagOp: op})
	}
	scratch := irtest.Machine{Regs: m.Regs, Memory: []irtest.Region{{Data: make([]byte, 8)}}}
	scratch.Regs[ir.RSP] = 8
	scratch.Run(flagReaders[op])
	return scratch.Regs[ir.RAX]
}

// forget clears what is not modelled, and the given flags.
func (s *state) forget(flags flagSet) {
	s[wordFlags] &^= uint64(flags)
	s[wordFXSave] &= 1<<40 - 1
	clear(s[wordFXSave+1 : wordMXCSR])
	s[wordMXCSR] &= 0xffff
	clear(s[wordXMM+32 : wordMemory])
}
