package engine

import (
	"fmt"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/target"
)

// Covered returns what the examined inputs run. The caller may add to it.
func (e *Examiner) Covered() *coverage.Set { return e.search.confirmed }

// Beacons returns the addresses of a run that Distance measures to.
func (e *Examiner) Beacons() []uint64 { return beacons(e.search.goals).Addresses() }

// NewGuide returns an Examiner that only steers, towards the Beacons of one in another process. It cannot be opened.
func NewGuide(program *guest.Program, addrs []uint64) (*Examiner, error) {
	g := new(goal)
	for _, addr := range addrs {
		module := program.ModuleAt(addr)
		if module == nil {
			return nil, fmt.Errorf("a target at %#x lies outside the program", addr)
		}
		g.beacons = append(g.beacons, target.Place{Module: module, Addr: addr - module.Bias})
	}
	s := &Search{program: program, goals: []*goal{g}, code: program.Code(target.Sites(g.beacons))}
	e := &Examiner{search: s}
	if len(addrs) > 0 {
		e.toGoals = s.graph().To(beacons(s.goals))
	}
	return e, nil
}
