package heuristic

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
)

// A Learner is one worker's means of adding to a Table.
type Learner struct {
	table *Table
	trace machine.Trace
	units map[*machine.Unit]*unitFacts
}

// unitFacts place a unit in the program.
type unitFacts struct {
	block *cfg.Block // that holds its last instruction; nil in the runtime
	bias  uint64
	// site is where states have forked in the unit, or zero, as of when there were so many sites in all.
	site  uint64
	sites int
}

// NewLearner returns a learner that adds to the table.
func (t *Table) NewLearner() *Learner {
	return &Learner{
		table: t, units: map[*machine.Unit]*unitFacts{},
		trace: machine.Trace{Splits: func(uint64) bool { return false }, Follows: func(*machine.State) bool { return true }},
	}
}

// Learn runs a concrete run, and takes in what its path shows to be relevant at the sites where states have been met.
func (l *Learner) Learn(m *machine.Machine, run *machine.State) {
	const longest, mostRuns = 100_000, 16
	l.trace.Reset()
	until := run.Instructions() + longest
	for runs := 0; runs < mostRuns && run.Instructions() < until && run.End().Kind == 0; runs++ {
		m.RunTraced(run, until-run.Instructions(), &l.trace)
	}
	l.table.mutex.Lock()
	defer l.table.mutex.Unlock()
	s := newSlicer(l, run)
	s.run()
	m.Spend(s.work)
}

func (l *Learner) factsOf(u *machine.Unit) *unitFacts {
	f := l.units[u]
	if f == nil {
		f = &unitFacts{}
		if module := l.table.program.ModuleOf(u); module != nil && !module.IsRuntime {
			f.block, f.bias = module.Graph().BlockAt(u.IR.Last()-module.Bias), module.Bias
		}
		l.units[u] = f
	}
	if sites := l.table.sites; f.sites != len(sites) {
		f.sites = len(sites)
		for _, addr := range u.IR.Insts {
			if sites[addr] {
				f.site = addr
			}
		}
	}
	return f
}
