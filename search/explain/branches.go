package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/testcase"
)

// branches counts which sides of the program's own branches the runs take.
type branches struct {
	program *guest.Program
	sides   map[[2]uint64]*side
	taken   []*side // those of the first run come first, in the order in which it came to them

	runs, crashing, surviving int
}

// A side is one way out of a branch or a switch.
type side struct {
	from    uint64
	hits    uint32 // in the present run
	isFirst bool   // the first run took it
	// The runs that took it, and the survivors that came to its branch and did not.
	crashing, surviving, turnedAway int
}

func newBranches(program *guest.Program) branches {
	return branches{program: program, sides: map[[2]uint64]*side{}}
}

func (b *branches) counterOf(from, to *machine.Unit) *uint32 {
	if !b.program.IsSubject(from.IR.Addr()) {
		return nil
	}
	key := [2]uint64{from.IR.Last(), to.IR.Addr()}
	if b.sides[key] == nil {
		b.sides[key] = &side{from: key[0], isFirst: b.runs == 0}
		b.taken = append(b.taken, b.sides[key])
	}
	return &b.sides[key].hits
}

// Edge implements machine.Observer. The machine counts the later times by itself.
func (b *branches) Edge(_ *machine.Machine, from, to *machine.Unit) bool {
	if from != nil && from.IsChoice() {
		if counter := b.counterOf(from, to); counter != nil {
			*counter++
		}
	}
	return false
}

// count ends a run. One that has another fault, or does not end, says nothing.
func (b *branches) count(crashes, survives bool) {
	isPassed := map[uint64]bool{}
	for _, s := range b.taken {
		isPassed[s.from] = isPassed[s.from] || s.hits > 0
	}
	for _, s := range b.taken {
		switch {
		case crashes && s.hits > 0:
			s.crashing++
		case survives && s.hits > 0:
			s.surviving++
		case survives && isPassed[s.from]:
			s.turnedAway++
		}
		s.hits = 0
	}
	if b.runs++; crashes {
		b.crashing++
	} else if survives {
		b.surviving++
	}
}

// tellingBranches returns the sides that all crashes take and fewest survivors do. Of equals the earliest comes first,
// since the later ones follow from it.
func (b *branches) tellingBranches() (steps []testcase.Step) {
	const most = 3
	sides := slices.DeleteFunc(slices.Clone(b.taken), func(s *side) bool { return !s.isFirst || s.turnedAway == 0 })
	score := func(s *side) int { return s.crashing*b.surviving - s.surviving*b.crashing }
	slices.SortStableFunc(sides, func(x, y *side) int { return cmp.Compare(score(y), score(x)) })
	for _, s := range sides {
		if len(steps) == most || score(s) <= 0 {
			break
		}
		module := b.program.ModuleAt(s.from)
		what := fmt.Sprintf("%d of %d crashes go this way, and %d of %d survivors", s.crashing, b.crashing, s.surviving, b.surviving)
		step := testcase.StepAt(what, module.StackFrames(s.from-module.Bias, false)[0])
		if !slices.ContainsFunc(steps, step.IsNear) && (step.File != "" || !module.Debug.HasLines()) {
			steps = append(steps, step)
		}
	}
	return steps
}

// sidesOf returns the ways that any run has taken out of a block.
func (b *branches) sidesOf(module *guest.Module, block *cfg.Block) []*side {
	return slices.DeleteFunc(slices.Clone(b.taken), func(s *side) bool { return s.from != block.Last+module.Bias })
}

// passedGuards returns the branches by which the case came to the first of some places, the innermost first.
func (b *branches) passedGuards(places []place) []*cfg.Block {
	if len(places) == 0 || places[0].block == nil {
		return nil
	}
	return guardsOf(places[0].block, func(guard *cfg.Block) bool {
		return b.crashing == 0 || slices.ContainsFunc(b.sidesOf(places[0].module, guard), func(s *side) bool { return s.isFirst })
	})
}

// guards returns the places of those, but for checks of a call's result that no near input fails.
func (b *branches) guards(places []place, what string) (r role) {
	for _, guard := range b.passedGuards(places) {
		module := places[0].module
		isRoutine := len(guard.Preds) == 1 && guard.Preds[0].Kind == cfg.Call && len(b.sidesOf(module, guard)) < 2
		if !isRoutine && len(r) < mostOfRole {
			r = append(r, roleAt(b.program, module.Site(guard.Last), what)...)
		}
	}
	return r
}

// lastBranch returns the place of the innermost, whatever it tests. A check that is missing would follow it.
func (b *branches) lastBranch(places []place) role {
	if guards := b.passedGuards(places); len(guards) > 0 {
		return roleAt(b.program, places[0].module.Site(guards[0].Last), "the last check before the value is used")
	}
	return nil
}
