package fuzzing

import (
	"bytes"
	"math"
	"slices"
	"strconv"

	"github.com/binexec/binexec/posixmodel/syminput"
)

// A move is an edit of one text that can be made by any amount.
type move struct {
	text  int // among a draft's arguments, and then its other texts
	apply func(text []byte, amount int) []byte
}

// longestText bounds what moves make of a text.
const longestText = 1 << 18

// on makes the move, and reports whether the draft has such a text.
func (m move) on(d *syminput.Draft, amount int) bool {
	texts, i := d.Arguments, m.text
	if i >= len(texts) {
		texts, i = d.Texts, i-len(texts)
	}
	if i < len(texts) {
		texts[i] = m.apply(texts[i], amount)
	}
	return i < len(texts)
}

// anyMove returns one with no apply if the draft has no text.
func (e *editor) anyMove() move {
	texts := slices.Concat(e.Arguments, e.Texts)
	if len(texts) == 0 {
		return move{}
	}
	i := e.random.IntN(len(texts))
	text := texts[i]
	if len(text) == 0 {
		return move{i, inserting(0, e.piece())}
	}
	start, end := anySpan(e.random, text)
	for tries := 0; tries < 3 && bytes.Count(text[start:end], text[len(text)-1:]) == end-start; tries++ { // mostly only padding
		start, end = anySpan(e.random, text)
	}
	switch roll, numbers := e.random.IntN(8), decimal.FindAllIndex(text, -1); {
	case roll < 2 && len(numbers) > 0:
		return move{i, counting(pick(e.random, numbers)[0])}
	case roll < 3:
		return move{i, adding(start, 1)}
	case roll == 3:
		return move{i, adding(start, -1)}
	case roll == 4:
		return move{i, inserting(start, e.piece())}
	}
	return move{i, inserting(start, slices.Clone(text[start:end]))}
}

// moreOf returns a move that repeats some of the bytes in which the draft differs from an earlier one, or one with no apply.
// A text of fixed size has the most room for them at its start.
func (e *editor) moreOf(earlier *syminput.Draft) move {
	const longestUnit, looks = 4, 8
	texts, old := slices.Concat(e.Arguments, e.Texts), slices.Concat(earlier.Arguments, earlier.Texts)
	for range min(looks, looks*len(texts)) {
		i := e.random.IntN(len(texts))
		text, at := texts[i], e.random.IntN(2)*e.random.IntN(len(texts[i])+1)
		for i < len(old) && at < min(len(text), len(old[i])) && text[at] == old[i][at] {
			at++
		}
		if at < len(text) {
			unit := slices.Clone(text[at:min(at+anySize(e.random, longestUnit), len(text))])
			return move{i, inserting(e.random.IntN(2)*at, unit)}
		}
	}
	return move{}
}

func inserting(at int, unit []byte) func([]byte, int) []byte {
	return func(text []byte, amount int) []byte {
		amount = min(amount, max(0, longestText-len(text))/max(1, len(unit)))
		return slices.Insert(text, min(at, len(text)), bytes.Repeat(unit, amount)...)
	}
}

func adding(at, sign int) func([]byte, int) []byte {
	return func(text []byte, amount int) []byte {
		if at < len(text) {
			text[at] = byte(min(max(int(text[at])+sign*amount, 0), math.MaxUint8))
		}
		return text
	}
}

// counting raises the first decimal number from an index on.
func counting(at int) func([]byte, int) []byte {
	return func(text []byte, amount int) []byte {
		at := min(at, len(text))
		span := decimal.FindIndex(text[at:])
		if span == nil {
			return text
		}
		start, end := at+span[0], at+span[1]
		if text[start] < '0' { // a sign
			start++
		}
		n, _ := strconv.ParseUint(string(text[start:end]), 10, 62)
		return slices.Replace(text, start, end, strconv.AppendUint(nil, n+uint64(amount), 10)...)
	}
}
