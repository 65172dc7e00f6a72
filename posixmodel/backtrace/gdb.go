package backtrace

import (
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/world"
)

var (
	gdbSignal    = regexp.MustCompile(`(?:Program|Thread ([\d.]+).*?) (?:received|terminated with) signal (SIG\w+|\d+)`)
	gdbBreak     = regexp.MustCompile(`^(?:Thread ([\d.]+) .* hit )?(?:Breakpoint|Temporary breakpoint|Catchpoint) [\d.]+(?:,| \()|^(?:Hardware (?:\S+ )*)?[Ww]atchpoint \d+: `)
	gdbCurrent   = regexp.MustCompile(`^\[Current thread is ([\d.]+)`)
	gdbThread    = regexp.MustCompile(`^Thread ([\d.]+) \(.*:$`)
	gdbAddress   = regexp.MustCompile(`^0x([[:xdigit:]]+) in\s+`)
	gdbArguments = regexp.MustCompile(` \((?:\)(?: |$)|\.\.\.\)|\s*[\w@.#~$]+=)`)
	gdbPlace     = regexp.MustCompile(`^.*\) (?:at (.+?):(\d+)(?:\s.*)?|from (\S.*))$`)
	gdbLiteral   = regexp.MustCompile(`"(?:\\.|[^"\\])*"|'(?:\\.[0-7]*|[^'\\])'`)
)

// A listing is one run of frames, with what gdb had said by then.
type listing struct {
	Report
	thread  string // from the heading that "thread apply" gives it
	stopped string // the thread that had stopped the program, if gdb named it
}

func parseGDB(lines []string) *Report {
	var listings []*listing
	var next listing
	var open *listing
	for i, line := range lines {
		n, text, ok := cutNumber(line)
		if !ok {
			if next.note(line) {
				open = nil
			} else if open != nil && strings.HasPrefix(line, "(More stack frames follow") {
				open.IsCut = true
			}
			continue
		}
		f, ok := readGDBFrame(unwrap(text, lines[i+1:]))
		if !ok {
			continue
		}
		if f.Number = n; open == nil || n <= open.Frames[len(open.Frames)-1].Number {
			open = new(next)
			listings, next.thread = append(listings, open), ""
		}
		open.Frames = append(open.Frames, f)
	}
	if len(listings) == 0 {
		return nil
	}
	return &slices.MaxFunc(listings, func(a, b *listing) int { return slices.Compare(a.rank(), b.rank()) }).Report
}

// note takes in a line that is no frame, and reports whether it ends a listing.
func (l *listing) note(line string) bool {
	if match := gdbSignal.FindStringSubmatch(line); match != nil {
		l.stopped = match[1]
		l.stopBy(match[2])
	} else if match := gdbBreak.FindStringSubmatch(line); match != nil {
		l.stopped, l.Event, l.Signal = match[1], Stopped, 0
	} else if match := gdbCurrent.FindStringSubmatch(line); match != nil {
		l.stopped = match[1]
	} else if match := gdbThread.FindStringSubmatch(line); match != nil {
		l.thread = match[1]
	} else {
		return false
	}
	return true
}

// stopBy takes in a signal. One that comes from outside, as when a user interrupts a hang, is no fault.
func (r *Report) stopBy(name string) {
	signal, ok := world.SignalNumber(name)
	if !ok {
		signal = decimal(name)
	}
	switch syscall.Signal(signal) {
	case syscall.SIGSEGV, syscall.SIGABRT, syscall.SIGFPE, syscall.SIGILL, syscall.SIGBUS, syscall.SIGTRAP, syscall.SIGSYS:
		r.Event, r.Signal = Killed, signal
	default:
		r.Event, r.Signal = Stopped, 0
	}
}

// rank orders listings by how likely each is to be the whole stack of the thread at fault.
func (l *listing) rank() []int {
	aborts := slices.ContainsFunc(l.Frames, func(f Frame) bool { return f.IsTrampoline || isAbort(f) })
	isStopped := l.thread == "" && len(l.Frames) > 1 || l.thread != "" && l.thread == l.stopped
	var rank []int
	for _, holds := range []bool{l.Signal != 0, l.Frames[0].Number == 0, isStopped, aborts, l.thread == "1" && l.stopped == ""} {
		if rank = append(rank, 0); holds {
			rank[len(rank)-1] = 1
		}
	}
	return append(rank, len(l.Frames))
}

// unwrap joins a frame's text with the lines that continue it, but not with those of local variables.
func unwrap(text string, following []string) string {
	const mostLines, longest = 64, 64 << 10
	for _, line := range following[:min(len(following), mostLines)] {
		if number.MatchString(line) || strings.HasPrefix(text, "<") || len(text) > longest {
			break
		}
		bare := gdbLiteral.ReplaceAllString(text, "")
		isOpen := !gdbArguments.MatchString(text) || strings.Count(bare, "(") > strings.Count(bare, ")") && !gdbPlace.MatchString(bare)
		awaitsPath := strings.HasSuffix(text, ") at") || strings.HasSuffix(text, ") from")
		word, rest, _ := strings.Cut(line, " ")
		isPlace := strings.HasSuffix(text, ")") && (word == "at" || word == "from") && !strings.HasPrefix(rest, "= ")
		if !isOpen && !awaitsPath && !isPlace {
			break
		}
		text += " " + line
	}
	return text
}

// readGDBFrame reads "[0xADDRESS in ]FUNCTION (ARGUMENTS)[ at FILE:LINE| from MODULE]".
func readGDBFrame(text string) (f Frame, ok bool) {
	if strings.HasPrefix(text, "<signal handler called>") {
		return Frame{IsTrampoline: true}, true
	}
	if match := gdbAddress.FindStringSubmatch(text); match != nil {
		f.Address, text = hex(match[1]), text[len(match[0]):]
	}
	at := gdbArguments.FindStringIndex(" " + text)
	if at == nil {
		return f, false
	}
	if name := strings.TrimSpace(text[:at[0]]); strings.Trim(name, "?") != "" {
		f.Function = name
	}
	if match := gdbPlace.FindStringSubmatch(gdbLiteral.ReplaceAllString(text[at[0]:], "")); match != nil {
		f.File, f.Line, f.Module = match[1], decimal(match[2]), match[3]
	} else if _, module, found := strings.Cut(text[at[0]:], "() at "); found {
		f.Module = module // as some versions name a library
	}
	return f, true
}
