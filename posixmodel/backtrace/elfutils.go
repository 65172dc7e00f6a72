package backtrace

import (
	"regexp"
	"strings"
)

var (
	elfutilsFrame   = regexp.MustCompile(`^0x([[:xdigit:]]{16})(?: - 1)?(?:\s+(.*))?$`)
	elfutilsSource  = regexp.MustCompile(`^([^#]+?):(\d+)(?::\d+)?$`)
	elfutilsBuildID = regexp.MustCompile(`^\[([[:xdigit:]]+)\]@0x`)
	systemdModule   = regexp.MustCompile(`^(.*) \(([^()]+?)(?: \+ 0x[[:xdigit:]]+)?\)$`)
	systemdSignal   = regexp.MustCompile(`(?:^Signal: (\d+) \(|(?:code=dumped, status=|terminated abnormally with signal )(\d+)/)`)
	systemdHeading  = regexp.MustCompile(`Stack trace of thread \d+|of user \d+ dumped core`)
)

// parseElfutils reads eu-stack's output, and systemd's, which comes from the same library. The faulting thread is the first.
func parseElfutils(lines []string) *Report {
	const systemdsMostFrames = 64
	r := new(Report)
	heading, _ := firstMatch(lines, systemdHeading)
	for _, line := range lines {
		n, text, isFrame := cutNumber(line)
		if !isFrame {
			r.noteElfutilsDetail(line)
			continue
		}
		if len(r.Frames) > 0 && n <= r.Frames[len(r.Frames)-1].Number {
			break
		}
		if f, ok := readElfutilsFrame(text, heading >= 0); ok {
			f.Number = n
			r.add(f)
		} else if len(r.Frames) == 0 && heading < 0 && strings.HasPrefix(text, "0x") {
			return nil
		}
	}
	if _, signal := firstMatch(lines, systemdSignal); signal != nil {
		r.stopBy(signal[1] + signal[2])
	} else if heading >= 0 {
		r.Event = Killed
	}
	r.IsCut = r.IsCut || heading >= 0 && len(r.Frames) >= systemdsMostFrames
	r.markTrampoline()
	return r
}

// readElfutilsFrame reads "0xADDRESS [FUNCTION][ - MODULE]", or "0xADDRESS FUNCTION (MODULE + 0xOFFSET)".
func readElfutilsFrame(text string, isSystemds bool) (f Frame, ok bool) {
	match := elfutilsFrame.FindStringSubmatch(text)
	if match == nil || match[2] == "in" || strings.HasPrefix(match[2], "in ") {
		return f, false
	}
	f.Address = hex(match[1])
	if module := systemdModule.FindStringSubmatch(match[2]); module != nil && (isSystemds || strings.Contains(text, " + 0x")) {
		f.Function, f.Module = module[1], module[2]
	} else {
		f.Function, f.Module, _ = strings.Cut(" "+match[2], " - ")
	}
	if f.Function = withoutVersion(strings.TrimSpace(f.Function)); f.Function == "n/a" {
		f.Function = ""
	}
	return f, true
}

func (r *Report) noteElfutilsDetail(line string) {
	r.IsCut = r.IsCut || strings.Contains(line, "shown max number of frames")
	if len(r.Frames) == 0 {
		return
	}
	last := &r.Frames[len(r.Frames)-1]
	if id := elfutilsBuildID.FindStringSubmatch(line); id != nil {
		last.BuildID = id[1]
	} else if source := elfutilsSource.FindStringSubmatch(line); source != nil && last.Line == 0 && strings.Contains(source[1], ".") {
		last.File, last.Line = source[1], decimal(source[2])
	}
}
