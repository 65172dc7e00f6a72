package rig

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// PrintMarkdown pads the columns, so that the table reads well in a terminal too. The first row is the head.
func PrintMarkdown(w io.Writer, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, text := range row {
			widths[i] = max(widths[i], len([]rune(text)))
		}
	}
	var rule []string
	for _, width := range widths {
		rule = append(rule, strings.Repeat("-", width))
	}
	for _, row := range slices.Insert(rows, 1, rule) {
		for i, text := range row {
			fmt.Fprintf(w, "| %-*s ", widths[i], text)
		}
		fmt.Fprintln(w, "|")
	}
}
