package memcheck

import (
	"bytes"
	"slices"
	"syscall"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// The kinds of error, as case.json has them.
const (
	Overflow      = "heap-overflow"
	Underflow     = "heap-underflow"
	UseAfterFree  = "use-after-free"
	DoubleFree    = "double-free"
	InvalidFree   = "invalid-free"
	DivisionFault = "division-fault"
	SmashedStack  = "smashed-stack"

	// Only a tracked run shows these.
	GlobalOverflow = "global-overflow"
	LocalOverflow  = "stack-buffer-overflow"
	Uninitialised  = "uninitialised-value"
)

const (
	canaryOverwritten = "the stack protector's canary was overwritten"
	returnOverwritten = "a return address was overwritten"
)

// RedZone is how far from an object a sanitizer and valgrind are sure to see an access.
const RedZone = 16

// An Error is a memory error. Its stacks are innermost frame first.
type Error struct {
	Kind, Description string
	// Site is the instruction to blame: in the program, if it called the C library.
	Site machine.Site
	// Reads says that the run went on with bytes that are not its own, and may differ each time.
	Reads                   bool
	Stack, Allocated, Freed []machine.Site
	// IsFar says that the access is beyond the RedZone of its object.
	IsFar bool

	isTracked bool // the object is the pointer's own, and not only the nearest
}

// Limits that keep a runaway program's record readable.
const (
	maxErrors = 32
	maxFrames = 64
)

func recorded(s *machine.State) []Error {
	errors, _ := s.Findings().([]Error)
	return errors
}

func hasErrorAt(s *machine.State, site machine.Site) bool {
	return slices.ContainsFunc(recorded(s), func(e Error) bool { return e.Site == site })
}

type namer func(addr uint64) machine.Site

func (t trace) sites(name namer) []machine.Site {
	if t.pc == 0 {
		return nil
	}
	sites := []machine.Site{name(t.pc)}
	for f := t.calls; f != nil && len(sites) < maxFrames; f = f.Caller {
		sites = append(sites, name(f.Return))
	}
	return sites
}

// blame returns the innermost frame that is not known to be the C library's.
func (c *Checker) blame(t trace, name namer) machine.Site {
	innermost := name(t.pc)
	isLibrary := func(site machine.Site) bool {
		return c.Runtime[site.Path] || c.Allocator[site] != 0 || c.Routines[site] != nil || slices.Contains(c.StackCheckFailures, site)
	}
	if !isLibrary(innermost) {
		return innermost
	}
	for f := t.calls; f != nil; f = f.Caller {
		if site := name(f.Return); !c.Runtime[site.Path] {
			return site
		}
	}
	return innermost
}

func (g *guard) report(m *machine.Machine, kind string, b *block, describe func() string) {
	g.record(m, Error{Kind: kind}, g.here(m), b, nil, describe)
}

// record adds an error to the running state, unless its site has one that is as exact. One that
// depends on a condition is only offered to the listener.
func (g *guard) record(m *machine.Machine, e Error, at trace, b *block, cond *expr.Expr, describe func() string) {
	e.Site = g.blame(at, m.SiteOf)
	errors := recorded(m.State())
	if i := slices.IndexFunc(errors, func(old Error) bool { return old.Site == e.Site }); i >= 0 {
		if old := errors[i]; !e.isTracked || old.isTracked || old.Reads != e.Reads {
			return
		}
		errors = slices.Delete(slices.Clone(errors), i, i+1)
	} else if len(errors) == maxErrors {
		return
	}
	if cond == nil {
		e.Description, e.Stack = describe(), at.sites(m.SiteOf)
		if b != nil {
			e.Allocated, e.Freed = b.allocated.sites(m.SiteOf), b.freed.sites(m.SiteOf)
		}
		m.State().SetFindings(append(slices.Clip(errors), e))
	}
	if g.listener != nil && !m.IsRebuilding() {
		g.listener(m, e.Site, cond)
	}
}

// checkReturn reports a return to code that no call precedes, unless it is one of the
// ways in which correct programs use ret as a jump.
func (g *guard) checkReturn(m *machine.Machine, from, to *machine.Unit) bool {
	storesTarget := slices.ContainsFunc(from.IR.Stmts, func(s ir.Stmt) bool { return s.Kind == ir.Store }) && len(from.IR.Insts) <= 2
	isSignalReturn := to.IR.Exit.Kind == ir.ExitSyscall && len(to.IR.Insts) <= 3
	if storesTarget || isSignalReturn || g.Runtime[from.Site.Path] || g.Runtime[to.Site.Path] || followsCall(m.Memory().RegionAt(m.PC()), m.PC()) {
		return false
	}
	if sp := m.Reg(ir.RSP); sp.Sym == nil && m.MayHaveReturnedFrom(sp.Bits-8, g.lastStack) {
		at := trace{from.IR.Last(), m.CallStack()}
		g.record(m, Error{Kind: SmashedStack, Reads: true}, at, nil, nil, func() string { return returnOverwritten })
	}
	return true
}

func followsCall(r *memory.Region, pc uint64) bool {
	for _, size := range [...]uint64{5, 2, 3, 6, 4, 7, 8} { // the commonest first
		if size > pc-r.Start {
			continue
		}
		if inst, ok := decodeAt(r, pc-size); ok && inst.Op == x86asm.CALL && uint64(inst.Len) == size {
			return true
		}
	}
	return r.File == nil // generated code has its own rules
}

// Errors returns the errors on the path of a state that is not running, in order.
// stderr is what it has printed there.
func (c *Checker) Errors(s *machine.State, stderr []byte) []Error {
	errors := recorded(s)
	end, at := s.End(), trace{s.PC(), s.CallStack()}
	if end.Kind != machine.Killed {
		return errors
	}
	var last Error
	inst, _ := decodeAt(s.RegionAt(at.pc), at.pc)
	switch from, signal := s.Leaving(), syscall.Signal(end.Signal); {
	case signal == syscall.SIGFPE && (inst.Op == x86asm.DIV || inst.Op == x86asm.IDIV):
		last = Error{Kind: DivisionFault, Description: "division by zero, or a quotient too large"}
	case signal == syscall.SIGSEGV && from != nil && from.IR.Exit.Kind == ir.ExitReturn:
		last, at.pc = Error{Kind: SmashedStack, Description: returnOverwritten}, from.IR.Last()
	case signal == syscall.SIGABRT && len(c.StackCheckFailures) == 0 && bytes.Contains(stderr, []byte("*** stack smashing detected ***")):
		last = Error{Kind: SmashedStack, Description: canaryOverwritten}
	default:
		return errors
	}
	last.Site, last.Stack = c.blame(at, s.SiteOf), at.sites(s.SiteOf)
	return append(slices.Clip(errors), last)
}
