package engine

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/internal/redundant"
)

// dropped are the states that pruning has found redundant. Those that rest on its assumptions are kept, in case these do not hold.
// They are the scheduler's, so that a checkpoint has each of them either among its states or in its count.
type dropped struct {
	proved  uint64
	count   uint64           // of the others
	records []machine.Record // of the first mostDropped
	areBack bool
}

const (
	mostDropped   = 50_000
	prunedTooSoon = "states were pruned before a write outside an object was seen"
)

// settlePruning files the states that pruning has put off or dropped, and hands those back once it is refuted.
func (s *scheduler) settlePruning(done job, r *report) {
	s.work += r.pruning.work
	s.closer.settle(done, r, s.work)
	switch state, d := done.entry.State, &s.dropped; {
	case r.pruning.verdict != redundant.Explore && done.grant.isGuess:
		s.putStateOff(state)
	case r.pruning.verdict == redundant.Postponed:
		state.RefuseShortcuts()
		s.twins = append(s.twins, state)
		s.living++
	case r.pruning.verdict == redundant.Redundant && !done.grant.detector.Assumes():
		d.proved++
	case r.pruning.verdict == redundant.Redundant && d.areBack:
		s.depot.addFirst([]machine.Record{state.Record()})
	case r.pruning.verdict == redundant.Redundant:
		if d.count++; d.count <= mostDropped {
			d.records = append(d.records, state.Record())
		}
	case r.pruning.refutes && !d.areBack:
		s.depot.addFirst(d.records)
		if *d = (dropped{proved: d.proved, count: d.count - uint64(len(d.records)), areBack: true}); d.count > 0 {
			s.gaps[gap{prunedTooSoon, state.SiteOf(state.PC())}]++
		}
	}
}
