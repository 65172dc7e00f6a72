package repro

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/target"
)

// A trial is what one input does.
type trial struct {
	input      world.Input
	reproduces bool
	native     *world.Result    // nil if it ran in the model
	errors     []memcheck.Error // only the model sees them
	elapsed    time.Duration
	isFlaky    bool // only some of its runs reproduce the crash, as where that depends on the layout of memory
	isStored   bool // it has its case
}

// isQuick reports whether the input has run natively, and many more such runs would cost little.
func (t *trial) isQuick() bool { return t.native != nil && t.elapsed < 100*time.Millisecond }

// worstError returns the first memory error that is not a read, or else the first. There must be one.
func (t *trial) worstError() memcheck.Error {
	return t.errors[max(0, slices.IndexFunc(t.errors, func(e memcheck.Error) bool { return !e.Reads }))]
}

// errsAlike reports whether another trial makes this one's worst error too.
func (t *trial) errsAlike(other *trial) bool {
	want := t.worstError()
	return slices.ContainsFunc(other.errors, func(e memcheck.Error) bool { return e.Site == want.Site && e.Kind == want.Kind })
}

// A judge runs inputs from process start. It is safe for concurrent use.
type judge struct {
	crash   *target.Target
	model   *engine.Replayer
	sandbox *sandbox.Sandbox // nil if nothing runs natively
	err     atomic.Pointer[error]
}

func newJudge(program *guest.Program, crash *target.Target, mode engine.NativeMode) (j *judge, err error) {
	j = &judge{crash: crash}
	if j.model, err = engine.NewReplayer(program, crash); err == nil {
		j.sandbox, _, err = mode.Open(program.View()) // the search that stores the case says why it is unconfirmed
	}
	return j, err
}

func (j *judge) close() {
	if j.sandbox != nil {
		j.sandbox.Close()
	}
}

// failure returns what has kept an input from running natively, if anything has.
func (j *judge) failure() error {
	if err := j.err.Load(); err != nil {
		return *err
	}
	return nil
}

const repeatingTime = 500 * time.Millisecond

// try runs an input on the real CPU if it can, which has the last word and is far quicker than the model.
func (j *judge) try(ctx context.Context, in world.Input, limit time.Duration) *trial {
	const repeats = 3
	return j.repeat(ctx, in, limit, repeats, repeatingTime)
}

// tryOften is try for an input that is to be the answer. A search or a shrinker tends to stop at the very edge of
// a crash, where random bytes in the heap may decide it.
func (j *judge) tryOften(ctx context.Context, in world.Input, limit time.Duration) *trial {
	const repeats = 32
	if j.crash.Number != int(syscall.SIGSEGV) && !j.crash.HeapAbort {
		return j.try(ctx, in, limit)
	}
	return j.repeat(ctx, in, limit, repeats, repeatingTime)
}

// repeat runs an input that reproduces the crash again, unless that takes long.
func (j *judge) repeat(ctx context.Context, in world.Input, limit time.Duration, repeats int, longest time.Duration) *trial {
	if j.sandbox == nil || j.crash.Number == 0 { // a memory error or a panic shows only in the model
		return j.emulate(ctx, in, limit)
	}
	t := j.runNatively(ctx, in, limit)
	for i := 1; i <= repeats && t.reproduces && !t.isFlaky && time.Duration(i)*t.elapsed < longest; i++ {
		t.isFlaky = !j.runNatively(ctx, in, limit).reproduces && ctx.Err() == nil
	}
	return t
}

func (j *judge) runNatively(ctx context.Context, in world.Input, limit time.Duration) *trial {
	began := time.Now()
	native, err := j.sandbox.Run(ctx, in, sandbox.Options{Frames: true, Timeout: limit})
	if err != nil && ctx.Err() == nil {
		err = fmt.Errorf("running an input natively: %w", err)
		j.err.CompareAndSwap(nil, &err)
	}
	return &trial{input: in, reproduces: err == nil && j.crash.MetBy(&native), native: &native, elapsed: time.Since(began)}
}

func (j *judge) emulate(ctx context.Context, in world.Input, limit time.Duration) *trial {
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	began := time.Now()
	result, errors := j.model.Run(ctx, in)
	return &trial{input: in, reproduces: j.crash.MetBy(result), errors: errors, elapsed: time.Since(began)}
}
