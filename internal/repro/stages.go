package repro

import (
	"context"
	"slices"
	"time"

	"github.com/binexec/binexec/internal/explore"
	"github.com/binexec/binexec/internal/symin"
	"github.com/binexec/binexec/internal/world"
)

// A stage is one search of one shape.
type stage struct {
	name  string
	shape *symin.Shape
	share float64 // of the whole time
	seed  uint64  // added to the user's
}

func (s *Search) searchOptions(limit time.Duration, accept func(world.Input, *world.Result) bool) explore.Options {
	options := s.options
	options.Crash, options.Time, options.Accept = s.Target, limit, accept
	return options
}

// runStage reports whether the stage ran out of paths.
func (s *Search) runStage(ctx context.Context, st stage) (exhausted bool, err error) {
	program := s.Program.WithShape(st.shape)
	// A slow program must get as far as its input, with the checks that slow it further.
	limit := time.Duration(st.share*float64(s.options.Time)) + 4*s.survey.elapsed
	deadline, _ := ctx.Deadline()
	options := s.searchOptions(max(time.Millisecond, min(limit, time.Until(deadline))), func(in world.Input, model *world.Result) bool {
		found := s.consider(ctx, program, in, "a search of "+st.name)
		if !found && s.Target.MetBy(model) {
			s.refuted.Add(1)
		}
		return found
	})
	options.Seed += st.seed
	search, err := explore.New(program, options)
	if err != nil {
		return false, err
	}
	s.current.Store(search)
	result, err := search.Run(ctx)
	if !slices.Contains(s.result.Tried, st.name) {
		s.result.Tried = append(s.result.Tried, st.name)
	}
	s.result.add(result)
	return result.Waiting == 0, err
}

// searchGivenShape keeps to the user's shape.
func (s *Search) searchGivenShape(ctx context.Context) error {
	given := stage{name: "the given shape", shape: s.Program.Shape(), share: 1}
	if s.held != nil {
		given.shape = given.shape.StartingFrom(s.heldInput())
		if s.consider(ctx, s.Program.WithShape(given.shape), given.shape.First(), heldSource) {
			return nil
		}
	}
	if !s.mayNeedUTF8(given.shape.First()) {
		_, err := s.runStage(ctx, given)
		return err
	}
	inUTF8 := stage{name: given.name + " in UTF-8", shape: given.shape.WithVariable(utf8Locale), share: 1}
	given.share = 0.7
	_, err := s.runStage(ctx, given)
	if err == nil && !s.isOver(ctx) {
		_, err = s.runStage(ctx, inUTF8)
	}
	return err
}

// heldInput names the core's files as --sym-files would, unless the shape has their own names.
func (s *Search) heldInput() world.Input {
	held := s.held
	in := world.Input{Argv: held.Argv, Env: held.Env, Stdin: held.Stdin}
	for _, f := range held.Files {
		in.Files = append(in.Files, regular(localName(f.Path), f.Data))
	}
	for i, f := range held.Files[:min(len(held.Files), symin.MaxFiles)] {
		in.Files = append(in.Files, regular(string(rune('A'+i)), f.Data))
	}
	return in
}

// searchGrowingShapes goes through ever larger shapes, and then again for longer through those that have paths left.
func (s *Search) searchGrowingShapes(ctx context.Context, start world.Input) error {
	if s.isOver(ctx) {
		return nil
	}
	stages, err := s.planStages(start)
	for err == nil && len(stages) > 0 && !s.isOver(ctx) {
		st := stages[0]
		stages = stages[1:]
		var exhausted bool
		if exhausted, err = s.runStage(ctx, st); !exhausted {
			st.share, st.seed = 3*st.share, st.seed+1
			stages = append(stages, st)
		}
	}
	return err
}
