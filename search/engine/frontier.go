package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/strategy"
)

// A frontier is all that a search has yet to explore, at one moment.
type frontier struct {
	// leading are the few states that are best taken up first.
	leading, rest, twins []machine.Record
	stored, storedTwins  []batch
}

const mostLeading = 1024

// pack returns the batches of the frontier, the leading one first.
func (f *frontier) pack(d *depot) (batches, twins []batch, err error) {
	for _, records := range [][]machine.Record{f.leading, f.rest} {
		packed, err := d.pack(records)
		if err != nil {
			return nil, nil, err
		}
		batches = append(batches, packed...)
	}
	if twins, err = d.pack(f.twins); err != nil {
		return nil, nil, err
	}
	batches, twins = append(batches, f.stored...), append(twins, f.storedTwins...)
	if err := d.file(batches); err != nil {
		return nil, nil, err
	}
	return batches, twins, d.file(twins)
}

// isSaveable reports whether an entry is a path that its log describes.
func isSaveable(e *strategy.Entry) bool {
	purpose, _ := chopped.AuditOf(e.State)
	return e.Keeper == nil && purpose == nil
}

// frontier is called under the lock. A state that is running is as it was when its step began.
func (s *scheduler) frontier() *frontier {
	f := &frontier{stored: slices.Clone(s.depot.batches), storedTwins: slices.Clone(s.depot.twins), twins: recordsOf(s.twins)}
	var inHand []machine.Record
	isBusy := map[*strategy.Entry]bool{}
	for _, h := range s.hands {
		for _, j := range h.jobs {
			if isBusy[j.entry] = true; j.isSaveable {
				inHand = append(inHand, j.start)
			}
		}
		inHand = append(inHand, h.records...)
	}
	free := s.ranked(func(e *strategy.Entry) bool { return !isBusy[e] && isSaveable(e) })
	f.rest = make([]machine.Record, 0, len(free))
	split(free, mostLeading, func(e *strategy.Entry, isAhead bool) {
		if isAhead {
			f.leading = append(f.leading, e.State.Record())
		} else {
			f.rest = append(f.rest, e.State.Record())
		}
	})
	f.leading, f.rest = append(f.leading, inHand...), slices.Concat(f.rest, s.depot.next, recordsOf(s.putOff.states))
	for _, l := range s.lent {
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
