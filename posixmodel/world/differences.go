package world

import (
	"bytes"
	"fmt"
	"slices"
	"syscall"
)

// String describes the outcome in a few words, as "exit status 1".
func (o Outcome) String() string {
	switch o.Kind {
	case Exited:
		return fmt.Sprintf("exit status %d", o.Status)
	case Signalled:
		return "signal " + o.Signal
	case MemoryError:
		return "a memory error"
	case Idle:
		return "a wait for the next peer"
	case TimedOut:
		return "a time-out"
	}
	return fmt.Sprintf("outcome %q", string(o.Kind))
}

// Native returns the outcome as the real CPU has it, which notices no memory error.
func (o Outcome) Native() Outcome {
	if o.Kind == MemoryError {
		if o.Kind = Exited; o.Signal != "" {
			o.Kind = Signalled
		} else if o.GoesIdle {
			o.Kind, o.GoesIdle = Idle, false
		}
	}
	return o
}

// WithNative is like String, but says too how the real CPU goes on from a memory error.
func (o Outcome) WithNative() string {
	if o.Kind == MemoryError {
		return fmt.Sprintf("%s, then %s", o, o.Native())
	}
	return o.String()
}

// Differences says in plain words how got differs from want. Stacks are ignored, and
// the bytes of the runs are quoted, so the text is safe to print.
//
// A run that timed out is only the start of a run. Its output is compared as far as it
// goes, and its files not at all. It agrees with any run that waited long. A run with a
// memory error is compared by its native end, unless it may have read random bytes.
//
// If want consulted a source that does not repeat, the bytes of the outputs and of files may
// differ. How the runs ended may not, nor the files' number, types and modes. But a race can change anything.
func Differences(want, got Result) []string {
	if want.Consulted&Schedule != 0 {
		return nil
	}
	var found []string
	outwaited := want.Outwaits(got)
	endsAnyhow := want.Outcome.Kind == MemoryError && want.Consulted&Randomness != 0
	want.Outcome = want.Outcome.Native()
	if !endsAnyhow && !outwaited && want.Outcome.String() != got.Outcome.String() {
		found = append(found, fmt.Sprintf("ended with %v, not %v", got.Outcome, want.Outcome))
	}
	wantStopped := want.Outcome.Kind == TimedOut || endsAnyhow
	gotStopped := outwaited || wantStopped && got.Outcome.Kind == TimedOut
	repeats := want.Consulted == 0
	for i, name := range [...]string{"standard output", "standard error", "what it sent"} {
		want, got := *want.Outputs()[i], *got.Outputs()[i]
		if !repeats || wantStopped && bytes.HasPrefix(got, want) || gotStopped && bytes.HasPrefix(want, got) {
			continue
		}
		found = append(found, dataDifference(name, want, got)...)
	}
	found = append(found, locationsOnlyIn(want.Reached, got.Reached, "did not reach")...)
	if !wantStopped && !outwaited {
		found = append(found, locationsOnlyIn(got.Reached, want.Reached, "also reached")...)
		found = append(found, fileDifferences(want, got.Files)...)
	}
	return found
}

func dataDifference(name string, want, got []byte) []string {
	if bytes.Equal(want, got) {
		return nil
	}
	at := 0
	for at < len(want) && at < len(got) && want[at] == got[at] {
		at++
	}
	const before, after = 16, 32
	excerpt := func(data []byte) string {
		start, end := max(at-before, 0), min(at+after, len(data))
		text := fmt.Sprintf("%+q", data[start:end])
		if start > 0 {
			text = "..." + text
		}
		if end < len(data) {
			text += "..."
		}
		return text
	}
	return []string{fmt.Sprintf("%s differs at byte %d: %s, not %s", name, at, excerpt(got), excerpt(want))}
}

func locationsOnlyIn(these, others []Location, verb string) []string {
	var found []string
	isOther := make(map[Location]bool, len(others))
	for _, l := range others {
		isOther[l] = true
	}
	for _, l := range these {
		if !isOther[l] {
			found = append(found, fmt.Sprintf("%s %#x in %+q", verb, l.Address, l.Module))
		}
	}
	return found
}

func fileDifferences(want Result, got []File) []string {
	unmatched := make(map[string]File, len(got))
	for _, f := range got {
		unmatched[f.Path] = f
	}
	var found, extras []string
	var missing []File
	for _, w := range want.Files {
		g, present := unmatched[w.Path]
		delete(unmatched, w.Path)
		name := fmt.Sprintf("%s %+q", w.TypeName(), w.Path)
		switch {
		case !present:
			missing = append(missing, w)
		case g.Type() != w.Type():
			found = append(found, fmt.Sprintf("%+q is a %s, not a %s", w.Path, g.TypeName(), w.TypeName()))
		default:
			if g.Mode != w.Mode && w.Type() != syscall.S_IFLNK {
				found = append(found, fmt.Sprintf("%s has mode %04o, not %04o", name, g.Permissions(), w.Permissions()))
			}
			if want.Consulted == 0 {
				found = append(found, dataDifference(name, w.Data, g.Data)...)
			}
		}
	}
	for _, g := range got {
		if _, extra := unmatched[g.Path]; !extra {
			continue
		}
		// Temporary files have random names, of a fixed length.
		twin := slices.IndexFunc(missing, func(w File) bool { return w.Mode == g.Mode && len(w.Path) == len(g.Path) })
		if twin >= 0 && want.Consulted&(Randomness|Clock) != 0 {
			missing = slices.Delete(missing, twin, twin+1)
		} else {
			extras = append(extras, fmt.Sprintf("%s %+q should not exist", g.TypeName(), g.Path))
		}
	}
	for _, w := range missing {
		found = append(found, fmt.Sprintf("%s %+q is missing", w.TypeName(), w.Path))
	}
	return append(found, extras...)
}
