package explore

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/world"
)

// A tally is what one worker has seen, for the account of a search.
type tally struct {
	completed uint64
	endings   map[ending]uint64
	forks     map[uint64]*forkCount
	gaps      map[gap]uint64
	gapCount  uint64
}

type ending struct {
	kind     machine.EndKind
	number   int // the status or signal
	symbolic bool
	reason   string
}

type forkCount struct {
	site  machine.Site
	count uint64
}

type gap struct {
	reason string
	site   machine.Site
}

func newTally() tally {
	return tally{endings: map[ending]uint64{}, forks: map[uint64]*forkCount{}, gaps: map[gap]uint64{}}
}

func (t *tally) addGap(reason string, site machine.Site) {
	t.gaps[gap{reason, site}]++
	t.gapCount++
}

func (t *tally) addFork(s *machine.State) {
	f := t.forks[s.ForkSite()]
	if f == nil {
		f = &forkCount{site: s.SiteOf(s.ForkSite())}
		t.forks[s.ForkSite()] = f
	}
	f.count++
}

func (t *tally) addEnding(s *machine.State) {
	end := s.End()
	if end.Kind == machine.Exited || end.Kind == machine.Killed {
		t.completed++
	}
	t.endings[ending{end.Kind, int(end.Status.Bits) + end.Signal, end.Status.Sym != nil, end.Reason}]++
}

func (e ending) String() string {
	switch {
	case e.symbolic:
		return "exit with a status that depends on the input"
	case e.kind == machine.Exited:
		return fmt.Sprintf("exit status %d", e.number)
	case e.kind == machine.Killed:
		return world.SignalName(e.number)
	}
	return e.reason
}

// A Count says how often something happened.
type Count struct {
	What  string
	Times uint64
}

func mostFrequentFirst(counts map[string]uint64) []Count {
	var list []Count
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, Count{what, counts[what]})
	}
	slices.SortStableFunc(list, func(a, b Count) int { return cmp.Compare(b.Times, a.Times) })
	return list
}
