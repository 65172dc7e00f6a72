package ehframe

import (
	"bytes"
	"encoding/binary"
)

// The pointer encodings (DW_EH_PE): a format in the low bits, and a base above them.
const (
	formatAbsolute = 0x00
	formatULEB     = 0x01
	formatU16      = 0x02
	formatU32      = 0x03
	formatU64      = 0x04
	formatSLEB     = 0x09
	formatS16      = 0x0a
	formatS32      = 0x0b
	formatS64      = 0x0c
	formatMask     = 0x0f

	baseHere = 0x10
	baseMask = 0x70

	omitted = 0xff
)

// A reader consumes bytes that lie at addr. Once it has failed it yields only zeros.
type reader struct {
	data   []byte
	addr   uint64
	failed bool
}

func (r *reader) fail() { r.data, r.failed = nil, true }

func (r *reader) more() bool { return len(r.data) > 0 }

// take splits off the next n bytes.
func (r *reader) take(n uint64) reader {
	if r.failed || n > uint64(len(r.data)) {
		r.fail()
		return reader{failed: true}
	}
	part := reader{data: r.data[:n], addr: r.addr}
	r.data, r.addr = r.data[n:], r.addr+n
	return part
}

func (r *reader) fixed(size uint64) uint64 {
	var word [8]byte
	copy(word[:], r.take(size).data)
	return binary.LittleEndian.Uint64(word[:])
}

func (r *reader) byte() byte { return byte(r.fixed(1)) }

func (r *reader) leb() (value uint64, bits uint) {
	const mostBytes = 32 // assemblers pad some numbers, to align what follows
	for range mostBytes {
		b := r.byte()
		value |= uint64(b&0x7f) << bits
		if bits += 7; b < 0x80 {
			return value, bits
		}
	}
	r.fail()
	return 0, bits
}

func (r *reader) uleb() uint64 {
	value, _ := r.leb()
	return value
}

func (r *reader) sleb() int64 {
	value, bits := r.leb()
	spare := 64 - min(bits, 64)
	return int64(value<<spare) >> spare
}

func (r *reader) text() string {
	text, _, _ := bytes.Cut(r.data, []byte{0})
	r.take(uint64(len(text)) + 1)
	return string(text)
}

func (r *reader) number(encoding byte) uint64 {
	switch encoding & formatMask {
	case formatAbsolute, formatU64, formatS64:
		return r.fixed(8)
	case formatULEB:
		return r.uleb()
	case formatU16:
		return r.fixed(2)
	case formatU32:
		return r.fixed(4)
	case formatSLEB:
		return uint64(r.sleb())
	case formatS16:
		return uint64(int16(r.fixed(2)))
	case formatS32:
		return uint64(int32(r.fixed(4)))
	}
	r.fail()
	return 0
}

// pointer reads an address. Zero stays zero whatever its base, and means none.
func (r *reader) pointer(encoding byte) uint64 {
	if encoding == omitted {
		return 0
	}
	here := r.addr
	value := r.number(encoding)
	switch base := encoding & baseMask; {
	case value == 0 || base == 0:
		return value
	case base == baseHere:
		return here + value
	}
	r.fail() // x86-64 toolchains use no other base
	return 0
}
