package backtrace

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// shellsWords are what a shell or a handler prints of a death.
var shellsWords = regexp.MustCompile(`(?:^|\d +|: )(Segmentation fault|Floating point exception|Illegal instruction|Bus error|Aborted)(?: +\(core dumped\).*)?$`)

// inferEvent finds the death in a bare stack that shows one.
func (r *Report) inferEvent(lines []string) {
	if r.Event != Unstated || slices.ContainsFunc(r.Frames, func(f Frame) bool { return f.IsTrampoline }) {
		return
	}
	if slices.ContainsFunc(r.Frames, isAbort) {
		r.Event, r.Signal = Killed, int(syscall.SIGABRT)
	} else if _, words := firstMatch(lines, shellsWords); words != nil && r.Frames[0].Number == 0 {
		r.Event = Killed
	}
}

func isAbort(f Frame) bool { return strings.TrimPrefix(f.Function, "__GI_") == "abort" }

// add appends a frame of a tool that repeats an address for all that is inlined at it.
func (r *Report) add(f Frame) {
	for _, inner := range slices.Backward(r.Frames[max(0, len(r.Frames)-mostInlined):]) {
		if inner.Address != 0 {
			if inner.Address == f.Address && inner.Function != f.Function {
				f.Address = 0
			}
			break
		}
	}
	r.Frames = append(r.Frames, f)
}

const mostInlined = 64

// markTrampoline finds the way back from a signal handler for tools that do not. It has no name in a stripped C library,
// but is aligned as a function is, and the handler's frames are all that come before it.
func (r *Report) markTrampoline() {
	const alignment = 16
	inLibrary := func(f Frame) bool {
		name := path.Base(f.Module)
		return strings.HasPrefix(name, "libc.so") || strings.HasPrefix(name, "libc-") || strings.HasPrefix(name, "libpthread")
	}
	for i := 1; i+1 < len(r.Frames); i++ {
		f, next := &r.Frames[i], r.Frames[i+1]
		isNameless := slices.Contains([]string{"", "killpg", "__sigaction"}, f.Function)
		isStart := i+2 == len(r.Frames) || strings.HasPrefix(next.Function, "__libc_start")
		if f.Function == "__restore_rt" || inLibrary(*f) && isNameless && f.Address%alignment == 0 && !inLibrary(r.Frames[i-1]) && !isStart {
			*f = Frame{Number: f.Number, IsTrampoline: true}
		}
	}
}

// withoutVersion cuts a symbol's version, as in "memcpy@@GLIBC_2.14".
func withoutVersion(name string) string {
	name, _, _ = strings.Cut(name, "@")
	return name
}
