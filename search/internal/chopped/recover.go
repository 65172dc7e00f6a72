package chopped

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/search/internal/chopped/modref"
)

// A recovery is a run of a skipped call.
type recovery struct {
	call      *call
	dependent *machine.State // nil in a full recovery
	wanted    modref.Location
	slice     *modref.Slice // nil if the call runs whole
	findings  any           // before it began
}

// resultOf returns a result of a call that is right about a location. If the cache has none,
// it starts a recovery, after which the present operation starts again.
func (ch *chopper) resultOf(m *machine.Machine, c *call, wanted modref.Location) *result {
	r := recordOf(m.State())
	found := r.calls[c.id].resultFor(wanted)
	if found == nil {
		r.chooser.Recovered(c.frame.Callee, m.State().Depth()-c.snapshot.Depth())
		ch.start(m, r, recovery{call: c, dependent: m.Restart(), wanted: wanted, slice: ch.sliceFor(m, r.calls[c.id], wanted)})
		m.Interject()
	}
	return found
}

// sliceFor returns nil if the call is better run whole, which serves every later need.
func (ch *chopper) sliceFor(m *machine.Machine, h *history, wanted modref.Location) *modref.Slice {
	most := 2
	switch ch.config.Slicing {
	case SliceOff:
		return nil
	case SliceOn:
		most = 16
	}
	if len(h.results) >= most {
		return nil
	}
	slice := ch.analysis.Slice(h.effects, wanted)
	isWorthIt := len(slice.Passes) > 0 && (ch.config.Slicing == SliceOn || slice.Size < slice.Whole-slice.Whole/10)
	if _, isKnown := ch.slices.LoadOrStore(slice, isWorthIt); !isKnown {
		m.Spend(slice.Work)
	}
	if !isWorthIt {
		return nil
	}
	return slice
}

func (e *Engine) start(m *machine.Machine, r record, running recovery) {
	if !m.IsRebuilding() {
		e.recoveries.Add(1)
	}
	running.findings = m.State().Findings()
	c := running.call
	m.Divert(c.snapshot)
	r.view = recordOf(c.snapshot).view
	r.recovery, r.heapTop, r.placed = &running, 0, 0
	r.adopt(m)
	r.store(m.State())
	// The return then takes the slow path, where the machine notices it.
	m.Memory().Watch(c.frame.SP, wordSize, true)
}

// Left implements machine.Deferrer.
func (ch *chopper) Left(m *machine.Machine) {
	r := recordOf(m.State())
	running := *r.recovery
	c := running.call
	if running.slice != nil {
		// What a slice does besides may rest on values that were never computed.
		m.State().SetFindings(running.findings)
	}
	hasReturned := !m.Finished() && m.PC() == c.frame.Return && m.Reg(ir.RSP).Bits == c.frame.SP+wordSize
	switch {
	case hasReturned && (running.dependent == nil || m.Memory().Fork().MapsAlike(c.snapshot.Space())):
		r.keepResult(m)
		if running.dependent == nil {
			ch.continueFullRecovery(m, r)
			return
		}
		m.Divert(running.dependent)
		r.view = recordOf(running.dependent).view
		r.adopt(m)
		r.store(m.State())
	case running.slice != nil:
		running.slice = nil
		ch.start(m, r, running)
	case r.purpose != nil:
		endFullRecovery(m, r, fullRecoveryAbandoned)
	default:
		// After a longjmp, or with other mappings, the dependent state is void. This run is the true one, and goes on.
		m.Memory().Watch(c.frame.SP, wordSize, false)
		r.recovery, r.heapTop = nil, recordOf(c.snapshot).heapTop
		r.store(m.State())
	}
}

// keepResult enters what the running recovery has done into the cache.
func (r *record) keepResult(m *machine.Machine) {
	running := r.recovery
	done := m.Snapshot()
	kept := &result{space: done.Space(), os: done.OS(), kernel: r.kernel}
	if running.slice != nil {
		kept.wanted = &running.wanted
	}
	for _, register := range modref.ResultRegisters() {
		kept.registers = append(kept.registers, m.Reg(register))
	}
	h := r.revise(running.call)
	h.results = append(slices.Clip(h.results), kept)
	r.deliver(m, h)
}

// Syscall implements machine.Deferrer. It brings the kernel up to date.
func (ch *chopper) Syscall(m *machine.Machine) {
	r := recordOf(m.State())
	if len(r.calls) == 0 {
		return
	}
	switch m.Need(m.Reg(ir.RAX)).Bits {
	case unix.SYS_CLONE, unix.SYS_CLONE3, unix.SYS_FORK, unix.SYS_VFORK, unix.SYS_EXECVE, unix.SYS_EXECVEAT, unix.SYS_MREMAP:
		giveUp(m, r)
	case unix.SYS_EXIT_GROUP:
		if !ch.config.WatchesOutput {
			return
		}
	}
	// The path has made no system call since the latest skipped call that makes any, so that call's kernel is its own.
	for c := r.kernel; c != nil; {
		found := ch.resultOf(m, c, modref.Location{Kernel: true})
		if c = found.kernel; c == nil {
			m.SetOS(found.os)
			r.kernel = nil
			r.store(m.State())
		}
	}
}

// giveUp takes the path back to its first skipped call, from where it runs plainly. It does not return.
func giveUp(m *machine.Machine, r record) {
	if r.purpose != nil {
		endFullRecovery(m, r, fullRecoveryAbandoned)
	} else {
		m.Divert(r.calls[0].snapshot)
		m.State().SetDeferral(nil)
	}
	m.Interject()
}
