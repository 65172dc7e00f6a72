package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/binexec/binexec/cfgrecover/suggest"
	"github.com/binexec/binexec/posixmodel/quantity"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase/corpus"
)

// refusal returns why a quantity is ambiguous, if it is, and else the advice.
func refusal(err error, advice string) error {
	if err != nil && !errors.Is(err, quantity.ErrForm) {
		return err
	}
	return errors.New(advice)
}

// A durationValue is a time such as 90, 90s, 1.5min or 1h30m.
type durationValue time.Duration

func (d *durationValue) Type() string   { return "time" }
func (d *durationValue) String() string { return fmt.Sprintf("%gs", time.Duration(*d).Seconds()) }

func (d *durationValue) Set(text string) error {
	parsed, err := quantity.Duration(text)
	if err != nil {
		return refusal(err, "write a positive time such as 30s, 5m or 1h30m")
	}
	*d = durationValue(parsed)
	return nil
}

// A sizeValue is an amount of memory, such as 512M or 4GiB.
type sizeValue uint64

func (s *sizeValue) Type() string   { return "size" }
func (s *sizeValue) String() string { return fmt.Sprintf("%gGiB", float64(*s)/(1<<30)) }

func (s *sizeValue) Set(text string) error {
	const smallest = 32 << 20
	total, err := quantity.Bytes(text)
	if err != nil || total < smallest {
		return refusal(err, "write a size of at least 32MiB with its unit, such as 512MiB or 4GiB")
	}
	*s = sizeValue(total)
	return nil
}

// A lengthValue is the size of a fuzzer's input, such as 100 or 4KiB.
type lengthValue int

func (l *lengthValue) Type() string   { return "bytes" }
func (l *lengthValue) String() string { return strconv.Itoa(int(*l)) }

func (l *lengthValue) Set(text string) error {
	total, err := quantity.Bytes(text)
	if err != nil || total < 1 || total > corpus.MaxSize {
		return refusal(err, "write a whole number of bytes from 1 to 1MiB, such as 100 or 4KiB")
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
		// By its letters, "no" is nearest to "on".
		synonyms := map[string]string{"no": "off", "of": "off", "false": "off", "never": "off", "0": "off", "yes": "on", "true": "on", "always": "on", "1": "on"}
		return fmt.Errorf("the choices are %s%s", strings.Join(c.choices, ", "), suggest.Hint(cmp.Or(synonyms[c.chosen], text), c.choices))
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
