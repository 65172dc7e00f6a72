package engine

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/suggest"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/strategy"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/search/testcase"
)

// DefaultRecoveryShare is the paper's.
const DefaultRecoveryShare = 0.2

// RecoveryStrategies returns the names that Options.RecoveryStrategy takes, the default first.
func RecoveryStrategies() []string { return []string{"dfs", "bfs", "random-state"} }

// chopping joins the skipping of calls to a search.
type chopping struct {
	engine    *chopped.Engine // nil if nothing is to be skipped
	named     chopped.Named
	unskipped []string
	random    *rand.Rand
}

func (o *Options) checkChopping() error {
	switch {
	case !slices.Contains([]chopped.Slicing{"", chopped.SliceAuto, chopped.SliceOn, chopped.SliceOff}, chopped.Slicing(o.Slice)):
		return fmt.Errorf("--slice %q: write auto, on or off", o.Slice)
	case !(o.RecoveryShare >= 0 && o.RecoveryShare <= 1):
		return fmt.Errorf("--recovery-share %v: write a number between 0 and 1", o.RecoveryShare)
	case o.RecoveryStrategy != "" && !slices.Contains(RecoveryStrategies(), o.RecoveryStrategy):
		return fmt.Errorf("--recovery-strategy %q: write dfs, bfs or random-state", o.RecoveryStrategy)
	}
	return nil
}

// prepareChopping reads the named calls, and returns the strategy to use in place of the chosen one.
func (s *Search) prepareChopping(chosen strategy.Strategy, random *rand.Rand) (strategy.Strategy, error) {
	c := &s.chopping
	c.random = random
	if err := s.options.checkChopping(); err != nil {
		return nil, err
	}
	for _, text := range s.options.Skip {
		if text == SkipAuto || text == SkipNone {
			continue
		}
		rule, err := chopped.ParseRule(text, s.program, s.options.Base)
		if err != nil {
			if hint := suggest.Hint(text, []string{SkipAuto, SkipNone}); hint != "" {
				return nil, fmt.Errorf("--skip %q: no such function%s", text, hint)
			}
			return nil, fmt.Errorf("--skip %q: %w", text, err)
		}
		s.ensureChopping()
		c.engine.Offer(rule.Entries...)
		c.named.Rules = append(c.named.Rules, rule)
		if why := c.engine.Refusal(rule.Entries[0]); why != "" {
			c.unskipped = append(c.unskipped, text+": "+why)
		}
	}
	if len(c.named.Rules) == 0 {
		return chosen, nil
	}
	return s.withRecoveries(chosen), nil
}

// ensureChopping makes the engine, unless there is one. It precedes Run.
func (s *Search) ensureChopping() {
	if s.chopping.engine != nil {
		return
	}
	isOutput := func(t *target.Target) bool { return t.Kind == target.Output }
	s.chopping.engine = chopped.New(chopped.Config{
		Program: s.program, Slicing: chopped.Slicing(s.options.Slice), Reaches: s.leadsToGoal(),
		WatchesOutput: slices.ContainsFunc(s.Targets(), isOutput),
	})
}

// leadsToGoal returns the test of whether a function can lead to a goal's code, or nil if no goal has any.
func (s *Search) leadsToGoal() func(entry uint64) bool {
	places := beacons(s.goals).Addresses()
	if len(places) == 0 {
		return nil
	}
	above := map[machine.Site]bool{}
	for _, g := range s.goals {
		for _, site := range g.EntriesAbove() {
			above[site] = true
		}
	}
	// The graph does not say where a longjmp or an exception lands, and a goal may lie there.
	for _, module := range s.program.Modules() {
		if module.IsRuntime {
			continue
		}
		for _, b := range module.Graph().Blocks {
			if b.Escapes() {
				places = append(places, module.Bias+b.Addr)
			}
		}
	}
	leads := s.graph().Leads(places)
	return func(entry uint64) bool {
		module := s.program.ModuleAt(entry)
		return above[module.Site(entry-module.Bias)] || leads(entry)
	}
}

// withRecoveries gives the states that are recovering a call a worklist of their own.
func (s *Search) withRecoveries(normal strategy.Strategy) strategy.Strategy {
	// checkChopping has seen the name.
	recovery, _ := strategy.Parse(cmp.Or(s.options.RecoveryStrategy, RecoveryStrategies()[0]), &strategy.Environment{Random: s.chopping.random})
	isRecovering := func(e *strategy.Entry) bool { return chopped.IsRecovering(e.State) }
	return strategy.Split(normal, recovery, isRecovering, cmp.Or(s.options.RecoveryShare, DefaultRecoveryShare))
}

// skippingNamed lets the first state of the search skip the named calls.
func (s *Search) skippingNamed(state *machine.State) *machine.State {
	if len(s.chopping.named.Rules) > 0 {
		chopped.Begin(state, &s.chopping.named)
	}
	return state
}

func (c *chopping) attach(config machine.Config) machine.Config {
	if c.engine == nil {
		return config
	}
	return c.engine.Attach(config)
}

func (c *chopping) report(summary *testcase.Summary) {
	if c.engine == nil {
		return
	}
	stats, sum := c.engine.Stats(), &summary.Chop
	sum.Snapshots, sum.Recoveries = stats.Snapshots, stats.Recoveries
	sum.Slices, sum.SliceInstructions, sum.WholeInstructions = stats.Slices, stats.SliceInstructions, stats.WholeInstructions
}

// unlessChopped keeps a hook from states whose memory only the engine can read.
func unlessChopped(hook machine.Hook) machine.Hook {
	return func(m *machine.Machine) {
		if !chopped.HasSkipped(m.State()) {
			hook(m)
		}
	}
}
