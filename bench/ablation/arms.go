package main

import (
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/strategy"
	"github.com/binexec/binexec/search/techniques"
)

// An arm is the default search, less the technique or the member of auto that it is named for.
type arm struct {
	name       string
	seedOffset uint64
}

func arms(hasTargets bool) []arm {
	all := []arm{{name: "nothing"}, {name: "nothing, another seed", seedOffset: 1000}}
	for _, t := range techniques.List() {
		// There is no search without the first, and the others have no part in this one.
		if t.Name != "forward" && t.Name != "likely redundant" && (hasTargets || t.Name != "backward") {
			all = append(all, arm{name: t.Name})
		}
	}
	for _, member := range strategy.AutoMembers(hasTargets) {
		all = append(all, arm{name: member})
	}
	return all
}

func (a arm) makers() []engine.Maker {
	makers := []engine.Maker{func(s *engine.Search) (*engine.Part, error) {
		s.Steering.Environment.LeftOut = a.name
		return nil, nil
	}}
	for _, t := range techniques.List() {
		if t.Name != a.name {
			makers = append(makers, t.Join)
		}
	}
	return makers
}
