package native

import "encoding/binary"

// A register is one of the host's, in encoding order. Vector registers have the same numbers.
type register uint8

const (
	rax register = iota
	rcx
	rdx
	rbx
	rsp
	rbp
	rsi
	rdi
	r8
	r9
	r10
	r11
	r12
	r13
	r14
	r15
	absent

	xmm0, xmm1 register = 0, 1
)

// An operand is a register, or the memory at base + index<<scale + offset.
type operand struct {
	isRegister  bool
	base, index register
	scale       uint8
	offset      int32
}

func (r register) operand() operand { return operand{isRegister: true, base: r, index: absent} }

func (r register) at(offset int32) operand { return operand{base: r, index: absent, offset: offset} }

func (r register) indexed(index register, offset int32) operand {
	return operand{base: r, index: index, offset: offset}
}

// An opcode has its mandatory prefix in the top byte, and up to three bytes below that.
type opcode uint32

const (
	movTo, movFrom       opcode = 0x89, 0x8b // to and from the operand
	movImm               opcode = 0xc7
	lea                  opcode = 0x8d
	test                 opcode = 0x85
	imul, imulImm        opcode = 0x0faf, 0x69
	movzx8, movzx16      opcode = 0x0fb6, 0x0fb7
	movsx8, movsx16      opcode = 0x0fbe, 0x0fbf
	movsx32              opcode = 0x63
	bsf, bsr, popcnt     opcode = 0x0fbc, 0x0fbd, 0xf3000fb8
	setcc, cmovcc        opcode = 0x0f90, 0x0f40 // plus a condition
	unaryGroup           opcode = 0xf7
	controlGroup         opcode = 0xff
	shiftImm, shiftByCL  opcode = 0xc1, 0xd3
	toVector, fromVector opcode = 0x66000f6e, 0x66000f7e
	toUpperHalf          opcode = 0x0f16
	storeVector          opcode = 0x0f11
)

// An arithmetic operation is one of x86's eight, by the number that selects it.
type arithmetic register

const (
	add arithmetic = iota
	or
	_
	sbb
	and
	sub
	xor
	cmp
)

// The members of the groups of opcodes, which stand in a register's place.
const (
	rol, shl, shr, sar                register = 0, 4, 5, 7
	testImm, mul, imulWide, div, idiv register = 0, 4, 5, 6, 7
	negate                            register = 3
	increment, callTo, jumpTo         register = 0, 2, 4
)

// A condition is one on the flags. Flipping its lowest bit negates it.
type condition uint8

const (
	below    condition = 2
	notBelow condition = 3
	equal    condition = 4
	unequal  condition = 5
	notAbove condition = 6
	above    condition = 7
	parity   condition = 10
	less     condition = 12
	notMore  condition = 14
	more     condition = 15
	always   condition = 16
)

// An assembler appends instructions to one part of a buffer. Places are offsets in the whole buffer.
type assembler struct {
	code []byte // the buffer up to the end of what has been written
}

func (a *assembler) here() uint32 { return uint32(len(a.code)) }

func (a *assembler) bytes(b ...byte) { a.code = append(a.code, b...) }

func (a *assembler) immediate(width uint8, value uint64) {
	for i := range width / 8 {
		a.bytes(byte(value >> (8 * i)))
	}
}

// fits reports whether a value can be the immediate of an operation of some width.
func fits(width uint8, value uint64) bool { return width < 64 || int64(value) == int64(int32(value)) }

// emit encodes an instruction. For a width of 8 it takes the opcode of the wider forms, if that has only one byte.
func (a *assembler) emit(width uint8, code opcode, r register, o operand) {
	if width == 16 {
		a.bytes(0x66)
	}
	if prefix := byte(code >> 24); prefix != 0 {
		a.bytes(prefix)
	}
	rex := byte(r>>3&1<<2 | o.index>>3&1<<1 | o.base>>3&1)
	if width == 64 {
		rex |= 8
	}
	// Without the prefix, the low bytes of four registers would be the second bytes of the other four.
	if rex != 0 || width == 8 && (r >= rsp || o.isRegister && o.base >= rsp) {
		a.bytes(0x40 | rex)
	}
	switch code &= 1<<24 - 1; {
	case code > 0xffff:
		a.bytes(byte(code>>16), byte(code>>8))
	case code > 0xff:
		a.bytes(byte(code >> 8))
	case width == 8:
		code &^= 1
	}
	a.bytes(byte(code))
	a.address(byte(r&7<<3), o)
}

func (a *assembler) address(field byte, o operand) {
	const hasIndex, noIndex, noBase = 4, 4, 5
	mode, offsetWidth := byte(0x80), uint8(32)
	switch {
	case o.isRegister:
		a.bytes(0xc0 | field | byte(o.base&7))
		return
	case o.base == absent:
		mode, o.base = 0, noBase
	case o.offset == 0 && o.base&7 != noBase:
		mode, offsetWidth = 0, 0
	case o.offset == int32(int8(o.offset)):
		mode, offsetWidth = 0x40, 8
	}
	switch {
	case o.index != absent:
		a.bytes(mode|field|hasIndex, o.scale<<6|byte(o.index&7<<3|o.base&7))
	case o.base&7 == hasIndex:
		a.bytes(mode|field|hasIndex, noIndex<<3|hasIndex)
	default:
		a.bytes(mode | field | byte(o.base&7))
	}
	a.immediate(offsetWidth, uint64(o.offset))
}

// constant leaves the flags as they are.
func (a *assembler) constant(r register, value uint64) {
	switch {
	case value>>32 == 0:
		if r >= r8 {
			a.bytes(0x41)
		}
		a.bytes(0xb8 + byte(r&7))
		a.immediate(32, value)
	case fits(64, value):
		a.storeImm(64, r.operand(), value)
	default:
		a.bytes(0x48|byte(r>>3), 0xb8+byte(r&7))
		a.immediate(64, value)
	}
}

func (a *assembler) storeImm(width uint8, o operand, value uint64) {
	a.emit(width, movImm, 0, o)
	a.immediate(min(width, 32), value)
}

// calculate leaves the result in r, and calculateIn in the operand.
func (a *assembler) calculate(width uint8, op arithmetic, r register, o operand) {
	a.emit(width, opcode(op<<3|3), r, o)
}

func (a *assembler) calculateIn(width uint8, op arithmetic, o operand, r register) {
	a.emit(width, opcode(op<<3|1), r, o)
}

// calculateImm needs rcx for a value that does not fit.
func (a *assembler) calculateImm(width uint8, op arithmetic, o operand, value uint64) {
	switch signed := int64(value<<(64-width)) >> (64 - width); {
	case !fits(width, value):
		a.constant(rcx, value)
		a.calculateIn(width, op, o, rcx)
	case width > 8 && signed == int64(int8(signed)):
		a.emit(width, 0x83, register(op), o)
		a.immediate(8, value)
	default:
		a.emit(width, 0x81, register(op), o)
		a.immediate(min(width, 32), value)
	}
}

// testBits needs rcx for a mask that does not fit.
func (a *assembler) testBits(o operand, mask uint64) {
	switch width := widthOf(mask); {
	case mask>>8 == 0:
		a.emit(8, unaryGroup, testImm, o)
		a.immediate(8, mask)
	case fits(width, mask):
		a.emit(width, unaryGroup, testImm, o)
		a.immediate(32, mask)
	default:
		a.constant(rcx, mask)
		a.emit(64, test, rcx, o)
	}
}

func (a *assembler) shift(width uint8, kind, r register, count uint8) {
	if count != 0 {
		a.emit(width, shiftImm, kind, r.operand())
		a.bytes(count)
	}
}

// rotateRight32 is BMI2's rorx, to one of the first eight registers.
func (a *assembler) rotateRight32(r, from register, count uint8) {
	a.bytes(0xc4, 0xe3^byte(from>>3)<<5, 0x7b, 0xf0)
	a.address(byte(r<<3), from.operand())
	a.bytes(count)
}

func (a *assembler) call(to uint32) {
	a.bytes(0xe8)
	a.immediate(32, uint64(to-a.here()-4))
}

func (a *assembler) push(r register) {
	if r >= r8 {
		a.bytes(0x41)
	}
	a.bytes(0x50 + byte(r&7))
}

// pushConstant needs rcx for a value that does not fit.
func (a *assembler) pushConstant(value uint64) {
	if fits(64, value) {
		a.bytes(0x68)
		a.immediate(32, value)
	} else {
		a.constant(rcx, value)
		a.push(rcx)
	}
}

func (a *assembler) ret() { a.bytes(0xc3) }

// jump returns the end of the instruction, by which retarget knows it.
func (a *assembler) jump(when condition, to uint32) (end uint32) {
	if when == always {
		a.bytes(0xe9)
	} else {
		a.bytes(0x0f, 0x80+byte(when))
	}
	a.immediate(32, uint64(to-a.here()-4))
	return a.here()
}

const jumpSize = 5 // of one that is always taken

func retarget(buffer []byte, end, to uint32) { binary.LittleEndian.PutUint32(buffer[end-4:], to-end) }

// widthOf returns the narrowest width of a register that has no partial writes and holds a mask.
func widthOf(mask uint64) uint8 {
	if mask>>32 == 0 {
		return 32
	}
	return 64
}
