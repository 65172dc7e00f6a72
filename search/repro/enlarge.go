package repro

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"syscall"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/fuzzing"
	"github.com/binexec/binexec/search/target"
)

// A room is an input that makes a memory error, and the shape in which it may change.
type room struct {
	start world.Input
	shape *syminput.Shape
}

// enlarge has mutants change the input of each room in turn, until it ends in
// the crash: in the model and to the satisfaction of confirms, since what a wild memset spoils depends on the processor.
func enlarge(ctx context.Context, program *guest.Program, crash *target.Target, rooms []room, confirms func(world.Input) bool) {
	isConfirmed := false
	options := engine.Options{Crash: crash, Strategy: "dfs", Jobs: 1, Work: 1} // it ends with the first step
	options.Accept = func(larger world.Input, result *world.Result) bool {
		isConfirmed = crash.MetBy(result) && confirms(larger)
		return isConfirmed
	}
	for _, r := range rooms {
		erring, _ := r.shape.Nearest(r.start)
		search, err := engine.New(program.WithShape(r.shape), options, []engine.Maker{engine.Forward, fuzzing.Enlarge(erring)})
		if err != nil || isConfirmed || ctx.Err() != nil {
			return
		}
		_, _ = search.Run(ctx) // it writes nothing, and no verdict rests on it
	}
}

// roomsAround returns those in which an input may grow. The first pads the files
// and makes standard input a pipe. Some programs reject that, so in the second the data keeps its size.
func roomsAround(program *guest.Program, in world.Input, keepsArguments bool) (rooms []room) {
	const textRoom, stdinRoom, extraArguments = 512, 4096, 32
	free := syminput.Freedom{Stdin: true, Files: regularFiles(in), ArgumentSize: textRoom}
	for _, entry := range in.Env {
		// The loader's variables decide which libraries there are.
		if name, value, _ := strings.Cut(entry, "="); name != "" && !strings.HasPrefix(name, "LD_") && program.Mentions(name+"\x00") {
			free.Variables, free.ArgumentSize = append(free.Variables, name), max(free.ArgumentSize, len(value)+textRoom)
		}
	}
	if !keepsArguments {
		free.Arguments, free.ExtraArguments = true, extraArguments
		for _, argument := range in.Argv[1:] {
			free.ArgumentSize = max(free.ArgumentSize, len(argument)+textRoom)
		}
	}
	roomy, padded := free, in
	roomy.StdinSize, roomy.StdinMayEnd = len(in.Stdin)+stdinRoom, true
	for _, f := range in.Files {
		if f.Data = slices.Concat(f.Data, bytes.Repeat([]byte{'\n'}, len(f.Data)+textRoom)); f.Type() == syscall.S_IFREG {
			padded = withFile(padded, f)
		}
	}
	add := func(in world.Input, free syminput.Freedom) {
		if shape, err := syminput.Around(in, free); err == nil { // else it is too large
			rooms = append(rooms, room{in, shape})
		}
	}
	if add(padded, roomy); len(in.Stdin) > 0 || len(free.Files) > 0 {
		add(in, free)
	}
	return rooms
}
