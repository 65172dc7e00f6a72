package engine

import (
	"fmt"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/target"
)

// Covered returns what the examined inputs run. The caller may add to it.
func (e *Examiner) Covered() *coverage.Set { return e.search.Confirmed }

// Destinations returns the addresses of a run that Distance measures to.
func (e *Examiner) Destinations() []uint64 { return e.search.Goals.Addresses() }

// NewGuide returns an Examiner that only steers, towards the Destinations of one in another process. It cannot be opened.
func NewGuide(program *guest.Program, addrs []uint64) (*Examiner, error) {
	g := new(Goal)
	for _, addr := range addrs {
		module := program.ModuleAt(addr)
		if module == nil {
			return nil, fmt.Errorf("a target at %#x lies outside the program", addr)
		}
		g.Sites = append(g.Sites, target.Place{Module: module, Addr: addr - module.Bias})
	}
	s := &Search{Program: program, Goals: Goals{g}, Code: program.Code(target.Sites(g.Sites))}
	s.link()
	e := &Examiner{search: s}
	if len(addrs) > 0 {
		e.toGoals = s.Steering.Graph().To(s.Goals)
	}
	return e, nil
}
