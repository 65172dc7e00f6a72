package engine

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/hang"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/search/target"
)

// A detector notices, as a worker's states run, where one seems to meet a goal or has a fault.
type detector struct {
	worker    *Worker
	inspector *machine.Machine // looks into states that have ended; made when first needed
	// chancesTaken counts the inputs that were run from the start for each fault.
	chancesTaken map[string]int

	// Of the current step.
	candidates []Candidate
	faulted    bool
}

// goalQueryWork is for the last query before a Goal, which is worth waiting for.
const goalQueryWork = 5000 * solver.WorkPerMillisecond

// proposeIf notes that a state meets a Goal, if cond (unless nil) can hold on its path.
func (d *detector) proposeIf(g *Goal, state *machine.State, cond *expr.Expr) bool {
	if g.met.Load() || d.worker.search.Is(state, Hypothetical) || d.worker.active.IsRebuilding() {
		return true
	}
	seen, ok := d.candidateIf(g, state, cond)
	if ok && !slices.ContainsFunc(d.candidates, func(other Candidate) bool { return other.Goal == g && !other.isPartial }) {
		d.candidates = append(d.candidates, seen)
	}
	return ok
}

func (d *detector) candidateIf(g *Goal, state *machine.State, cond *expr.Expr) (Candidate, bool) {
	w := d.worker
	m := w.active
	seen := Candidate{Goal: g, Path: state.Path(), Witness: state.Witness(), site: m.SiteOf(m.PC())}
	if v := w.search.verifier; v != nil {
		seen.Pending = v.Pending(state)
	}
	if cond != nil && state.IsConcreteRun() {
		if m.Evaluator().Eval(cond, seen.Witness) == 0 {
			return seen, false
		}
	} else if cond != nil {
		if value, known := m.Solver().Decide(seen.Path, cond); known && !value {
			return seen, false
		}
		var verdict solver.Verdict
		w.limitQueries(goalQueryWork)
		if seen.Witness, verdict = m.Solver().Solve(seen.Path, seen.Witness, cond); verdict != solver.Sat {
			if verdict == solver.Unknown && m == w.Machine {
				w.Counters.AddGap(solverGaveUp, seen.site)
			}
			return seen, false
		}
		seen.Path = m.Solver().Assume(seen.Path, cond)
	}
	seen.departure = state.Departure(seen.Witness)
	return seen, true
}

// proposeError notes a memory error at once: the path may never come to an end.
func (d *detector) proposeError(m *machine.Machine, site machine.Site, cond *expr.Expr) {
	w := d.worker
	for _, g := range w.search.Goals {
		if g.HeapAbort {
			d.proposePartial(g, m, site, cond)
		} else if isErrorOf(g.Target, m, site) {
			d.proposeIf(g, m.State(), cond)
		} else if g.Kind == target.Stack && g.Stack.MemoryError {
			g.otherStacks.Add(1)
		}
	}
	if len(w.search.Goals) > 0 {
		d.faulted = d.faulted || cond == nil && w.search.cases.isNew(guest.ErrorID(site), claimedFar)
		return
	}
	if !w.search.cases.isNew(guest.ErrorID(site), claimedFar) {
		return
	}
	if w.Counters.errorGoals[site] == nil {
		w.Counters.errorGoals[site] = &Goal{}
	}
	d.proposeIf(w.Counters.errorGoals[site], m.State(), cond)
}

// checkOutput looks for texts in what a stream has gained beyond its first before bytes.
func (d *detector) checkOutput(fd, before int) {
	w := d.worker
	m := w.active
	recent := func(t *target.Target) memory.Bytes {
		return guest.Kernel(m.State()).StreamFrom(fd, max(0, before-len(t.Needle)+1))
	}
	for _, t := range w.search.Avoid {
		if t.Kind == target.Output && t.Number == fd {
			if text := recent(t); text.IsConcrete() && bytes.Contains(text.Data, t.Needle) {
				avoid(m)
				return
			}
		}
	}
	for _, g := range w.search.Goals {
		if g.Kind == target.Output && g.Number == fd && !g.met.Load() {
			d.findText(g, recent(g.Target))
		}
	}
}

func (d *detector) findText(g *Goal, text memory.Bytes) {
	state := d.worker.active.State()
	if text.IsConcrete() {
		if bytes.Contains(text.Data, g.Needle) {
			d.proposeIf(g, state, nil)
		}
		return
	}
	m, printed := d.worker.active, make([]*expr.Expr, text.Len())
	for i := range printed {
		printed[i] = text.At(i).Expr(m.Exprs(), 8)
	}
	for cond := range m.Solver().Occurrences(state.Path(), printed, g.Needle) {
		if d.proposeIf(g, state, cond) {
			return
		}
	}
}

// checkEnd holds a path that has ended against the goals.
func (d *detector) checkEnd(state *machine.State) {
	w := d.worker
	end := state.End()
	if end.Kind == machine.Exhausted && end.Reason != linux.Deadlock && end.Reason != linux.Idle && end.Reason != hang.Proved {
		w.Counters.AddGap(end.Reason, state.SiteOf(state.PC()))
	}
	for _, g := range w.search.Goals {
		switch {
		case g.Kind == target.Exit && end.Kind == machine.Exited:
			b := w.active.Exprs()
			d.proposeIf(g, state, b.EqConst(end.Status.Expr(b, 8), uint64(g.Number)))
		case g.Kind == target.Hang && hang.Ended(end), end.Kind == machine.Killed && (g.Kind == target.Crash || g.Kind == target.Signal && g.Number == end.Signal):
			d.proposeIf(g, state, nil)
		case g.Kind == target.Hang && end.Reason == linux.Idle && !guest.Kernel(state).HasAnswered():
			w.Counters.AddGap("a server waits, but has not answered its peer", state.SiteOf(state.PC()))
		case end.Kind == machine.Killed && g.DiesBy(end.Signal):
			d.checkStack(g, state)
		}
	}
}
