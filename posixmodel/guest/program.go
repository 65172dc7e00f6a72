// Package guest joins a program's files, the model of Linux and the shape of
// its input into something that can be run and searched.
package guest

import (
	"context"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/posixmodel/harness"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
)

// Config describes a program and its input.
type Config struct {
	Program  string   // a host path, or a name on PATH
	Words    []string // concrete arguments, mixed with --sym-arg and its kin
	Input    syminput.Options
	Mounts   []string
	Sysroot  string
	Entry    string // a fuzz target to call in place of main; the caller must Close the program
	Counting Counting
	// HasLegacyView is for running a stored case that has it.
	HasLegacyView bool `json:"-"`
	// LacksAVX shows the program an older processor than the host's.
	LacksAVX bool

	// Context, if set, bounds the loading, and the recovery of each module's graph whenever that is first asked for.
	Context context.Context `json:"-"`
}

// A Program is ready to be searched. It is safe for concurrent use.
type Program struct {
	config  Config
	driven  harness.Copy
	view    *world.View
	host    *linux.Host
	shape   *syminput.Shape
	modules []*Module

	levels       machine.Levels
	bindsEagerly bool
	code         *machine.Code
	loaded       *machine.State // at the entry point, on the first witness
	atMain       *machine.State // nil if there is no main
	summaries    map[machine.Site][]machine.Hook
	checker      *memcheck.Checker
	panicHooks   func() map[machine.Site]machine.Hook

	call  *harness.Call // nil unless the Entry is one
	scope func() *scope

	laterModules, describedFrames *sync.Map // caches of moduleNamed and framesAt
}

// Load reads a program and its libraries, and checks that its loader accepts them.
func Load(config Config) (*Program, error) {
	shape, err := syminput.Parse(config.Program, config.Words, config.Input)
	if err != nil {
		return nil, err
	}
	if config.Context == nil {
		config.Context = context.Background()
	}
	p := &Program{config: config, shape: shape}
	if err = p.load(); config.Context.Err() != nil {
		err = ErrStopped
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *Program) load() (err error) {
	if p.driven, err = harness.Make(p.config.Program, p.config.Entry); err != nil {
		return err
	}
	if err := p.open(p.config.Program, p.ViewOptions()); err != nil {
		return err
	}
	p.startGuessAtZero()
	return p.probe()
}

// open finds the program and its libraries, and the processor that they need.
func (p *Program) open(program string, opts world.ViewOptions) (err error) {
	p.makeCaches()
	if p.view, err = world.NewView(program, opts); err != nil {
		return err
	}
	if p.host, err = linux.NewHost(p.view); err != nil {
		return err
	}
	p.levels = levelsFor(levelNeeded(p.view, p.linkedFiles()), p.config.LacksAVX)
	return nil
}

// linkedFiles returns the program and its libraries.
func (p *Program) linkedFiles() (files []*elffile.File) {
	for _, path := range append([]string{p.view.Program}, p.view.Libraries...) {
		// The loader has its own words for a library that it cannot use.
		if file, err := p.host.ELF(path); err == nil {
			files = append(files, file)
		}
	}
	return files
}

func (p *Program) makeCaches() {
	p.call, p.scope = harness.CallOf(p.config.Entry), sync.OnceValue(p.findScope)
	p.panicHooks, p.laterModules, p.describedFrames = sync.OnceValue(p.findPanicHooks), new(sync.Map), new(sync.Map)
}

// Name returns the program as the user named it.
func (p *Program) Name() string { return p.config.Program }

// Config returns what the program was loaded from.
func (p *Program) Config() Config { return p.config }

// View returns what the guest sees of the host.
func (p *Program) View() *world.View { return p.view }

// ViewOptions returns what the view was made from.
func (p *Program) ViewOptions() world.ViewOptions {
	return world.ViewOptions{Mounts: p.config.Mounts, Sysroot: p.config.Sysroot, Env: p.config.Input.Env, Image: p.driven.Path, IsLegacy: p.config.HasLegacyView}
}

// Shape returns the set of inputs.
func (p *Program) Shape() *syminput.Shape { return p.shape }

// WithShape returns the same program with another set of inputs, whose environment must load the same libraries.
func (p *Program) WithShape(shape *syminput.Shape) *Program {
	other := *p
	other.shape = shape
	return &other
}

// Code returns a cache of lifted code with some splits. It holds the program's start-up already.
func (p *Program) Code(splits []machine.Site) *machine.Code { return p.code.WithSplits(splits) }

// Summaries returns the hooks that stand in for libc's string functions. The caller must not change them.
func (p *Program) Summaries() map[machine.Site][]machine.Hook { return p.summaries }

// Start returns the state from which all inputs are explored.
func (p *Program) Start(m *machine.Machine, opts linux.Options) *machine.State {
	opts.EagerBinding = p.bindsEagerly
	return p.start(m, p.shape, opts)
}

// StartOn returns the start of a run on one input, with no shortcut.
func (p *Program) StartOn(m *machine.Machine, in world.Input) *machine.State {
	return p.start(m, syminput.Concrete(in), linux.Options{Races: linux.RaceOptions{Check: linux.MarkEffects}})
}

// StartEagerly is StartOn for a run that makes no case. It binds library calls at load time, and looks for no race.
func (p *Program) StartEagerly(m *machine.Machine, in world.Input) *machine.State {
	return p.StartTapped(m, in, nil)
}

// StartTapped returns the start of a run on an input of which one file is to be replaced.
func (p *Program) StartTapped(m *machine.Machine, in world.Input, tap *linux.Tap) *machine.State {
	return p.start(m, syminput.Concrete(in), linux.Options{EagerBinding: p.bindsEagerly, Tap: tap})
}

// EntrySite returns the program's first instruction, which follows the loader's.
func (p *Program) EntrySite() machine.Site { return p.Main().Site(p.Main().File.Entry) }

func (p *Program) start(_ *machine.Machine, shape *syminput.Shape, opts linux.Options) *machine.State {
	opts.Backtrace = p.runningStack
	path, witness := shape.Start()
	s := machine.NewState(linux.New(p.host, shape, opts), path, witness)
	s.SetLevels(p.levels)
	return s
}

// Kernel returns the model of Linux in a state, for reading only.
func Kernel(s *machine.State) *linux.Kernel { return s.OS().(*linux.Kernel) }

// Result returns what a state has done so far, under its witness.
func (p *Program) Result(m *machine.Machine, s *machine.State) world.Result {
	end := s.End()
	if end.Kind == 0 {
		end.Kind = machine.Exhausted
	}
	result := Kernel(s).Result(end, m.Evaluator(), s.Witness())
	if end.Kind == machine.Killed {
		result.Outcome.Stack = p.Backtrace(s)
	}
	p.addErrors(s, &result)
	return result
}
