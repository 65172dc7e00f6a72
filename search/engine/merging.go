package engine

import (
	"fmt"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/coverage"
)

// merging returns how the search's paths are merged, or nil if they are not.
func (s *Search) merging() *machine.Merging {
	o := &s.Options
	countsPaths := o.Prune == "" || o.Prune == "off" || o.KeepAll
	if o.Merge == "off" || o.Merge != "on" && countsPaths {
		return nil
	}
	return &machine.Merging{
		IsEager: o.Merge == "on",
		IsNew:   s.isNewEdge,
		IsNewOutcome: func(in *machine.Unit, addr uint64, holds bool) bool {
			return s.SeeksOutcomes() && s.Confirmed.LacksOutcome(in, coverage.Outcome{Addr: addr, Holds: holds})
		},
	}
}

func (s *Search) isNewEdge(from, to *machine.Unit) bool {
	return s.Explored.Lacks(from, to) || s.reportedCoverage().Lacks(from, to)
}

func checkMerge(mode string) error {
	switch mode {
	case "", "auto", "on", "off":
		return nil
	}
	return fmt.Errorf("--merge %q: write auto, on or off", mode)
}
