package chopped

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/suggest"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/strategy"
	"github.com/binexec/binexec/search/target"
)

// The words that engine.Options.Skip takes besides functions.
const (
	SkipAuto = "auto"
	SkipNone = "none" // not even when the strategy auto stalls
)

// DefaultRecoveryShare is the paper's.
const DefaultRecoveryShare = 0.2

// RecoveryStrategies returns the names that engine.Options.RecoveryStrategy takes, the default first.
func RecoveryStrategies() []string { return []string{"dfs", "bfs", "random-state"} }

// A part joins the skipping of calls to a search.
type part struct {
	search    *engine.Search
	skipper   *Engine // nil until something is to be skipped
	named     rules
	unskipped []string
	rounds    *rounds // nil unless calls may be chosen for skipping
}

// Join skips the calls that the options name, and those that it chooses itself. It wraps the search's strategy.
func Join(s *engine.Search) (*engine.Part, error) { return JoinAtStall(leastStall)(s) }

// JoinAtStall is like Join. Unless it is asked to, it chooses no call before the search has found nothing for so much work.
func JoinAtStall(stall uint64) engine.Maker {
	return func(s *engine.Search) (*engine.Part, error) {
		p, err := newPart(s, stall)
		if err != nil {
			return nil, err
		}
		return p.forEngine(), nil
	}
}

func newPart(s *engine.Search, stall uint64) (*part, error) {
	p := &part{search: s}
	if err := checkOptions(&s.Options); err != nil {
		return nil, err
	}
	if err := p.readNames(); err != nil {
		return nil, err
	}
	if len(p.named) > 0 {
		s.Strategy = p.withRecoveries(s.Strategy)
	}
	if p.rounds = p.newRounds(stall); p.rounds != nil {
		s.Strategy = p.rounds
	}
	return p, nil
}

func (p *part) forEngine() *engine.Part {
	if p.skipper == nil {
		return nil
	}
	v := &verifier{part: p, workers: make([]misses, p.search.Options.Jobs)}
	joined := &engine.Part{
		Filter: v, Verifier: v, Instrument: p.instrument, Start: p.start, Classify: classify, Count: p.count, Conclude: p.conclude,
	}
	if p.rounds != nil {
		joined.Step, joined.Interleave = p.rounds.step, p.rounds.tryFinds
	}
	return joined
}

func checkOptions(o *engine.Options) error {
	switch {
	case !slices.Contains([]Slicing{"", SliceAuto, SliceOn, SliceOff}, Slicing(o.Slice)):
		return fmt.Errorf("--slice %q: write auto, on or off", o.Slice)
	case !(o.RecoveryShare >= 0 && o.RecoveryShare <= 1):
		return fmt.Errorf("--recovery-share %v: write a number between 0 and 1", o.RecoveryShare)
	case o.RecoveryStrategy != "" && !slices.Contains(RecoveryStrategies(), o.RecoveryStrategy):
		return fmt.Errorf("--recovery-strategy %q: write dfs, bfs or random-state", o.RecoveryStrategy)
	case slices.Contains(o.Skip, SkipNone) && slices.ContainsFunc(o.Skip, func(text string) bool { return text != SkipNone }):
		return errors.New("--skip none cannot go with another --skip")
	case slices.Contains(o.Skip, SkipAuto) && o.KeepAll:
		return errors.New("--skip auto cannot go with --keep all, which wants a case for each whole path")
	}
	return nil
}

func (p *part) readNames() error {
	s := p.search
	for _, text := range s.Options.Skip {
		if text == SkipAuto || text == SkipNone {
			continue
		}
		rule, err := parseRule(text, s.Program, s.Options.Base)
		if err != nil {
			if hint := suggest.Hint(text, []string{SkipAuto, SkipNone}); hint != "" {
				return fmt.Errorf("--skip %q: no such function%s", text, hint)
			}
			return fmt.Errorf("--skip %q: %w", text, err)
		}
		p.ensureSkipper()
		p.skipper.Offer(rule.entries...)
		p.named = append(p.named, rule)
		if why := p.skipper.Refusal(rule.entries[0]); why != "" {
			p.unskipped = append(p.unskipped, text+": "+why)
		}
	}
	return nil
}

func (p *part) ensureSkipper() {
	if s := p.search; p.skipper == nil {
		p.skipper = New(Config{
			Program: s.Program, Slicing: Slicing(s.Options.Slice), Reaches: leadsToGoal(s),
			WatchesOutput: slices.ContainsFunc(s.Goals, func(g *engine.Goal) bool { return g.Kind == target.Output }),
		})
	}
}

// leadsToGoal returns the test of whether a function can lead to a goal's code, or nil if no goal has any.
func leadsToGoal(s *engine.Search) func(entry uint64) bool {
	places := s.Goals.Addresses()
	if len(places) == 0 {
		return nil
	}
	above := map[machine.Site]bool{}
	for _, g := range s.Goals {
		for _, site := range g.EntriesAbove() {
			above[site] = true
		}
	}
	// The graph does not say where a longjmp or an exception lands, and a goal may lie there.
	for _, module := range s.Program.Modules() {
		if module.IsRuntime {
			continue
		}
		for _, b := range module.Graph().Blocks {
			if b.Escapes() {
				places = append(places, module.Bias+b.Addr)
			}
		}
	}
	leads := s.Steering.Graph().Leads(places)
	return func(entry uint64) bool {
		module := s.Program.ModuleAt(entry)
		return above[module.Site(entry-module.Bias)] || leads(entry)
	}
}

// withRecoveries gives the states that are recovering a call a worklist of their own.
func (p *part) withRecoveries(normal strategy.Strategy) strategy.Strategy {
	o := &p.search.Options
	// checkOptions has seen the name.
	recovery, _ := strategy.Parse(cmp.Or(o.RecoveryStrategy, RecoveryStrategies()[0]), &strategy.Environment{Random: p.search.Random})
	recovers := func(e *strategy.Entry) bool { return isRecovering(e.State) }
	return strategy.Split(normal, recovery, recovers, cmp.Or(o.RecoveryShare, DefaultRecoveryShare))
}

func (p *part) instrument(_ *engine.Worker, config *machine.Config) {
	*config = p.skipper.Attach(*config)
}

func (p *part) start(state *machine.State) {
	if p.rounds != nil {
		p.rounds.noteFirst.Do(func() { p.rounds.first = state.Clone() })
	}
	if len(p.named) > 0 {
		Begin(state, p.named)
	}
}

func classify(s *machine.State) (standing engine.Standing) {
	r := recordOf(s)
	if len(r.calls) > 0 {
		standing = engine.Incomplete
	}
	if r.purpose != nil {
		standing |= engine.Unsaveable
	}
	return standing
}

func (p *part) count(own *engine.Statistics) {
	if p.skipper.Count(&own.Summary); p.rounds != nil {
		own.Summary.Chop.Chosen, own.Summary.Chop.Dropped = p.rounds.chooser.choices()
	}
}

func (p *part) conclude(_ *engine.Statistics, r *engine.Result) { r.Unskipped = p.unskipped }
