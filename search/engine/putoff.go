package engine

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/strategy"
)

// putOff are the states that --prune auto finds redundant only on an assumption. They count as living.
// Once they are taken up, the search assumes nothing any more, and drops a state only by a proof.
type putOff struct {
	states []*machine.State
	until  uint64 // the search's work at which they have waited long enough
}

const (
	mostPutOff = 50_000
	// States wait until the search has done this many times the work that it had when it put off the first.
	putOffPatience = 8
)

func (s *scheduler) putStateOff(state *machine.State) {
	if !s.closer.isGuessing { // it ended while the state was with a worker
		s.plant(strategy.NewEntry(state))
		return
	}
	if len(s.putOff.states) == 0 {
		s.putOff.until = putOffPatience * s.work
	}
	s.putOff.states = append(s.putOff.states, state)
	s.living++
}

// releasePutOff takes up the states that were put off, when no other is left or they have waited long enough.
func (s *scheduler) releasePutOff() {
	count := len(s.putOff.states)
	if count == 0 {
		return
	}
	areLast := s.living == count+len(s.twins)+len(s.lane) && s.rebuilding == 0 && !s.depot.hasNext()
	if areLast || count >= mostPutOff || s.work >= s.putOff.until {
		s.stopGuessing(areLast)
	}
}

func (s *scheduler) stopGuessing(isAllRedundant bool) {
	if len(s.putOff.states) == 0 {
		return
	}
	s.closer.turnToProofs(isAllRedundant)
	s.living -= len(s.putOff.states)
	for _, state := range s.putOff.states {
		s.plant(strategy.NewEntry(state))
	}
	s.putOff = putOff{}
}
