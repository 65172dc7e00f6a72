// Package suggest finds the name that a user most likely meant.
package suggest

import (
	"cmp"
	"fmt"
	"math"
	"strings"
)

// Hint returns `; did you mean "x"?` for the candidate nearest to word, or "" if none is near.
func Hint(word string, candidates []string) string {
	if best := cmp.Or(Misspelt(word, candidates), overlapping(word, candidates)); best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return ""
}

// bare leaves out what says nothing of which name was meant.
func bare(name string) string { return strings.ToLower(strings.TrimLeft(name, "-")) }

// Misspelt returns the candidate that is a few slips of the hand from word, or "".
func Misspelt(word string, candidates []string) (best string) {
	word = bare(word)
	limit := min(2+len(word)/4, len(word))
	for _, candidate := range candidates {
		name := bare(candidate)
		if max(len(name)-len(word), len(word)-len(name)) >= limit {
			continue
		}
		if d := distance(word, name); d < limit {
			best, limit = candidate, d
		}
	}
	return best
}

// overlapping returns the candidate that holds word, or is a large part of it, with the least left over.
func overlapping(word string, candidates []string) (best string) {
	const shortest = 3
	word = bare(word)
	least := math.MaxInt
	for _, candidate := range candidates {
		name := bare(candidate)
		holds := len(word) >= shortest && strings.Contains(name, word)
		isPart := len(name) >= max(shortest, len(word)/2) && strings.Contains(word, name)
		if over := max(len(name)-len(word), len(word)-len(name)); (holds || isPart) && over < least {
			best, least = candidate, over
		}
	}
	return best
}

// distance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func distance(a, b string) int {
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		older, previous, row = previous, row, older
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = 1 + min(previous[j], row[j-1], previous[j-1])
			if a[i-1] == b[j-1] {
				row[j] = previous[j-1]
			} else if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
