package fuzzing

import (
	"slices"

	"github.com/binexec/binexec/posixmodel/syminput"
)

// shrink tries an input without each of its parts, and then without ever smaller pieces of its texts.
// holds says whether one still has what was new, and so takes the input's place.
func shrink(stream Stream, data []byte, holds func(smaller []byte) bool) {
	const mostTries = 24
	parts, tries := stream.Unpack(data), 0
	try := func(smaller syminput.Parts) bool {
		if tries++; tries > mostTries || !holds(stream.Pack(smaller)) {
			return false
		}
		parts = smaller
		return true
	}
	for i := len(parts) - 1; i >= 0 && stream.Infers(); i-- {
		if parts[i].Kind != syminput.Stdin { // which other options may have a use for
			try(slices.Delete(slices.Clone(parts), i, i+1))
		}
	}
	for i := range parts {
		const shortest = 16
		isText := looksLikeText(parts[i].Data)
		for size := len(parts[i].Data) / 2; parts[i].HasText() && len(parts[i].Data) > shortest && size > 0 && tries < mostTries; size /= 2 {
			for end := len(parts[i].Data); end > 0 && tries < mostTries; {
				start := max(0, end-size)
				if isText {
					start = cutBefore(parts[i].Data, start, size)
				}
				if !try(withSpan(parts, i, start, end, nil)) && !isText {
					break // the fields after a cut would be out of place
				}
				end = start
			}
		}
	}
}

// cutBefore moves an index back to the start of a line, if one is near, or else of a token.
func cutBefore(text []byte, at, reach int) int {
	for start := at; start > max(0, at-reach); start-- {
		if text[start-1] == '\n' {
			return start
		}
	}
	return tokenStart(text, at)
}
