package main

import (
	"math"
	"strconv"
)

// A figure is a measurement or a ratio of two. Where time ran out, the truth lies to one side of it.
type figure struct {
	value        float64 // zero if there is none
	above, below bool
}

func (f figure) known() bool { return f.value > 0 }

func (f figure) over(g figure) figure {
	if !f.known() || !g.known() {
		return figure{}
	}
	return figure{value: f.value / g.value, above: f.above || g.below, below: f.below || g.above}
}

// least passes over a figure that is not known.
func least(f, g figure) figure {
	if !f.known() || g.known() && g.value < f.value {
		return g
	}
	return f
}

func geometricMean(figures []figure) (mean figure) {
	sum := 0.0
	for _, f := range figures {
		sum += math.Log(f.value)
		mean.above, mean.below = mean.above || f.above, mean.below || f.below
	}
	mean.value = math.Exp(sum / float64(len(figures)))
	return mean
}

// String gives three significant digits.
func (f figure) String() string {
	if !f.known() {
		return ""
	}
	decimals := 2 - int(math.Floor(math.Log10(f.value)))
	unit := math.Pow10(-decimals)
	text := strconv.FormatFloat(math.Round(f.value/unit)*unit, 'f', max(0, decimals), 64)
	if decimals < 0 {
		for at := len(text) - 3; at > 0; at -= 3 {
			text = text[:at] + "," + text[at:]
		}
	}
	switch {
	case f.above && f.below:
		return "~ " + text
	case f.above:
		return "> " + text
	case f.below:
		return "< " + text
	}
	return text
}
