package explore

import (
	"slices"

	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/linux"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/target"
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
