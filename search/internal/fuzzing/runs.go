package fuzzing

import (
	"math/rand/v2"
	"slices"
	"unicode/utf8"
)

// unusualRunes has characters of each length in UTF-8, of each width on a terminal and of each
// class, and some whose other case has another length. A solver is slow to get them out of libc's tables.
const unusualRunes = "\u0085\u00a0\u00df\u00e9\u0130\u023a\u0301\u0660\u1680\u2003\u200b\u2028\u3000\u4e2d\ufeff\uff21\U0001f600\U0010ffff"

// withRun inserts a run of one character, as fills a buffer. It often starts a line.
func withRun(random *rand.Rand, text []byte) []byte {
	const longestLog = 7
	unit := []byte{character(random)}
	if random.IntN(2) == 0 {
		unit = utf8.AppendRune(nil, pick(random, []rune(unusualRunes)))
	}
	at := random.IntN(2) * random.IntN(len(text)+1)
	count := 1 + random.IntN(1<<random.IntN(longestLog+1))
	return slices.Insert(text, at, slices.Repeat(unit, count)...)
}

// withFilling inserts a run of any one byte.
func withFilling(random *rand.Rand, text []byte) []byte {
	const longest = 128
	filler := pick(random, []byte{0, 0xff, byte(random.Uint32()), byte(random.Uint32()), pick(random, text)})
	return slices.Insert(text, random.IntN(len(text)+1), slices.Repeat([]byte{filler}, 1+random.IntN(longest))...)
}
