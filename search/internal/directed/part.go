package directed

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/strategy"
)

// A part runs the backward search that a strategy has asked for.
type part struct {
	search   *engine.Search
	backward *Search            // nil if none has
	tracers  []*machine.Machine // by worker
}

// Join lets a search's strategy search backward. It precedes engine.Forward.
func Join(s *engine.Search) (*engine.Part, error) {
	p, env := &part{search: s}, s.Steering.Environment
	forwardOnly := env.Chain
	if forwardOnly == nil {
		return nil, nil
	}
	env.Chain = func(backward, forward strategy.Builder) strategy.Strategy {
		if p.backward = New(s.Program, s.Code, s.Steering.Graph(), s.Goals); p.backward == nil {
			return forwardOnly(backward, forward)
		}
		return p.backward.Strategy(backward, forward)
	}
	return &engine.Part{Instrument: p.instrument, Step: p.step, Classify: classify}, nil
}

func (p *part) instrument(w *engine.Worker, config *machine.Config) {
	if p.backward == nil {
		return
	}
	for addr, hook := range p.backward.Hooks() {
		module := p.search.Program.ModuleAt(addr)
		engine.Prepend(config.Hooks, []machine.Site{module.Site(addr - module.Bias)}, func(m *machine.Machine) {
			if !p.search.Is(m.State(), engine.Incomplete) { // whose memory only its own part can read
				hook(m)
			}
		})
	}
	p.tracers = append(p.tracers, w.NewMachine(p.backward.Configure(*config)))
}

func (p *part) step(w *engine.Worker, j *engine.Job) (engine.Report, bool) {
	e := j.Entry
	if traceOf(e.State) == nil {
		return engine.Report{}, false
	}
	m := p.tracers[w.Index]
	return w.StepOn(m, j, func() bool { return p.backward.Step(m, e.State, e.Quiet) }), true
}

func classify(s *machine.State) engine.Standing {
	if IsReal(s) {
		return 0
	}
	return engine.Hypothetical
}
