package backtrace

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	colour = regexp.MustCompile(`\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\a\x1b]*(?:\a|\x1b\\)|\(B)`) // and a terminal's other codes
	// A margin is what mail and logs put before a line.
	margin = regexp.MustCompile(`^(?:[\s>|]|` + logTime + ` +[\w.-]+ [^\s:]+:(?:\s|$)|\[ *\d+\.\d+\] [\w.-]+ (?:kernel|[^\s:]+\[\d+\]):|\[[\d\s.:TZ+-]+\]|\d{4}-\d\d-\d\dT[\d:.]+Z|[\w.-]+[-_]\d+ +\|)*`)
	// frameStart finds a frame behind a margin of any other form.
	frameStart = regexp.MustCompile(`\s(?:#\d+\s+(?:0x|\S+ \(|<signal)|frame #\d+:|(?:at|by) 0x[[:xdigit:]]+: |\S+\(\S*\+0x[[:xdigit:]]+\) ?\[0x)`)
	pager      = regexp.MustCompile(`-+Type <(?:RET|return)>.*?--+c?`)
	number     = regexp.MustCompile(`^#(\d{1,9})\s+(\S.*)`)
)

// logTime is a time as syslog and journalctl print it, before the host and the sender.
const logTime = `(?:(?:\pL+\.? +\d+|\pL+ \d{4}-\d\d-\d\d) \d\d:\d\d:[\d.]+(?: [A-Z]{3,5}\b)??|\d{4}-\d\d-\d\dT[\d:.]+[+-][\d:]+)`

func cleanLines(text string) (lines []string) {
	if strings.Contains(text, "#012#") {
		text = strings.ReplaceAll(text, "#012", "\n") // as syslog writes a line's end
	}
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

// withoutUnknownMargins cuts what stands before each frame.
func withoutUnknownMargins(lines []string) (cut []string) {
	for _, line := range lines {
		if at := frameStart.FindStringIndex(line); at != nil {
			line = line[at[0]+1:]
		}
		cut = append(cut, line)
	}
	return cut
}

// firstMatch returns the first line that a pattern matches, with its groups, or -1.
func firstMatch(lines []string, pattern *regexp.Regexp) (int, []string) {
	for i, line := range lines {
		if match := pattern.FindStringSubmatch(line); match != nil {
			return i, match
		}
	}
	return -1, nil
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
