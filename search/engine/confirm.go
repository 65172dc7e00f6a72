package engine

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
)

// NewCase returns the unconfirmed case of an input and what it does.
func NewCase(program *guest.Program, in world.Input, result world.Result) *testcase.Case {
	view := program.ViewOptions()
	return &testcase.Case{
		Program: HostPath(program), Input: in, Result: result, Native: testcase.NotRun,
		Mounts: view.Mounts, Sysroot: view.Sysroot, Entry: program.Entry(),
	}
}

func (k *caseWriter) newCase(run *replay) *testcase.Case {
	c := NewCase(k.program, run.input, run.result)
	c.Watch, c.Digests, c.Stubbed, c.Tracked = run.watched, k.program.Digests(run.watched), k.stubbed, run.tracked
	c.Hooked, c.Stubbed = run.journal.Hooked, c.Stubbed || run.journal.IsChanged()
	return c
}

func (k *caseWriter) nativeOptions(run *replay) sandbox.Options {
	return sandbox.Options{Watch: run.watched, Timeout: sandbox.TimeoutFor(run.result), Frames: k.takesFrames}
}

// confirm makes a case of a run, and returns the native result too if there is one.
func (k *caseWriter) confirm(run *replay) (*testcase.Case, *world.Result) {
	c := k.newCase(run)
	if k.sandbox == nil || run.journal.IsChanged() {
		return c, nil
	}
	native, err := k.sandbox.RunLike(k.ctx, run.input, k.nativeOptions(run), &run.result)
	if err != nil {
		// An inferred peer is no reason to end a search.
		if k.ctx.Err() == nil && (k.program.Shape().HasPeer() || !errors.Is(err, sandbox.ErrNoNetwork)) {
			k.fail(fmt.Errorf("running a case natively: %w", err))
		}
		return c, nil
	}
	if run.result.Outwaits(native) && run.result.Outcome.Kind != world.TimedOut {
		return c, nil
	}
	if run.cut && native.Outcome.Kind != world.TimedOut && !finishNatively(&c.Result, native) {
		return c, nil
	}
	if len(run.errors) > 0 {
		reconcile(&c.Result, &native, run)
	}
	settleFindings(&c.Result, &native)
	if k.program.Call().IsGuessed() && len(run.result.Findings) == 0 {
		c.Result.Findings, native.Findings = nil, nil // the real CPU does not show whose fault it is
	}
	c.Result.Frames = native.Frames
	c.Native, c.Differences = testcase.Confirmed, k.program.Differences(k.ctx, run.input, &c.Result, native)
	if len(c.Differences) > 0 {
		c.Native = testcase.Diverged
	}
	return c, &native
}

// finishNatively finishes a run that the model cut short with the end of the real one, unless that left too much to keep.
func finishNatively(model *world.Result, native world.Result) bool {
	const mostBytes = 4 << 20
	size := 0
	for _, f := range native.Files {
		size += len(f.Path) + len(f.Data)
	}
	if size > mostBytes {
		return false
	}
	model.Outcome, model.Files = native.Outcome, native.Files
	if starts, wholes := model.Outputs(), native.Outputs(); slices.EqualFunc(starts[:], wholes[:], func(start, whole *[]byte) bool { return bytes.HasPrefix(*whole, *start) }) {
		model.TakeOutputs(native)
		model.Reached = native.Reached
	}
	return true
}

// reconcile readies the results of a run with memory errors for comparison. The real allocator
// ran in the model, so even an out-of-bounds write must end alike. An out-of-bounds read need not: freed blocks
// hold random keys. What follows one is taken from the real run.
func reconcile(model, native *world.Result, run *replay) {
	if slices.ContainsFunc(run.errors, func(e memcheck.Error) bool { return e.Reads }) && len(world.Differences(*model, *native)) > 0 {
		model.Outcome, model.Files = native.Outcome, native.Files
		model.TakeOutputs(*native)
		model.Consulted |= world.Randomness
	}
	model.SetErrors(run.result.Errors)
	native.Errors = model.Errors
}
