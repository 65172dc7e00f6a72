// Package backtrace reads the call stack and the fault in a bug report: that of a debugger, a sanitizer,
// valgrind, systemd, the kernel, glibc's backtrace, or the runtime of Rust or Go.
package backtrace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxSize bounds a report. It holds a backtrace of 100,000 frames.
const maxSize = 16 << 20

// Read is Parse for a file, which is in UTF-8 unless it starts with the mark of UTF-16.
func Read(file io.Reader, program string) (*Report, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxSize+1))
	switch {
	case err != nil:
		return nil, err
	case bytes.HasPrefix(text, []byte("\x7fELF")):
		return nil, errors.New("it is a binary file, not a report; for a core dump, use binexec repro --core")
	case len(text) > maxSize:
		return nil, fmt.Errorf("it is larger than the limit of %d MiB; keep only the part with the stack", maxSize>>20)
	}
	return Parse(string(text), program)
}

// Parse finds the stack in a text, which may hold much else. The program's name chooses among the crashes in a kernel's log.
func Parse(text, program string) (*Report, error) {
	lines := cleanLines(text)
	report := parseStack(lines)
	if report == nil {
		report = parseStack(withoutUnknownMargins(lines))
	}
	// These have one frame at most.
	brief := parseKernel(lines, program)
	if heading := parseSanitizerHeading(lines); heading != nil {
		brief = heading
	}
	switch {
	case report == nil && (brief == nil || len(brief.Frames) == 0):
		return nil, errors.New("it holds no call stack; give a backtrace of gdb, lldb, eu-stack, coredumpctl or glibc, " +
			"a report of a sanitizer or valgrind, a kernel's segfault line, or a panic of Rust or Go")
	case report == nil:
		return brief, nil
	case brief != nil && (report.Event == Unstated || report.Event == Killed && report.Signal == 0) && isSameCrash(brief, report):
		brief.Frames, brief.IsCut = report.Frames, report.IsCut
		return brief, nil
	}
	report.inferEvent(lines)
	return report, nil
}

func parseStack(lines []string) *Report {
	for _, parse := range []func([]string) *Report{parseValgrind, parseLLDB, parseSanitizer, parseElfutils, parseGDB, parseGo, parseRust, parseGlibc} {
		if report := parse(lines); report != nil && len(report.Frames) > 0 {
			return report
		}
	}
	return nil
}

// isSameCrash keeps a kernel's line on another process from being put down to a stack.
func isSameCrash(brief, stack *Report) bool {
	if len(brief.Frames) == 0 || brief.Frames[0].Address == 0 {
		return true
	}
	return slices.ContainsFunc(stack.Frames, func(f Frame) bool { return f.Address == brief.Frames[0].Address })
}
