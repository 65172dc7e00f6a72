package repro

import (
	"context"
	"fmt"
	"slices"
	"syscall"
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
	// startup is added to the share, so that a slow program gets as far as its input.
	startup time.Duration
	seed    uint64 // added to the user's
}

func (s *Search) searchOptions(limit time.Duration, accept func(world.Input, *world.Result) bool) explore.Options {
	options := s.options
	options.Crash, options.Time, options.Accept = s.Target, limit, accept
	return options
}

// runStage reports whether the stage ran out of paths.
func (s *Search) runStage(ctx context.Context, st stage) (exhausted bool, err error) {
	program := s.Program.WithShape(st.shape)
	limit := time.Duration(st.share*float64(s.options.Time)) + st.startup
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
	_, err := s.runStage(ctx, given)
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
	stages, err := s.growingStages(start)
	startup := 2 * s.judge.emulate(ctx, start, s.options.Time/10).elapsed
	for err == nil && len(stages) > 0 && !s.isOver(ctx) {
		st := stages[0]
		stages, st.startup = stages[1:], startup
		var exhausted bool
		if exhausted, err = s.runStage(ctx, st); !exhausted {
			st.share, st.seed = 3*st.share, st.seed+1
			stages = append(stages, st)
		}
	}
	return err
}

func (s *Search) growingStages(start world.Input) (stages []stage, err error) {
	const unit = 1.0 / 40
	knowsArguments := s.keepsArguments() || s.held != nil && len(s.held.Argv) > 0
	add := func(name string, share float64, in world.Input, free symin.Freedom) {
		free.Charset = s.config.Guest.Input.Charset
		// An input may be too large to be symbolic as a whole, which rules out that stage alone.
		if shape, shapeErr := symin.Around(in, free); shapeErr != nil {
			err = shapeErr
		} else if shape.Size() > 0 {
			stages = append(stages, stage{name: name, shape: shape, share: share * unit})
		}
	}
	held := symin.Freedom{Stdin: true, Files: regularFiles(start)}
	add("the input's data", 2, start, held)

	named := start
	files := append(regularFiles(start), unusedName(start))
	for _, word := range s.namedFiles(start) {
		// Two words may have one local name, or one may be the other's directory.
		if name := localName(word); !slices.ContainsFunc(files, func(f string) bool { return world.Within(f, name) || world.Within(name, f) }) {
			named, files = s.moveIn(named, word), append(files, name)
		}
	}
	for round, size := range []int{8, 32, 256, 1024, 8192} {
		data := symin.Freedom{Stdin: true, StdinSize: size, Files: files, FileSize: size}
		in, suffix := named, ""
		in.Stdin = in.Stdin[:min(len(in.Stdin), size)]
		if round%2 == 1 && s.mayNeedUTF8(in) {
			in, suffix = withUTF8(in), ", in UTF-8"
		}
		add(fmt.Sprintf("%d bytes of standard input and files%s", size, suffix), []float64{1, 3, 6, 3, 2}[round], in, data)
		data.StdinMayEnd = true
		if s.keepsArguments() {
			add(fmt.Sprintf("up to %d bytes of standard input%s", size, suffix), 2, in, data)
			continue
		}
		data.Arguments, data.ArgumentSize, data.ExtraArguments = true, []int{4, 10, 24, 80, 300}[round], 1
		share := 1.0
		if !knowsArguments {
			data.ExtraArguments, share = []int{2, 3, 3, 2, 2}[round], 4
		}
		add(fmt.Sprintf("arguments of %d bytes, and %d of data%s", data.ArgumentSize, size, suffix), share, in, data)
	}
	if len(stages) > 0 {
		err = nil
	}
	return stages, err
}

func regularFiles(in world.Input) (names []string) {
	for _, f := range in.Files {
		if f.Type() == syscall.S_IFREG {
			names = append(names, f.Path)
		}
	}
	return names
}
