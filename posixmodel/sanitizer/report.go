package sanitizer

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
)

// The kinds of finding that the model's heap checks do not have.
const (
	globalOverflow      = "global-overflow"
	stackBufferOverflow = "stack-buffer-overflow"
	uninitialisedValue  = "uninitialised-value"
)

// UndefinedBehaviour is the kind of UndefinedBehaviorSanitizer's reports.
const UndefinedBehaviour = "undefined-behaviour"

var (
	colours   = regexp.MustCompile("\x1b\\[[0-9;]*m")
	heading   = regexp.MustCompile(`(?:ERROR|WARNING): (\w+Sanitizer): (.+?)(?::? (?:on|at) .*0x.*| \(.*|: .*)?\n`)
	undefined = regexp.MustCompile(`(?m)([^\s:]+)(?::(\d+)(?::\d+)?)?: runtime error: (.*)|^ubsan: (\S+)`)
	failure   = regexp.MustCompile(`FATAL: \w+Sanitizer.*|ReserveShadowMemoryRange failed.*|ASan runtime does not come first.*|Shadow memory range interleaves.*|LeakSanitizer has encountered a fatal.*`)
)

// Failure returns an error if standard error shows that a runtime could not do its work.
func Failure(stderr []byte) error {
	if words := failure.Find(stderr); words != nil {
		return fmt.Errorf("its sanitizer cannot run here: %s", words)
	}
	return nil
}

// Findings returns the reports on a run's standard error.
func Findings(stderr []byte) (findings []world.Finding) {
	const most = 100
	text, seen := colours.ReplaceAllString(string(stderr), ""), map[string]bool{}
	add := func(f world.Finding) {
		f.ID = f.Kind
		if len(f.Stack) > 0 {
			f.ID = fmt.Sprint(f.Kind, f.Stack)
		}
		if f.ID = world.FindingID(f.ID); !seen[f.ID] {
			findings, seen[f.ID] = append(findings, f), true
		}
	}
	for _, m := range undefined.FindAllStringSubmatch(text, most) {
		if m[1] == "panic" { // Go's
			continue
		}
		f := world.Finding{Kind: UndefinedBehaviour, Description: "UndefinedBehaviorSanitizer: " + cmp.Or(m[3], m[4])}
		if line, _ := strconv.Atoi(m[2]); line > 0 {
			f.Stack = []world.StackFrame{{Place: "the check", File: m[1], Line: line}}
		}
		add(f)
	}
	for _, at := range heading.FindAllStringSubmatchIndex(text, most) {
		tool, name := text[at[2]:at[3]], text[at[4]:at[5]]
		add(world.Finding{Kind: kindOf(name), Description: tool + ": " + name, Stack: stackOf(text[at[0]:])})
	}
	return findings
}

// kindOf translates a sanitizer's name for an error. What the model does not know keeps its name, as data-race.
func kindOf(name string) string {
	switch name {
	case "heap-buffer-overflow":
		return memcheck.Overflow
	case "heap-use-after-free":
		return memcheck.UseAfterFree
	case "attempting double-free":
		return memcheck.DoubleFree
	case "attempting free":
		return memcheck.InvalidFree
	case "global-buffer-overflow":
		return globalOverflow
	case "stack-buffer-underflow", "dynamic-stack-buffer-overflow":
		return stackBufferOverflow
	case "use-of-uninitialized-value":
		return uninitialisedValue
	case "FPE":
		return memcheck.DivisionFault
	case "SEGV", "BUS", "ILL", "ABRT", "TRAP", "stack-overflow":
		return world.SignalFinding
	case "detected memory leaks":
		return "memory-leak"
	}
	return strings.ReplaceAll(name, " ", "-")
}

func stackOf(report string) (stack []world.StackFrame) {
	parsed, err := backtrace.Parse(report, "")
	if err != nil {
		return nil
	}
	for _, f := range parsed.Frames {
		place := cmp.Or(f.Function, fmt.Sprintf("%s+%#x", f.Module, f.Address))
		stack = append(stack, world.StackFrame{Place: place, Function: f.Function, File: f.File, Line: f.Line})
	}
	return stack
}
