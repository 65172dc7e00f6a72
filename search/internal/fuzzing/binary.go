package fuzzing

import (
	"math/rand/v2"
	"slices"
)

// editBinary makes one change that suits a binary format. Most keep every other field in its place.
func (e *editor) editBinary(data []byte) []byte {
	if len(data) == 0 {
		return e.editText(data)
	}
	r := e.random
	at := anyPlace(r, len(data))
	block := data[at : at+anySize(r, len(data)-at)]
	switch r.IntN(16) {
	case 0, 1:
		data[at] ^= 1 << r.IntN(8)
	case 2, 3:
		data[at] = byte(r.Uint32())
	case 4, 5, 6:
		changeField(r, data[at:], func(uint64) uint64 { return notableNumber(r) })
	case 7, 8, 9:
		changeField(r, data[at:], func(old uint64) uint64 { return old + uint64(anySize(r, 32)*(2*r.IntN(2)-1)) })
	case 10:
		copy(data[r.IntN(len(data)):], block)
	case 11:
		copy(data[at:], e.piece())
	case 12:
		return slices.Insert(data, r.IntN(len(data)+1), slices.Clone(block)...)
	case 13:
		return slices.Delete(data, at, at+len(block))
	case 14:
		return slices.Insert(data, at, e.piece()...)
	case 15:
		return append(data[:at], e.piece()...)
	}
	return data
}

// changeField changes an integer of any width and byte order at the start of data.
func changeField(r *rand.Rand, data []byte, change func(old uint64) uint64) {
	field := data[:min(pick(r, []int{1, 1, 2, 4}), len(data))]
	if r.IntN(2) == 0 {
		slices.Reverse(field)
		defer slices.Reverse(field)
	}
	var value uint64
	for i, b := range field {
		value |= uint64(b) << (8 * i)
	}
	value = change(value)
	for i := range field {
		field[i] = byte(value >> (8 * i))
	}
}

// notableNumber draws one that is small, or next to a power of two.
func notableNumber(r *rand.Rand) uint64 {
	if r.IntN(2) == 0 {
		return uint64(r.IntN(10) - 1)
	}
	return 1<<pick(r, []int{4, 5, 6, 7, 7, 8, 8, 9, 10, 12, 15, 16, 31}) + uint64(r.IntN(3)-1)
}
