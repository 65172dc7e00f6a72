package chopped

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/search/internal/chopped/modref"
)

// Fill implements machine.Deferrer. It copies words where it can, which keeps expressions whole.
func (ch *chopper) Fill(m *machine.Machine, addr, size uint64) {
	mem, r, end := m.Memory(), recordOf(m.State()), addr+size
	isStale := func(at uint64) bool {
		return mem.IsWatched(at, 1) && (r.recovery == nil || at-r.recovery.call.frame.SP >= wordSize)
	}
	for at := addr; at < end; {
		if !isStale(at) {
			at++
			continue
		}
		source, until := ch.sourceOf(m, &r, at, runEnd(at, min(at+wordSize, end), isStale), end)
		if source != nil {
			if value, ok := ch.read(m, source).Load(at, until-at); ok {
				mem.Store(at, until-at, value)
			}
		}
		mem.Watch(at, until-at, false)
		at = until
	}
}

// runEnd returns the first address below limit of which a test says something else than of start, or limit.
func runEnd(start, limit uint64, test func(addr uint64) bool) uint64 {
	first, end := test(start), start+1
	for end < limit && test(end) == first {
		end++
	}
	return end
}

// sourceOf returns the result that holds the first watched bytes from at up to until, or nil if memory does, and where
// those bytes end. It asks the latest call that may have written them. If that leaves them watched, an earlier one is asked.
// A recovery is for all of the access, which ends at end.
func (ch *chopper) sourceOf(m *machine.Machine, r *record, at, until, end uint64) (*result, uint64) {
	const workPerCall, workPerResult = 4, 40
	for c := r.latest; c != nil; c = c.previous {
		m.Spend(workPerCall)
		if !c.mayWriteAny(at, until-at) {
			continue
		}
		if until = runEnd(at, until, c.mayWrite); !c.mayWrite(at) {
			continue
		}
		m.Spend(workPerResult)
		found := r.calls[c.id].resultFor(modref.Location{Memory: modref.Range{Start: at, End: until}})
		if found == nil {
			found = ch.resultOf(m, c, modref.Location{Memory: modref.Range{Start: at, End: runEnd(at, end, c.mayWrite)}})
		}
		if found.wanted != nil {
			until = min(until, found.wanted.Memory.End)
		}
		after := ch.read(m, found)
		block, isInBlock := memcheck.BlockAround(after, at)
		if isInBlock && !block.IsLive() {
			noteFreed(m, block)
		}
		// A recovery that never came upon another call's block knows nothing of it.
		if !isInBlock && isInArenas(at) {
			continue
		}
		isWatched := func(addr uint64) bool { return after.IsWatched(addr, 1) }
		if until = runEnd(at, until, isWatched); !isWatched(at) {
			return found, until
		}
	}
	return nil, until
}

func (c *call) mayWrite(addr uint64) bool { return c.mayWriteAny(addr, 1) }

func (c *call) mayWriteAny(addr, size uint64) bool {
	return c.effects.Writes.Meets(addr, size) || addr-arenaOf(c).Start < arenaSize
}

// read returns an MMU on the memory of a result, until the next call.
func (ch *chopper) read(m *machine.Machine, r *result) *memory.MMU {
	if ch.reader == nil {
		ch.reader = m.Memory().Another()
	}
	ch.reader.Resume(r.space)
	return ch.reader
}
