package repro

import (
	"context"
	"slices"
	"time"

	"github.com/binexec/binexec/posixmodel/memcheck"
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
func (s *Search) finishingReserve() time.Duration {
	const longShare, shortShare = 20, 4
	return max(s.options.Time/longShare, min(s.options.Time/shortShare, time.Second))
}

func (s *Search) finishingTime(left time.Duration) time.Duration {
	const share = 3
	return max(leastFinishingTime, min(max(s.options.Time/share, usualFinishingTime), left))
}

// finish shrinks the reproduction, or else the lead, and stores its case.
func (s *Search) finish(ctx context.Context) (err error) {
	switch {
	case s.found != nil:
		s.save()
		small := s.shrink(ctx, s.found, s.judge.try, func(t *trial) bool { return t.reproduces })
		return s.storeReproduction(ctx, small)
	case s.lead != nil && !s.lead.isStored:
		want := s.lead.worstError()
		small := s.shrink(ctx, s.lead, s.judge.emulate, func(t *trial) bool {
			return slices.ContainsFunc(t.errors, func(e memcheck.Error) bool { return e.Site == want.Site && e.Kind == want.Kind })
		})
		s.result.Lead, err = s.storeCase(context.WithoutCancel(ctx), small.input, engine.Options{Targets: []string{"crash"}})
		s.lead.isStored = err == nil
	}
	return err
}

type runner func(context.Context, world.Input, time.Duration) *trial

// shrink returns the trial of the smallest input that is like best.
func (s *Search) shrink(ctx context.Context, best *trial, run runner, isAlike func(*trial) bool) *trial {
	const slack = 250 * time.Millisecond
	s.result.Before = SizeOf(best.input)
	limit, lasting := s.finishingTime(time.Until(s.deadline())*3/4), context.WithoutCancel(ctx)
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
	k := newShrinker(best.input, s.Program.Shape().Filler(), holds(lasting))
	if s.keepsArguments() {
		k.typed = s.Program.Shape().FixedArguments()
	}
	k.dropVariables()
	k.rename(engine.HostPath(s.Program))
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	k.holds = holds(ctx)
	k.shrink()
	s.result.Shrunk = ctx.Err() == nil
	s.save()
	return best
}

// storeCase runs an input in the model and on the real CPU, as every case is. It returns nil unless both meet the target.
func (s *Search) storeCase(ctx context.Context, in world.Input, options engine.Options) (*engine.Finding, error) {
	options.Strategy, options.Jobs, options.Store, options.Native = "dfs", 1, s.store, s.options.Native
	search, err := techniques.New(s.Program.WithShape(syminput.Concrete(in)), options)
	if err != nil {
		return nil, err
	}
	stored, err := search.Run(ctx)
	stored.Summary.Gaps = nil // one input leaves nothing unexplored
	s.result.addSummary(&stored.Summary)
	s.result.NotRun, s.result.Unconfirmed = stored.NotRun, stored.Unconfirmed
	if len(stored.Found) == 0 {
		return nil, err
	}
	return stored.Found[0], err
}

// storeReproduction falls back on the real run alone: the model may be too slow, or lack what the crash needs.
func (s *Search) storeReproduction(ctx context.Context, t *trial) error {
	options := engine.Options{Crash: s.Target}
	if t.native != nil {
		options.Time = s.finishingTime(time.Until(s.deadline()))
	} else {
		ctx = context.WithoutCancel(ctx)
	}
	finding, err := s.storeCase(ctx, t.input, options)
	if err == nil && finding == nil && t.native != nil {
		finding, err = s.storeNative(t)
	}
	if finding != nil {
		s.result.Found = append(s.result.Found, finding)
	}
	return err
}

func (s *Search) storeNative(t *trial) (*engine.Finding, error) {
	const mostFrames = 64
	c := engine.NewCase(s.Program, t.input, *t.native)
	c.Reached, c.Native = []string{s.Target.Text}, testcase.Confirmed
	// Only the model could tell that the output does not depend on these.
	c.Result.Consulted = world.Clock | world.Randomness | world.Host
	for _, f := range t.native.Frames[:min(len(t.native.Frames), mostFrames)] {
		c.Result.Outcome.Stack = append(c.Result.Outcome.Stack, s.Program.DescribeFrame(f))
	}
	dir, err := s.store.Add(c)
	if err != nil {
		return nil, err
	}
	s.result.NativeOnly = true
	finding := engine.NewFinding(s.Program, dir, c)
	finding.Target = s.Target.Text
	return finding, nil
}
