package chopped

import (
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/search/internal/chopped/modref"
	"github.com/binexec/binexec/search/testcase"
)

// A Chooser says which calls a path skips. Addresses are those of a run. All workers use it at once.
type Chooser interface {
	Skips(callee, returnAddress uint64) bool
	// Recovered is told of each recovery that starts, and of how often the path has forked since the call.
	Recovered(callee uint64, forksSince int)
}

// A Slicing says when a recovery runs a slice in place of the whole call.
type Slicing string

// The modes. The zero value is SliceAuto.
const (
	SliceAuto Slicing = "auto" // for a call's first recoveries, where it saves enough
	SliceOn   Slicing = "on"
	SliceOff  Slicing = "off"
)

// Config is what an Engine is built from.
type Config struct {
	Program *guest.Program
	Slicing Slicing
	// WatchesOutput says that what skipped calls print matters, even if the program does nothing more.
	WatchesOutput bool
	// Reaches reports whether the function at an address can lead to a target.
	Reaches func(entry uint64) bool
}

// An Engine chops the paths of one search. After Offer it is safe for concurrent use.
type Engine struct {
	config   Config
	analysis *modref.Analysis
	offered  map[machine.Site]bool
	// offersAll stands in for offered where no graph is at hand. The chooser must then heed Refusal itself.
	offersAll bool

	snapshots, recoveries atomic.Uint64
	slices                sync.Map // whether each *modref.Slice that was computed has run
}

// New returns an engine that skips nothing yet.
func New(config Config) *Engine {
	e := &Engine{config: config, offered: map[machine.Site]bool{}}
	e.analysis = modref.New(modref.Config{Program: config.Program, Block: liveBlock, Allocator: e.allocatorAt})
	return e
}

func liveBlock(m *machine.Machine, addr uint64) (modref.Range, bool) {
	b, ok := memcheck.BlockAround(m.Memory(), addr)
	if !ok || !b.IsLive() {
		return modref.Range{}, false
	}
	return rangeOf(b), true
}

// allocatorAt returns the plainest name of the allocator's function at an address, or nothing.
func (e *Engine) allocatorAt(addr uint64) string {
	module := e.config.Program.ModuleAt(addr)
	if module == nil {
		return ""
	}
	if function := e.config.Program.AllocatorEntry(module.Site(addr - module.Bias)); function != 0 {
		for name, f := range memcheck.Functions() {
			if f == function && name != "aligned_alloc" {
				return name
			}
		}
	}
	return ""
}

// Refusal says why the function at an address is never skipped. It is empty if it may be.
func (e *Engine) Refusal(entry uint64) string {
	module := e.config.Program.ModuleAt(entry)
	if module == nil {
		return "it is in no file of the program"
	}
	if e.allocatorAt(entry) != "" {
		return "it is part of the allocator"
	}
	if f := module.Graph().FunctionAt(entry - module.Bias); f != nil && !f.Returns {
		return "it does not return"
	}
	if e.config.Reaches != nil && e.config.Reaches(entry) {
		return "it can lead to a target"
	}
	return ""
}

// Offer has choosers asked about the calls of functions, except those with a Refusal. It precedes Attach.
func (e *Engine) Offer(entries ...uint64) {
	for _, entry := range entries {
		if e.Refusal(entry) == "" {
			module := e.config.Program.ModuleAt(entry)
			e.offered[module.Site(entry-module.Bias)] = true
		}
	}
}

// Attach returns the configuration of one machine that can chop. The memory checks are to be added after it.
func (e *Engine) Attach(config machine.Config) machine.Config {
	config.Deferrer = &chopper{Engine: e, firstPlaceholder: machine.AmbientEnd(e.config.Program.Shape().Size())}
	return config
}

// Count enters what the engine has done so far into a summary.
func (e *Engine) Count(sum *testcase.Summary) {
	counts := &sum.Chop
	counts.Snapshots, counts.Recoveries = e.snapshots.Load(), e.recoveries.Load()
	counts.Slices, counts.SliceInstructions, counts.WholeInstructions = 0, 0, 0
	for key, hasRun := range e.slices.Range {
		if slice := key.(*modref.Slice); hasRun.(bool) {
			counts.Slices++
			counts.SliceInstructions += uint64(slice.Size)
			counts.WholeInstructions += uint64(slice.Whole)
		}
	}
}

// Begin lets a state that is not running, and all that fork from it, skip calls. Until it does, it is like any other.
func Begin(s *machine.State, chooser Chooser) { record{chooser: chooser}.store(s) }

// isRecovering reports whether a state is running a call that it had skipped.
func isRecovering(s *machine.State) bool { return recordOf(s).recovery != nil }
