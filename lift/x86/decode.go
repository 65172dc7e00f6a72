// Package x86 decodes x86-64 machine code. It wraps x86asm, and is the one
// place where that package's faults and omissions are corrected.
package x86

import (
	"errors"

	"golang.org/x/arch/x86/x86asm"
)

// MaxLen is the length of the longest instruction.
const MaxLen = 15

// The ways in which decoding fails.
var (
	ErrTruncated = errors.New("the instruction is cut short")
	ErrInvalid   = errors.New("the bytes are not an instruction")
	ErrUnknown   = errors.New("the instruction is not known")
)

// An Inst is a decoded instruction. Its Op is one of x86asm's or of this package's.
type Inst struct {
	x86asm.Inst
	Repeat   Repeat
	Segment  x86asm.Reg // FS or GS, if a prefix names one
	Encoding Encoding
}

// A Repeat is the last repeat prefix of an instruction, or zero.
type Repeat uint8

// The repeat prefixes.
const (
	RepeatWhileUnequal Repeat = 0xf2
	RepeatWhileEqual   Repeat = 0xf3 // also plain rep
)

// An Encoding is a family of opcode formats.
type Encoding uint8

// The encodings.
const (
	Legacy Encoding = iota
	VEX
	EVEX
)

// Target returns where a direct jump, branch or call at addr leads.
func (in *Inst) Target(addr uint64) (target uint64, direct bool) {
	offset, direct := in.Args[0].(x86asm.Rel)
	return addr + uint64(in.Len) + uint64(offset), direct
}

// A window holds the bytes of one instruction, padded with zeros so that no
// look at an opcode or ModRM byte is out of range.
type window struct {
	bytes   [2 * MaxLen]byte
	opcode  int // the index of the first byte after the prefixes
	repeat  Repeat
	segment x86asm.Reg
	rex     byte
	lock    bool
	data16  bool
	addr32  bool
}

// Decode decodes the instruction at the start of code.
func Decode(code []byte) (Inst, error) {
	var w window
	copy(w.bytes[:MaxLen], code)
	w.scanPrefixes()
	in := Inst{Repeat: w.repeat, Segment: w.segment}
	err := w.decode(&in)
	if err != nil {
		in.Len = w.opcode + w.opcodeLen()
	}
	switch {
	case len(code) < MaxLen && in.Len > len(code):
		return Inst{}, ErrTruncated
	case in.Len > MaxLen:
		return Inst{}, ErrUnknown
	case err != nil:
		return Inst{}, err
	}
	return in, nil
}

func (w *window) scanPrefixes() {
	for ; w.opcode < MaxLen; w.opcode++ {
		var rex byte
		switch b := w.bytes[w.opcode]; b {
		case 0xf0:
			w.lock = true
		case 0xf2, 0xf3:
			w.repeat = Repeat(b)
		case 0x64:
			w.segment = x86asm.FS
		case 0x65:
			w.segment = x86asm.GS
		case 0x66:
			w.data16 = true
		case 0x67:
			w.addr32 = true
		case 0x26, 0x2e, 0x36, 0x3e:
		default:
			if b&0xf0 != 0x40 {
				return
			}
			rex = b
		}
		if w.rex != 0 {
			// The processor ignores a REX that is not the last prefix; x86asm gives up.
			w.bytes[w.opcode-1] = byte(x86asm.PrefixES)
		}
		w.rex = rex
	}
}

// opcodeLen returns how many bytes it took to see that an opcode is not decodable.
func (w *window) opcodeLen() int {
	switch w.bytes[w.opcode] {
	case 0x0f:
		return 2
	case 0xc5:
		return 3
	case 0xc4:
		return 4
	case 0x62:
		return 5
	}
	return 1
}

func (w *window) decode(in *Inst) error {
	switch w.bytes[w.opcode] {
	case 0xc4, 0xc5, 0x62:
		return w.decodeVector(in)
	case 0x0f:
		if w.decodeMissing(in) {
			return w.checkLock(in)
		}
	default:
		w.resolveAlias()
	}
	if !decodeInto(in, w.bytes[:]) {
		return w.whyUndecodable()
	}
	if (in.Op == x86asm.MOVLPD || in.Op == x86asm.MOVHPD) && in.MemBytes == 0 { // they have no register form
		return ErrInvalid
	}
	if in.Op == x86asm.RDRAND { // decodeMissing took the real one; this is its neighbour in the opcode map
		return ErrUnknown
	}
	correct(in)
	return w.checkLock(in)
}

// decodeInto reports failure also where x86asm returns a lone prefix and no error.
func decodeInto(in *Inst, code []byte) bool {
	var err error
	in.Inst, err = x86asm.Decode(code, 64)
	return err == nil && in.Op != 0
}

// resolveAlias rewrites the second encodings of shl and test to the usual ones.
func (w *window) resolveAlias() {
	modrm := &w.bytes[w.opcode+1]
	switch w.bytes[w.opcode] {
	case 0xc0, 0xc1, 0xd0, 0xd1, 0xd2, 0xd3:
		if *modrm>>3&7 == 6 {
			*modrm &^= 2 << 3
		}
	case 0xf6, 0xf7:
		if *modrm>>3&7 == 1 {
			*modrm &^= 1 << 3
		}
	}
}

// whyUndecodable tells the holes in the opcode maps from what a processor may know.
func (w *window) whyUndecodable() error {
	first, second := w.bytes[w.opcode], w.bytes[w.opcode+1]
	switch {
	case w.opcode > 4: // it may only be too long, which is another fault
		return ErrUnknown
	case first == 0x0f:
		switch second {
		case 0x04, 0x0a, 0x0c, 0x24, 0x25, 0x26, 0x27, 0x36, 0x39, 0x3b, 0x3c, 0x3d, 0x3e, 0x3f, 0x7a, 0x7b:
			return ErrInvalid
		}
		return ErrUnknown
	case first >= 0xd8 && first <= 0xdf, first == 0x8f, first == 0xd5: // x87 aliases, XOP and REX2
		return ErrUnknown
	}
	return ErrInvalid
}

func (w *window) checkLock(in *Inst) error {
	if !w.lock {
		return nil
	}
	switch in.Op {
	case x86asm.ADD, x86asm.ADC, x86asm.SUB, x86asm.SBB, x86asm.AND, x86asm.OR, x86asm.XOR,
		x86asm.INC, x86asm.DEC, x86asm.NEG, x86asm.NOT, x86asm.BTC, x86asm.BTR, x86asm.BTS,
		x86asm.XADD, x86asm.XCHG, x86asm.CMPXCHG, x86asm.CMPXCHG8B, x86asm.CMPXCHG16B:
		if _, inMemory := in.Args[0].(x86asm.Mem); inMemory {
			return nil
		}
	}
	return ErrInvalid
}

// correct mends the operands of a legacy instruction.
func correct(in *Inst) {
	switch in.Op {
	case x86asm.MOVSB, x86asm.CMPSB, x86asm.LODSB, x86asm.STOSB, x86asm.SCASB, x86asm.XLATB:
		in.MemBytes = 1
	case x86asm.MOVSW, x86asm.CMPSW, x86asm.LODSW, x86asm.STOSW, x86asm.SCASW:
		in.MemBytes = 2
	case x86asm.MOVSD, x86asm.CMPSD, x86asm.LODSD, x86asm.STOSD, x86asm.SCASD:
		in.MemBytes = 4
	case x86asm.MOVSQ, x86asm.CMPSQ, x86asm.LODSQ, x86asm.STOSQ, x86asm.SCASQ:
		in.MemBytes = 8
	case x86asm.PREFETCHNTA, x86asm.PREFETCHT0, x86asm.PREFETCHT1, x86asm.PREFETCHT2, x86asm.PREFETCHW, x86asm.CLFLUSH:
		in.MemBytes = 1
	case x86asm.FLD, x86asm.FSTP, x86asm.FBLD, x86asm.FBSTP:
		if _, inMemory := in.Args[0].(x86asm.Mem); inMemory && in.MemBytes == 0 {
			in.MemBytes = 10
		}
	}
}
