package repro

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// editText returns a copy of a text with a change that tends to make an error larger.
func editText(r *rand.Rand, text []byte) []byte {
	if len(text) == 0 {
		return bytes.Repeat([]byte{'a'}, anySize(r, 64))
	}
	edits := [...]func(*rand.Rand, []byte) []byte{repeatSpan, repeatSpan, spreadSpan, spreadSpan, slideBytes, raiseNumber, raiseNumber, changeByte, dropSpan}
	return edits[r.IntN(len(edits))](r, text)
}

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
	isDigit := func(i int) bool { return 0 <= i && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	var starts []int
	for i := range text {
		if isDigit(i) && !isDigit(i-1) {
			starts = append(starts, i)
		}
	}
	if len(starts) == 0 || r.IntN(4) == 0 {
		raised, i := slices.Clone(text), anySize(r, len(text))-1
		raised[i] = byte(min(int(raised[i])+anySize(r, math.MaxUint8), math.MaxUint8))
		return raised
	}
	start := starts[r.IntN(len(starts))]
	end := start
	for isDigit(end) {
		end++
	}
	digits := bytes.Repeat([]byte{'9'}, end-start+r.IntN(2))
	if n, err := strconv.ParseUint(string(text[start:end]), 10, 62); err == nil && r.IntN(3) > 0 {
		digits = strconv.AppendUint(nil, n+uint64(anySize(r, 1024)), 10)
	}
	return slices.Concat(text[:start], digits, text[end:])
}

func changeByte(r *rand.Rand, text []byte) []byte {
	const telling = "\x00\n\t a9\xff"
	changed := slices.Clone(text)
	changed[r.IntN(len(text))] = [...]byte{telling[r.IntN(len(telling))], text[r.IntN(len(text))], byte(r.Uint32())}[r.IntN(3)]
	return changed
}

func dropSpan(r *rand.Rand, text []byte) []byte {
	start, end := anySpan(r, text)
	return slices.Concat(text[:start], text[end:])
}
