package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/search/target"
)

func (s *Search) raceOptions() linux.RaceOptions {
	options := s.Program.RaceOptions(linux.ReportRaces)
	options.OutputMatters = slices.ContainsFunc(slices.Concat(s.Targets(), s.Avoid), func(t *target.Target) bool { return t.Kind == target.Output })
	return options
}

// checkUnfinished records a gap if a path has ended, in whatever way, before all its threads did.
func (d *detector) checkUnfinished(state *machine.State) {
	if reason, place := guest.Kernel(state).Unfinished(); reason != "" {
		d.worker.Counters.AddGap(reason, place)
	}
}
