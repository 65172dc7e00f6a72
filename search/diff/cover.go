package diff

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/corpus"
)

// searchBuild searches one build as reach does or, with no targets, as cover does. It offers each input that it keeps for what it covers,
// and starts from those that were kept before.
func (s *Search) searchBuild(ctx context.Context, build side, allowed time.Duration, targets ...string) (*engine.Result, error) {
	dir, err := os.MkdirTemp("", "binexec-diff-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	scratch, err := testcase.Create(dir)
	if err != nil {
		return nil, err
	}
	defer scratch.Close()

	options := s.options.Options
	options.Store, options.Out, options.Native, options.Targets = scratch, "", engine.NativeOff, targets
	options.Began, options.Time, options.Given = time.Now(), allowed, slices.Clone(s.kept)
	var mutex sync.Mutex
	keep := func(in world.Input) {
		s.triage.offer(in)
		mutex.Lock()
		defer mutex.Unlock()
		s.kept = append(s.kept, corpus.Input{Input: in})
	}
	// A difference need not lie in new code, so other runs are compared too, for half as much work as the search does.
	begun := s.triage.work.Load()
	sample := func(w *engine.Worker, state *machine.State) {
		if !options.Infers && 2*(s.triage.work.Load()-begun) < w.Runner.Work() {
			s.triage.offer(s.programs[build].Shape().Input(state.Witness()))
		}
	}
	listen := func(*engine.Search) (*engine.Part, error) { return &engine.Part{Kept: keep, Exited: sample}, nil }
	search, err := techniques.New(s.programs[build], options, listen)
	if err != nil {
		return nil, cmp.Or(s.programs[build].Stopped(), err)
	}
	result, err := search.Run(ctx)
	for _, fault := range result.Faults {
		s.triage.offer(fault.First.Case.Input)
	}
	return result, err
}

// checkCovering meets a mistake in the options that only covering reads, which would otherwise show late or never.
func (s *Search) checkCovering(ctx context.Context) error {
	if cmp.Or(s.options.Strategy, "auto") == "auto" && !slices.ContainsFunc(s.options.Skip, isFunction) {
		return nil
	}
	_, oldErr := s.searchBuild(ctx, before, time.Nanosecond)
	_, err := s.searchBuild(ctx, after, time.Nanosecond)
	return cmp.Or(oldErr, err)
}

func isFunction(skipped string) bool {
	return skipped != techniques.SkipAuto && skipped != techniques.SkipNone
}
