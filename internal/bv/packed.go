package bv

const (
	lowSevenBits = 0x7f7f7f7f7f7f7f7f
	byteSigns    = 0x8080808080808080
)

// Packed applies a binary operator to each pair of lanes in two 64-bit words.
// A comparison that holds fills its lane with ones.
func Packed(op Op, lane uint8, x, y uint64) uint64 {
	if op == Eq && lane == 8 { // the heart of libc's string functions
		differ := x ^ y
		equal := ^(differ&lowSevenBits + lowSevenBits | differ) & byteSigns
		return equal >> 7 * 0xff
	}
	mask := Mask(lane)
	var result uint64
	for low := uint8(0); low < 64; low += lane {
		value := Binary(op, lane, x>>low&mask, y>>low&mask)
		if op.IsComparison() {
			value *= mask
		}
		result |= value << low
	}
	return result
}

// SignBits gathers the top bit of each lane of x, the lowest lane's in bit 0.
func SignBits(lane uint8, x uint64) uint64 {
	if lane == 8 {
		return x & byteSigns * 0x0002040810204081 >> 56
	}
	var result uint64
	for i := range 64 / lane {
		result |= x >> (i*lane + lane - 1) & 1 << i
	}
	return result
}

// Interleave alternates the lanes of two 32-bit words, x's lowest lane first.
func Interleave(lane uint8, x, y uint64) uint64 {
	mask := Mask(lane)
	var result uint64
	for low := uint8(0); low < 32; low += lane {
		result |= (x>>low&mask | y>>low&mask<<lane) << (2 * low)
	}
	return result
}
