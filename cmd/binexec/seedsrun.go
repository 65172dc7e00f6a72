package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/concolic"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/corpus"
)

// A seedsRun joins the engine to the directories that it reads and writes.
type seedsRun struct {
	seeder *concolic.Seeder
	search *engine.Search
	notes  *notes
	reader corpus.Reader
	member *corpus.Member // nil without --afl

	corpus *corpus.Dir
	queued atomic.Int64
	tokens int
}

func newSeedsRun(program *guest.Program, o concolic.Options, notes *notes) (r *seedsRun, err error) {
	r = &seedsRun{notes: notes}
	o.Keep, o.PassOver = r.keep, notes.passOver
	if r.seeder, err = concolic.NewSeeder(program, o); err != nil {
		return nil, err
	}
	r.reader = corpus.Reader{MaxSize: o.MaxSize, File: o.File, Offer: r.seeder.Offer, PassOver: notes.passOver}
	return r, nil
}

func (r *seedsRun) read(corpora []string) error {
	for _, path := range corpora {
		count, err := r.reader.Read(path)
		if err != nil {
			return fmt.Errorf("--in: %w", err)
		}
		if count == 0 {
			r.notes.say("--in: %s holds no input that can be used", path)
		}
	}
	return nil
}

// open makes the output directory, or takes it up again.
func (r *seedsRun) open(program *guest.Program, options engine.Options) (err error) {
	if r.search, err = engine.New(program, options, techniques.Seeds(r.seeder)); err != nil {
		return err
	}
	if r.corpus, err = corpus.Create(r.search.Store().Dir()); err != nil || !options.Resume {
		return err
	}
	earlier, err := r.corpus.Inputs()
	for _, read := range earlier {
		r.seeder.Recall(read)
	}
	return err
}

func (r *seedsRun) keep(data []byte) error {
	if err := r.corpus.Add(data); err != nil || r.member == nil {
		return err
	}
	added, err := r.member.Add(data)
	if added {
		r.queued.Add(1)
	}
	return err
}

func (r *seedsRun) run(ctx context.Context) (*engine.Result, error) {
	if r.member != nil && r.member.Poll(&r.reader) == 0 {
		r.notes.say("--afl: no other member has a queue yet; watching for one")
	}
	ctx, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	// A run may go on for days and then be killed, so the dictionary is kept current. The last write reports a failure.
	group.Go(func() { every(ctx, 5*time.Second, func() { _ = r.writeDictionary() }) })
	if r.member != nil {
		group.Go(func() { every(ctx, 500*time.Millisecond, func() { r.member.Poll(&r.reader) }) })
		group.Go(func() { every(ctx, time.Minute, func() { r.notes.log(r.progressLine()) }) })
	}
	result, err := r.search.Run(ctx)
	stop()
	group.Wait()
	return result, cmp.Or(err, r.writeDictionary())
}

// every rests for the period between calls, however long they take.
func every(ctx context.Context, period time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(period):
			do()
		}
	}
}

func (r *seedsRun) writeDictionary() error {
	var text []byte
	text, r.tokens = corpus.Dictionary(r.seeder.Constants())
	return r.search.Store().WriteFile(corpus.DictionaryName, text)
}

func (r *seedsRun) progressLine() string {
	return seedsProgressLine(r.search.Progress(), r.seeder.Counts())
}

func seedsProgressLine(p engine.Progress, s testcase.Seeds) string {
	return fmt.Sprintf("%.0fs  read %d  solved %d  written %d  waiting %d  edges %d  cases %d",
		p.Elapsed.Seconds(), s.Read, s.Solved, s.Written, p.Waiting, s.Edges, p.Cases) + runsText(p)
}

func (r *seedsRun) print(out io.Writer, program *guest.Program, result *engine.Result) {
	printFindings(out, result)
	for _, text := range result.Missed {
		line(out, "Not reached: %s.", text)
	}
	switch {
	case result.InputRead:
	case slices.ContainsFunc(result.Summary.Gaps, func(g testcase.Gap) bool { return g.Reason == "unknown system call bind" }):
		line(out, "The program seems to be a server. To make seeds of its requests, end the command with --sym-socket N.")
	case len(result.Summary.Gaps) > 0:
		line(out, "The model could not run the program as far as its input.")
	case program.Shape().HasPeer():
		line(out, "The program never read from its peer. Does it need other arguments to listen or connect?")
	case r.reader.File == "":
		line(out, "The program never read its standard input. If it expects a file, put @@ among its arguments.")
	default:
		line(out, "The program never read the @@ file. Does it expect standard input, other arguments or a --suffix?")
	}
	printGaps(out, result.Summary.Gaps)
	printUnconfirmed(out, result)
	printHeapChecks(out, program)
	printBlockers(out, result.Summary.Blockers)
	printModules(out, program, &result.Summary)
	p := result.Summary.Seeds
	line(out, "Read %s, solved %d and wrote %d, which take %s, in %.1f s.", plural(p.Read, "input"), p.Solved, p.Written, plural(p.Edges, "edge"), result.Summary.Seconds)
	if p.Written > 0 {
		line(out, "The program accepts %d of those that were written.", p.Accepted)
	}
	if r.member != nil {
		line(out, "Added %s to %s.", plural(int(r.queued.Load()), "input"), r.member.Queue())
	}
	line(out, "The corpus is %s, beside %s with %s.", r.corpus.Path(), corpus.DictionaryName, plural(r.tokens, "token"))
}
