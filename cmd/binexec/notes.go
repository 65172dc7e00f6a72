package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
)

// notes are remarks made while a progress line may be showing. They are safe for concurrent use.
type notes struct {
	out         io.Writer
	hasProgress bool

	mutex   sync.Mutex
	reasons map[string]int
}

func newNotes(out *os.File) *notes {
	return &notes{out: out, hasProgress: showsProgress(out), reasons: map[string]int{}}
}

func (n *notes) say(format string, args ...any) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.hasProgress {
		fmt.Fprint(n.out, eraseLine)
	}
	line(n.out, format, args...)
}

// log stands in for the progress line where there is none.
func (n *notes) log(progress string) {
	if !n.hasProgress {
		n.say("%s", progress)
	}
}

// passOver names only the first inputs of each reason, so that many of one kind hide no other.
func (n *notes) passOver(path, reason string) {
	n.mutex.Lock()
	n.reasons[reason]++
	count := n.reasons[reason]
	n.mutex.Unlock()
	if count <= mostListed {
		n.say("passed over: %s %s", path, reason)
	}
}

// sumUp counts the inputs that were not named. It comes after the last passOver.
func (n *notes) sumUp() {
	for _, reason := range slices.Sorted(maps.Keys(n.reasons)) {
		if more := n.reasons[reason] - mostListed; more > 0 {
			n.say("passed over: %d more, each of which %s", more, reason)
		}
	}
}
