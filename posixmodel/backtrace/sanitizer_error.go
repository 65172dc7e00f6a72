package backtrace

import (
	"regexp"
	"strings"
	"syscall"
)

var (
	sanitizerHeading = regexp.MustCompile(`(?:ERROR|WARNING): (\w+Sanitizer|libFuzzer):? (?:attempting )?(data race|deadly signal|detected memory leaks|[\w-]+)|` +
		`(?:^|\s)([^\s:]+):(\d+)(?::\d+)?: runtime error: (.*)`)
	sanitizerDirection = regexp.MustCompile(`^(READ|WRITE) of size`)
	sanitizerGlobal    = regexp.MustCompile(`is located (\d+) bytes (to the right of|after|to the left of|before|inside of) global variable '(.+?)' .* of size (\d+)`)
	sanitizerStack     = regexp.MustCompile(`is located in stack of thread .* at offset (\d+) in frame`)
	sanitizerLocal     = regexp.MustCompile(`^\[(\d+), (\d+)\) '(.+?)'.* <== Memory access at offset \d+ (?:partially )?(?:over|under)flows`)
	undefinedIndex     = regexp.MustCompile(`^index (-?\d+) out of bounds for type '[^\[]*\[(\d+)\]`)
	undefinedNull      = regexp.MustCompile(`^(?:load of|store to|member access within|member call on|reference binding to) null pointer|^null pointer passed`)
)

// findSanitizerHeading prefers an error that ends the run to the undefined behaviour that may come before it.
func findSanitizerHeading(lines []string) (int, []string) {
	for i, line := range lines {
		if match := sanitizerHeading.FindStringSubmatch(line); match != nil && match[1] != "" && match[1] != "LeakSanitizer" {
			return i, match
		}
	}
	return firstMatch(lines, sanitizerHeading)
}

// parseSanitizerHeading returns what the first error is, without its stack, or nil. UndefinedBehaviorSanitizer's has a line at least.
func parseSanitizerHeading(lines []string) *Report {
	at, match := findSanitizerHeading(lines)
	if at < 0 {
		return nil
	}
	if match[5] != "" {
		r := undefinedBehaviour(match[5])
		r.Frames = []Frame{{File: match[3], Line: decimal(match[4])}}
		return r
	}
	r, details := &Report{Event: OtherFault, Error: match[2]}, lines[at+1:]
	if end, _ := firstMatch(details, sanitizerHeading); end >= 0 {
		details = details[:end]
	}
	if _, direction := firstMatch(details, sanitizerDirection); direction != nil {
		r.Access = Access{Reads: direction[1] == "READ", Writes: direction[1] == "WRITE"}
	}
	switch r.Error {
	case "SEGV":
		r.Event, r.Signal = StrayAccess, int(syscall.SIGSEGV)
	case "stack-overflow":
		r.Event, r.Signal = StackOverflow, int(syscall.SIGSEGV)
	case "FPE", "ILL", "BUS", "ABRT", "TRAP":
		r.stopBy("SIG" + r.Error)
	case "deadly signal":
		r.Event = Killed
	case "heap-buffer-overflow":
		r.Event = HeapOverflow
	case "heap-use-after-free":
		r.Event = UseAfterFree
	case "double-free":
		r.Event = DoubleFree
	case "free", "bad-free":
		r.Event = InvalidFree
	case "global-buffer-overflow":
		r.noteGlobal(details)
	case "stack-buffer-overflow", "stack-buffer-underflow":
		r.noteLocal(details)
	}
	return r
}

// noteGlobal takes the nearest of the variables that lie around the address.
func (r *Report) noteGlobal(lines []string) {
	least := 0
	for _, line := range lines {
		match := sanitizerGlobal.FindStringSubmatch(line)
		if match == nil || r.Event == VariableOverflow && decimal(match[1]) >= least {
			continue
		}
		least, r.Event, r.Access.Variable = decimal(match[1]), VariableOverflow, match[3]
		switch size := decimal(match[4]); match[2] {
		case "to the left of", "before":
			r.Access.Offset = int64(-least)
		case "inside of":
			r.Access.Offset = int64(size)
		default:
			r.Access.Offset = int64(size + least)
		}
	}
}

func (r *Report) noteLocal(lines []string) {
	at, address := firstMatch(lines, sanitizerStack)
	_, local := firstMatch(lines, sanitizerLocal)
	if at < 0 || local == nil || at+1 == len(lines) {
		return
	}
	_, text, _ := cutNumber(lines[at+1])
	owner, _ := readSanitizerFrame(text)
	offset, size := decimal(address[1])-decimal(local[1]), decimal(local[2])-decimal(local[1])
	if offset >= 0 {
		offset = max(offset, size) // the access may start inside
	}
	r.Event, r.Access.Variable, r.Access.Offset = VariableOverflow, local[3], int64(offset)
	if r.Access.Owner = owner.Function; owner.Function == "" {
		r.Event = OtherFault
	}
}

func undefinedBehaviour(message string) *Report {
	r := &Report{Event: OtherFault, Error: message}
	switch index := undefinedIndex.FindStringSubmatch(message); {
	case index != nil:
		r.Event, r.Access = BadIndex, Access{Index: int64(decimal(index[1])), Length: int64(decimal(index[2]))}
	case undefinedNull.MatchString(message):
		r.Event, r.Signal = Undefined, int(syscall.SIGSEGV)
	case strings.HasPrefix(message, "division by zero") || strings.HasPrefix(message, "division of"):
		r.Event, r.Signal = Undefined, int(syscall.SIGFPE)
	}
	return r
}
