package rig

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"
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

// Median returns the middle of some times, which it sorts. Of two it takes the longer.
func Median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// Midpoint is the median that, of two, takes their mean.
func Midpoint[N int | float64](figures []N) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return float64(sorted[(len(sorted)-1)/2]+sorted[len(sorted)/2]) / 2
}

// Mean is the arithmetic mean.
func Mean(figures []float64) (sum float64) {
	for _, f := range figures {
		sum += f
	}
	return sum / float64(len(figures))
}

// GeometricMean is the mean for ratios.
func GeometricMean(figures []float64) float64 {
	var logarithms []float64
	for _, f := range figures {
		logarithms = append(logarithms, math.Log(f))
	}
	return math.Exp(Mean(logarithms))
}
