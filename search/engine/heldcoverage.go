package engine

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/hooks"
)

// cover adds to what the cases cover. That waits for the end of a run which a hook's assumption or a guessed call's fault may yet rule out.
func (r *replayer) cover(add func() (isNew bool)) {
	if run := r.current; r.search.Hooks.IsEmpty() && !r.search.Program.Call().IsGuessed() {
		run.novel = add() || run.novel
	} else {
		run.covers = append(run.covers, add)
	}
}

// settleCoverage follows a run. It reports false if a hook has failed, so that the run says nothing.
func (r *replayer) settleCoverage(state *machine.State) bool {
	run, program := r.current, r.search.Program
	covers := run.covers
	run.journal, run.covers = hooks.JournalOf(state), nil
	if program.Call().IsGuessed() && !run.journal.IsExcluded {
		run.excused = program.Excused(run.input, &run.result, run.errors)
	}
	switch {
	case r.search.Hooks.Failed().Err() != nil:
		return false
	case run.journal.IsExcluded:
		run.cut = true
		r.search.hasExcluded.Store(true)
		r.machine.Relink() // the next run is to report the same edges
	case run.excused != nil:
		r.machine.Relink()
	default:
		for _, add := range covers {
			run.novel = add() || run.novel
		}
	}
	return true
}
