package diff

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/repro"
)

// A group is the inputs of one cause, with the one that stands for them.
type group struct {
	cause
	evidence
	count int
}

// Evidence is an input with what the builds do on it: on the real CPU, unless nothing runs there.
type evidence struct {
	input   world.Input
	results both[*world.Result]
	differs Parts
}

// A triage sorts the inputs that the searches propose into groups. It is safe for concurrent use.
type triage struct {
	*diagnoser
	builds    both[*build]
	searching context.Context // bounds the shrinking
	onError   func(error)
	ran       *coverage.Set // of the new build, on inputs that the old one has had too

	compared, found atomic.Uint64
	work            atomic.Uint64 // of the runs that were only to see whether the builds differ

	mutex       sync.Mutex
	groups      []*group
	answers     map[[sha256.Size]byte]bool
	refusals    map[string]int // by cause, how often the real CPU did not bear it out
	unconfirmed uint64
}

// observers returns those of machines on which the builds are compared.
func (t *triage) observers() both[machine.Observer] {
	return both[machine.Observer]{after: coverage.Recorder{Set: t.ran}}
}

// offer compares the builds on an input.
func (t *triage) offer(in world.Input) { t.offerLong(in, longestRun) }

// offerLong gives each build so many instructions, and reports whether they differ.
func (t *triage) offerLong(in world.Input, limit uint64) bool {
	key := sha256.Sum256(fmt.Appendf(nil, "%d %#v", limit, in))
	t.mutex.Lock()
	defer t.mutex.Unlock()
	differs, isKnown := t.answers[key]
	if !isKnown {
		ctx, release := t.finishing()
		defer release()
		differs = t.sort(ctx, in, limit)
		t.answers[key] = differs
	}
	return differs
}

// finishing outlasts the search a little, so that a late find is still confirmed.
func (t *triage) finishing() (ctx context.Context, release func()) {
	const grace = time.Second
	ctx, abort := context.WithCancel(context.WithoutCancel(t.searching))
	stop := context.AfterFunc(t.searching, func() { time.AfterFunc(grace, abort) })
	return ctx, func() {
		stop()
		abort()
	}
}

func (t *triage) sort(ctx context.Context, in world.Input, limit uint64) bool {
	const mostRefusals = 3
	t.compared.Add(1)
	work := t.modelWork()
	model := t.runInModel(ctx, in, limit)
	t.work.Add(t.modelWork() - work)
	c := t.causeOf(in, model)
	if c.parts == 0 || ctx.Err() != nil {
		return false
	}
	if t.join(c) {
		return true
	}
	name := fmt.Sprint(*c)
	if t.refusals[name] == mostRefusals {
		t.unconfirmed++
		return false
	}
	seen := t.confirm(ctx, in, model)
	if seen.differs == 0 {
		t.refusals[name]++
		t.unconfirmed++
		return false
	}
	var graver *world.Input
	if limit == longestRun && !isStopped(model[before]) && !isStopped(model[after]) { // each try would take long
		var small world.Input
		small, graver = t.shrink(in, c)
		small = t.spellOut(small, c)
		if shrunk := t.confirm(ctx, small, t.runInModel(ctx, small, limit)); shrunk.differs != 0 {
			seen, c.options, c.needsFailure = shrunk, optionsOf(small, t.stated()), len(small.Failures) > 0
		}
	}
	if !t.join(c) {
		t.groups = append(t.groups, &group{cause: *c, evidence: seen, count: 1})
		t.found.Add(1)
	}
	if graver != nil {
		t.sort(ctx, *graver, limit)
	}
	return true
}

// join counts an input in the group that explains it, if there is one.
func (t *triage) join(c *cause) bool {
	i := slices.IndexFunc(t.groups, func(g *group) bool { return g.explains(c) })
	if i >= 0 {
		t.groups[i].count++
	}
	return i >= 0
}

func (t *triage) stated() []string { return t.builds[after].program.Shape().FixedArguments() }

func (t *triage) causeOf(in world.Input, results both[*world.Result]) *cause {
	return &cause{t.symptomOf(in, results), optionsOf(in, t.stated()), len(in.Failures) > 0}
}

func (t *triage) modelWork() uint64 {
	return t.builds[before].machine.Work() + t.builds[after].machine.Work()
}

func (t *triage) runInModel(ctx context.Context, in world.Input, limit uint64) (results both[*world.Result]) {
	for s, b := range t.builds {
		results[s] = b.runInModel(ctx, in, limit)
	}
	return results
}

// confirm runs the builds natively, as old, new, new, old. A part that varies from run to run, by the clock say, is then no difference.
func (t *triage) confirm(ctx context.Context, in world.Input, model both[*world.Result]) evidence {
	if t.builds[after].box == nil {
		return evidence{in, model, t.differing(model[before], model[after])}
	}
	seen := evidence{input: in, differs: allParts}
	for _, s := range [...]side{before, after, after, before} {
		result, err := t.builds[s].runNatively(ctx, in, model[s])
		if err != nil {
			if ctx.Err() == nil {
				t.onError(fmt.Errorf("running an input natively: %w", err))
			}
			return evidence{}
		}
		if seen.results[s] != nil {
			seen.differs &^= t.differing(seen.results[s], result)
		} else if seen.results[s] = result; s == after {
			seen.differs = t.differing(seen.results[before], result)
		}
		if seen.differs == 0 {
			break
		}
	}
	return seen
}

// shrink keeps the symptom, the stated variables and the names of long options, which cuts would only abbreviate.
// If the statuses agree on the input, it also returns the last try on which they do not, or nil.
func (t *triage) shrink(in world.Input, c *cause) (small world.Input, graver *world.Input) {
	const mostWork = 1000 * solver.WorkPerMillisecond
	program, limit := t.builds[after].program, t.modelWork()+mostWork
	small = repro.Shrink(in, t.stated(), program.Shape().Filler(), func(tried world.Input) bool {
		isLost := func(setting string) bool {
			return slices.Contains(in.Env, setting) && !slices.Contains(tried.Env, setting)
		}
		isNew := func(option string) bool {
			return strings.HasPrefix(option, "--") && !slices.Contains(c.options, option)
		}
		if t.searching.Err() != nil || t.modelWork() > limit ||
			slices.ContainsFunc(program.Config().Input.Env, isLost) || slices.ContainsFunc(optionsOf(tried, t.stated()), isNew) {
			return false
		}
		s := t.symptomOf(tried, t.runInModel(t.searching, tried, longestRun))
		if s.parts&^c.parts&status != 0 {
			graver = &tried
		}
		return s == c.symptom
	})
	return small, graver
}

// spellOut gives each abbreviated option its whole name, if the builds' texts have one that keeps the symptom.
func (t *triage) spellOut(in world.Input, c *cause) world.Input {
	for i, argument := range in.Argv {
		name, _, _ := strings.Cut(argument, "=")
		if len(name) <= len("--") || !strings.HasPrefix(name, "--") || slices.Contains(t.stated(), argument) {
			continue
		}
		for _, whole := range t.longOptions() {
			if !strings.HasPrefix(whole, name) || t.searching.Err() != nil {
				continue
			}
			tried := in
			tried.Argv = slices.Clone(in.Argv)
			if tried.Argv[i] = whole + argument[len(name):]; t.symptomOf(tried, t.runInModel(t.searching, tried, longestRun)) == c.symptom {
				in = tried
				break
			}
		}
	}
	return in
}

// ranked returns the groups with the gravest first, less those that others account for.
func (t *triage) ranked() (groups []*group) {
	all := slices.Clone(t.groups)
	slices.SortStableFunc(all, func(a, b *group) int {
		if a.rank() != b.rank() {
			return a.rank() - b.rank()
		}
		return len(a.options) - len(b.options)
	})
	for _, g := range all {
		i := slices.IndexFunc(groups, func(kept *group) bool { return kept.explains(&g.cause) || g.rank() > 0 && kept.absorbs(&g.cause) })
		if i >= 0 {
			groups[i].count += g.count
		} else {
			groups = append(groups, g)
		}
	}
	return groups
}

// rank puts crashes and time-outs first, and messages and what needs a failing call last.
func (g *group) rank() int {
	switch {
	case g.differs&status != 0 && slices.ContainsFunc(g.results[:], func(r *world.Result) bool {
		return r.Outcome.Native().Kind != world.Exited && r.Outcome.Native().Kind != world.Idle
	}):
		return 0
	case g.needsFailure:
		return 4
	case g.differs&status != 0:
		return 1
	case g.differs != stderr:
		return 2
	}
	return 3
}
