package memcheck

import (
	"maps"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/internal/libc"
)

// A Checker knows where a program's C library does what. It is safe for concurrent use.
type Checker struct {
	Allocator map[machine.Site]Function // empty if heap checks are off
	Routines  map[machine.Site]*libc.Routine
	// AllocatorCode holds glibc's functions that keep the allocator's books without being an entry of it.
	AllocatorCode []Range
	// StackCheckFailures are the entries of __stack_chk_fail.
	StackCheckFailures []machine.Site
	// ErrnoOffset is errno's address less the thread pointer, or zero if that is not known.
	ErrnoOffset uint64
	// Subjects holds the paths of the files that are not, and do not contain, the C library.
	Subjects map[string]bool
	// Runtime holds the paths of the files that are only the C library and its kin.
	Runtime map[string]bool
	// ReturnsInOrder says that the program keeps to C's use of the stack, as Go does not.
	ReturnsInOrder bool
	// Subject is nil if runs cannot be tracked.
	Subject *Subject
}

// A Range is a part of a file.
type Range struct {
	Path       string
	Start, End uint64
}

// IsAllocator reports whether an instruction lies in AllocatorCode.
func (c *Checker) IsAllocator(site machine.Site) bool {
	return slices.ContainsFunc(c.AllocatorCode, func(r Range) bool {
		return r.Start <= site.Offset && site.Offset < r.End && r.Path == site.Path
	})
}

// A Listener is told when the running state makes an error that is new on its path, or
// would make it if cond held. cond is nil if the error is certain.
type Listener func(m *machine.Machine, site machine.Site, cond *expr.Expr)

// A guard is a Checker at work in one machine.
type guard struct {
	*Checker
	listener   Listener
	observer   machine.Observer
	placer     Placer
	tracking   *Tracking // may be nil
	trespassed bool
	lastStack  *machine.Frame
	loads      map[machine.Site]load
}

// Attach returns the configuration of one machine, with the checks added. The machine
// must run its states from their start. listener may be nil.
func (c *Checker) Attach(config machine.Config, listener Listener) machine.Config {
	g := &guard{Checker: c, listener: listener, observer: config.Observer, loads: map[machine.Site]load{}}
	g.placer, _ = config.Deferrer.(Placer)
	hooks := map[machine.Site][]machine.Hook{}
	maps.Copy(hooks, config.Hooks)
	for site, f := range c.Allocator {
		addHook(hooks, site, func(m *machine.Machine) { g.enterAllocator(m, f) })
	}
	if len(c.Allocator) > 0 {
		for site, r := range c.Routines {
			addHook(hooks, site, func(m *machine.Machine) { g.enterRoutine(m, r) })
		}
	}
	for _, site := range c.StackCheckFailures {
		addHook(hooks, site, func(m *machine.Machine) {
			g.report(m, SmashedStack, nil, func() string { return canaryOverwritten })
		})
	}
	config.Hooks, config.Guard, config.Observer = hooks, g, g
	return config
}

// addHook puts one last, since a stub or a summary that returns leaves nothing to check.
func addHook(hooks map[machine.Site][]machine.Hook, site machine.Site, hook machine.Hook) {
	hooks[site] = append(slices.Clip(hooks[site]), hook)
}

// Edge implements machine.Observer. Trust changes the key under which jumps are linked,
// and no return is ever linked under that key, so each one from trusted code is seen.
func (g *guard) Edge(m *machine.Machine, from, to *machine.Unit) bool {
	again := false
	if returns := from != nil && from.IR.Exit.Kind == ir.ExitReturn; m.Memory().IsTrusted() && (returns || from == nil) {
		g.finish(m)
		again = true
	} else if returns && g.ReturnsInOrder {
		again = g.checkReturn(m, from, to)
	}
	return g.observer != nil && g.observer.Edge(m, from, to) || again
}

func (g *guard) here(m *machine.Machine) trace {
	g.lastStack = m.CallStack()
	return trace{m.PC(), g.lastStack}
}
