package engine

import (
	"fmt"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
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
func (s *Search) prepareSaving() error {
	dir := s.options.Checkpoint
	if dir == nil && s.cases.out != nil && s.options.Store == nil {
		dir = checkpoint.In(s.cases.out.Dir())
	}
	if dir == nil {
		return nil
	}
	s.saver, s.scheduler.depot.dir = &saver{dir: dir, identity: s.identity(), build: checkpoint.Build()}, dir
	state := saved{Version: savedVersion}
	if s.options.Resume || s.options.Checkpoint != nil {
		found, err := dir.Load(s.saver.identity, &state)
		if err == nil && state.Version != savedVersion {
			err = fmt.Errorf("cannot resume: the checkpoint has version %d, and this binexec reads version %d", state.Version, savedVersion)
		}
		if err == nil {
			err = s.restore(&state)
		}
		if found || err != nil {
			return err
		}
	}
	return dir.Save(s.saver.identity, state, nil)
}

func (s *Search) restore(state *saved) error {
	e := &s.earlier
	cases, err := s.loadCases()
	if err != nil {
		return err
	}
	met := s.metTargets()
	switch {
	case len(s.goals) > 0 && len(met) == len(s.goals):
		e.hasStates = true
	case state.Build == "":
	case state.Build != s.saver.build:
		e.restart = "another build of binexec saved them"
	case slices.ContainsFunc(state.Met, func(text string) bool { return !slices.Contains(met, text) }):
		e.restart = "the case of a target is gone"
	default:
		e.hasStates = true
		if slices.ContainsFunc(slices.Concat(state.States, state.Twins), func(b batch) bool { return b.File == "" || b.Count < 1 }) {
			return s.saver.dir.Damaged(machine.ErrMismatch)
		}
		s.scheduler.depot.add(state.States, state.Twins)
	}
	if e.hasStates {
		s.scheduler.elsewhere, s.options.Prune = state.Account, s.pruneModeAfter(&state.Account)
		if err := s.preparePruning(); err != nil {
			return err
		}
	}

	e.covered = state.Covered
	if s.seen.Merge(state.Seen); !s.seeksOutcomes() {
		s.explored.Merge(state.Seen)
		s.confirmed.Merge(state.Covered)
	}
	for _, f := range cases {
		number := testcase.Number(f.Dir)
		mayRepeat := !e.hasStates || number > state.LatestCase || slices.Contains(state.Repeatable, number)
		if s.options.KeepAll && len(s.goals) == 0 && mayRepeat {
			witness, _ := s.program.Shape().Nearest(f.Case.Input)
			e.repeatableCases, e.repeatable = append(e.repeatableCases, number), append(e.repeatable, witness)
		}
		if len(s.goals) == 0 && (!s.options.KeepAll || mayRepeat || len(f.Case.Result.Findings) > 0 || f.Case.ListsOnlyEarlyKinds) {
			e.cases = append(e.cases, f)
		}
	}
	return nil
}

// loadCases counts the cases that the output directory holds, and notes the targets that they meet.
func (s *Search) loadCases() (cases []*Finding, err error) {
	k := s.cases
	if k.out == nil || k.out.Latest() == 0 {
		return nil, nil
	}
	dirs, err := testcase.List(k.out.Dir())
	if err != nil {
		return nil, err
	}
	for _, dir := range dirs {
		c, err := testcase.Load(dir)
		if err != nil {
			return nil, fmt.Errorf("cannot resume: %w", err)
		}
		f := k.count(dir, c)
		for _, g := range s.goals {
			if g.noteArrival(f); !g.met.Load() && c.Native != testcase.Diverged && slices.Contains(c.Reached, g.Text) {
				f = &Finding{Target: g.Text, Dir: f.Dir, Command: f.Command, Case: c}
				g.finding = f
				g.met.Store(true)
			}
		}
		cases = append(cases, f)
	}
	return cases, nil
}

// recall runs an earlier case again, so that neither what it covers nor its crash is news.
func (r *rerunner) recall(f *Finding) {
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
func (k *caseKeeper) addFindings(f *Finding, findings []world.Finding) {
	now := *f.Case
	now.Result.Findings, now.ListsOnlyEarlyKinds = findings, false
	if err := testcase.Update(f.Dir, f.Case, &now); err != nil {
		k.fail(err)
		return
	}
	k.recountFaults(f, findings)
}

// recallCases also lets the cases lead the search, as given inputs do.
func (s *Search) recallCases(workers []*worker) {
	cases := s.earlier.cases
	isWhole := s.share(workers, len(cases), func(w *worker, i int) { w.rerunner.recall(cases[i]) })
	if !isWhole {
		s.confirmed.Merge(s.earlier.covered) // for the report
	}
	if s.seeksOutcomes() {
		s.share(workers, len(cases), func(w *worker, i int) {
			witness, _ := s.program.Shape().Nearest(cases[i].Case.Input)
			w.scoutGiven(witness)
		})
	}
	s.earlier.cases = nil
}

// hasCase reports whether an earlier run wrote the case of a path that it did not count as finished.
func (w *worker) hasCase(state *machine.State) bool {
	return slices.ContainsFunc(w.search.earlier.repeatable, func(witness expr.Witness) bool { return w.forward.Admits(state, witness) })
}
