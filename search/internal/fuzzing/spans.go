package fuzzing

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// anySize returns a number from 1 to most. Each order of magnitude is as likely as the next.
func anySize(r *rand.Rand, most int) int {
	return min(int(math.Pow(float64(most+1), r.Float64())), most)
}

// anySpan returns the bounds of a part of a text: mostly a character or two, at times a line or a long stretch.
func anySpan(r *rand.Rand, text []byte) (start, end int) {
	start = r.IntN(len(text))
	switch r.IntN(8) {
	case 0:
		start = bytes.LastIndexByte(text[:start], '\n') + 1
		if length := bytes.IndexByte(text[start:], '\n'); length >= 0 {
			return start, start + length + 1
		}
		return start, len(text)
	case 1, 2:
		// What a search solved for is often at the start, and the rest is filling.
		start = anySize(r, len(text)) - 1
	case 3:
		return start, start + anySize(r, len(text)-start)
	}
	return start, start + anySize(r, min(4, len(text)-start))
}

func repeatSpan(r *rand.Rand, text []byte) []byte {
	const mostAdded = 1024
	start, end := anySpan(r, text)
	count := anySize(r, max(mostAdded/(end-start), 2))
	return slices.Concat(text[:start], bytes.Repeat(text[start:end], count), text[start:])
}

// spreadSpan repeats a span over what lies on one side of it or both, and so keeps the text's size.
func spreadSpan(r *rand.Rand, text []byte) []byte {
	start, end := anySpan(r, text)
	extent := func(room int) int { return [...]int{0, room, room, max(room-1, 0), r.IntN(room + 1)}[r.IntN(5)] }
	size := end - start
	spread := slices.Clone(text)
	for i, last := start-extent(start)/size*size, end+extent(len(text)-end); i < last; i++ {
		spread[i] = text[start+((i-start)%size+size)%size]
	}
	return spread
}

// stretchSpan repeats a span until it has pushed out the run of bytes that pads a text.
func stretchSpan(r *rand.Rand, text []byte) []byte {
	size := len(text)
	for size > 1 && text[size-1] == text[len(text)-1] {
		size--
	}
	size = min(size+r.IntN(2), len(text)) // the text may have ended in that byte
	start, end := anySpan(r, text[:size])
	repeats := bytes.Repeat(text[start:end], len(text)/(end-start)+1)
	return slices.Concat(text[:start], repeats[:len(text)-size], text[start:size])
}

// slideBytes rotates a text or a part of it. That moves its separators, and so trades the length of one piece for another's.
func slideBytes(r *rand.Rand, text []byte) []byte {
	start, end := 0, len(text)
	if r.IntN(2) == 0 {
		start = r.IntN(len(text))
		end = start + 1 + r.IntN(len(text)-start)
	}
	middle := start + r.IntN(end-start)
	return slices.Concat(text[:start], text[middle:end], text[start:middle], text[end:])
}

// raiseNumber raises a decimal number, or else a byte, which may be a binary one.
func raiseNumber(r *rand.Rand, text []byte) []byte {
	numbers := decimal.FindAllIndex(text, -1)
	if len(numbers) == 0 || r.IntN(4) == 0 {
		raised, i := slices.Clone(text), anySize(r, len(text))-1
		raised[i] = byte(min(int(raised[i])+anySize(r, math.MaxUint8), math.MaxUint8))
		return raised
	}
	at := pick(r, numbers)
	start, end := at[0], at[1]
	if text[start] < '0' { // a sign, which may be an option's dash
		start++
	}
	digits := bytes.Repeat([]byte{'9'}, end-start+r.IntN(2))
	if n, err := strconv.ParseUint(string(text[start:end]), 10, 62); err == nil && r.IntN(3) > 0 {
		digits = strconv.AppendUint(nil, n+uint64(anySize(r, 1024)), 10)
	}
	return slices.Concat(text[:start], digits, text[end:])
}
