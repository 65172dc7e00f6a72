package engine

import (
	"path/filepath"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
)

// A Fault is a distinct finding, with the first case that shows it best.
type Fault struct {
	world.Finding
	First *Finding
	Count int // of cases
}

// A claim says how well the cases show a fault. One that a sanitizer would miss leaves room for a better one.
type claim uint8

const (
	unclaimed claim = iota
	claimedFar
	claimedNear
)

func claimOf(f world.Finding) claim {
	if f.IsFar {
		return claimedFar
	}
	return claimedNear
}

// isNew reports whether another case could show a fault better than any has.
func (k *caseWriter) isNew(id string, c claim) bool {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.claimed[id] < c
}

// claim reports whether a run shows some fault better than any before.
func (k *caseWriter) claim(findings []world.Finding) (anew bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, f := range findings {
		anew = anew || k.claimed[f.ID] < claimOf(f)
		k.claimed[f.ID] = max(k.claimed[f.ID], claimOf(f))
	}
	return anew
}

func (k *caseWriter) indexOfFault(id string) int {
	return slices.IndexFunc(k.faults, func(known Fault) bool { return known.ID == id })
}

// countFaults adds a case that has been written to the faults that it has. The caller holds the mutex.
func (k *caseWriter) countFaults(f *Finding) {
	for _, finding := range f.Case.Result.Findings {
		i := k.indexOfFault(finding.ID)
		if i < 0 {
			i, k.faults = len(k.faults), append(k.faults, Fault{Finding: finding, First: f})
		}
		fault := &k.faults[i]
		if fault.Count++; fault.IsFar && !finding.IsFar {
			fault.Finding, fault.First = finding, f
		}
		k.claimed[finding.ID] = max(k.claimed[finding.ID], claimOf(finding))
	}
}

// recountFaults puts findings in place of those that a case was counted with.
func (k *caseWriter) recountFaults(f *Finding, findings []world.Finding) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, finding := range f.Case.Result.Findings {
		k.faults[k.indexOfFault(finding.ID)].Count--
	}
	k.faults = slices.DeleteFunc(k.faults, func(fault Fault) bool { return fault.Count == 0 })
	f.Case.Result.Findings = findings
	k.countFaults(f)
}

// reportFaults follows reportGoals.
func (p *reporter) reportFaults(r *Result) {
	r.Faults = p.search.cases.faults
	for _, fault := range r.Faults {
		r.Summary.Findings = append(r.Summary.Findings, testcase.Finding{Finding: fault.Finding, Case: filepath.Base(fault.First.Dir), Count: fault.Count})
		if !slices.ContainsFunc(slices.Concat(r.Found, r.Crashes), func(f *Finding) bool { return f.Dir == fault.First.Dir }) {
			r.Crashes = append(r.Crashes, fault.First)
		}
	}
}

// keepsFaults reports whether each fault that is met gets a case. The search for a core's crash is after no other.
func (s *Search) keepsFaults() bool { return s.Options.Accept == nil && s.Options.Crash == nil }

// WantsOnlyCrash reports whether an input that ends well is of no use in itself: it makes no case, and the crash needs no memory error.
func (s *Search) WantsOnlyCrash() bool {
	return s.Options.Accept != nil && !s.Options.Crash.HeapAbort && !s.Goals.WantError()
}

// SeeksErrors reports whether this process is to look for memory errors for their own sake.
func (s *Search) SeeksErrors() bool {
	isSought := len(s.Goals) == 0 || !s.hasStates() || s.Goals.WantError()
	return isSought && s.keepsFaults() && !s.Options.KeepAll && s.remoteWorker == nil
}

// noteIncident is told of a fault of the running state at once: its path may never come to an end.
func (d *detector) noteIncident(state *machine.State) {
	d.faulted = true
	for _, g := range d.worker.search.Goals {
		if g.Kind == target.Crash {
			d.proposeIf(g, state, nil)
		}
	}
}

// checkFindings holds the panics and caught signals of a state that has faulted against the stacks of reports.
func (d *detector) checkFindings(state *machine.State) {
	w := d.worker
	for _, g := range w.search.Goals {
		if !d.faulted || !g.WantsFindings() || g.met.Load() || w.search.Is(state, Hypothetical) {
			continue
		}
		if findings := w.search.Program.Result(w.active, state).Findings; slices.ContainsFunc(findings, g.HasStackOf) {
			d.proposeIf(g, state, nil)
		} else if slices.ContainsFunc(findings, g.IsKindOf) {
			g.otherStacks.Add(1)
		}
	}
}

// takeChance reports whether no case has a fault. One that only a shortcut makes is never claimed, so each gets only so many chances.
func (d *detector) takeChance(f world.Finding) bool {
	const chances = 64
	if !d.worker.search.cases.isNew(f.ID, claimOf(f)) || d.chancesTaken[f.ID] == chances {
		return false
	}
	d.chancesTaken[f.ID]++
	return true
}

// faultsAnew reports whether the last step has left a state with a fault that no case has.
func (d *detector) faultsAnew(state *machine.State) (anew bool) {
	w := d.worker
	if !d.faulted || !w.search.keepsFaults() || w.search.Is(state, Hypothetical) {
		return false
	}
	d.faulted = false
	for _, f := range w.search.Program.Result(w.active, state).Findings {
		anew = d.takeChance(f) || anew
	}
	return anew
}

// settleFindings goes by the real CPU where a run ended otherwise there, unless that could not have noticed the fault.
func settleFindings(model, native *world.Result) {
	if len(model.Errors) == 0 && model.Outcome.String() != native.Outcome.String() && !model.Outwaits(*native) {
		model.Findings = nil
	}
	if native.Outcome.Kind != world.TimedOut {
		model.Findings = slices.DeleteFunc(slices.Clone(model.Findings), func(f world.Finding) bool { return !f.IsCrash() })
	}
	if len(model.Findings) == 0 {
		native.InferFindings()
		model.Findings = native.Findings
	}
	native.Findings = model.Findings
}
