package linux

import (
	"slices"
	"time"

	"github.com/binexec/binexec/binexec/machine"
)

// IsUndisturbed reports whether no other thread and no timer will act, unless the running thread makes them.
func (k *Kernel) IsUndisturbed() bool {
	return k.nextEvent() >= forever && !slices.ContainsFunc(k.threads, k.canRun)
}

// Isolate takes away all that could disturb the running thread. The path is then no real one.
func (k *Kernel) Isolate() { k.threads, k.process.timers = nil, nil }

// PassTime acts as if the running thread had spun until something else happened.
func (k *Kernel) PassTime(m *machine.Machine) {
	if !slices.ContainsFunc(k.threads, k.canRun) {
		k.idle()
	}
	k.Preempt(m)
}

// Elapsed returns the time since the start, on the virtual clock.
func (k *Kernel) Elapsed() time.Duration { return time.Duration(k.elapsed) }

// Repeats reports whether nothing has happened since an earlier form of the kernel, but that
// instructions took their time: no output, no sleep, no look at the clock and no change to a file.
func (k *Kernel) Repeats(earlier *Kernel) bool {
	if k == earlier {
		return true
	}
	now := *k
	now.elapsed, now.fs.Now, now.glimpse = earlier.elapsed, earlier.fs.Now, earlier.glimpse
	return k.output == earlier.output && now.Alike(earlier, 0)
}

// Printed returns how much has gone to standard output and error.
func (k *Kernel) Printed() int { return k.output[0].length() + k.output[1].length() }

// Thread returns the id of the running thread.
func (k *Kernel) Thread() int { return k.thread.id }

// Leap moves the clock on.
func (k *Kernel) Leap(by time.Duration) { k.elapsed += int64(by) }

// MarksTime is weaker than Repeats: files and processes may have come and gone, and the clock may have been read.
// But nothing was printed, nobody slept, no key was read, no lasting thread but this one ran, and the open files are where they were.
func (k *Kernel) MarksTime(earlier *Kernel) bool {
	hasRun := func(t *thread) bool { return earlier.findThread(t.id) != nil && earlier.findThread(t.id) != t }
	isAsFar := func(now, then *openFile) bool {
		return (now == nil) == (then == nil) && (now == nil || now.offset == then.offset)
	}
	return k.output == earlier.output && k.peer.sent == earlier.peer.sent && k.idled == earlier.idled && k.inputs.taken == earlier.inputs.taken &&
		k.inputs.terminals == earlier.inputs.terminals && !slices.ContainsFunc(k.threads, hasRun) && slices.EqualFunc(k.open, earlier.open, isAsFar)
}
