package main

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/binexec/binexec/internal/entry"
	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/linux"
	"github.com/binexec/binexec/internal/world"
)

func newRun() *cobra.Command {
	var flags worldFlags
	var function string
	command := &cobra.Command{
		Use:   "run [options] -- PROGRAM ARG...",
		Short: "Emulate a program on concrete input",
		Long: "Emulate a program on concrete input, with your streams, environment and working directory.\n" +
			"What it writes to files stays in memory. The exit status is the program's, or 125 if binexec fails.",
		Example:               "  binexec run -- sort -r notes.txt\n  echo hello | binexec run -- /usr/bin/sha256sum",
		Args:                  needsProgram,
		DisableFlagsInUseLine: true,
		RunE:                  func(command *cobra.Command, args []string) error { return emulate(command, &flags, function, args) },
	}
	command.Flags().SetInterspersed(false)
	flags.register(command.Flags())
	registerEntry(command, &function)
	return command
}

func emulate(command *cobra.Command, flags *worldFlags, function string, args []string) (err error) {
	in := world.Input{Argv: args, Streams: world.DefaultStreams()}
	console := &linux.Console{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if in.Env, err = flags.environment(os.Environ()); err != nil {
		return err
	}
	if in.Files, err = flags.workingFiles(); err != nil {
		return err
	}
	if console.WorkDir, err = os.Getwd(); err != nil {
		return err
	}
	if flags.stdin != "" {
		file, err := os.Open(flags.stdin)
		if err != nil {
			return fmt.Errorf("--stdin: %w", err)
		}
		defer file.Close()
		console.Stdin = file
	}
	view, err := flags.view(in.Env)
	if err != nil {
		return err
	}
	driven, err := entry.Make(args[0], function)
	if err != nil {
		return err
	}
	defer driven.Remove()
	view.Image = driven.Path
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is the guest's to deal with
	status, err := guest.Emulate(command.Context(), args[0], in, view, console)
	if err == nil && status != 0 {
		return exitError{status: status}
	}
	return err
}
