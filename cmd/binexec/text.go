package main

import (
	"fmt"
	"io"

	"github.com/binexec/binexec/posixmodel/shellword"
)

// line prints one line in which no byte from a program or a user can act on the terminal.
func line(out io.Writer, format string, args ...any) {
	fmt.Fprintln(out, shellword.Printable(fmt.Appendf(nil, format, args...)))
}

func plural[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// mostListed is how many entries of a list are printed; the output directory has them all.
const mostListed = 5

// listed returns the entries to print, and how many more there are.
func listed[T any](all []T) (first []T, more int) {
	first = all[:min(len(all), mostListed)]
	return first, len(all) - len(first)
}
