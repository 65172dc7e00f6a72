package bv

const byteSigns = 0x8080808080808080

// laneSigns returns a word with the top bit of each lane set.
func laneSigns(lane uint8) uint64 {
	switch lane {
	case 8:
		return byteSigns
	case 16:
		return 0x8000800080008000
	case 32:
		return 0x8000000080000000
	}
	return 1 << 63
}

// Packed applies a binary operator to each pair of lanes in two 64-bit words.
// A comparison that holds fills its lane with ones.
func Packed(op Op, lane uint8, x, y uint64) uint64 {
	// The common ones work on whole words, with the top bits set aside so that no lane carries into the next.
	signs := laneSigns(lane)
	fill := func(tops uint64) uint64 { return tops & signs >> ((lane - 1) & 63) * Mask(lane) }
	below := func(x, y uint64) uint64 { return fill(^x&y | ^(x^y)&^((x|signs)-y&^signs)) }
	switch op {
	case Add:
		return (x&^signs + y&^signs) ^ (x^y)&signs
	case Sub:
		return ((x | signs) - y&^signs) ^ ^(x^y)&signs
	case Eq:
		return fill(^(((x^y)&^signs + ^signs) | (x ^ y)))
	case Ult:
		return below(x, y)
	case Slt:
		return below(x^signs, y^signs)
	case MinU:
		return y ^ (x^y)&below(x, y)
	case MaxU:
		return x ^ (x^y)&below(x, y)
	case MinS:
		return y ^ (x^y)&below(x^signs, y^signs)
	case MaxS:
		return x ^ (x^y)&below(x^signs, y^signs)
	}
	return laneByLane(op, lane, x, y)
}

func laneByLane(op Op, lane uint8, x, y uint64) uint64 {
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
