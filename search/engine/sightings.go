package engine

import (
	"bytes"
	"slices"
	"time"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/hang"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/internal/directed"
	"github.com/binexec/binexec/search/target"
)

// goalQueryTime is for the last query before a goal, which is worth waiting for.
const goalQueryTime = 5 * time.Second

// sightIf notes that a state meets a goal, if cond (unless nil) can hold on its path.
func (w *worker) sightIf(g *goal, state *machine.State, cond *expr.Expr) bool {
	if g.met.Load() || !directed.IsReal(state) || w.machine.IsRebuilding() {
		return true
	}
	seen, ok := w.sightingIf(g, state, cond)
	if ok && !slices.ContainsFunc(w.sightings, func(other sighting) bool { return other.goal == g && !other.isLead }) {
		w.sightings = append(w.sightings, seen)
	}
	return ok
}

func (w *worker) sightingIf(g *goal, state *machine.State, cond *expr.Expr) (sighting, bool) {
	m := w.machine
	seen := sighting{goal: g, path: state.Path(), witness: state.Witness(), site: m.SiteOf(m.PC()), debt: chopped.DebtOf(state)}
	if cond != nil && state.IsScout() {
		if m.Evaluator().Eval(cond, seen.witness) == 0 {
			return seen, false
		}
	} else if cond != nil {
		if value, known := m.Solver().Decide(seen.path, cond); known && !value {
			return seen, false
		}
		var verdict solver.Verdict
		w.limitQueries(goalQueryTime)
		if seen.witness, verdict = m.Solver().Solve(seen.path, seen.witness, cond); verdict != solver.Sat {
			if verdict == solver.Unknown && m == w.forward {
				w.tally.addGap(solverGaveUp, seen.site)
			}
			return seen, false
		}
		seen.path = m.Solver().Assume(seen.path, cond)
	}
	seen.departure = state.Departure(seen.witness)
	return seen, true
}

// sightError notes a memory error at once: the path may never come to an end.
func (w *worker) sightError(m *machine.Machine, site machine.Site, cond *expr.Expr) {
	for _, g := range w.search.goals {
		if g.HeapAbort {
			w.sightLead(g, m, site, cond)
		} else if isErrorOf(g.Target, m, site) {
			w.sightIf(g, m.State(), cond)
		} else if g.Kind == target.Stack && g.Stack.MemoryError {
			g.otherStacks.Add(1)
		}
	}
	if len(w.search.goals) > 0 {
		w.faulted = w.faulted || cond == nil && w.search.cases.isNew(guest.ErrorID(site))
		return
	}
	if !w.search.cases.isNew(guest.ErrorID(site)) {
		return
	}
	if w.errorGoals[site] == nil {
		w.errorGoals[site] = &goal{}
	}
	w.sightIf(w.errorGoals[site], m.State(), cond)
}

// checkOutput looks for texts in what a stream has gained beyond its first before bytes.
func (w *worker) checkOutput(fd, before int) {
	m := w.machine
	recent := func(t *target.Target) memory.Bytes {
		return guest.Kernel(m.State()).StreamFrom(fd, max(0, before-len(t.Needle)+1))
	}
	for _, t := range w.search.avoid {
		if t.Kind == target.Output && t.Number == fd {
			if text := recent(t); text.IsConcrete() && bytes.Contains(text.Data, t.Needle) {
				avoid(m)
				return
			}
		}
	}
	for _, g := range w.search.goals {
		if g.Kind == target.Output && g.Number == fd && !g.met.Load() {
			w.findText(g, recent(g.Target))
		}
	}
}

func (w *worker) findText(g *goal, text memory.Bytes) {
	state := w.machine.State()
	if text.IsConcrete() {
		if bytes.Contains(text.Data, g.Needle) {
			w.sightIf(g, state, nil)
		}
		return
	}
	for i := 0; i+len(g.Needle) <= text.Len(); i++ {
		if w.sightIf(g, state, text.Slice(i, i+len(g.Needle)).Equals(w.machine.Exprs(), memory.Bytes{Data: g.Needle})) {
			return
		}
	}
}

// checkEnd holds a path that has ended against the goals.
func (w *worker) checkEnd(state *machine.State) {
	end := state.End()
	if end.Kind == machine.Exhausted && end.Reason != linux.Deadlock && end.Reason != hang.Proved {
		w.tally.addGap(end.Reason, state.SiteOf(state.PC()))
	}
	for _, g := range w.search.goals {
		switch {
		case g.Kind == target.Exit && end.Kind == machine.Exited:
			b := w.machine.Exprs()
			w.sightIf(g, state, b.EqConst(end.Status.Expr(b, 8), uint64(g.Number)))
		case g.Kind == target.Hang && hang.Ended(end), end.Kind == machine.Killed && (g.Kind == target.Crash || g.Kind == target.Signal && g.Number == end.Signal):
			w.sightIf(g, state, nil)
		case end.Kind == machine.Killed && g.DiesBy(end.Signal):
			w.checkStack(g, state)
		}
	}
}
