package replay

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/sanitizer"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// A run is what one case does now.
type run struct {
	subject       *subject
	native, model world.Result
	findings      []world.Finding
	tracked       uint64 // the limit on tracking it
	unchecked     string // why the model did not follow it to its end
	isStopped     bool   // by a sanitizer's report
}

// examine runs a case in the model. A long run is followed to its end only if there is a finding to decide on.
func (r *run) examine(ctx context.Context, c *testcase.Case) {
	const brief, usual = 10_000_000, 200_000_000 // instructions
	limit, options := uint64(usual), r.subject.options
	switch isAtStake, isEndless := options.SeeksFindings() || len(c.Result.Findings) > 0, c.Result.Outcome.Kind == world.TimedOut; {
	case isAtStake && !isEndless:
		limit = math.MaxUint64
	case !isAtStake && (isEndless || len(options.Writable) > 0): // the latter is a run for coverage
		limit = brief
	}
	ctx, cancel := context.WithTimeout(ctx, max(options.Timeout, sandbox.DefaultTimeout))
	defer cancel()
	if r.tracked = c.Tracked; options.FailOnCrash {
		r.tracked = memcheck.MostTracked
	}
	var suspected []string
	for _, f := range c.Result.Findings {
		suspected = append(suspected, f.Description)
	}
	var end machine.End
	switch r.model, end = r.subject.model.Examine(ctx, c.Input, limit, r.tracked, suspected); {
	case r.model.Hangs():
	case end.Kind == machine.Abandoned:
		r.unchecked = "the model gave up (" + end.Reason + ")"
	case end.Kind == 0 && ctx.Err() != nil:
		r.unchecked = "the model ran out of time; raise --timeout"
	case end.Kind == 0:
		r.unchecked = "it runs too long for the model"
	}
}

// gatherFindings joins what the model, a sanitizer and the real CPU have seen. On how the run ends, the real CPU is right,
// unless it merely had another schedule.
func (r *run) gatherFindings(c *testcase.Case) {
	timedOut := r.native.Outcome.Kind == world.TimedOut
	diesInModelOnly := r.model.Outcome.Kind == world.Signalled && (r.native.Outcome.Kind == world.Exited || r.native.Outcome.Kind == world.Idle) &&
		(c.Result.Consulted|r.model.Consulted)&world.Schedule == 0
	r.findings = slices.DeleteFunc(slices.Clone(r.model.Findings), func(f world.Finding) bool {
		return !f.IsCrash() && !timedOut || f.Kind == world.SignalFinding && diesInModelOnly && f.Signal == r.model.Outcome.Signal
	})
	if r.subject.mayPrint {
		reports := sanitizer.Findings(r.native.Stderr)
		r.findings = withReports(r.findings, reports)
		r.isStopped = r.subject.runtime != nil && len(reports) > 0
	}
	if !r.isStopped && (len(r.findings) == 0 || r.model.Outcome.Signal != r.native.Outcome.Signal && len(r.model.Errors) == 0) {
		ending := world.Result{Outcome: r.native.Outcome}
		ending.InferFindings()
		r.findings = append(r.findings, ending.Findings...)
	}
	// Without the model's word, a run hangs if it did, or if it used to end and has had all its time.
	usedToEnd := c.Result.Outcome.Kind != world.TimedOut && c.Result.Outcome.Kind != "" && c.Result.Waited <= world.ShortWait
	outputs := r.native.Outputs()
	isSilent := !slices.ContainsFunc(outputs[:], func(output *[]byte) bool { return len(*output) >= world.MaxOutput })
	if timedOut && isSilent && r.unchecked != "" && r.model.Waited <= world.ShortWait && (usedToEnd || c.Result.Hangs()) {
		r.findings = append(r.findings, world.Finding{Kind: world.HangFinding, Description: "it does not end in time", ID: world.FindingID(world.HangFinding)})
	}
}

// withReports adds those of a sanitizer's reports that say something new.
func withReports(findings, reports []world.Finding) []world.Finding {
	all := slices.Clone(findings)
	for _, report := range reports {
		if !slices.ContainsFunc(findings, func(f world.Finding) bool { return f.Kind == report.Kind }) {
			all = append(all, report)
		}
	}
	return all
}

// unverified returns the recorded findings that this run does not have, but might not have shown.
func (r *run) unverified(c *testcase.Case) []world.Finding {
	gone, _ := compareFindings(c.Result.Findings, r.findings)
	return slices.DeleteFunc(gone, func(f world.Finding) bool { return r.wouldShow(c, f) })
}

// wouldShow reports whether this run would have one of a case's findings, if it were still there.
func (r *run) wouldShow(c *testcase.Case, f world.Finding) bool {
	hasEnded, end := r.native.Outcome.Kind != world.TimedOut, c.Result.Outcome.Signal
	switch runtime := r.subject.runtime; {
	case r.unchecked == "", runtime != nil && runtime.Checks(f.Kind):
		return true
	case !f.IsCrash():
		return hasEnded
	}
	wasFatal := end != "" && (f.Signal == end || f.Kind == world.PanicFinding || f.Kind == memcheck.DivisionFault)
	return wasFatal && hasEnded && r.native.Outcome.Signal != end
}

// differences says how the run differs from a case's record.
func (r *run) differences(c *testcase.Case) []string {
	recorded, current := c.Result.Findings, r.findings
	if r.subject.mayPrint {
		recorded = withReports(recorded, sanitizer.Findings(c.Result.Stderr))
	}
	gone, come := compareFindings(recorded, current)
	if r.isStopped && len(come) == 0 {
		return nil // at a recorded fault, and nothing that follows can be compared
	}
	found := world.Differences(c.Result, r.native)
	if c.Result.Consulted&world.Schedule != 0 {
		found = r.differencesDespiteRace(c)
	} else if r.repeatsInModel(c.Result) && len(found) == 0 {
		found = r.steadyDifferences(c.Result)
	}
	for _, f := range gone {
		// A signal that ends both runs may now be put down to a cause that was not known when the case was recorded.
		if r.wouldShow(c, f) && !r.isStopped && (f.Signal == "" || f.Signal != r.native.Outcome.Signal || !c.ListsOnlyEarlyKinds) {
			found = append(found, "no longer has "+Describe(f))
		}
	}
	for _, f := range come {
		endsAsBefore := !f.IsCrash() && c.Result.Outcome.Kind == world.TimedOut || len(f.Stack) == 0 && f.Signal != "" && f.Signal == c.Result.Outcome.Signal
		wasLookedFor := !c.ListsOnlyEarlyKinds || isEarlyKind(f.Kind)
		if !endsAsBefore && (wasLookedFor || r.subject.runtime != nil || len(found) > 0) {
			found = append(found, "now has "+Describe(f))
		}
	}
	return found
}

// differencesDespiteRace compares a case that has a race with the model's run, whose schedule repeats.
// It is enough that either that run or the native one is as recorded.
func (r *run) differencesDespiteRace(c *testcase.Case) []string {
	recorded, model := c.Result, r.model
	recorded.Consulted &^= world.Schedule
	model.Reached, model.Outcome = recorded.Reached, model.Outcome.Native()
	if r.unchecked != "" || len(world.Differences(recorded, r.native)) == 0 {
		return nil
	}
	found := world.Differences(recorded, model)
	for i := range found {
		found[i] = "in the model, " + found[i]
	}
	return found
}

// repeatsInModel reports whether a result varies natively only by the clock and random bytes, which the model fixes.
func (r *run) repeatsInModel(result world.Result) bool {
	sources := result.Consulted | r.model.Consulted
	return result.Consulted != 0 && sources&^(world.Clock|world.Randomness) == 0 && r.unchecked == "" &&
		result.Chance == "" && len(result.Errors) == 0 && result.Outcome.Kind != world.TimedOut
}

// steadyDifferences compares those lines of output with the record on which the model and the real CPU agree.
// They had other times and random bytes, so such a line depends on neither.
func (r *run) steadyDifferences(recorded world.Result) []string {
	steady := func(recorded, model, native []byte) []byte {
		if bytes.Equal(model, native) {
			return native
		}
		lines, models, natives := slices.Collect(bytes.Lines(recorded)), slices.Collect(bytes.Lines(model)), slices.Collect(bytes.Lines(native))
		for i := range min(len(lines), len(models), len(natives)) {
			if bytes.Equal(models[i], natives[i]) {
				lines[i] = natives[i]
			}
		}
		return slices.Concat(lines...)
	}
	var want, got world.Result
	want.TakeOutputs(recorded)
	for i, output := range got.Outputs() {
		*output = steady(*recorded.Outputs()[i], *r.model.Outputs()[i], *r.native.Outputs()[i])
	}
	return world.Differences(want, got)
}

// hasRaced reports whether the model still does as recorded, and a race explains why the real CPU does not.
// A case is not marked for every race if it happened to be confirmed.
func (r *run) hasRaced(ctx context.Context, c *testcase.Case) bool {
	model := r.model
	model.Reached, model.Outcome = c.Result.Reached, model.Outcome.Native()
	if r.unchecked != "" || len(world.Differences(c.Result, model)) > 0 {
		return false
	}
	r.subject.model.Differences(ctx, c.Input, &model, r.native)
	return model.Consulted&world.Schedule != 0
}

// isEarlyKind reports whether even a case that lists no findings would have had this kind among its memory errors.
func isEarlyKind(kind string) bool {
	return slices.Contains([]string{
		memcheck.Overflow, memcheck.Underflow, memcheck.UseAfterFree, memcheck.DoubleFree, memcheck.InvalidFree, memcheck.DivisionFault, memcheck.SmashedStack,
	}, kind)
}

// Describe returns a finding on one line, with the innermost frame that is not the C library's.
func Describe(f world.Finding) string {
	text := fmt.Sprintf("%s (%s)", f.Kind, f.Description)
	if frames := ownFrames(f); len(frames) > 0 {
		text += " in " + frames[0].String()
	}
	return text
}

// record returns the stored case with this run as its result. c is that case as it was run.
func (r *run) record(ctx context.Context, stored, c *testcase.Case) *testcase.Case {
	now := *stored
	now.Explanation = nil // it is of another result
	result := r.native
	result.Findings, result.Errors = slices.Concat(r.findings, r.unverified(c)), r.model.Errors
	result.Consulted, result.Waited, result.Limits = stored.Result.Consulted, stored.Result.Waited, stored.Result.Limits
	if r.unchecked == "" {
		model := r.model
		model.Reached = r.native.Reached
		if len(r.subject.model.Differences(ctx, c.Input, &model, r.native)) > 0 && len(model.Errors) > 0 {
			model.Consulted |= world.Randomness // what an out-of-bounds read gets
		}
		if model.Consulted |= stored.Result.Consulted & world.Schedule; model.Consulted&world.Schedule != 0 { // only the model's run repeats
			result.Outcome, result.Files = model.Outcome, model.Files
			result.TakeOutputs(model)
		}
		result.Consulted, result.Waited, result.Limits, now.ListsOnlyEarlyKinds = model.Consulted, model.Waited, model.Limits, false
		if r.repeatsInModel(result) {
			result.TakeOutputs(model)
		}
	}
	if result.Outcome.Signal == r.model.Outcome.Signal {
		result.Outcome.Stack = r.model.Outcome.Stack
	}
	result.SetErrors(r.model.Errors)
	for _, at := range stored.Result.Reached {
		if !slices.Contains(c.Watch, at) { // it still holds for the build that it was of
			result.Reached = append(slices.Clip(result.Reached), at)
		}
	}
	now.Reached = slices.DeleteFunc(slices.Clone(now.Reached), func(target string) bool {
		return target == "crash" && !result.Crashed() || target == "hang" && !result.Hangs()
	})
	now.Tracked = r.tracked
	now.Result, now.Native, now.Differences = result, testcase.Confirmed, nil
	return &now
}
