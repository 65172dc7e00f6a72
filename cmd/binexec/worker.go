package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/cmd/binexec/internal/natsqueue"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/engine"
)

type workerFlags struct {
	nats    natsFlags
	solver  solverFlag
	options engine.Options
}

func newWorker() *cobra.Command {
	f := &workerFlags{solver: newSolverFlag(), options: engine.Options{Memory: defaultMemory}}
	command := &cobra.Command{
		Use:   "worker --nats URL [options]",
		Short: "Explore for campaigns that were started elsewhere",
		Long: `Take tasks from every reach, cover, repro and seeds that has --nats with the same server.
The program and its libraries come from there, and nothing runs natively here.
The worker waits when there is no campaign. Ctrl-C hands its tasks back and ends it.`,
		Example: `  binexec worker --nats nats://lab:4222
  binexec worker --nats tls://lab:4222 --nats-creds worker.creds -j 8`,
		Args: cobra.NoArgs, RunE: f.serve, DisableFlagsInUseLine: true,
	}
	flags := command.Flags()
	f.nats.register(flags, "take tasks from the NATS server at `URL`")
	f.solver.register(flags)
	flags.Var((*sizeValue)(&f.options.Memory), "memory", "use this much memory at most")
	flags.VarP((*jobsValue)(&f.options.Jobs), "jobs", "j", "work on `N` tasks at a time (default one for each core)")
	return command
}

func (f *workerFlags) serve(command *cobra.Command, _ []string) error {
	if f.nats.URL == "" {
		return errors.New("no server given; name it as --nats nats://HOST:PORT")
	}
	if err := f.solver.settle(command); err != nil {
		return err
	}
	f.options.Solver = f.solver.chosen
	tuneCollector(f.options.Memory)
	cache, err := openFileCache()
	if err != nil {
		return fmt.Errorf("making the cache of programs: %w; point XDG_CACHE_HOME at a directory that can be written", err)
	}
	ctx, release := untilStopped(command.Context())
	defer release()
	context.AfterFunc(ctx, release) // a second signal ends us at once

	notes := newNotes(os.Stderr)
	log := func(format string, args ...any) {
		notes.say("%s %s", time.Now().Format(time.DateTime), fmt.Sprintf(format, args...))
	}
	link, err := natsqueue.Connect(ctx, f.nats.Access, log)
	if err != nil {
		return err
	}
	defer link.Close()
	jobs := cmp.Or(f.options.Jobs, runtime.GOMAXPROCS(0))
	log("waiting for campaigns on %s, with %s", link.Address(), plural(jobs, "job"))
	return link.Serve(ctx, natsqueue.Worker{Build: checkpoint.Build(), Jobs: jobs, Cache: cache, Prepare: f.prepare})
}

func openFileCache() (*natsqueue.Cache, error) {
	dir, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	return natsqueue.OpenCache(filepath.Join(dir, "binexec", "files"))
}

func (f *workerFlags) prepare(ctx context.Context, setup []byte, files world.Remote) (cluster.Handler, error) {
	var b briefing
	if err := briefingLabel.Unpack(setup, &b); err != nil {
		return nil, err
	}
	program, err := guest.LoadRemote(ctx, b.Portrait, files)
	if err != nil {
		return nil, err
	}
	return assistant(b.Command, program, f.options), nil
}
