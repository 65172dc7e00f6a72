package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/binexec/binexec/internal/corpus"
	"github.com/binexec/binexec/internal/suggest"
	"github.com/binexec/binexec/internal/target"
)

// splitQuantity parts "1.5 GiB" into its number and its unit, in lower case.
func splitQuantity(text string) (number float64, unit string, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	return number, text[len(digits):], err == nil && number > 0
}

// A durationValue is a time such as 90, 90s, 1.5min or 1h30m.
type durationValue time.Duration

func (d *durationValue) Type() string   { return "time" }
func (d *durationValue) String() string { return fmt.Sprintf("%gs", time.Duration(*d).Seconds()) }

func (d *durationValue) Set(text string) error {
	if parsed, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(text))); err == nil && parsed > 0 {
		*d = durationValue(parsed)
		return nil
	}
	seconds := map[string]float64{
		"": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400,
	}
	number, unit, ok := splitQuantity(text)
	scale := seconds[strings.TrimSuffix(unit, "s")]
	if unit == "ms" {
		scale = 1e-3
	}
	if total := number * scale * float64(time.Second); ok && total >= 1 && total < math.MaxInt64 {
		*d = durationValue(total)
		return nil
	}
	return errors.New("write a positive time such as 30s, 5m or 1h30m")
}

// A sizeValue is a number of bytes such as 512M or 4GiB. Every unit is a power of 1024.
type sizeValue uint64

func (s *sizeValue) Type() string   { return "size" }
func (s *sizeValue) String() string { return fmt.Sprintf("%gGiB", float64(*s)/(1<<30)) }

func parseBytes(text string) (total float64, ok bool) {
	number, unit, ok := splitQuantity(text)
	power := slices.Index([]string{"", "k", "m", "g", "t"}, strings.TrimSuffix(strings.TrimSuffix(unit, "b"), "i"))
	return number * math.Pow(1024, float64(power)), ok && power >= 0
}

func (s *sizeValue) Set(text string) error {
	const smallest = 32 << 20
	total, ok := parseBytes(text)
	if !ok || total < smallest || total >= math.MaxInt64 {
		return errors.New("write a size of at least 32MiB with its unit, such as 512MiB or 4GiB")
	}
	*s = sizeValue(total)
	return nil
}

// A lengthValue is the size of a fuzzer's input, such as 100 or 4KiB.
type lengthValue int

func (l *lengthValue) Type() string   { return "bytes" }
func (l *lengthValue) String() string { return strconv.Itoa(int(*l)) }

func (l *lengthValue) Set(text string) error {
	total, ok := parseBytes(text)
	if !ok || total > corpus.MaxSize || total != math.Trunc(total) {
		return errors.New("write a whole number of bytes from 1 to 1MiB, such as 100 or 4KiB")
	}
	*l = lengthValue(total)
	return nil
}

// A jobsValue is a number of cores. Zero, which cannot be written, stands for all.
type jobsValue int

func (j *jobsValue) Type() string   { return "int" }
func (j *jobsValue) String() string { return strconv.Itoa(int(*j)) }

func (j *jobsValue) Set(text string) error {
	const mostJobs = 1024
	jobs, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || jobs < 1 || jobs > mostJobs {
		return fmt.Errorf("write a number from 1 to %d", mostJobs)
	}
	*j = jobsValue(jobs)
	return nil
}

// A choiceValue is one of a few words.
type choiceValue struct {
	chosen  string
	choices []string
}

func newChoice(initial string, choices ...string) *choiceValue { return &choiceValue{initial, choices} }

func (c *choiceValue) Type() string   { return strings.Join(c.choices, "|") }
func (c *choiceValue) String() string { return c.chosen }

func (c *choiceValue) Set(text string) error {
	if c.chosen = strings.ToLower(strings.TrimSpace(text)); !slices.Contains(c.choices, c.chosen) {
		return fmt.Errorf("the choices are %s%s", strings.Join(c.choices, ", "), suggest.Hint(text, c.choices))
	}
	return nil
}

// An addressValue is hexadecimal, with or without 0x.
type addressValue uint64

func (a *addressValue) Type() string   { return "address" }
func (a *addressValue) String() string { return strconv.FormatUint(uint64(*a), 16) }

func (a *addressValue) Set(text string) error {
	addr, ok := target.ParseAddress(text)
	if !ok {
		return errors.New("write a hexadecimal address such as 0x100000")
	}
	*a = addressValue(addr)
	return nil
}
