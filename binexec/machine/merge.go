package machine

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/ir"
)

// Merging joins paths that part on one input byte and soon meet again. Where a path is about to fork, the ways
// that the byte can take are run on a second machine, as strands. Those that meet become one state, whose values
// are functions of the byte. Its path condition gains only a set for that byte, and the byte's other values fork off.
//
// Whether and what to merge may depend on all that the search has seen. The log holds the choice, as a meeting.

// Merging says how RunMerging merges.
type Merging struct {
	// IsEager tries every fork, and joins all that meets. Otherwise merging must pay, and make no query harder.
	IsEager bool
	// IsNew and IsNewOutcome report what has yet to be covered. A strand that gets there is left to an ordinary path.
	IsNew        func(from, to *Unit) bool
	IsNewOutcome func(in *Unit, addr uint64, holds bool) bool
}

// A meeting is a merge that has been decided on.
type meeting struct {
	at     stop
	values solver.ByteSet // of the byte
}

// merger is a machine's share of merging.
type merger struct {
	isOn      bool
	hasJoined bool // the running state, at the last merge
	sites     map[uint64]*mergeSite
	strands   *strands // made when first needed
}

// RunMerging is like Run, but may merge paths where Run would fork. It reports whether s has come to stand for several.
func (m *Machine) RunMerging(s *State, budget uint64) (_ Stop, hasJoined bool) {
	m.merger.isOn, m.merger.hasJoined = m.config.Merging != nil, false
	defer func() { m.merger.isOn = false }()
	stop := m.Run(s, budget)
	return stop, m.merger.hasJoined
}

// isMergeDue reports whether merge is to be tried where the path is about to decide on e.
func (m *Machine) isMergeDue(e *expr.Expr) bool {
	s := m.state
	if !m.merger.isOn && m.loggedMeeting() == nil {
		return false
	}
	if s.isConcrete || s.deferral != nil || s.monitored || s.preemptAt != 0 || m.mem.IsTrusted() || m.isAmbient(e) || m.symbolic.Has(ir.RSP) {
		return false
	}
	if e.Width() == 1 {
		if _, known := m.solver.Decide(s.path, e); known {
			return false
		}
	}
	if m.merger.isOn && !m.config.Merging.IsEager && !m.mergeSite().earn() {
		return false
	}
	input, _, ok := m.solver.SoleByte(s.path, e)
	return ok && s.merges.with(input).isBounded()
}

// mergeCount keeps a loop that tests the same bytes on each turn from merging without end, where one fork would settle them.
type mergeCount struct {
	merges, bytes uint32
	first, last   uint32 // a byte counts if it lies beyond these
}

func (c mergeCount) with(input uint32) mergeCount {
	if c.merges++; c.bytes == 0 {
		c.bytes, c.first, c.last = 1, input, input
	} else if input < c.first || input > c.last {
		c.bytes, c.first, c.last = c.bytes+1, min(c.first, input), max(c.last, input)
	}
	return c
}

func (c mergeCount) isBounded() bool {
	const mostPerByte = 8
	return c.merges <= mostPerByte*c.bytes
}

// merge reports whether it has moved or forked the running state, which is branching or jumping.
func (m *Machine) merge() bool {
	s := m.state
	if s.from.IR.Exit.Kind == ir.ExitReturn || !m.isMergeDue(s.target) { // where a return goes is for the memory checks
		return false
	}
	if m.merger.strands == nil {
		m.merger.strands = newStrands(m)
	}
	t := m.merger.strands
	work := t.machine.Work()
	defer func() { m.Spend(t.machine.Work() - work) }()
	t.begin()
	var at stop
	var members []*strand
	if logged := m.loggedMeeting(); logged != nil {
		if at, members = logged.at, t.gather(logged.at, &logged.values); valuesOf(members) != logged.values {
			return false
		}
	} else {
		at, members = m.planMerge()
	}
	if len(members) == 0 {
		return false
	}
	chosen := meeting{at, valuesOf(members)}
	m.logMeeting(chosen)
	m.traceMerge(members)
	joined := t.join(members)
	s.merges = s.merges.with(t.input)
	isMember, other := m.fork(t.isAmong(chosen.values))
	if m.merger.hasJoined = isMember; isMember {
		m.count(int64(joined.instructions - s.instructions))
		m.Divert(joined)
	} else if other != nil {
		other.context, other.space, other.instructions = joined.context, joined.space, joined.instructions
		other.phase, other.hook, other.retries, other.from, other.target = arriving, 0, 0, nil, nil
	}
	if m.merger.isOn {
		m.stats.Merged += uint64(len(members) - 1)
	}
	m.follow(other)
	return true
}

const meetingWords = 3 + len(solver.ByteSet{})

func (m *Machine) logMeeting(e meeting) {
	for _, word := range append([]uint64{e.at.pc, e.at.sp, e.at.flagOp}, e.values[:]...) {
		m.decide(m.exprs.Const(word, 64), merged)
	}
}

// loggedMeeting returns the merge that a path which is being rebuilt or traced made next, if it made that at PC.
func (m *Machine) loggedMeeting() *meeting {
	var rest []choice
	if m.replay != nil {
		rest = m.replay.rest
	} else if m.trace != nil {
		rest = m.trace.ahead(m.state.log)
	}
	if len(rest) < meetingWords || slices.ContainsFunc(rest[:meetingWords], func(c choice) bool { return c.kind != merged || c.site != uint8(m.pc) }) {
		return nil
	}
	e := &meeting{at: stop{rest[0].value, rest[1].value, rest[2].value}}
	for i := range e.values {
		e.values[i] = rest[3+i].value
	}
	return e
}

// traceMerge gives the running step the steps of each strand.
func (m *Machine) traceMerge(members []*strand) {
	step := m.trace.running()
	if step == nil {
		return
	}
	for _, member := range members {
		steps, ok := m.merger.strands.retrace(member, m.trace.Splits)
		step.Strands, m.trace.Lost = append(step.Strands, steps), m.trace.Lost || !ok
	}
}
