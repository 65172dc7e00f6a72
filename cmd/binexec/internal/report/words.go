package report

import (
	"fmt"
	"strings"

	"github.com/binexec/binexec/posixmodel/shellword"
)

// Limits on one string, in bytes.
const (
	longestName     = 400
	longestSentence = 2000
)

// visible escapes control characters, those that turn the direction of text, and bytes that are not UTF-8.
func visible(text string) string { return visibleUpTo(text, longestName) }

func visibleUpTo(text string, most int) string {
	if len(text) > most {
		return shellword.Printable([]byte(text[:most])) + "…"
	}
	return shellword.Printable([]byte(text))
}

// count writes a number in groups of three digits.
func count[N int | uint64](n N) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0 && n > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func plural[N int | uint64](n N, noun string) string { return count(n) + " " + inflect(n, noun) }

func inflect[N int | uint64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "sh"):
		noun += "es"
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return noun
}

// fraction lies between 0 and 1 whatever a summary says.
func fraction[N int | uint64 | float64](part, whole N) float64 {
	if part <= 0 || whole <= 0 {
		return 0
	}
	return min(1, float64(part)/float64(whole))
}

// percent rounds down, so that 100% means all.
func percent(fraction float64) string {
	if fraction > 0 && fraction < 0.01 {
		return "<1%"
	}
	return fmt.Sprintf("%d%%", int(100*fraction+1e-9))
}

func duration(seconds float64) string {
	switch {
	case seconds == 0:
		return "0 s"
	case seconds < 0.001:
		return fmt.Sprintf("%.0f µs", 1e6*seconds)
	case seconds < 0.01:
		return fmt.Sprintf("%.1f ms", 1000*seconds)
	case seconds < 1:
		return fmt.Sprintf("%.0f ms", 1000*seconds)
	case seconds < 100:
		return fmt.Sprintf("%.3g s", seconds)
	case seconds < 6000:
		return fmt.Sprintf("%.3g min", seconds/60)
	}
	return fmt.Sprintf("%.3g h", seconds/3600)
}

// A share is a row with a bar.
type share struct {
	Label    link
	Fraction float64
	Amount   string
}

// Percent is for the template.
func (s share) Percent() string { return percent(s.Fraction) }
