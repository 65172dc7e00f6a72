// Package trace reads the call stack in a bug report: a gdb backtrace or an AddressSanitizer report.
package trace

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// A Frame is one numbered line of a stack. What the report leaves out is zero.
type Frame struct {
	Number   int
	Function string
	File     string
	Line     int
	Module   string
	// Address is a return address unless the frame was interrupted. It is the run's, or if
	// Relative is set, as objdump prints it for Module.
	Address  uint64
	Relative bool
	BuildID  string // of Module, in hexadecimal
	// IsTrampoline marks the way back from a signal handler. The next frame was interrupted.
	IsTrampoline bool
}

// A Report is the stack of the thread that a report is about.
type Report struct {
	Frames []Frame // innermost first, inlined ones too
	Signal int     // that killed the program, or zero
	Error  string  // the sanitizer's name for it, such as "heap-use-after-free"
	IsCut  bool    // gdb had more frames to show
}

// Parse finds the stack in a text, which may hold much else.
func Parse(text string) (*Report, error) {
	lines := cleanLines(text)
	report := parseSanitizer(lines)
	if report == nil {
		report = parseGDB(lines)
	}
	if report == nil {
		return nil, errors.New(`it holds no call stack; give the output of gdb's bt or an AddressSanitizer report, with lines that start "#0", "#1" and so on`)
	}
	return report, nil
}

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;]*[A-Za-z]`)
	// A margin is what mail and logs put before a line.
	margin = regexp.MustCompile(`^(?:[\s>|]|\[[\d\s.:TZ+-]+\]|\d{4}-\d\d-\d\dT[\d:.]+Z)*`)
	pager  = regexp.MustCompile(`-+Type <(?:RET|return)>.*?--+c?`)
	number = regexp.MustCompile(`^#(\d{1,9})\s+(\S.*)`)
)

func cleanLines(text string) (lines []string) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if strings.Contains(line, "\x1b") || strings.Contains(line, "Type <") {
			line = pager.ReplaceAllString(colour.ReplaceAllString(line, ""), "")
		}
		line = strings.ReplaceAll(line, "\u00a0", " ")
		if line = strings.TrimSpace(line[len(margin.FindString(line)):]); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

// cutNumber splits a frame's line into its number and the rest.
func cutNumber(line string) (n int, rest string, ok bool) {
	match := number.FindStringSubmatch(line)
	if match == nil {
		return 0, "", false
	}
	return decimal(match[1]), match[2], true
}

// decimal and hex read digits that a pattern has matched. No digits are zero.
func decimal(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func hex(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 16, 64)
	return n
}
