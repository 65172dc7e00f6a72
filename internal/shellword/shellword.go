// Package shellword turns arbitrary bytes into text that is safe to show on a terminal or paste into bash.
package shellword

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isPrintableASCII(c byte) bool { return c >= ' ' && c <= '~' }

func isPlain(c rune) bool {
	return c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("%+,-./:=@_", c))
}

// Quote returns one word of bash, in printable ASCII, that stands for s. No word can hold a NUL.
func Quote(s string) string {
	switch {
	case s != "" && !strings.ContainsFunc(s, func(c rune) bool { return !isPlain(c) }):
		return s
	case !strings.ContainsFunc(s, func(c rune) bool { return c < ' ' || c > '~' }):
		return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
	}
	return "$'" + escape([]byte(s), `'!`) + "'"
}

// escape writes bytes with the backslash escapes that printf and $'...' share, in
// octal for those in special as well.
func escape(data []byte, special string) string {
	var text strings.Builder
	for _, c := range data {
		switch {
		case c == '\n':
			text.WriteString(`\n`)
		case c == '\t':
			text.WriteString(`\t`)
		case c == '\\':
			text.WriteString(`\\`)
		case isPrintableASCII(c) && strings.IndexByte(special, c) < 0:
			text.WriteByte(c)
		default:
			fmt.Fprintf(&text, `\%03o`, c)
		}
	}
	return text.String()
}

// Printable returns data with everything escaped that a terminal would act on, or not show.
func Printable(data []byte) string {
	var text strings.Builder
	for len(data) > 0 {
		c, size := utf8.DecodeRune(data)
		if unicode.IsPrint(c) && (c != utf8.RuneError || size > 1) {
			text.WriteRune(c)
		} else {
			text.WriteString(escape(data[:size], ""))
		}
		data = data[size:]
	}
	return text.String()
}
