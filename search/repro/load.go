package repro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/backtrace"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/unwind"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/repro/coredump"
	"github.com/binexec/binexec/search/target"
)

// Config names a core or a report, and what the user adds to it.
type Config struct {
	Core  string
	Trace string // the file of a report, if there is no core. Guest must then have the program.
	Blind bool   // use only the core's signal and call stack
	// Guest may lack the program. Its environment holds only the user's own settings.
	Guest guest.Config
}

func (c Config) context() context.Context { return cmp.Or(c.Guest.Context, context.Background()) }

// A Crash is a core's or a report's, with its program loaded.
type Crash struct {
	Program *guest.Program
	Target  *target.Target
	Signal  int
	Frames  []world.Frame // of a core
	// Missing says what the core lacks, in plain sentences.
	Missing []string

	config Config
	mark   string // tells the core from others
	death  death
	isSent bool           // the signal came from another process
	held   *coredump.Held // nil if blind
}

// targetPrefix comes before the core's name in a case that reproduces it.
const targetPrefix, tracePrefix = "core:", "trace:"

// Load reads a core, and finds its program. It returns guest.ErrStopped as soon as the guest's Context ends.
func Load(config Config) (*Crash, error) {
	if config.Guest.Context == nil {
		return load(config)
	}
	// Unpacking a large core takes minutes, and one from a pipe may never end.
	var crash *Crash
	done := make(chan error, 1)
	go func() {
		var err error
		crash, err = load(config)
		done <- err
	}()
	select {
	case err := <-done:
		return crash, err
	case <-config.Guest.Context.Done():
		return nil, guest.ErrStopped
	}
}

// loadReported makes a crash of which nothing is known but its report.
func loadReported(config Config) (c *Crash, err error) {
	c, loading := &Crash{config: config}, config.Guest
	loading.Input.Env = c.environment(new(coredump.Process))
	if c.Program, err = guest.Load(loading); err != nil {
		return nil, err
	}
	if c.Target, err = target.Parse(tracePrefix+config.Trace, c.Program, 0); err != nil {
		return nil, cmp.Or(c.Program.Stopped(), err)
	}
	if c.Target.Unchecked != "" || c.Target.Report.Event == backtrace.Stopped {
		return nil, fmt.Errorf("%s: shows no crash that can be checked; binexec reach --to trace:FILE finds an input that gets to its stack", config.Trace)
	}
	c.Signal, c.mark, c.death = c.Target.Number, fmt.Sprint(*c.Target.Report), death{Text: c.Target.Text, Report: c.Target.Report}
	return c, nil
}

// IsReported reports whether there is no core.
func (c *Crash) IsReported() bool { return c.config.Trace != "" }

func load(config Config) (*Crash, error) {
	if config.Trace != "" {
		return loadReported(config)
	}
	dump, err := coredump.Open(config.Core)
	if err != nil {
		return nil, err
	}
	defer dump.Close()
	if dump.Signal == 0 {
		return nil, fmt.Errorf("%s: is a snapshot of a process that had not crashed; to get to where it was, "+
			"save gdb's backtrace of it and use binexec reach --to trace:FILE", config.Core)
	}
	var unfetched []string
	config.Guest.Sysroot, unfetched = dump.Fetch(config.context(), config.Guest.Program, config.Guest.Sysroot)
	process, err := dump.Locate(config.Guest.Program, config.Guest.Sysroot)
	if err != nil {
		return nil, errors.Join(err, errors.New(strings.Join(unfetched, "\n")))
	}
	process.FetchDebugData(config.context())
	c := &Crash{Signal: dump.Signal, Missing: slices.Concat(dump.Missing, process.Substitutions(), missingData(dump)), config: config, mark: dump.Mark(), isSent: dump.Sender != 0}
	if c.isSent {
		c.Missing = append(c.Missing, fmt.Sprintf("Another process (%d) sent the signal, so no input may lead to it.", dump.Sender))
	}
	if !config.Blind {
		held := process.Held()
		c.held = &held
	}
	loading := config.Guest
	loading.Program, loading.Input.Env = process.Program, c.environment(process)
	if !c.keepsArguments() && c.holdsCommand() {
		loading.Words = append([]string{"--"}, c.held.Argv[1:]...) // for --sym-env and --sym-file
	}
	loading.Mounts = slices.Concat(loading.Mounts, process.Mounts)
	loading.LacksAVX = dump.LacksAVX
	if c.Program, err = guest.Load(loading); err != nil {
		return nil, err
	}
	var complete bool
	if c.Frames, complete = process.Frames(c.Program.View()); !complete && len(c.Frames) < unwind.MaxFrames {
		c.Missing = append(c.Missing, "The call stack could not be followed to its end, so it is matched as far as it goes.")
	}
	c.death = death{Text: targetPrefix + config.Core, Signal: c.Signal, Frames: c.Frames}
	if c.Target, err = c.death.target(c.Program); c.Program.Stopped() != nil {
		return nil, guest.ErrStopped
	} else if err != nil {
		return nil, fmt.Errorf("%s: %s", config.Core, strings.Join(append([]string{err.Error()}, dump.Missing...), "\n"))
	}
	return c, nil
}

// missingData names the files that the process had mapped and that are not here. A core holds none of their bytes.
func missingData(dump *coredump.Dump) (sentences []string) {
	for _, path := range dump.MappedData() {
		if _, err := os.Stat(path); err != nil {
			sentences = append(sentences, fmt.Sprintf("The process had mapped %q, which is not here, and not in the core. Ask the reporter for it, and give it with --file.", path))
		}
	}
	return sentences
}

// RuntimeDepth counts the innermost frames of a stack that lie in the program's runtime.
func (c *Crash) RuntimeDepth(frames []world.Frame) int {
	return max(0, slices.IndexFunc(frames, func(f world.Frame) bool {
		return !guest.IsRuntime(f.Module) && !slices.ContainsFunc(c.Program.Modules(), func(m *guest.Module) bool { return m.IsRuntime && m.Path == f.Module })
	}))
}

// environment returns the core's or the default one, with the user's settings.
// The core's library path led to the libraries on its machine; libraryDirs does on this one.
func (c *Crash) environment(process *coredump.Process) []string {
	const libraryPath = "LD_LIBRARY_PATH="
	env := world.DefaultEnv()
	if c.holdsCommand() {
		env = slices.DeleteFunc(slices.Clone(c.held.Env), func(entry string) bool {
			return strings.HasPrefix(entry, libraryPath) || !strings.Contains(entry, "=")
		})
	}
	if len(process.LibraryDirs) > 0 {
		env = withVariable(env, libraryPath+strings.Join(process.LibraryDirs, ":"))
	}
	if len(process.Preload) > 0 {
		own := strings.Fields(world.LookupEnv(env, "LD_PRELOAD"))
		env = withVariable(env, "LD_PRELOAD="+strings.Join(append(own, process.Preload...), ":"))
	}
	for _, setting := range c.config.Guest.Input.Env {
		env = withVariable(env, setting)
	}
	return env
}

// keepsArguments reports whether the user gave the arguments.
func (c *Crash) keepsArguments() bool { return len(c.config.Guest.Words) > 0 }

// holdsCommand reports whether the core's arguments and environment may be used, and are there.
func (c *Crash) holdsCommand() bool { return c.held != nil && len(c.held.Argv) > 0 }

// holdsEnvironment is false for a core that has been cut short of it. Only a whole environment shows that a variable was not set.
func (c *Crash) holdsEnvironment() bool { return c.holdsCommand() && len(c.held.Env) > 0 }
