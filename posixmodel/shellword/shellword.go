// Package shellword turns arbitrary bytes into text that is safe to show on a terminal or paste into a shell.
package shellword

import (
	"fmt"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"
)

func isPrintableASCII(c byte) bool { return c >= ' ' && c <= '~' }

func isPlain(c rune) bool {
	return c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("%+,-./:=@_", c))
}

// Quote returns one word of sh that stands for a user's own text, such as a path. Accents stay readable.
// No word can hold a NUL, and a newline at the very end needs bash.
func Quote(s string) string {
	if Printable([]byte(s)) == s {
		return literal(s)
	}
	return asciiWord(s, `$'\n'`)
}

func literal(s string) string {
	if s != "" && !strings.ContainsFunc(s, func(c rune) bool { return !isPlain(c) }) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// asciiWord returns a word that any terminal and locale pass on unchanged. It has printf make the
// other bytes, since dash lacks $'...'. The shell drops the last newlines of that, so they are written as newline.
func asciiWord(s, newline string) string {
	body := strings.TrimRight(s, "\n")
	ending := strings.Repeat(newline, len(s)-len(body))
	switch {
	case strings.ContainsFunc(body, func(c rune) bool { return c < ' ' || c > '~' }):
		// Within double quotes, an old bash would take a ! for history.
		return `"$(` + printing([]byte(body), "!") + `)"` + ending
	case body == "" && ending != "":
		return ending
	}
	return literal(body) + ending
}

// printing returns a command that prints data. The bytes in special are written in octal.
func printing(data []byte, special string) string {
	format := escape(data, `'%`+special)
	if strings.HasPrefix(format, "-") {
		return "printf -- '" + format + "'"
	}
	return "printf '" + format + "'"
}

// ExpandHome replaces a leading ~/, which a shell leaves alone in the middle of a word.
func ExpandHome(path string) string {
	home, err := os.UserHomeDir()
	if err != nil || !strings.HasPrefix(path, "~/") {
		return path
	}
	return home + path[1:]
}

// escape writes bytes with the backslash escapes of printf, in octal for those in special as well.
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
