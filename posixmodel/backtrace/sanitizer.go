package backtrace

import (
	"regexp"
	"slices"
	"strings"
)

var (
	sanitizerFrame  = regexp.MustCompile(`^0x([[:xdigit:]]+)\s*(.*?)(?:\s*\(BuildId: ([[:xdigit:]]+)\))?$`)
	sanitizerModule = regexp.MustCompile(`(?:^|\s)\(([^()]+)\+0x([[:xdigit:]]+)\)$`)
	sanitizerSource = regexp.MustCompile(`^(.*?):(\d+)(?::\d+)?(?:\s[^:]*)?$`)
	raceFrame       = regexp.MustCompile(`^(.+) (\S+?):(\d+)(?::\d+)? \(\S+\+0x[[:xdigit:]]+\)`) // of ThreadSanitizer
	gdbEnding       = regexp.MustCompile(`(?:\) (?:at|from) \S| \(\)$| \(\w+=)`)
)

// parseSanitizer returns the first stack of the first error, or nil. Later ones say where memory was allocated.
func parseSanitizer(lines []string) *Report {
	r := new(Report)
	heading, _ := findSanitizerHeading(lines)
	for i := heading + 1; i < len(lines); i++ {
		n, text, ok := cutNumber(lines[i])
		if !ok {
			if sanitizerHeading.MatchString(lines[i]) {
				break
			}
			continue
		}
		if len(r.Frames) > 0 && n <= r.Frames[len(r.Frames)-1].Number {
			break
		}
		if (heading < 0 || len(r.Frames) == 0 && !strings.Contains(text, "+0x")) && gdbEnding.MatchString(text) {
			return nil
		}
		f, ok := readSanitizerFrame(text)
		if f.Line == 0 && f.Module == "" && i+1 < len(lines) && !strings.HasPrefix(lines[i+1], "#") {
			if whole, _ := readSanitizerFrame(text + " " + lines[i+1]); whole.Line > 0 && !strings.HasPrefix(lines[i+1], "SUMMARY") || whole.Module != "" {
				f = whole // the line was wrapped
			}
		}
		if !ok {
			continue
		}
		// The sanitizer prints an address inside each call, one less than it returns to.
		if f.Number = n; n > 0 && f.Address != 0 {
			f.Address++
		}
		r.Frames = append(r.Frames, f)
	}
	if !slices.ContainsFunc(r.Frames, func(f Frame) bool { return heading >= 0 || f.Line > 0 && f.Function != "" || f.Relative }) {
		return nil
	}
	return r
}

// readSanitizerFrame reads "0xADDRESS [in FUNCTION] FILE:LINE[:COLUMN]", or the same with "(MODULE+0xOFFSET)".
func readSanitizerFrame(text string) (f Frame, ok bool) {
	if race := raceFrame.FindStringSubmatch(text); race != nil && !strings.HasPrefix(text, "0x") {
		return Frame{Function: race[1], File: race[2], Line: decimal(race[3])}, true
	}
	match := sanitizerFrame.FindStringSubmatch(text)
	if match == nil {
		return f, false
	}
	f.Address, text, f.BuildID = hex(match[1]), match[2], match[3]
	if module := sanitizerModule.FindStringSubmatch(text); module != nil {
		f.Module, f.Address, f.Relative = module[1], hex(module[2]), true
		text = strings.TrimSuffix(text, module[0])
	} else if source := sanitizerSource.FindStringSubmatch(text); source != nil {
		text, f.File = cutPath(source[1])
		f.Line = decimal(source[2])
	} else if name, file := cutPath(text); strings.Contains(file, ".") && strings.HasPrefix(name, "in ") {
		text, f.File = name, file
	}
	if name, named := strings.CutPrefix(text, "in "); named {
		f.Function = strings.TrimSpace(name)
	}
	return f, true
}

// cutPath splits off the path at the end of a text. Both may hold spaces, but no name has one before a slash.
func cutPath(text string) (before, path string) {
	i := strings.Index(text, " /")
	if i < 0 {
		i = strings.LastIndexByte(text, ' ')
	}
	return text[:max(i, 0)], text[i+1:]
}
