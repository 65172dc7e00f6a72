package backtrace

import (
	"regexp"
	"slices"
	"strings"
	"syscall"
)

var (
	valgrindMargin = regexp.MustCompile(`^.*?==[\d:. ]+==\s*`)
	valgrindFrame  = regexp.MustCompile(`^(at|by) 0x([[:xdigit:]]+): (.*?)(?: \((?:in ([^()]+)|([^()]+):(\d+))\))?$`)
	valgrindSignal = regexp.MustCompile(`^Process terminating with default action of signal (\d+)`)
	valgrindError  = regexp.MustCompile(`^(?:Invalid (?:read|write|free)|Conditional jump|Use of uninit|Syscall param|Mismatched free|Source and destination|` +
		`Argument '|Jump to the invalid|Possible data race|[\d,]+ (?:\(.*\) )?bytes in [\d,]+ blocks are)`)
	valgrindBlock = regexp.MustCompile(`^Address 0x\w+ is ([\d,]+) bytes (\w+) an? (?:\w+ )?block of size [\d,]+ (alloc'd|free'd|in arena)`)
)

// parseValgrind returns the first heap error, or else the fatal signal, or else the first error.
func parseValgrind(lines []string) *Report {
	var reports []*Report
	open, overflows := new(Report), false
	for _, line := range lines {
		line = line[len(valgrindMargin.FindString(line)):]
		overflows = overflows || strings.HasPrefix(line, "Stack overflow in thread")
		if match := valgrindFrame.FindStringSubmatch(line); match != nil {
			if match[1] == "at" {
				if len(open.Frames) > 0 {
					open = new(Report) // where a block was allocated, say
				}
				reports = append(reports, open)
			}
			open.add(readValgrindFrame(match, open))
		} else if signal := valgrindSignal.FindStringSubmatch(line); signal != nil {
			open = new(Report)
			open.stopBy(signal[1])
		} else if valgrindError.MatchString(line) {
			open = &Report{Event: OtherFault, Error: line}
			open.Access = Access{Reads: strings.HasPrefix(line, "Invalid read"), Writes: strings.HasPrefix(line, "Invalid write")}
			if strings.HasPrefix(line, "Invalid free") {
				open.Event = InvalidFree
			}
		} else if block := valgrindBlock.FindStringSubmatch(line); block != nil {
			open.noteBlock(block[1] == "0" && block[2] == "inside", block[3] == "free'd")
		}
	}
	if len(reports) == 0 {
		return nil
	}
	rank := map[Event]int{HeapOverflow: 3, UseAfterFree: 3, DoubleFree: 3, InvalidFree: 3, Killed: 2, OtherFault: 1}
	r := slices.MaxFunc(reports, func(a, b *Report) int { return rank[a.Event] - rank[b.Event] })
	if r.Signal == int(syscall.SIGSEGV) {
		if r.Event = StrayAccess; overflows {
			r.Event = StackOverflow
		}
	}
	// Callers are given by an address inside the call, one less than it returns to.
	for i := 1; i < len(r.Frames); i++ {
		if r.Frames[i].Address != 0 {
			r.Frames[i].Address++
		}
	}
	return r
}

func readValgrindFrame(match []string, r *Report) Frame {
	f := Frame{Number: len(r.Frames), Address: hex(match[2]), Module: match[4], File: match[5], Line: decimal(match[6])}
	switch match[3] {
	case "???":
	case "(below main)":
		f.Function = "__libc_start_main"
	default:
		f.Function = withoutVersion(match[3])
	}
	return f
}

// noteBlock takes in the heap block that an error's address is at.
func (r *Report) noteBlock(atStart, isFreed bool) {
	switch {
	case r.Event == InvalidFree:
		if atStart && isFreed {
			r.Event = DoubleFree
		}
	case !r.Access.Reads && !r.Access.Writes && !strings.Contains(r.Error, "unaddressable"):
	case isFreed:
		r.Event = UseAfterFree
	default:
		r.Event = HeapOverflow
	}
}
