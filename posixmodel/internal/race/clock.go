// Package race finds accesses to shared things that nothing puts in order.
//
// If a run has none, and what orders its tasks does not itself depend on timing, then
// every schedule takes each task the same way.
package race

import "slices"

// A Task is a thread of control. Tasks are numbered from zero.
type Task int32

// A Clock is a vector clock: for each task, the latest of its times that is sure to lie in the past. It is immutable.
type Clock []uint32

// Time returns the clock's entry for a task.
func (c Clock) Time(t Task) uint32 {
	if int(t) >= len(c) {
		return 0
	}
	return c[t]
}

// Tick returns the clock with a task's time moved on.
func (c Clock) Tick(t Task) Clock {
	next := make(Clock, max(len(c), int(t)+1))
	copy(next, c)
	next[t]++
	return next
}

// Join returns the earliest clock that covers both.
func (c Clock) Join(other Clock) Clock {
	if len(c) < len(other) {
		c, other = other, c
	}
	joined := slices.Clone(c)
	for t, time := range other {
		joined[t] = max(joined[t], time)
	}
	return joined
}

// Covers reports whether all that lies in the past of other lies in the past of c.
func (c Clock) Covers(other Clock) bool {
	for t, time := range other {
		if time > c.Time(Task(t)) {
			return false
		}
	}
	return true
}
