package strategy

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/suggest"
	"github.com/binexec/binexec/search/internal/distance"
)

// An Environment is what strategies know of a search.
type Environment struct {
	Random *rand.Rand
	// Worker returns the index of the worker that the strategy is being called for. It may be nil.
	Worker func() int
	// IsSubject reports whether an address lies in the program's own code, rather than libc's.
	IsSubject func(addr uint64) bool
	// Graph builds the graph on its first call, so that other strategies do not pay for it.
	Graph func() *distance.Graph
	// Uncovered is the code that no state has run. Goals is the code that the search is after, or nil.
	Uncovered, Goals distance.Targets
	// Chain, if there are Goals, returns call-chain-backward search, mixed with forward unless that is nil.
	Chain func(backward, forward Builder) Strategy

	// LeftOut names one of AutoMembers for auto to do without, so that a benchmark can tell its worth.
	// If none is left, auto is random-path.
	LeftOut string
	// WantsMutants is set by a strategy that goes with concrete runs of mutated inputs.
	WantsMutants bool

	shareTrees []*shareTree
}

// Shed has the strategies let go of what they remember of entries that are gone, which would
// in the end fill any memory. It changes their order, so it is for when memory is short.
func (env *Environment) Shed() {
	for _, t := range env.shareTrees {
		t.shed()
	}
}

// orUncovered returns what to head for.
func (env *Environment) orUncovered(goals distance.Targets) distance.Targets {
	if goals == nil {
		return env.Uncovered
	}
	return goals
}

func (env *Environment) guideTo(goals distance.Targets) *guide {
	g := newGuide(env.Graph().To(env.orUncovered(goals)))
	g.isPostponed = goals == nil && !env.Graph().IsBuilt()
	return g
}

// A Builder makes a strategy that heads for the given goals, if it heads anywhere.
type Builder func(goals distance.Targets) Strategy

// Names returns the strategies that Parse knows.
func Names() []string {
	return []string{
		"auto", "dfs", "bfs", "random-state", "random-path", "klee", "sage", "sdse", "intra-sdse", "ccbse(S)", "mix-ccbse(S)",
		"sites", "contexts", "lineages",
	}
}

// Parse builds a strategy from its name; A+B takes turns.
func Parse(text string, env *Environment) (Strategy, error) {
	p := &parser{Environment: env}
	build, err := p.sum(strings.ToLower(text))
	if err != nil {
		return nil, fmt.Errorf("--strategy %q: %w", text, err)
	}
	return build(env.Goals), nil
}

type parser struct {
	*Environment
	chained bool
}

// terms splits a text at the plus signs outside parentheses.
func terms(text string) []string {
	var found []string
	depth, start := 0, 0
	for i, c := range text {
		switch {
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '+' && depth == 0:
			found, start = append(found, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return append(found, strings.TrimSpace(text[start:]))
}

func (p *parser) sum(text string) (Builder, error) {
	var builders []Builder
	for _, term := range terms(text) {
		build, err := p.term(term)
		if err != nil {
			return nil, err
		}
		builders = append(builders, build)
	}
	return func(goals distance.Targets) Strategy {
		var members []Strategy
		for _, build := range builders {
			members = append(members, build(goals))
		}
		return InTurns(members...)
	}, nil
}

func (p *parser) term(text string) (Builder, error) {
	name, inner, hasInner := strings.Cut(text, "(")
	switch name = strings.TrimSpace(name); {
	case name == "ccbse" || name == "mix-ccbse":
		inner, closed := strings.CutSuffix(inner, ")")
		if !closed {
			return nil, fmt.Errorf("%s takes a strategy in parentheses, as in %[1]s(random-path)", name)
		}
		return p.chain(inner, name == "mix-ccbse")
	case hasInner:
		return nil, fmt.Errorf("%q takes no parentheses%s", name, suggest.Hint(name, []string{"ccbse", "mix-ccbse"}))
	case name == "auto":
		return p.auto()
	}
	if build := p.simple(name); build != nil {
		return build, nil
	}
	return nil, fmt.Errorf("%q is none of %s%s", name, strings.Join(Names(), ", "), suggest.Hint(name, Names()))
}

func (p *parser) chain(inner string, mixed bool) (Builder, error) {
	switch {
	case p.Goals == nil:
		return nil, errors.New("a backward search needs code to start from: a function, an address, a line, or a text that the program holds")
	case p.chained:
		return nil, errors.New("there can be only one backward search")
	}
	p.chained = true
	build, err := p.sum(inner)
	if err != nil {
		return nil, err
	}
	return func(distance.Targets) Strategy {
		if mixed {
			return p.Chain(p.simple("random-path"), build)
		}
		return p.Chain(build, nil)
	}, nil
}

// AutoMembers returns the strategies that take turns in auto. The package comment says why.
func AutoMembers(hasGoals bool) []string {
	if hasGoals {
		return []string{"lineages", "sdse", "mix-ccbse(klee)"}
	}
	return []string{"lineages"}
}

// auto does without its backward search where there is one already.
func (p *parser) auto() (Builder, error) {
	p.WantsMutants = true
	members := slices.DeleteFunc(AutoMembers(p.Goals != nil), func(name string) bool {
		return name == p.LeftOut || p.chained && strings.Contains(name, "ccbse")
	})
	return p.sum(cmp.Or(strings.Join(members, "+"), "random-path"))
}

func (p *parser) simple(name string) Builder {
	return map[string]Builder{
		"dfs":          func(distance.Targets) Strategy { return &depthFirst{stacks{served: p.Worker}} },
		"bfs":          func(distance.Targets) Strategy { return &breadthFirst{} },
		"random-state": func(distance.Targets) Strategy { return &randomState{random: p.Random} },
		"random-path":  func(distance.Targets) Strategy { return &randomPath{random: p.Random} },
		"sage":         func(distance.Targets) Strategy { return &generations{running: map[*Entry]*family{}} },
		"sites":        func(goals distance.Targets) Strategy { return newForkSites(p.Environment, byPlace, goals) },
		"contexts":     func(goals distance.Targets) Strategy { return newForkSites(p.Environment, byContext, goals) },
		"lineages":     func(goals distance.Targets) Strategy { return newForkSites(p.Environment, byLineage, goals) },
		"klee": func(distance.Targets) Strategy {
			return InTurns(&randomPath{random: p.Random}, &nearby{guide: p.guideTo(nil), random: p.Random})
		},
		"sdse": func(goals distance.Targets) Strategy {
			return &shortest{guide: p.guideTo(goals), random: p.Random}
		},
		"intra-sdse": func(goals distance.Targets) Strategy {
			return &shortest{guide: newGuide(p.Graph().Within(p.orUncovered(goals))), random: p.Random}
		},
	}[name]
}
