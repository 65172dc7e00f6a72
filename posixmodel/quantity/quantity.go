// Package quantity reads times and sizes as people write them.
package quantity

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrForm is the error for a text that is no quantity. Callers know best what to say in its place;
// any other error names what is ambiguous or wrong, and the remedy.
var ErrForm = errors.New("not a number with a known unit")

var (
	term    = regexp.MustCompile(`^\+?([\d.,_]+(?:e[+-]?\d+)?)\pZ*(\pL*)\pZ*`)
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(,\d{3})+$`)
	clock   = regexp.MustCompile(`^(\d+):([0-5]\d)(?::([0-5]\d))?$`)
)

// cutTerm splits "1.5 gib ..." into its number, its unit and the rest.
func cutTerm(text string) (number float64, unit, rest string, err error) {
	match := term.FindStringSubmatch(text)
	if match == nil {
		return 0, "", "", ErrForm
	}
	digits := strings.Replace(match[1], ",", ".", 1)
	if grouped.MatchString(match[1]) {
		whole := strings.ReplaceAll(match[1], ",", "")
		if strings.Count(match[1], ",") == 1 {
			return 0, "", "", fmt.Errorf("the comma in %s may mark thousands or a fraction; write %s or %s", match[1], whole, digits)
		}
		digits = whole
	}
	if number, err = strconv.ParseFloat(digits, 64); err != nil {
		return 0, "", "", ErrForm
	}
	return number, match[2], text[len(match[0]):], nil
}

// Duration reads a positive time such as 90, 90s, 1.5 min, 1h 30m or 1:30:00. A bare number is seconds.
func Duration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if match := clock.FindStringSubmatch(text); match != nil && match[3] == "" {
		return 0, fmt.Errorf("%s may be minutes or hours; write %sm%ss or %[2]sh%[3]sm", text, match[1], match[2])
	} else if match != nil {
		text = fmt.Sprintf("%sh%sm%ss", match[1], match[2], match[3])
	}
	total := 0.0
	for rest := text; rest != ""; {
		number, unit, after, err := cutTerm(rest)
		if err != nil {
			return 0, err
		}
		if unit == "" && rest == text && after == "" {
			unit = "s"
		}
		scale := timeUnit(unit)
		if scale == 0 {
			return 0, ErrForm
		}
		total, rest = total+number*float64(scale), after
	}
	if total < 1 || total >= math.MaxInt64 {
		return 0, ErrForm
	}
	return time.Duration(math.Round(total)), nil
}

func timeUnit(name string) time.Duration {
	const day = 24 * time.Hour
	for scale, names := range map[time.Duration]string{
		time.Nanosecond: "ns", time.Microsecond: "us µs μs", time.Millisecond: "ms msec millisecond milliseconds",
		time.Second: "s sec secs second seconds", time.Minute: "m min mins minute minutes", time.Hour: "h hr hrs hour hours",
		day: "d day days", 7 * day: "w week weeks",
	} {
		if slices.Contains(strings.Fields(names), name) {
			return scale
		}
	}
	return 0
}

// Bytes reads a size such as 100, 0x40, 4k, 1.5 GB or 16 bytes. Every unit is a power of 1024.
// A fraction of a byte is dropped where there is a multiple, as in 0.1G, and is otherwise an error.
func Bytes(text string) (int64, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	if digits, isHex := strings.CutPrefix(text, "0x"); isHex {
		if size, err := strconv.ParseUint(digits, 16, 63); err == nil {
			return int64(size), nil
		}
	}
	number, unit, rest, err := cutTerm(text)
	if err != nil {
		return 0, err
	}
	for _, ending := range []string{"bytes", "byte", "b"} {
		if multiple, ok := strings.CutSuffix(unit, ending); ok {
			unit = multiple
			break
		}
	}
	power := slices.IndexFunc([]string{"", "k ki kilo kibi", "m mi mega mebi", "g gi giga gibi", "t ti tera tebi"}, func(names string) bool {
		return slices.Contains(strings.Split(names, " "), unit)
	})
	total := math.Ldexp(number, 10*power)
	if power < 0 || rest != "" || total >= math.MaxInt64 || power == 0 && total != math.Trunc(total) {
		return 0, ErrForm
	}
	return int64(total), nil
}
