package repro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/unwind"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/repro/coredump"
	"github.com/binexec/binexec/search/target"
)

// Config names a core, and what the user adds to it.
type Config struct {
	Core  string
	Blind bool // use only the core's signal and call stack
	// Guest may lack the program. Its environment holds only the user's own settings.
	Guest guest.Config
}

// A Crash is a core's, with its program loaded.
type Crash struct {
	Program *guest.Program
	Target  *target.Target
	Signal  int
	Frames  []world.Frame
	// Missing says what the core lacks, in plain sentences.
	Missing []string

	config Config
	mark   string // tells the core from others
	death  death
	isSent bool           // the signal came from another process
	held   *coredump.Held // nil if blind
}

// targetPrefix comes before the core's name in a case that reproduces it.
const targetPrefix = "core:"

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

func load(config Config) (*Crash, error) {
	dump, err := coredump.Open(config.Core)
	if err != nil {
		return nil, err
	}
	defer dump.Close()
	if dump.Signal == 0 {
		return nil, fmt.Errorf("%s: is a snapshot of a process that had not crashed; to get to where it was, "+
			"save gdb's backtrace of it and use binexec reach --to trace:FILE", config.Core)
	}
	process, err := dump.Locate(config.Guest.Program, config.Guest.Sysroot)
	if err != nil {
		return nil, err
	}
	c := &Crash{Signal: dump.Signal, Missing: dump.Missing, config: config, mark: dump.Mark(), isSent: dump.Sender != 0}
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
	c.death = death{targetPrefix + config.Core, c.Signal, c.Frames}
	if c.Target, err = c.death.target(c.Program); c.Program.Stopped() != nil {
		return nil, guest.ErrStopped
	} else if err != nil {
		return nil, fmt.Errorf("%s: %s", config.Core, strings.Join(append([]string{err.Error()}, dump.Missing...), "\n"))
	}
	return c, nil
}

// RuntimeDepth counts the innermost frames of a stack that lie in the program's runtime.
func (c *Crash) RuntimeDepth(frames []world.Frame) int {
	return max(0, slices.IndexFunc(frames, func(f world.Frame) bool {
		return !slices.ContainsFunc(c.Program.Modules(), func(m *guest.Module) bool { return m.IsRuntime && m.Path == f.Module })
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
