package repro

import (
	"context"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
)

// Shrinking and storing each get a share of the budget but at least usualFinishingTime, as far as the deadline allows.
// They get leastFinishingTime even past it.
const (
	usualFinishingTime = 3 * time.Second
	leastFinishingTime = 200 * time.Millisecond
)

// finishingReserve is how long before the deadline the search ends, for the sake of what it finds last.
func finishingReserve(budget time.Duration) time.Duration {
	const longShare, shortShare = 20, 4
	return max(budget/longShare, min(budget/shortShare, time.Second))
}

// A finisher shrinks an input and stores its case, and tells the result how that went.
type finisher struct {
	program  *guest.Program
	typed    []string // the user's arguments, which stay
	options  engine.Options
	deadline time.Time
	judge    *judge
	store    *testcase.Store
	result   *Result
}

func (f *finisher) finishingTime(left time.Duration) time.Duration {
	const share = 3
	return max(leastFinishingTime, min(max(f.options.Time/share, usualFinishingTime), left))
}

type runner func(context.Context, world.Input, time.Duration) *trial

// shrink returns the trial of the smallest input that is like best.
func (f *finisher) shrink(ctx context.Context, best *trial, run runner, isAlike func(*trial) bool) *trial {
	const slack = 250 * time.Millisecond
	f.result.Before = SizeOf(best.input)
	limit, lasting := f.finishingTime(time.Until(f.deadline)*3/4), context.WithoutCancel(ctx)
	if ctx.Err() != nil {
		ctx, limit = lasting, min(limit, usualFinishingTime)
	}
	runLimit := 3*best.elapsed + slack
	holds := func(ctx context.Context) func(world.Input) bool {
		return func(in world.Input) bool {
			if ctx.Err() != nil {
				return false
			}
			t := run(ctx, in, runLimit)
			if isAlike(t) {
				best = t
			}
			return best == t
		}
	}
	// The environment is where secrets are, so its variables go however long that takes.
	k := newShrinker(best.input, f.program.Shape().Filler(), holds(lasting))
	k.typed = f.typed
	k.anonymise(engine.HostPath(f.program))
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	k.holds = holds(ctx)
	k.shrink()
	f.result.Shrunk = ctx.Err() == nil
	return best
}

// storeCase runs an input in the model and on the real CPU, as every case is. It returns nil unless both meet the target.
func (f *finisher) storeCase(ctx context.Context, in world.Input, options engine.Options) (*engine.Finding, error) {
	options.Strategy, options.Jobs, options.Store, options.Native = "dfs", 1, f.store, f.options.Native
	search, err := techniques.New(f.program.WithShape(syminput.Concrete(in)), options)
	if err != nil {
		return nil, err
	}
	stored, err := search.Run(ctx)
	stored.Summary.Gaps = nil // one input leaves nothing unexplored
	f.result.addSummary(&stored.Summary)
	f.result.NotRun, f.result.Unconfirmed = stored.NotRun, stored.Unconfirmed
	if len(stored.Found) == 0 {
		return nil, err
	}
	return stored.Found[0], err
}

// storeReproduction falls back on the real run alone: the model may be too slow, or lack what the crash needs.
func (f *finisher) storeReproduction(ctx context.Context, t *trial) error {
	options := engine.Options{Crash: f.judge.crash}
	if t.native != nil {
		options.Time = f.finishingTime(time.Until(f.deadline))
	} else {
		ctx = context.WithoutCancel(ctx)
	}
	finding, err := f.storeCase(ctx, t.input, options)
	if err == nil && finding == nil && t.native != nil {
		finding, err = f.storeNative(t)
	}
	if finding != nil {
		f.result.Found = append(f.result.Found, finding)
	}
	return err
}

func (f *finisher) storeNative(t *trial) (*engine.Finding, error) {
	const mostFrames = 64
	c := engine.NewCase(f.program, t.input, *t.native)
	c.Reached, c.Native = []string{f.judge.crash.Text}, testcase.Confirmed
	// Only the model could tell that the output does not depend on these.
	c.Result.Consulted = world.Clock | world.Randomness | world.Host
	for _, frame := range t.native.Frames[:min(len(t.native.Frames), mostFrames)] {
		c.Result.Outcome.Stack = append(c.Result.Outcome.Stack, f.program.DescribeFrame(frame))
	}
	dir, err := f.store.Add(c)
	if err != nil {
		return nil, err
	}
	f.result.NativeOnly = true
	finding := engine.NewFinding(f.program, dir, c)
	finding.Target = f.judge.crash.Text
	return finding, nil
}
