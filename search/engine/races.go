package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/search/target"
)

func (s *Search) raceOptions() linux.RaceOptions {
	options := s.program.RaceOptions(linux.ReportRaces)
	options.OutputMatters = slices.ContainsFunc(slices.Concat(s.Targets(), s.avoid), func(t *target.Target) bool { return t.Kind == target.Output })
	return options
}

// checkUnfinished records a gap if a path has ended, in whatever way, before all its threads did.
func (w *worker) checkUnfinished(state *machine.State) {
	if reason, place := guest.Kernel(state).Unfinished(); reason != "" {
		w.tally.addGap(reason, place)
	}
}
