package linux

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/internal/race"
)

// This file tells the detector of races about memory, and about the code that accesses it.

// A Runtime knows the code that the program did not write.
type Runtime interface {
	// RoleOf says what the code at a site is for.
	RoleOf(site machine.Site) Role
	// OwnsAllThreads reports whether the program's threads can only be those that its language's runtime makes for itself.
	OwnsAllThreads() bool
}

// A Role is what some code is for. All but the first two are roles of a function's entry.
type Role uint8

// The roles.
const (
	InProgram      Role = iota
	InLibrary           // the C library or the loader
	Allocates           // it returns a heap block
	Frees               // the block in its first argument
	Reallocates         // it does both
	ManagesThreads      // it makes, detaches or ends one
	Joins               // the thread in its first argument
	Prints              // to standard output
)

// A libraryCall is a call into the C library that has not returned. It is immutable.
type libraryCall struct {
	sp     uint64 // where the return address is
	entry  machine.Site
	role   Role
	origin race.Origin
	// subject is the task whose thread pointer is the first argument, plus one.
	subject race.Task
	caller  *libraryCall
}

func (c *libraryCall) isAllocator() bool {
	return c != nil && (c.role == Allocates || c.role == Frees || c.role == Reallocates)
}

// sharesMemory reports whether what another thread does or did to the running address space may conflict with what is done now.
func (k *Kernel) sharesMemory() bool {
	if k.Races.Check == MarkEffects {
		return false
	}
	own, d := k.task(), k.races.detector
	for _, t := range k.threads {
		if t.process == k.process.id || k.findProcess(t.process).spaceID == k.process.spaceID {
			return true
		}
	}
	return d.history.IsContested() ||
		slices.ContainsFunc(d.tasks, func(t task) bool { return t.spaceID == k.process.spaceID && !own.clock.Covers(t.clock) })
}

func (k *Kernel) chooseMonitoring(m *machine.Machine) {
	if k.Races.Check == MarkEffects {
		return
	}
	isNeeded := k.detects() && !m.Finished() && k.followsThreads() && (len(k.process.shared) > 0 || k.sharesMemory())
	if m.SetMonitored(isNeeded); k.detects() {
		t := k.task()
		if t.spaceID = k.process.spaceID; !isNeeded {
			t.calls, t.origin = nil, race.Program
		}
	}
}

// Arrive implements machine.Monitor. It follows the calls into the C library.
func (k *Kernel) Arrive(m *machine.Machine) {
	t, sp := k.task(), m.RawReg(ir.RSP)
	for sp.Sym == nil && t.calls != nil && t.calls.sp < sp.Bits {
		k.leaveLibrary(m, t)
	}
	if t.calls.isAllocator() {
		return
	}
	site := m.SiteOf(m.PC())
	role := k.Races.Runtime.RoleOf(site)
	switch {
	case role == InProgram || sp.Sym != nil:
		t.origin, t.isUnseen = race.Program, false
	case role == Allocates || role == Frees || role == Reallocates:
		k.enterAllocator(m, t, role, sp.Bits)
	case t.origin == race.Program && isAtEntry(m, sp.Bits):
		k.enterLibrary(m, t, &libraryCall{sp: sp.Bits, entry: site, role: role, origin: race.Library, caller: t.calls})
		fallthrough
	default:
		if t.origin = race.Library; t.calls != nil {
			t.origin = t.calls.origin
			k.followJoined(t)
		}
	}
	k.tellMemoryRace(m)
}

func isAtEntry(m *machine.Machine, sp uint64) bool {
	frame := m.CallStack()
	return frame != nil && frame.SP == sp
}

func (k *Kernel) enterLibrary(m *machine.Machine, t *task, c *libraryCall) {
	d := k.detector()
	if slices.Contains(d.joins, c.entry) {
		c.role = Joins
	}
	switch isUnread, _ := k.IsUnread(1); {
	case c.role == ManagesThreads || c.role == Joins:
		c.origin = race.Threading
	case c.role == Prints && isUnread && k.Races.Check == ReportRaces && !k.Races.OutputMatters:
		c.origin = race.Printing
	}
	if first := m.RawReg(ir.RDI); first.Sym == nil && first.Bits != 0 && first.Bits != m.RawReg(ir.FSBase).Bits {
		for i, other := range d.tasks {
			if other.threadPointer == first.Bits && other.spaceID == k.process.spaceID && (!other.hasEnded || !t.clock.Covers(other.clock)) {
				c.subject = race.Task(i) + 1
			}
		}
	}
	t.calls = c
}

// followJoined puts a thread that joins another after the end of that one, which it is sure to wait for.
func (k *Kernel) followJoined(t *task) {
	if c := t.calls; c.role == Joins && c.subject != 0 {
		if other := &k.detector().tasks[c.subject-1]; other.hasEnded {
			k.follow(other.clock)
		}
	}
}

// noteEndlessWait runs when a thread sleeps on a futex with no time-out. A function of the C library that
// does so in the descriptor of the thread that it was given is pthread_join, which may have no name.
func (k *Kernel) noteEndlessWait(addr uint64) {
	t, d := k.task(), k.detector()
	if c := t.calls; c != nil && c.role == InLibrary && c.subject != 0 && addr-d.tasks[c.subject-1].threadPointer < memory.PageSize {
		join := *c
		join.role, join.origin = Joins, race.Threading
		t.calls, t.origin, d.joins = &join, join.origin, appended(d.joins, c.entry)
	}
}

func (k *Kernel) leaveLibrary(m *machine.Machine, t *task) {
	c := t.calls
	switch t.calls = c.caller; {
	case c.role == InLibrary && c.subject != 0:
		k.noteHazard(racyThread) // as pthread_tryjoin_np does
	case c.role == Allocates || c.role == Reallocates:
		if block, ok := k.blockAt(m, ir.RAX); ok {
			k.detector().history.Forget(block)
		}
	}
	if c.isAllocator() {
		t.origin = race.Library
	}
}

// enterAllocator leaves out what the allocator does until it returns. To free a block is to write to all of it.
func (k *Kernel) enterAllocator(m *machine.Machine, t *task, role Role, sp uint64) {
	if block, ok := k.blockAt(m, ir.RDI); ok && role != Allocates && t.origin != race.Threading {
		k.giveUp(block)
	}
	t.calls, t.origin = &libraryCall{sp: sp, role: role, origin: race.Threading, caller: t.calls}, race.Threading
}

func (k *Kernel) blockAt(m *machine.Machine, r ir.Reg) (race.Range, bool) {
	block, ok := m.ObjectAt(m.RawReg(r).Bits)
	return k.ownRange(block.Start, block.Capacity), ok
}

func (k *Kernel) ownRange(start, size uint64) race.Range {
	return race.Range{Space: uint64(firstMemorySpace) + 2*uint64(k.process.spaceID), Start: start, Size: size}
}

// giveUp records that memory is freed, unmapped or protected. Of a long range, only the start and what has been used are noted.
func (k *Kernel) giveUp(r race.Range) {
	const mostBytes = 64 << 10
	now, d := k.task().clock, k.detector()
	a := race.Access{Task: d.current, Kind: race.Modify}
	conflicts := d.history.AddWhereUsed(r, a, now)
	if r.Size = min(r.Size, mostBytes); d.history.AddRange(r, a, now) || conflicts {
		k.noteHazard(racyMemory)
	}
}

// Access implements machine.Monitor.
func (k *Kernel) Access(m *machine.Machine, addr, size uint64, access memory.Perm) {
	t := k.task()
	if k.races.isMuted || t.calls.isAllocator() {
		return
	}
	d, bytes, a := k.races.detector, k.ownRange(addr, size), race.Access{Kind: race.Read, Origin: t.origin}
	if a.Task = d.current; access == memory.Write {
		a.Kind = race.Overwrite
	}
	for i := range k.process.shared {
		if s := &k.process.shared[i]; s.start <= addr && addr < s.end {
			bytes.Space, bytes.Start = uint64(firstMemorySpace)+2*s.node.ID()+1, s.offset+addr-s.start
			how := race.Rely
			if access == memory.Write {
				a.Kind, how = race.Modify, race.Update
			}
			k.touch(fileContent, s.node.ID(), allParts, how, racyFile)
		}
	}
	const mostBytes = 64 << 20
	if m.Spend(size / 8); d.history.Size()+size > mostBytes {
		k.noteHazard(tooMuchMemory)
	} else if d.history.AddRange(bytes, a, t.clock) {
		k.noteHazard(racyMemory)
	}
	k.tellMemoryRace(m)
}

// mute hides accesses from the detector until what it returns is called.
func (k *Kernel) mute() (unmute func()) {
	watcher := k.fs.Watcher
	k.races.isMuted, k.fs.Watcher = true, nil
	return func() { k.races.isMuted, k.fs.Watcher = false, watcher }
}

func (k *Kernel) tellMemoryRace(m *machine.Machine) {
	if k.races.found != "" && !k.races.isInCall {
		k.tellRace(m, k.placeOf(m))
	}
}

// placeOf returns the running instruction, or the call by which the program left its own code.
func (k *Kernel) placeOf(m *machine.Machine) machine.Site {
	site := m.SiteOf(m.PC())
	if k.Races.Check != ReportRaces {
		return site
	}
	for at, frame := site, m.CallStack(); ; at, frame = m.SiteOf(frame.Return-1), frame.Caller {
		if k.Races.Runtime.RoleOf(at) == InProgram {
			return at
		} else if frame == nil {
			return site
		}
	}
}
