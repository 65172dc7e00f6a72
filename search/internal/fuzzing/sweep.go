package fuzzing

import (
	"bytes"
	"math/rand/v2"
	"strconv"

	"github.com/binexec/binexec/posixmodel/syminput"
)

// A slot is the place of a word in an input.
type slot struct {
	part, start, end int
	index            int // among the language's words, or -1
}

// slotsOf returns the last few, which are the likeliest to be what is new about a trimmed input.
func (l *language) slotsOf(parts syminput.Parts) (slots []slot) {
	const most, longest = 8, 1024
	for i, p := range parts {
		for start, end := 0, 0; p.HasText() && start < min(len(p.Data), longest); start = end {
			end = tokenEnd(p.Data, start)
			if isOption := p.IsString() && p.Data[0] == '-' && start < 3; classOf(p.Data[start]) == letter && !isOption {
				from := l.wordStart(p.Data, start, end)
				slots = append(slots, slot{i, from, end, l.indexOf(p.Data[from:end])})
			}
		}
	}
	return slots[max(0, len(slots)-most):]
}

// wordStart takes in the sign before a token, if the program spells the word so, as it may "%define" or ".text".
func (l *language) wordStart(text []byte, start, end int) int {
	if start > 0 && start < end && classOf(text[start-1]) == sign && l.indexOf(text[start-1:end]) >= 0 {
		return start - 1
	}
	return start
}

func (l *language) indexOf(word []byte) int {
	if i, isKnown := l.wordIndex[string(bytes.ToLower(word))]; isKnown {
		return i
	}
	return -1
}

// contextOf describes the tokens around a slot: signs and keywords as they are, and the others by their class.
func (t *teacher) contextOf(parts syminput.Parts, s slot, before, after int) string {
	text := parts[s.part].Data
	context := []byte{byte(min(parts[s.part].Kind, syminput.Stdin))}
	describe := func(token []byte) {
		if c := classOf(token[0]); c > space || c == letter && t.isKeyword[t.language.indexOf(token)] {
			context = append(context, token...)
		} else {
			context = append(context, byte(c))
		}
	}
	for at := s.start; before > 0 && at > 0; before-- {
		token := tokenBefore(text, at)
		describe(text[at-len(token) : tokenEnd(text, at-len(token))])
		at -= len(token)
	}
	context = append(context, 0xff)
	for at := s.end; after > 0 && at < len(text); at = tokenEnd(text, at) {
		if classOf(text[at]) != space {
			describe(text[at:tokenEnd(text, at)])
			after--
		}
	}
	return string(context)
}

// A sweep tries many words in one slot of an input.
type sweep struct {
	language *language
	parts    syminput.Parts
	slot     slot
	// isNear keeps it to the words beside the slot's own in the program. Otherwise it samples all tables, and near sweeps spread from its finds.
	isNear bool
}

// planSweeps adds one for each slot that stands in a new context.
func (t *teacher) planSweeps(parent *member, parts syminput.Parts, slots []slot) {
	const tableSize = 12
	for _, s := range slots {
		next := sweep{language: t.language, parts: parts, slot: s, isNear: t.isKeyword[s.index]}
		switch follower := t.contextOf(parts, s, 0, 1); {
		case next.isNear && t.isAmongFirst(1, "near", strconv.Itoa(s.index/tableSize), t.contextOf(parts, s, 2, 5)):
			t.batches.add("near"+follower, parent, next.children)
		case !next.isNear && t.language.inTables > 0 && t.isAmongFirst(1, "wide", t.contextOf(parts, s, 2, 1)):
			t.batches.add("wide"+follower, parent, next.children)
		}
	}
}

// children returns the inputs of a sweep.
func (s sweep) children(random *rand.Rand) (children []child) {
	const reach, leastStride, mostSamples = 12, 5, 96
	l, stride := s.language, 1
	first, end := max(0, s.slot.index-reach), min(len(l.words), s.slot.index+reach+1)
	if !s.isNear {
		stride = max(leastStride, l.inTables/mostSamples)
		first, end = random.IntN(stride), l.inTables
	}
	for i := first; i < end; i += stride {
		children = append(children, spliced(s.parts, s.slot.part, s.slot.start, s.slot.end, l.words[i]))
	}
	return children
}
