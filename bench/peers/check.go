package main

import (
	"context"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/posixmodel/world"
)

// checkTime is ample for any subject, and keeps an answer that loops from holding up the next.
const checkTime = 2 * time.Second

// reachedBy reports whether an answer gets to the task's target on the real CPU.
func (t task) reachedBy(ctx context.Context, args []string, stdin []byte) (bool, error) {
	box, module, err := rig.Sandbox(t.Program, world.ViewOptions{})
	if err != nil {
		return false, err
	}
	defer box.Close()
	options := sandbox.Options{Timeout: checkTime}
	if t.Address != nil {
		options.Watch = []world.Location{{Module: module, Address: *t.Address}}
	}
	input := world.Input{Argv: append([]string{t.Program}, args...), Env: world.DefaultEnv(), Stdin: stdin, Streams: world.DefaultStreams()}
	result, err := box.Run(ctx, input, options)
	if t.Address != nil {
		return len(result.Reached) > 0, err
	}
	return result.Outcome.Kind == world.Exited && result.Outcome.Status == *t.Status, err
}
