// Package suggest finds the name that a user most likely meant.
package suggest

import (
	"fmt"
	"strings"
)

// Hint returns `; did you mean "x"?` for the candidate nearest to word, or "" if none is near.
func Hint(word string, candidates []string) string {
	best, limit := "", 2+len(word)/4
	for _, candidate := range candidates {
		if max(len(candidate)-len(word), len(word)-len(candidate)) >= limit {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(candidate)); d < limit {
			best, limit = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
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
