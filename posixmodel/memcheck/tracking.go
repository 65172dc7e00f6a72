package memcheck

import (
	"fmt"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/internal/libc"
	"github.com/binexec/binexec/posixmodel/memcheck/track"
)

// MostTracked is how many instructions of a run are tracked at most.
const MostTracked = 50_000_000

// A Subject is what tracking needs to know of a program.
type Subject struct {
	Layout *track.Layout
	Main   machine.Site
	// Space tells the running process's memory from that of others.
	Space func(m *machine.Machine) int
	// Differ reports whether two states go on to do different things, as a user would see it.
	Differ func(sides [2]*machine.State) bool
}

// Tracking adds the checks of package track to the concrete runs of one machine.
type Tracking struct {
	guard   *guard
	tracker *track.Tracker // made when first needed

	// Of the present run.
	limit        uint64
	suspected    []string
	hasBegun     bool
	isOn         bool
	space        int
	end          uint64 // the count of instructions at which it stops
	tried        []uint64
	hasUndefined bool
	left         []leaving
}

// A leaving is a kind of access outside a variable, a section or a frame. A runaway pointer makes many, and they are one error.
type leaving struct {
	end    uint64
	writes bool
}

// hasRunAway reports whether the run has left such an object. t may be nil.
func (t *Tracking) hasRunAway() bool { return t != nil && len(t.left) > 0 }

// AttachTracking is Attach for a machine whose runs may be tracked.
func (c *Checker) AttachTracking(config machine.Config, listener Listener) (machine.Config, *Tracking) {
	config = c.Attach(config, listener)
	t := &Tracking{guard: config.Guard.(*guard)}
	if c.Subject == nil {
		return config, t
	}
	t.guard.tracking = t
	addHook(config.Hooks, c.Subject.Main, t.begin)
	for site, r := range c.Routines {
		addHook(config.Hooks, site, func(m *machine.Machine) { t.enterRoutine(m, r) })
	}
	return config, t
}

// Trust has tracking report nothing in calls of a function. config is what AttachTracking has returned.
func (t *Tracking) Trust(config machine.Config, entry machine.Site) {
	addHook(config.Hooks, entry, func(m *machine.Machine) {
		if t.follows(m) {
			t.tracker.Trust()
		}
	})
}

// Prepare has so many instructions of the machine's next run tracked, from main on. suspected is track.Tracker's.
func (t *Tracking) Prepare(m *machine.Machine, limit uint64, suspected []string) {
	m.Track(nil)
	*t = Tracking{guard: t.guard, tracker: t.tracker, limit: min(limit, MostTracked), suspected: suspected}
}

// Extent returns the limit under which the last run would be tracked as far again.
func (t *Tracking) Extent() uint64 {
	if t.isOn {
		return MostTracked
	} else if t.hasBegun {
		return t.limit
	}
	return 0
}

// Measures returns what the last run has shown, short of errors. They last until the next.
func (t *Tracking) Measures() ([]track.Reach, []track.Doubt) {
	if !t.hasBegun {
		return nil, nil
	}
	return t.tracker.Reaches(), t.tracker.Doubts()
}

func (t *Tracking) begin(m *machine.Machine) {
	if t.hasBegun || t.limit == 0 {
		return
	}
	subject := t.guard.Subject
	if t.tracker == nil {
		t.tracker = track.New(m, subject.Layout, reporter{t})
	}
	t.hasBegun, t.isOn, t.space, t.end = true, true, subject.Space(m), m.State().Instructions()+t.limit
	t.tracker.Suspected = t.suspected
	t.tracker.Begin()
	m.Track(follower{t.tracker, t})
}

// follows reports whether the running state is tracked, and readies the tracker for it. t may be nil.
func (t *Tracking) follows(m *machine.Machine) bool {
	if t == nil || !t.isOn || t.guard.Subject.Space(m) != t.space {
		return false
	}
	return t.tracker.Arrive(m.PC(), m.Reg(ir.RSP).Bits)
}

// A follower is the machine.Tracker.
type follower struct {
	*track.Tracker
	tracking *Tracking
}

func (f follower) Arrive(m *machine.Machine) bool {
	if m.State().Instructions() >= f.tracking.end {
		f.tracking.isOn = false
		m.Track(nil)
	}
	return f.tracking.follows(m)
}

// enterRoutine judges a string function by the standard's definition, whatever the real code reads.
func (t *Tracking) enterRoutine(m *machine.Machine, r *libc.Routine) {
	if t.follows(m) && !t.tracker.IsTrusted() {
		r.Operands(m, t.tracker.Operand)
		t.tracker.Trust()
	}
}

func (t *Tracking) enterAllocator(m *machine.Machine, c *openCall) {
	if t.follows(m) {
		t.tracker.EnterAllocator(c.wanted.Capacity)
	}
}

// leaveAllocator is given the block that a call has made or resized, if there is one.
func (t *Tracking) leaveAllocator(m *machine.Machine, c *openCall, made *block) {
	if c.function == 0 || !t.follows(m) {
		return
	}
	if c.freed != nil && made != nil && made.Start != c.freed.Start {
		t.tracker.Moved(c.freed.Start, made.Start, min(c.freed.Capacity, made.Capacity))
	}
	if c.freed != nil && (made == nil && c.wanted.Capacity == 0 || made != nil && made.Start != c.freed.Start) {
		t.tracker.Freed(c.freed, c.freed.Start)
	}
	if made == nil {
		return
	}
	var kept uint64
	if c.function == Calloc || c.function == UsableSize {
		t.tracker.Wrote(made.Start, made.Capacity)
		kept = made.Capacity
	} else if c.old != nil {
		kept = c.old.Capacity
	}
	t.tracker.Allocated(made, made.Start, made.Capacity, kept)
	if c.function != UsableSize {
		t.tracker.Returned(made.Start, c.resultAt)
	}
}

// A reporter decides which of the tracker's reports are errors.
type reporter struct{ *Tracking }

func (r reporter) isAllocating(m *machine.Machine) bool {
	open := ledgerOf(m).open
	return open != nil && open.function != 0 || r.guard.IsAllocator(m.SiteOf(m.PC()))
}

func (r reporter) Stray(m *machine.Machine, at track.Place, s track.Stray) {
	g, access := r.guard, memory.Read
	if s.Writes {
		access = memory.Write
	}
	m.Within(at.PC, at.SP, func() {
		b, _ := s.Block.(*block)
		if r.isAllocating(m) || !s.Writes && !s.IsOperand && (b == nil || b.isLive()) && r.isWideRead(m, &s) {
			return
		}
		if kind := (leaving{s.End, s.Writes}); b == nil && slices.Contains(r.left, kind) {
			return
		} else if b == nil {
			r.left = append(r.left, kind)
		}
		e := Error{Kind: GlobalOverflow, Reads: !s.Writes, isTracked: true, IsFar: s.Addr+RedZone < s.Start || s.Addr >= s.End+RedZone}
		describe := func() string { return describeStray(&s, access) }
		if b != nil {
			e.Kind, describe = accessKind(b, s.Addr), func() string { return describeAccess(m, b, s.Addr, s.Size, access) }
		} else if s.Kind == track.Local {
			e.Kind = LocalOverflow
		}
		g.record(m, e, g.here(m), b, nil, describe)
	})
}

// isWideRead reports whether a read may be of a word or a vector that is partly in bounds, or is the C library's reading ahead.
func (r reporter) isWideRead(m *machine.Machine, s *track.Stray) bool {
	site := m.SiteOf(m.PC())
	inst := r.guard.loadAt(m, site)
	width := max(inst.width, s.Size)
	return inst.isVector && !r.guard.Subjects[site.Path] || s.Addr+s.Size < s.End+width && s.Addr+width > s.Start
}

func describeStray(s *track.Stray, access memory.Perm) string {
	what := verbOf(access) + " of " + byteCount(s.Size)
	switch {
	case s.IsVariable:
		return fmt.Sprintf("%s at offset %d of %s, which has %s", what, int64(s.Addr-s.Start), s.Name, byteCount(s.End-s.Start))
	case s.Addr < s.Start:
		return fmt.Sprintf("%s before the start of %s", what, s.Name)
	}
	return fmt.Sprintf("%s beyond the end of %s", what, s.Name)
}

// Undefined records only the first use in a run, since the rest mostly follow from it.
func (r reporter) Undefined(m *machine.Machine, at track.Place, use string) {
	m.Within(at.PC, at.SP, func() {
		if !r.hasUndefined && !r.isAllocating(m) && len(recorded(m.State())) == 0 {
			r.hasUndefined = true
			r.guard.record(m, Error{Kind: Uninitialised, Reads: true}, r.guard.here(m), nil, nil, func() string { return use + " depends on uninitialised memory" })
		}
	})
}

// UndefinedBranch counts a branch only if its sides end differently. Compilers test what may be undefined
// before the test that guards it, where the order cannot matter.
func (r reporter) UndefinedBranch(m *machine.Machine, u *machine.Unit) {
	const mostTries, triesAtOnePlace = 8, 2
	pc, tries := u.IR.Last(), 0
	for _, tried := range r.tried {
		if tried == pc {
			tries++
		}
	}
	if r.hasUndefined || len(r.tried) == mostTries || tries == triesAtOnePlace || r.isAllocating(m) {
		return
	}
	if r.tried = append(r.tried, pc); r.guard.Subject.Differ(m.Sides(u)) {
		r.Undefined(m, track.Place{PC: pc, SP: m.Reg(ir.RSP).Bits}, "a branch")
	}
}
