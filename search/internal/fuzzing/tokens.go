package fuzzing

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
)

// A class is what a byte is to most tokenisers.
type class uint8

const (
	letter class = iota
	digit
	space
	opening
	closing
	quote
	sign
)

func classOf(b byte) class {
	switch b {
	case ' ', '\t':
		return space
	case '(', '[', '{':
		return opening
	case ')', ']', '}':
		return closing
	case '"', '\'':
		return quote
	}
	if '0' <= b && b <= '9' {
		return digit
	} else if isAlphanumeric(b) || b == '_' {
		return letter
	}
	return sign
}

func continues(before, b byte) bool {
	x, y := classOf(before), classOf(b)
	return x <= digit && y <= digit || x == space && y == space
}

// tokenEnd returns the end of the word, the blanks or the sign at an index.
func tokenEnd(text []byte, at int) int {
	for at++; at < len(text) && continues(text[at-1], text[at]); at++ {
		continue
	}
	return min(at, len(text))
}

func tokenStart(text []byte, at int) int {
	for at > 0 && at < len(text) && continues(text[at-1], text[at]) {
		at--
	}
	return at
}

// anyBoundary returns the start of a token, or the end of the text.
func anyBoundary(r *rand.Rand, text []byte) int { return tokenStart(text, anyPlace(r, len(text)+1)) }

// anyPlace returns an index. In a long text it is often near one end, where formats have their headers.
func anyPlace(r *rand.Rand, size int) int {
	const long = 1024
	switch roll := r.IntN(8); {
	case size < long || roll > 3:
		return r.IntN(size)
	case roll == 0:
		return size - anySize(r, size)
	}
	return r.IntN(anySize(r, size/64) * 64)
}

// anyToken returns the bounds of one of a class, or equal ones if it finds none.
func anyToken(r *rand.Rand, text []byte, c class) (start, end int) {
	const farthest = 256
	from := anyBoundary(r, text)
	for i := range min(len(text), farthest) {
		if at := (from + i) % len(text); classOf(text[at]) == c && tokenStart(text, at) == at {
			return at, tokenEnd(text, at)
		}
	}
	return from, from
}

// itemEnd is tokenEnd, but takes what is in brackets or quotes as one.
func itemEnd(text []byte, at int) int {
	const longest = 1024
	switch rest := text[at:min(len(text), at+longest)]; classOf(rest[0]) {
	case quote:
		if length := bytes.IndexByte(rest[1:], rest[0]); length >= 0 {
			return at + length + 2
		}
	case opening:
		depth := 0
		for i, b := range rest {
			if c := classOf(b); c == opening {
				depth++
			} else if c == closing {
				if depth--; depth == 0 {
					return at + i + 1
				}
			}
		}
	}
	return tokenEnd(text, at)
}

// groupEnd returns the end of a few items. Often they go as far as a separator, or the bracket that encloses them.
func groupEnd(r *rand.Rand, text []byte, at int) int {
	const most = 64
	count, separators := anySize(r, 8), ""
	if r.IntN(3) == 0 {
		count, separators = most, [...]string{"\n,;", "\n;", "\n", ""}[r.IntN(4)]
	}
	for start := at; count > 0 && at < len(text) && (at == start || classOf(text[at]) != closing); {
		if at > start && bytes.IndexByte([]byte(separators), text[at]) >= 0 {
			break
		}
		if classOf(text[at]) != space {
			count--
		}
		at = itemEnd(text, at)
	}
	return at
}

// tokenBefore returns the last one before an index, with the blanks after it.
func tokenBefore(text []byte, at int) []byte {
	start := len(bytes.TrimRight(text[:at], " \t"))
	return text[tokenStart(text, max(start-1, 0)):at]
}

// looksLikeText judges by the start.
func looksLikeText(data []byte) bool {
	const sample = 256
	data = data[:min(len(data), sample)]
	odd := 0
	for _, b := range data {
		if b < '\t' || b > '~' || b < ' ' && b > '\r' {
			odd++
		}
	}
	return odd <= 1+len(data)/8
}

// outline describes the first tokens of a text by their classes and rough lengths.
func outline(text []byte) string {
	const tokens = 4
	var form []byte
	for at := 0; at < len(text) && len(form) < 2*tokens; at = tokenEnd(text, at) {
		form = append(form, byte(max(classOf(text[at]), digit)), byte(bits.Len(uint(tokenEnd(text, at)-at))/2))
	}
	return string(form)
}
