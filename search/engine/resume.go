package engine

import (
	"fmt"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/testcase"
)

// earlier is what a search keeps of the runs that it goes on from.
type earlier struct {
	hasStates bool   // else it starts from the first state
	restart   string // why, if that repeats paths
	// cases are run again, since they decide which others are new.
	cases   []*Finding
	covered coverage.Saved
	// Under KeepAll, the cases of paths that may be explored again.
	repeatableCases []int
	repeatable      []expr.Witness
}

// prepareSaving loads the checkpoint, if there is to be one, or else writes a first that only says what is searched.
func (v *saver) prepareSaving() (err error) {
	s := v.search
	dir := s.Options.Checkpoint
	if dir == nil && s.cases.out != nil && s.Options.Store == nil {
		dir = checkpoint.In(s.cases.out.Dir())
	}
	if dir == nil {
		return nil
	}
	v.dir, v.identity, v.build, s.scheduler.spill.dir = dir, v.identify(), checkpoint.Build(), dir
	state := saved{Version: checkpoint.Version}
	found, goesOn := false, s.Options.Resume || s.Options.Checkpoint != nil
	if goesOn {
		found, err = dir.Load(v.identity, &state)
	}
	if err == nil && !s.hasStates() {
		var released Statistics
		released, err = s.backlog.Open(dir, state.Snapshot)
		state.Statistics = state.Statistics.plus(released)
	}
	if err == nil && goesOn {
		err = v.restore(&state)
	}
	if found || err != nil {
		return err
	}
	return dir.Save(v.identity, state, nil)
}

func (v *saver) restore(state *saved) error {
	s := v.search
	e := &s.earlier
	cases, err := v.loadCases()
	if err != nil {
		return err
	}
	met := v.metTargets()
	switch {
	case !s.hasStates(), len(s.Goals) > 0 && len(met) == len(s.Goals):
		e.hasStates = true
	case state.Build == "":
	case state.Build != v.build:
		e.restart = "another build of binexec saved them"
	case slices.ContainsFunc(state.Met, func(text string) bool { return !slices.Contains(met, text) }):
		e.restart = "the case of a target is gone"
	default:
		e.hasStates = true
		if slices.ContainsFunc(slices.Concat(state.States, state.Exact), func(b chunk) bool { return b.File == "" || b.Count < 1 }) {
			return v.dir.Damaged(machine.ErrMismatch)
		}
		s.scheduler.spill.add(state.States, state.Exact)
	}
	if e.hasStates {
		s.scheduler.elsewhere = state.Statistics
		s.resumeParts(&state.Statistics)
	}

	e.covered = state.Covered
	if s.seen.Merge(state.Seen); !s.SeeksOutcomes() {
		s.Explored.Merge(state.Seen)
		s.Confirmed.Merge(state.Covered)
	}
	for _, f := range cases {
		number := testcase.Number(f.Dir)
		mayRepeat := !e.hasStates || number > state.LatestCase || slices.Contains(state.Repeatable, number)
		if s.Options.KeepAll && len(s.Goals) == 0 && mayRepeat {
			witness, _ := s.Program.Shape().Nearest(f.Case.Input)
			e.repeatableCases, e.repeatable = append(e.repeatableCases, number), append(e.repeatable, witness)
		}
		if f.Case.ListsOnlyEarlyKinds || len(s.Goals) == 0 && (!s.Options.KeepAll || mayRepeat || len(f.Case.Result.Findings) > 0) {
			e.cases = append(e.cases, f)
		}
	}
	return nil
}

// loadCases counts the cases that the output directory holds, and notes the targets that they meet.
func (v *saver) loadCases() (cases []*Finding, err error) {
	k := v.search.cases
	if k.out == nil || k.out.Latest() == 0 {
		return nil, nil
	}
	if cases, err = LoadCases(k.program, k.out); err != nil {
		return nil, err
	}
	for i, f := range cases {
		k.count(f)
		for _, g := range v.search.Goals {
			if g.noteArrival(f); !g.met.Load() && f.Case.Native != testcase.Diverged && slices.Contains(f.Case.Reached, g.Text) {
				f = &Finding{Target: g.Text, Dir: f.Dir, Command: f.Command, Case: f.Case}
				g.finding, cases[i] = f, f
				g.met.Store(true)
			}
		}
	}
	return cases, nil
}

// LoadCases reads the cases of the runs that a search goes on from.
func LoadCases(program *guest.Program, out *testcase.Store) (cases []*Finding, err error) {
	dirs, err := testcase.List(out.Dir())
	if err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		c, err := testcase.Load(dir)
		if err != nil {
			return nil, fmt.Errorf("cannot resume: %w", err)
		}
		cases = append(cases, NewFinding(program, dir, c))
	}
	return cases, nil
}

// recall runs an earlier case again, so that neither what it covers nor its crash is news.
func (r *replayer) recall(f *Finding) {
	run := r.run(f.Case.Input, 0)
	if run == nil {
		return
	}
	r.search.cases.claim(run.result.Findings)
	if f.Case.ListsOnlyEarlyKinds && f.Case.Native != testcase.Diverged && len(run.result.Findings) > 0 {
		r.search.cases.addFindings(f, run.result.Findings)
	}
}

// addFindings records those of a case that was written before all kinds were looked for.
func (k *caseWriter) addFindings(f *Finding, findings []world.Finding) {
	now := *f.Case
	now.Result.Findings, now.ListsOnlyEarlyKinds = findings, false
	if err := testcase.Update(f.Dir, f.Case, &now); err != nil {
		k.fail(err)
		return
	}
	k.recountFaults(f, findings)
}

// recallCases also lets the cases lead the search, as given inputs do.
func (v *saver) recallCases(workers []*Worker) {
	s := v.search
	cases := s.earlier.cases
	isWhole := shareOut(workers, len(cases), func(w *Worker, i int) { w.judge.replayer.recall(cases[i]) })
	if !isWhole {
		s.Confirmed.Merge(s.earlier.covered) // for the report
	}
	if s.SeeksOutcomes() {
		shareOut(workers, len(cases), func(w *Worker, i int) {
			s.announceCase(cases[i].Case.Input)
			witness, _ := s.Program.Shape().Nearest(cases[i].Case.Input)
			w.Runner.addSeed(witness)
		})
	}
	s.earlier.cases = nil
}

// hasCase reports whether an earlier run wrote the case of a path that it did not count as finished.
func (u *judge) hasCase(state *machine.State) bool {
	return slices.ContainsFunc(u.worker.search.earlier.repeatable, func(witness expr.Witness) bool { return u.worker.Machine.Admits(state, witness) })
}
