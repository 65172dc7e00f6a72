package explain

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// ErrNoFault is returned for an input on which the model shows no crash.
var ErrNoFault = errors.New("it does not crash in the model")

// UsualTime is what an explanation may take.
const UsualTime = 7 * time.Second

// Input explains a run. Parts that there is no time for are left out.
func Input(ctx context.Context, program *guest.Program, in world.Input, limit time.Duration) (*testcase.Explanation, error) {
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	f, err := findFault(ctx, program, in)
	if err != nil {
		return nil, err
	}
	deadline, _ := ctx.Deadline()
	slicing, stopSlicing := context.WithTimeout(ctx, time.Until(deadline)*2/3)
	defer stopSlicing()
	links := chainOf(slicing, program, in, f)

	near := newNeighbourhood(ctx, program, in, f)
	matters := near.spansThatMatter()
	conditions, numbers := near.conditions(matters, links)
	e := &testcase.Explanation{Fault: f.Finding, Consequences: f.consequences, Conditions: conditions}
	for _, s := range joined(append(matters, numbers...)) {
		e.Matters = append(e.Matters, near.describe(s))
	}
	e.Chain, e.Branches = stepsOf(program, links), near.tellingBranches()
	e.Crashing, e.Surviving = near.crashing, near.surviving
	e.Cause = rank(program, f, links, &near.branches, e)
	return e, nil
}

// HaveOneCause reports whether two faults lie on one line, or misuse blocks that one stack has allocated and freed.
func HaveOneCause(a, b *testcase.Explanation) bool {
	x, y := a.Fault, b.Fault
	if len(x.Allocated) > 0 && x.Kind == y.Kind && slices.Equal(x.Allocated, y.Allocated) && slices.Equal(x.Freed, y.Freed) {
		return true
	}
	return x.ID == y.ID || x.Kind == y.Kind && len(a.Cause) > 0 && len(b.Cause) > 0 && a.Cause[0].IsAt(b.Cause[0]) && len(a.Chain) > 0 && len(b.Chain) > 0 && a.Chain[0].IsAt(b.Chain[0])
}
