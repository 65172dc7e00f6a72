package engine

import (
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/printing"
	"github.com/binexec/binexec/search/target"
)

// Prepend puts a hook before the others at each of the sites.
func Prepend(hooks map[machine.Site][]machine.Hook, sites []machine.Site, hook machine.Hook) {
	for _, site := range sites {
		hooks[site] = append([]machine.Hook{hook}, hooks[site]...)
	}
}

// inFirstProcess keeps a hook to the process that the sandbox watches.
func inFirstProcess(hook machine.Hook) machine.Hook {
	return func(m *machine.Machine) {
		if guest.Kernel(m.State()).InFirstProcess() {
			hook(m)
		}
	}
}

func (d *detector) hooks() map[machine.Site][]machine.Hook {
	w := d.worker
	hooks := maps.Clone(w.search.Hooks.Summaries())
	if !w.search.Options.KeepAll && w.search.allowsQuietPrinting() {
		for site, hook := range printing.Hooks(w.search.Program) {
			Prepend(hooks, []machine.Site{site}, hook)
		}
	}
	for _, g := range w.search.Goals {
		for _, site := range g.EntriesAbove() {
			delete(hooks, site) // a summary would pass over the target
		}
	}
	program := w.search.Program
	for _, more := range []map[machine.Site]machine.Hook{program.AmbientHooks(), program.VariableHooks(w.search.lacks.addVariable)} {
		for site, hook := range more {
			Prepend(hooks, []machine.Site{site}, hook)
		}
	}
	for site, stubs := range w.search.Stubs {
		hooks[site] = slices.Concat(stubs, hooks[site])
	}
	d.watchArrivals(hooks)
	for _, g := range w.search.Goals {
		Prepend(hooks, target.Sites(g.Places), func(m *machine.Machine) {
			switch {
			case !isAtPlace(g.Target, m) || g.met.Load(): // in this order, so that a rebuilt state forks alike
			case guest.Kernel(m.State()).InFirstProcess():
				d.proposeIf(g, m.State(), nil)
			default:
				m.Gap("a child process reached the target, which cannot be confirmed")
			}
		})
	}
	for _, t := range w.search.Avoid {
		Prepend(hooks, target.Sites(t.Places), inFirstProcess(func(m *machine.Machine) {
			if isAtPlace(t, m) {
				avoid(m)
			}
		}))
	}
	return hooks
}

// Avoided is the ending of the paths that met something to avoid.
const Avoided = "avoided"

func avoid(m *machine.Machine) { m.Finish(machine.End{Kind: machine.Dropped, Reason: Avoided}) }

// aimJump has a jump that the input controls go to a target first, if it can.
func (s *Search) aimJump(m *machine.Machine, to *expr.Expr) {
	if _, _, isTable := m.Solver().SoleByte(m.State().Path(), to); isTable {
		return
	}
	first, last := m.Solver().Bounds(m.State().Path(), to)
	for _, g := range s.Goals {
		for _, place := range g.Places {
			addr := place.Module.Bias + place.Addr
			if !g.met.Load() && first <= addr && addr <= last && m.Prefer(m.Exprs().EqConst(to, addr)) {
				return
			}
		}
	}
}
