// Package trace reads the call stack in a bug report: a gdb backtrace or an AddressSanitizer report.
package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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

// maxSize bounds a report. It holds a backtrace of 100,000 frames.
const maxSize = 16 << 20

// Read is Parse for a file, which is in UTF-8 unless it starts with the mark of UTF-16.
func Read(file io.Reader) (*Report, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(text, []byte("\x7fELF")):
		return nil, errors.New("it is a binary file, not a report; for a core dump, use binexec repro --core")
	case len(text) > maxSize:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; keep only the part with the stack", maxSize>>20)
	}
	return Parse(string(text))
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
	colour = regexp.MustCompile(`\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\a\x1b]*(?:\a|\x1b\\)|\(B)`) // and a terminal's other codes
	// A margin is what mail and logs put before a line.
	margin = regexp.MustCompile(`^(?:[\s>|]|\[[\d\s.:TZ+-]+\]|\d{4}-\d\d-\d\dT[\d:.]+Z)*`)
	pager  = regexp.MustCompile(`-+Type <(?:RET|return)>.*?--+c?`)
	number = regexp.MustCompile(`^#(\d{1,9})\s+(\S.*)`)
)

func cleanLines(text string) (lines []string) {
	for line := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if strings.Contains(line, "\x1b") || strings.Contains(line, "Type <") {
			line = pager.ReplaceAllString(colour.ReplaceAllString(line, ""), "")
		}
		line = strings.ReplaceAll(strings.ReplaceAll(line, "\u00a0", " "), "\x00", "")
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
