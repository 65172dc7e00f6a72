package hooks

import (
	"maps"
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/target"
)

// Summaries returns those of the program, each of which stands back if it would pass over a hook. The caller must not change them.
func (s *Set) Summaries() map[machine.Site][]machine.Hook { return s.summaries }

// guardSummaries looks at a function only when it is first called, so a hook costs nothing at the start.
func (s *Set) guardSummaries() {
	s.summaries = maps.Clone(s.Program.Summaries())
	for entry, summaries := range s.summaries {
		others := slices.DeleteFunc(slices.Clone(s.Places), func(p target.Place) bool {
			at := p.Module.Site(p.Addr)
			return at.Path != entry.Path || at == entry // a hook at the entry runs first
		})
		if len(others) == 0 {
			continue
		}
		standsBack := sync.OnceValue(func() bool { return s.leadsTo(entry, others) })
		s.summaries[entry] = nil
		for _, summary := range summaries {
			s.summaries[entry] = append(s.summaries[entry], func(m *machine.Machine) {
				if !standsBack() {
					summary(m)
				}
			})
		}
	}
}

// leadsTo reports whether a function can get to some places of its own module. It spares libc the recovery of its graph.
func (s *Set) leadsTo(entry machine.Site, places []target.Place) bool {
	if places[0].Module.IsRuntime {
		var addrs []uint64
		for _, p := range places {
			addrs = append(addrs, p.Addr)
		}
		if leads, isKnown := s.Program.LeadsTo(entry, addrs); isKnown {
			return leads
		}
	}
	return slices.Contains((&target.Target{Places: places}).EntriesAbove(), entry)
}
