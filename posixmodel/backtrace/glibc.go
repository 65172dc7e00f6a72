package backtrace

import "regexp"

// glibcFrame is "MODULE([SYMBOL]+OFFSET)[ADDRESS]", perhaps after a number that the program has put there.
var glibcFrame = regexp.MustCompile(`^(?:\[bt\]:? *)?(?:[#\[(]?\d+[\]):.]? +)?([^()\[\]]*?)(?:\(([^()]*?)(?:[+-]0x[[:xdigit:]]+|\+0)?\))? ?\[0x([[:xdigit:]]+)\]$`)

// parseGlibc reads the first output of backtrace_symbols. Its first frame is at the call of backtrace.
func parseGlibc(lines []string) *Report {
	r := new(Report)
	for _, line := range lines {
		if match := glibcFrame.FindStringSubmatch(line); match != nil {
			r.Frames = append(r.Frames, Frame{Number: len(r.Frames) + 1, Module: match[1], Function: match[2], Address: hex(match[3])})
		} else if len(r.Frames) > 1 {
			break
		} else {
			r.Frames = nil
		}
	}
	r.markTrampoline()
	return r
}
