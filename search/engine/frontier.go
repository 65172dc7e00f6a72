package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/strategy"
)

// A frontier is all that a search has yet to explore, at one moment.
type frontier struct {
	// leading are the few states that are best taken up first.
	leading, rest, exact []machine.Record
	stored, storedExact  []chunk
}

const mostLeading = 1024

// pack returns the chunks of the frontier, the leading one first.
func (f *frontier) pack(d *spillStore) (chunks, exact []chunk, err error) {
	for _, records := range [][]machine.Record{f.leading, f.rest} {
		packed, err := d.pack(records)
		if err != nil {
			return nil, nil, err
		}
		chunks = append(chunks, packed...)
	}
	if exact, err = d.pack(f.exact); err != nil {
		return nil, nil, err
	}
	chunks, exact = append(chunks, f.stored...), append(exact, f.storedExact...)
	if err := d.file(chunks); err != nil {
		return nil, nil, err
	}
	return chunks, exact, d.file(exact)
}

// isSaveable reports whether an entry is a path that its log describes.
func (s *scheduler) isSaveable(e *strategy.Entry) bool {
	return e.Owner == nil && !s.search.Is(e.State, Unsaveable)
}

// frontier is called under the lock. A state that is running is as it was when its step began.
func (s *scheduler) frontier() *frontier {
	f := &frontier{stored: slices.Clone(s.spill.chunks), storedExact: slices.Clone(s.spill.exact), exact: recordsOf(s.exact.states)}
	var running []machine.Record
	isBusy := map[*strategy.Entry]bool{}
	for _, h := range s.batches {
		for _, j := range h.jobs {
			if isBusy[j.Entry] = true; j.isSaveable {
				running = append(running, j.start)
			}
		}
		running = append(running, h.records...)
	}
	free := s.ranked(func(e *strategy.Entry) bool { return !isBusy[e] && s.isSaveable(e) })
	f.rest = make([]machine.Record, 0, len(free))
	split(free, mostLeading, func(e *strategy.Entry, isAhead bool) {
		if isAhead {
			f.leading = append(f.leading, e.State.Record())
		} else {
			f.rest = append(f.rest, e.State.Record())
		}
	})
	f.leading, f.rest = append(f.leading, running...), slices.Concat(f.rest, s.spill.next, recordsOf(s.postponed))
	for _, l := range s.leases.out {
		f.rest = append(f.rest, l.records...)
	}
	return f
}

func recordsOf(states []*machine.State) []machine.Record {
	records := make([]machine.Record, len(states))
	for i, state := range states {
		records[i] = state.Record()
	}
	return records
}

// A rankedEntry has a low rank if few forks lie between it and the last new code on its path.
// Such a state stands for many inputs, and every strategy but depth-first search tends to want it soon.
type rankedEntry struct {
	*strategy.Entry
	rank int
}

// ranked returns some of the living entries, with relatives side by side.
func (s *scheduler) ranked(wants func(*strategy.Entry) bool) []rankedEntry {
	s.trees = slices.DeleteFunc(s.trees, strategy.Tree.IsEmpty)
	entries, shallowest := make([]rankedEntry, 0, s.living), map[uint32]int{}
	for _, tree := range s.trees {
		for e, depth := range tree.Entries() {
			if !wants(e) {
				continue
			}
			entries = append(entries, rankedEntry{e, depth})
			if least, ok := shallowest[e.Lineage]; !ok || depth < least {
				shallowest[e.Lineage] = depth
			}
		}
	}
	for i := range entries {
		entries[i].rank -= shallowest[entries[i].Lineage]
	}
	return entries
}

// split visits entries in their order, and says of each whether it is among the count that rank lowest.
func split(entries []rankedEntry, count int, visit func(e *strategy.Entry, isAhead bool)) {
	const highest = 255
	var histogram [highest + 1]int
	for _, e := range entries {
		histogram[min(e.rank, highest)]++
	}
	last := 0
	for ; last < highest && count > histogram[last]; last++ {
		count -= histogram[last]
	}
	for _, e := range entries {
		rank := min(e.rank, highest)
		if rank == last {
			count--
		}
		visit(e.Entry, rank < last || rank == last && count >= 0)
	}
}
