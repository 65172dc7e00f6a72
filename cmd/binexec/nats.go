package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/binexec/binexec/cmd/binexec/internal/natsqueue"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/checkpoint"
	"github.com/binexec/binexec/search/checkpoint/codec"
	"github.com/binexec/binexec/search/cluster"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/repro"
	"github.com/binexec/binexec/search/techniques"
)

// natsFlags say where a NATS server is, and who we are to it.
type natsFlags struct{ natsqueue.Access }

func (f *natsFlags) register(flags *pflag.FlagSet, purpose string) {
	flags.StringVar(&f.URL, "nats", "", purpose)
	flags.StringVar(&f.Creds, "nats-creds", "", "the `FILE` with a NATS user's JWT and seed")
	flags.StringVar(&f.NKey, "nats-nkey", "", "the `FILE` with a NATS user's seed")
	flags.StringVar(&f.CA, "nats-ca", "", "trust the TLS authority whose certificate is in `FILE`")
	flags.StringVar(&f.Cert, "nats-cert", "", "show the server the TLS certificate in `FILE`")
	flags.StringVar(&f.Key, "nats-key", "", "the `FILE` with that certificate's key")
}

// check refuses the flags that mean nothing without a server.
func (f *natsFlags) check(flags *pflag.FlagSet) (err error) {
	flags.Visit(func(flag *pflag.Flag) {
		if f.URL == "" && (strings.HasPrefix(flag.Name, "nats") || flag.Name == "workers-only") {
			err = fmt.Errorf("--%s needs a server; name it as --nats nats://HOST:PORT", flag.Name)
		}
	})
	return err
}

// A briefing is what a worker needs before its first task.
type briefing struct {
	Command  string
	Portrait []byte
}

const briefingLabel codec.Label = "briefing of a campaign, format 1"

// inferring stands for the command of a search whose input is inferred.
const inferring = "infer"

// assistant returns what does the tasks of a command.
func assistant(command string, program *guest.Program, local engine.Options) cluster.Handler {
	run := techniques.RunTask
	switch command {
	case "repro":
		return repro.NewHandler(program, local)
	case "seeds", inferring:
		run = techniques.RunSeedsTask
	}
	return func(ctx context.Context, task []byte) ([]byte, error) { return run(ctx, program, local, task) }
}

// startCampaign gives the options a cluster, if --nats asks for one. The caller must call end.
func (f *searchFlags) startCampaign(command *cobra.Command, program *guest.Program) (end func(), err error) {
	if f.nats.URL == "" {
		return func() {}, nil
	}
	portrait, err := program.Portrait()
	if err != nil {
		return nil, err
	}
	work := command.Name()
	if f.options.Infers {
		work = inferring
	}
	offer := natsqueue.Offer{
		Title: command.Name() + " " + program.Name(), Build: checkpoint.Build(),
		Setup: briefingLabel.Pack(briefing{work, portrait}), Files: program.Answer,
		Handler: assistant(work, program, engine.Options{Memory: f.options.Memory, Solver: f.options.Solver}),
	}
	if !f.workersOnly {
		offer.Jobs = cmp.Or(f.options.Jobs, runtime.GOMAXPROCS(0))
	}
	notes := newNotes(os.Stderr)
	link, err := natsqueue.Connect(command.Context(), f.nats.Access, notes.say)
	if err != nil {
		return nil, err
	}
	started, err := link.Start(command.Context(), offer)
	if err != nil {
		link.Close()
		return nil, err
	}
	notes.say("campaign %s is on %s; binexec worker joins it", started.Name(), link.Address())
	f.options.Cluster = started
	return func() {
		started.Close()
		link.Close()
	}, nil
}
