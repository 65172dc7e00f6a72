package diff

import (
	"context"
	"fmt"
	"slices"
	"syscall"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase/corpus"
)

// headForChanges searches the new build for the changed blocks as reach does, and pairs the builds along each way that it finds.
func (s *Search) headForChanges(ctx context.Context) error {
	const reachingPercent, pairingPercent = 25, 15
	targets := s.changedTargets()
	if len(targets) == 0 || ctx.Err() != nil {
		return nil
	}
	result, err := s.searchBuild(ctx, after, shareOfRest(ctx, reachingPercent), targets...)
	if err != nil {
		return err
	}
	ctx, release := context.WithTimeout(ctx, shareOfRest(ctx, pairingPercent))
	defer release()
	var ways []world.Input
	for _, found := range result.Found {
		if in := found.Case.Input; !slices.ContainsFunc(ways, in.IsSame) {
			ways, s.kept = append(ways, in), append(s.kept, corpus.Input{Input: in})
			s.triage.offer(in)
		}
	}
	for i := 0; i < len(ways) && ctx.Err() == nil; i++ {
		s.pairAlong(ctx, ways[i])
	}
	return nil
}

// changedTargets returns as many blocks as a search can head for at once: first those that have not run, and some of each function.
func (s *Search) changedTargets() (targets []string) {
	const most = 100
	if s.changes == nil {
		return nil
	}
	type candidate struct {
		target string
		rank   int
	}
	var all []candidate
	for _, f := range s.changes.functions {
		for rank, b := range f.changed {
			if f.hasRun(b, s.triage.ran) {
				rank += most
			}
			if f.module.Graph().BlockAt(b.Addr) == b { // else it overlaps another, and no target can name it
				all = append(all, candidate{fmt.Sprintf("%s:%#x", f.module.Path, b.Addr), rank})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return a.rank - b.rank })
	for _, c := range all[:min(len(all), most)] {
		targets = append(targets, c.target)
	}
	return targets
}

// pairAlong looks for a difference among the inputs that go the way of one, since to run changed code is seldom enough to show the change.
// The old build leaves that way only in the functions that have changed.
func (s *Search) pairAlong(ctx context.Context, in world.Input) {
	const mostWork = 300 * solver.WorkPerMillisecond
	shape, err := s.shapeAround(in)
	if err != nil { // the input is too large for one, and has been compared as it is
		return
	}
	options := s.options.Options
	options.Jobs = 1
	pairs := newPairSearch(ctx, s.withShape(shape), s.triage, &options)
	pairs.workOfEach, pairs.followsOld = mostWork, s.forksInChange
	pairs.run(ctx)
}

// forksInChange reports whether a state of the old build has forked in a function that has changed, or in its call into libc.
func (s *Search) forksInChange(fork *machine.State) bool {
	old, addr := s.programs[before], fork.ForkSite()
	for f := fork.CallStack(); f != nil && !old.IsSubject(addr); f = f.Caller {
		addr = f.Return - 1
	}
	return s.changes.isInOld(old.ModuleAt(addr), addr)
}

// shapeAround returns one whose first witness is an input. It adds nothing to the stated input, or else to that one's sizes.
func (s *Search) shapeAround(in world.Input) (*syminput.Shape, error) {
	stated := s.programs[after].Shape()
	if !s.options.Infers {
		return stated.StartingFrom(in), nil
	}
	free := syminput.Freedom{Stdin: len(stated.First().Stdin) == 0, Arguments: len(stated.First().Argv) == 1, Charset: s.options.Charset}
	for _, f := range in.Files {
		isStated := slices.ContainsFunc(stated.First().Files, func(given world.File) bool { return given.Path == f.Path })
		if f.Type() == syscall.S_IFREG && !isStated {
			free.Files = append(free.Files, f.Path)
		}
	}
	return syminput.Around(in, free)
}

func (s *Search) withShape(shape *syminput.Shape) both[*guest.Program] {
	return both[*guest.Program]{s.programs[before].WithShape(shape), s.programs[after].WithShape(shape)}
}
