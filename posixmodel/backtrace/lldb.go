package backtrace

import (
	"regexp"
	"strings"
	"syscall"
)

var (
	lldbThread  = regexp.MustCompile(`^(\* )?thread #\d+(?:.*stop reason = (?:signal (SIG\w+)|(\w)))?`)
	lldbAddress = regexp.MustCompile(`fault address[:=] ?0x([[:xdigit:]]+)`)
	lldbFrame   = regexp.MustCompile("^(?:\\* )?frame #(\\d{1,9}): 0x([[:xdigit:]]+)(?: ([^`]+)`(.*))?")
	lldbSource  = regexp.MustCompile(`^(.*) at ([^()]+?):(\d+)(?::\d+)?(?:\s[^()]*)?$`)
	lldbRest    = regexp.MustCompile(`\(\w+=.*| \+ \d+(?:\s.*)?$| \[\w+\]$`) // the arguments, the offset or a remark
)

// parseLLDB returns the longest listing of the thread that stopped.
func parseLLDB(lines []string) *Report {
	var best, open *Report
	var heading Report
	wasInlined := false
	for _, line := range lines {
		if thread := lldbThread.FindStringSubmatch(line); thread != nil {
			heading, open = readLLDBStop(thread, line), nil
		}
		match := lldbFrame.FindStringSubmatch(line)
		if match == nil {
			continue
		}
		f := readLLDBFrame(match)
		if open == nil || f.Number <= open.Frames[len(open.Frames)-1].Number {
			open = new(heading)
		} else if wasInlined {
			f.Address = 0 // it is where the inlined code starts
		}
		open.Frames, wasInlined = append(open.Frames, f), strings.Contains(line, "[inlined]")
		if best == nil || best.Signal == 0 && open.Signal != 0 || open.Event == best.Event && len(best.Frames) == 1 {
			best = open
		}
	}
	if best != nil {
		best.markTrampoline()
	}
	return best
}

func readLLDBStop(thread []string, line string) (r Report) {
	if thread[2]+thread[3] != "" {
		r.stopBy(thread[2])
	}
	const lowestStack = 0x7000_0000_0000
	if at := lldbAddress.FindStringSubmatch(line); at != nil && r.Signal == int(syscall.SIGSEGV) && hex(at[1]) < lowestStack {
		r.Event = StrayAccess
	}
	return r
}

// readLLDBFrame reads "MODULE`[CALLER [inlined] ]FUNCTION[(ARGUMENTS)][ + OFFSET][ at FILE:LINE]".
func readLLDBFrame(match []string) Frame {
	f, text := Frame{Number: decimal(match[1]), Address: hex(match[2]), Module: match[3]}, match[4]
	if source := lldbSource.FindStringSubmatch(text); source != nil {
		text, f.File, f.Line = source[1], source[2], decimal(source[3])
	}
	if _, callee, isInlined := strings.Cut(text, " [inlined] "); isInlined {
		text = callee
	}
	if text = lldbRest.ReplaceAllString(text, ""); !strings.HasPrefix(text, "___lldb_unnamed") {
		f.Function = withoutVersion(text)
	}
	return f
}
