package machine

import (
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// An OS is the operating system's share of a state.
//
// Its methods may fork, by Branch and its kin. The other side starts the same
// call again, with the registers, memory and OS as they are at the fork, and
// finds the earlier branches decided. So a method does all its forking before it
// changes anything.
type OS interface {
	// Clone returns a copy that can change without affecting the original. It is
	// called on an OS that other workers may be cloning too, and so only reads it.
	Clone() OS
	// Start maps the program, sets the registers and calls Jump.
	Start(m *Machine)
	// Syscall performs the system call at PC. Unless it calls Jump or ends the
	// path, the state goes on after the instruction.
	Syscall(m *Machine)
	// Fault handles an exception at PC, by Jump or by ending the path.
	Fault(m *Machine, f Fault)
	// InLibc reports whether PC is in the C or C++ runtime or the loader, which ask about the processor for themselves.
	InLibc(m *Machine) bool
}

// A Fault is a processor exception.
type Fault struct {
	Kind   ir.Fault
	Addr   uint64      // of a page fault
	Access memory.Perm // of a page fault
	// Exception, of a floating-point fault, is the gravest that is unmasked, as package fp numbers them.
	Exception uint64
}

// An EndKind says why a path ended.
type EndKind uint8

// The ways in which a path ends.
const (
	Exited    EndKind = iota + 1
	Killed            // by a signal
	Exhausted         // the guest passed a limit, on its output or memory say
	Abandoned         // at a gap
	Dropped           // the search has no use for it
)

// An End is the end of a path.
type End struct {
	Kind   EndKind
	Status memory.Value // of an exit; eight bits
	Signal int
	Reason string // unless it exited or was killed
}

// OS returns the running state's OS, which the caller may change until its hook or call returns.
func (m *Machine) OS() OS {
	s := m.state
	if !s.ownsOS {
		s.os, s.ownsOS = s.os.Clone(), true
	}
	s.lendsOS = true
	return s.os
}

// Finish ends the running path, unless it has ended already.
func (m *Machine) Finish(end End) {
	if m.state.end.Kind == 0 {
		m.state.end = end
	}
}

// Finished reports whether the running path has ended.
func (m *Machine) Finished() bool { return m.state.end.Kind != 0 }

// raise hands an exception at PC to the OS.
func (m *Machine) raise(f Fault) {
	if m.giveUpStrand() {
		return
	}
	m.showTracker(m.tracking.reached)
	m.OS().Fault(m, f)
}

// Gap records that the search is less than complete at PC.
func (m *Machine) Gap(reason string) {
	switch d := m.state.dependence; {
	case m.config.OnGap == nil || m.replay != nil:
	case d != nil && m.state.repeats: // the original has recorded the gaps that are due to the input
		m.config.OnGap(d.Source.Gap(), d.Site)
	default:
		m.config.OnGap(reason, m.SiteOf(m.pc))
	}
}

// Abandon records a gap and ends the running path.
func (m *Machine) Abandon(reason string) {
	m.Gap(reason)
	m.Finish(End{Kind: Abandoned, Reason: reason})
}

// A Site names an instruction wherever its file is mapped. Code that is in no
// file has an empty Path, and its address as Offset.
type Site struct {
	Path   string
	Offset uint64
}

// SiteOf names an address of the running state.
func (m *Machine) SiteOf(addr uint64) Site { return siteIn(m.mem.RegionAt(addr), addr) }

func siteIn(r *memory.Region, addr uint64) Site {
	if r == nil || r.File == nil {
		return Site{Offset: addr}
	}
	return Site{Path: r.File.Path, Offset: r.Offset + addr - r.Start}
}
