package lift

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/ir/irtest"
	"github.com/binexec/binexec/lift/x86"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// An x87Case is all that a snippet reads and writes, at these offsets.
type x87Case [x87CaseSize]byte

const (
	x87AtStatus  = 4 // in the image of fnsave, which comes first
	x87AtTags    = 8
	x87AtFlags   = 108
	x87AtAX      = 110
	x87AtForm    = 112
	x87AtOperand = 116
	x87CaseSize  = x87AtOperand + 108

	x87Trials = 120
)

// x87Snippet runs an instruction on the case at rdi.
func x87Snippet(instruction string) string {
	const (
		before = "\x31\xc0" + "\xdd\x27" + "\x66\xff\x77\x6c\x66\x9d" // xor eax, eax; frstor; push the flags, popf
		after  = "\xdd\x37" + "\x66\x89\x47\x6e"                      // fnsave; store ax
		flags  = "\x66\x9c\x66\x8f\x47\x6c"                           // pushf, pop the flags
	)
	return before + instruction + after + flags + "\xc3"
}

// x87Encodings returns every instruction of the x87 opcodes that decodes.
func x87Encodings() (codes []string) {
	for opcode := byte(0xd8); opcode <= 0xdf; opcode++ {
		for modrm := range 256 {
			code := []byte{opcode, byte(modrm)}
			if modrm&0xc7 == 0x47 {
				code = append(code, x87AtOperand)
			} else if modrm < 0xc0 || modrm&7 > 1 && modrm&7 < 7 && x87OpOf(string(code)) == x87OpOf(string([]byte{opcode, byte(modrm - 1)})) {
				continue // st(0), st(1) and st(7) stand for the rest
			}
			if x87OpOf(string(code)) != 0 {
				codes = append(codes, string(code))
			}
		}
	}
	return append(codes, "\x0f\x77")
}

func x87OpOf(code string) x86asm.Op {
	inst, _ := x86.Decode([]byte(code))
	return inst.Op
}

func (c *x87Case) word(at int) uint16       { return binary.LittleEndian.Uint16(c[at:]) }
func (c *x87Case) setWord(at int, word int) { binary.LittleEndian.PutUint16(c[at:], uint16(word)) }
func (c *x87Case) quad(at int) uint64       { return binary.LittleEndian.Uint64(c[at:]) }
func (c *x87Case) setQuad(at int, v uint64) { binary.LittleEndian.PutUint64(c[at:], v) }
func x87AtST(i int) int                     { return x87EnvironmentBytes + extendedBytes*i }
func (c *x87Case) isEmpty(image, st int) bool {
	return c.word(image+x87AtTags)>>(2*((int(c.word(image+x87AtStatus)>>x87TopPosition)+st)%8))&3 == 3
}

func (c *x87Case) setEdgeExtended(rng *rand.Rand, at int) {
	ones := ^uint64(0)
	significand := pick(rng, 0, 0, 1, 1<<62, ones, rng.Uint64(), rng.Uint64(), rng.Uint64(), rng.Uint64()<<rng.IntN(64),
		ones<<rng.IntN(64), rng.Uint64()>>rng.IntN(64), rng.Uint64()<<40|1<<39, rng.Uint64()<<11|1<<10)
	if rng.IntN(12) > 0 {
		significand |= integerBit
	}
	exponent := extendedBias + pick(rng, 0, -1, rng.IntN(8)-4, rng.IntN(8)-4, rng.IntN(140)-70, rng.IntN(70), pick(rng, 14, 15, 30, 31, 59, 62, 63))
	switch rng.IntN(12) {
	case 0:
		significand, exponent = pick(rng, 0, significand, significand>>rng.IntN(64)), 0
	case 1:
		exponent = extendedSpecial
	case 2:
		exponent = pick(rng, 1, rng.IntN(70), extendedSpecial-1, rng.IntN(extendedSpecial))
	case 3:
		exponent = extendedBias + pick(rng, 127, 1023, -126-rng.IntN(26), -1022-rng.IntN(55))
	}
	c.setQuad(at, significand)
	c.setWord(at+8, exponent|pick(rng, 0, extendedSign))
}

// setImage fills in what frstor reads, with no exception pending.
func (c *x87Case) setImage(rng *rand.Rand, at int) {
	top, tags := rng.IntN(8), 0
	masks := fp.AllExceptions &^ pick(rng, 0, 0, 0, 0, 1<<rng.IntN(exceptionBits), rng.Int())
	c.setWord(at, x87ControlReserved|masks|pick(rng, 0, 2, 3, 3)<<8|pick(rng, 0, 0, 1, 2, 3)<<10)
	c.setWord(at+x87AtStatus, top<<x87TopPosition|rng.Int()&0x4700|pick(rng, 0, 0, rng.Int()&masks))
	for i := range 8 {
		if (i == 7) != (rng.IntN(16) == 0) {
			tags |= 3 << (2 * ((top + i) % 8))
		}
		c.setEdgeExtended(rng, at+x87AtST(i))
	}
	if rng.IntN(8) == 0 {
		copy(c[at+x87AtST(1):][:pick(rng, 8, 9, 10)], c[at+x87AtST(0):])
	}
	c.setWord(at+x87AtTags, tags)
}

func randomX87Case(rng *rand.Rand, inst *x86.Inst) (c x87Case) {
	c.setImage(rng, 0)
	c.setWord(x87AtFlags, rng.Int()&int(allFlags))
	switch width := 8 * inst.MemBytes; {
	case inst.Op == x86asm.FLDENV || inst.Op == x86asm.FRSTOR || inst.Op == x86asm.FLDCW:
		c.setImage(rng, x87AtOperand)
	case inst.Op == x86asm.FBLD:
		for i := range pick(rng, 0, 1, 9, 9) {
			c[x87AtOperand+i] = byte(rng.IntN(10)<<4 | rng.IntN(10))
		}
		c[x87AtOperand+9] = pick[byte](rng, 0, 0x80)
	case width == 80:
		c.setEdgeExtended(rng, x87AtOperand)
	case strings.HasPrefix(inst.Op.String(), "FI") && width > 0:
		c.setQuad(x87AtOperand, edgeInteger(rng, width))
	case width == 32 || width == 64:
		c.setQuad(x87AtOperand, edgeFloat(rng, width))
	}
	// Beyond these limits the results are undefined.
	limit := map[x86asm.Op]uint16{x86asm.F2XM1: extendedBias - 1, x86asm.FYL2XP1: extendedBias - 3}[inst.Op]
	if at := x87AtST(0) + 8; limit != 0 && c.word(at)&extendedSpecial > limit {
		c.setWord(at, int(c.word(at)&extendedSign|limit))
	}
	return c
}

// forget clears what is not modelled or not defined.
func (c *x87Case) forget(op x86asm.Op, start *x87Case) {
	const c0, c1, c2, c3 = 1 << 8, 1 << 9, 1 << 10, 1 << 14
	kept := 7<<x87TopPosition | x87Pending | x87StackFault | fp.AllExceptions | c0 | c2 | c3
	switch name := op.String(); {
	case op == x86asm.FPREM || op == x86asm.FPREM1:
		if kept |= c1; c.word(x87AtST(0)+8)&extendedSpecial == extendedSpecial {
			kept &^= c0 | c1 | c3
		}
	case op == x86asm.FXAM && !start.isEmpty(0, 0), strings.Contains(name, "COM") && !strings.Contains(name, "COMI"):
		kept |= c1
	}
	if unmasked := c.word(x87AtStatus) &^ c.word(0); unmasked&(fp.Overflow|fp.Underflow) != 0 && op != x86asm.FST && op != x86asm.FSTP {
		kept &^= fp.Inexact // the results were rescaled
		clear(c[x87AtST(0):x87AtST(x87Registers)])
		c.setWord(x87AtTags, 0)
	}
	c.setWord(x87AtStatus, int(c.word(x87AtStatus))&kept)
	clear(c[12:26]) // the last opcode and addresses
	if op == x86asm.FNSTENV || op == x86asm.FNSAVE {
		clear(c[x87AtOperand+12 : x87AtOperand+26])
	}
	for i := range 8 {
		if c.isEmpty(0, i) {
			clear(c[x87AtST(i):x87AtST(i+1)])
		}
	}
}

// tolerate copies the results of a transcendental instruction that are as close to those
// wanted as processors promise: one ulp, or two when rounding is directed.
func (c *x87Case) tolerate(start, want *x87Case) {
	if start.quad(x87AtST(0))<<1 == 0 { // a power of two may have an exact result
		const either = fp.Inexact | fp.Underflow | x87Pending
		c.setWord(x87AtStatus, int(c.word(x87AtStatus)&^either|want.word(x87AtStatus)&either))
	}
	ulps := uint64(1 + min(start.word(0)>>10&3, 1))
	for _, at := range [...]int{x87AtST(0), x87AtST(1)} {
		rank := func(c *x87Case) uint64 { return c.quad(at)&^integerBit + uint64(c.word(at+8))<<63 }
		exponents := int(c.word(at+8)) - int(want.word(at+8))
		if gap := rank(c) - rank(want); gap != 0 && min(gap, -gap) <= ulps && exponents*exponents <= 1 {
			copy(c[at:][:extendedBytes], want[at:])
			c.setWord(x87AtTags, int(want.word(x87AtTags)))
		}
	}
}

func (c *x87Case) String() string {
	return fmt.Sprintf("control %04x status %04x tags %04x flags %04x ax %04x st0 %04x:%016x st1 %04x:%016x operand %04x:%016x",
		c.word(0), c.word(x87AtStatus), c.word(x87AtTags), c.word(x87AtFlags), c.word(x87AtAX),
		c.word(x87AtST(0)+8), c.quad(x87AtST(0)), c.word(x87AtST(1)+8), c.quad(x87AtST(1)), c.word(x87AtOperand+8), c.quad(x87AtOperand))
}

func runX87Natively(t *testing.T, codes []string, cases []x87Case) []byte {
	var source strings.Builder
	source.WriteString("#include <stdio.h>\nextern char snippets[];\n__asm__(\".text; .balign 64; snippets:\"\n")
	for _, code := range codes {
		fmt.Fprintf(&source, "\".byte %s; .balign 64;\"\n", strings.ReplaceAll(fmt.Sprintf("% #x", x87Snippet(code)), " ", ","))
	}
	fmt.Fprintf(&source, `);
		int main(void) {
			unsigned short c[%d];
			while (fread(c, sizeof c, 1, stdin)) {
				((void (*)(void *))(snippets + 64 * c[%d]))(c);
				fwrite(c, sizeof c, 1, stdout);
			}
		}`, x87CaseSize/2, x87AtForm/2)
	var input []byte
	for i := range cases {
		input = append(input, cases[i][:]...)
	}
	h := harness{path: testbuild.C(t, source.String())}
	return h.run(t, input)
}

// x87Emulator returns a function that runs the lifted snippet.
func x87Emulator(t *testing.T, rng *rand.Rand, code string) func(x87Case) x87Case {
	const caseAt, stackAt = 0x1000, 0x2000
	snippet := []byte(x87Snippet(code))
	e := emulator{harness: &harness{text: segment{code: snippet}}, blocks: map[uint64][]*Block{}}
	return func(c x87Case) x87Case {
		m := irtest.Machine{Memory: []irtest.Region{{Addr: caseAt, Data: c[:]}, {Addr: stackAt, Data: make([]byte, 16)}}}
		m.Regs[ir.RDI], m.Regs[ir.RSP] = caseAt, stackAt+8
		for addr := uint64(0); addr < uint64(len(snippet)); {
			block, err := e.blockAt(addr, optionsFor(rng, &m))
			if err != nil || m.Run(block).Kind > ir.ExitReturn {
				t.Fatalf("% x is not lifted, or faults: %v\n%v", code, err, block)
			}
			addr = block.End
		}
		return c
	}
}

func TestEveryX87InstructionAgainstCPU(t *testing.T) {
	transcendental := []x86asm.Op{x86asm.F2XM1, x86asm.FYL2X, x86asm.FYL2XP1, x86asm.FPATAN, x86asm.FSIN, x86asm.FCOS, x86asm.FSINCOS, x86asm.FPTAN}
	codes, rng := x87Encodings(), rand.New(rand.NewPCG(8, 7))
	var cases []x87Case
	for form, code := range codes {
		inst, _ := x86.Decode([]byte(code))
		trials := x87Trials
		if inst.Args[0] == nil { // nothing else runs the same function
			trials *= 8
		}
		for range trials {
			cases = append(cases, randomX87Case(rng, &inst))
			cases[len(cases)-1].setWord(x87AtForm, form)
		}
	}
	output := runX87Natively(t, codes, cases)
	emulators, failures := make([]func(x87Case) x87Case, len(codes)), map[x86asm.Op]int{}
	for form, code := range codes {
		emulators[form] = x87Emulator(t, rng, code)
	}
	for i, start := range cases {
		form := start.word(x87AtForm)
		op, got, want := x87OpOf(codes[form]), emulators[form](start), x87Case(output[i*x87CaseSize:])
		got.forget(op, &start)
		if want.forget(op, &start); slices.Contains(transcendental, op) {
			got.tolerate(&start, &want)
		}
		if got != want {
			if failures[op]++; failures[op] <= 2 {
				t.Errorf("%v (% x)\nfrom %v\n got %v\nwant %v", op, codes[form], &start, &got, &want)
			}
		}
	}
}
