package chop

import (
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/memcheck"
	"github.com/binexec/binexec/internal/memory"
	"github.com/binexec/binexec/internal/modref"
)

// Fill implements machine.Deferrer. It copies words where it can, which keeps expressions whole.
func (ch *chopper) Fill(m *machine.Machine, addr, size uint64) {
	const workPerWord = 30
	mem, r, end := m.Memory(), recordOf(m.State()), addr+size
	isStale := func(at uint64) bool {
		return mem.IsWatched(at, 1) && (r.recovery == nil || at-r.recovery.call.frame.SP >= wordSize)
	}
	for at := addr; at < end; at++ {
		if !isStale(at) {
			continue
		}
		source, count := ch.sourceOf(m, &r, at, end), uint64(1)
		for count < wordSize && at+count < end && isStale(at+count) && ch.sourceOf(m, &r, at+count, end) == source {
			count++
		}
		if source != nil {
			if value, ok := ch.read(m, source).Load(at, count); ok {
				mem.Store(at, count, value)
			}
		}
		mem.Watch(at, count, false)
		m.Spend(workPerWord)
		at += count - 1
	}
}

// sourceOf returns the result that holds the value of a watched byte, or nil if memory does.
// It asks the latest call that may have written the byte. If that leaves it watched, an earlier one is asked.
func (ch *chopper) sourceOf(m *machine.Machine, r *record, at, end uint64) *result {
	for c := r.latest; c != nil; c = c.previous {
		if !c.mayWrite(at) {
			continue
		}
		wanted := modref.Range{Start: at, End: at + 1}
		for wanted.End < end && c.mayWrite(wanted.End) {
			wanted.End++
		}
		found := ch.resultOf(m, c, modref.Location{Memory: wanted})
		after := ch.read(m, found)
		block, isInBlock := memcheck.BlockAround(after, at)
		if isInBlock && !block.IsLive() {
			noteFreed(m, block)
		}
		// A recovery that never came upon another call's block knows nothing of it.
		if !after.IsWatched(at, 1) && (isInBlock || !isInArenas(at)) {
			return found
		}
	}
	return nil
}

func (c *call) mayWrite(addr uint64) bool {
	return c.effects.Writes.Meets(addr, 1) || addr-arenaOf(c).Start < arenaSize
}

// read returns an MMU on the memory of a result, until the next call.
func (ch *chopper) read(m *machine.Machine, r *result) *memory.MMU {
	if ch.reader == nil {
		ch.reader = m.Memory().Another()
	}
	ch.reader.Resume(r.space)
	return ch.reader
}
