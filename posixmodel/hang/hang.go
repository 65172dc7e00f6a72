// Package hang proves that a run spins for ever, so that one that is merely long is never blamed.
//
// It watches a copy of the state to find a loop, and compares the state at the loop's head from
// one turn to the next. The bits that change are made symbolic. If every path from there gets back
// to the head with no other bit changed, and with nothing changed in the kernel, then by induction
// the loop never ends. A counter that nothing tests is thus no obstacle.
//
// A loop that changes the kernel on each turn is beyond that proof. It is judged by weaker evidence, for the real CPU to confirm.
package hang

import (
	"cmp"
	"context"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/linux"
)

// A Subject is the program whose states a Prover gets.
type Subject struct {
	IsOwn     func(addr uint64) bool // the address is not the C library's
	FirstFree uint32                 // the first input byte that no state uses
}

// A Prover works on copies of states, with a machine of its own. It is not safe for concurrent use.
type Prover struct {
	ctx     context.Context
	config  machine.Config
	subject Subject
	m       *machine.Machine
	earlier *memory.MMU

	visits    map[point]*visits // non-nil during a survey
	onlyCalls bool              // of the blocks, those that make a system call are watched
	blocks    int               // that the survey has seen
	head      point
	turns     int    // after so many more arrivals at the head, the machine pauses
	highest   uint64 // the stack pointer that the head's thread has had
	giveUpAt  uint64 // the solver's work at which the present attempt ends
	spoilt    bool   // the run had a gap, or read the cycle counter
}

// A point is a block in one activation of its function.
type point struct {
	pc, sp uint64
	thread int
}

type visits struct{ count, first, last int }

// NewProver returns a prover that runs states with the Code and Hooks of config. The hooks must
// act on nothing but the state.
func NewProver(ctx context.Context, config machine.Config, subject Subject) *Prover {
	return &Prover{ctx: ctx, config: config, subject: subject}
}

// prepare makes the machine, which most runs never need.
func (p *Prover) prepare() {
	const queryWork = 200 * solver.WorkPerMillisecond
	p.config.Observer, p.config.Guard, p.config.OnGap = p, noGuard{}, func(string, machine.Site) { p.spoilt = true }
	p.m = machine.New(p.config)
	context.AfterFunc(p.ctx, p.m.Interrupt)
	p.m.Solver().SetLimits(p.ctx, queryWork)
	p.earlier = p.m.Memory().Another()
}

// noGuard lets a state touch the memory that the heap checks have forbidden it.
type noGuard struct{}

func (noGuard) Access(*machine.Machine, uint64, uint64, memory.Perm)   {}
func (noGuard) Transfer(*machine.Machine, uint64, uint64, memory.Perm) {}

func (noGuard) ObjectNear(*machine.Machine, uint64) (machine.Object, bool) {
	return machine.Object{}, false
}

// Work returns what all attempts have cost.
func (p *Prover) Work() uint64 {
	if p.m == nil {
		return 0
	}
	return p.m.Work()
}

// Edge implements machine.Observer.
func (p *Prover) Edge(m *machine.Machine, _, to *machine.Unit) bool {
	const edgeWork = 20
	if p.onlyCalls && to.IR.Exit.Kind != ir.ExitSyscall {
		return false
	}
	m.Spend(edgeWork)
	at := point{to.IR.Addr(), m.RawReg(ir.RSP).Bits, kernel(m.State()).Thread()}
	if at.thread == p.head.thread {
		p.highest = max(p.highest, at.sp)
	}
	p.spoilt = p.spoilt || to.IR.Exit.Kind == ir.ExitTimestamp
	if p.visits != nil {
		if p.blocks++; p.visits[at] == nil {
			p.visits[at] = &visits{first: p.blocks}
		}
		p.visits[at].count++
		p.visits[at].last = p.blocks
	} else if at == p.head {
		if p.turns--; p.turns == 0 {
			m.Pause()
		}
	}
	return true
}

func kernel(s *machine.State) *linux.Kernel { return s.OS().(*linux.Kernel) }

// The reasons given for the end of a path that hangs.
const (
	Proved = "spins for ever"
	Likely = "spins for ever, it seems"
)

// Ended reports whether a path was ended as a hang.
func Ended(end machine.End) bool { return end.Reason == Proved || end.Reason == Likely }

// IsDue reports whether a run has become long enough for another attempt, in going from one count of instructions to another.
func IsDue(before, after uint64) bool {
	const first = 1 << 20 // and then at each fourfold
	return (bits.Len64(before/first)+1)/2 != (bits.Len64(after/first)+1)/2
}

// EndIfSpinning ends a state if it spins for ever on every input of its path, and reports the hang to its
// kernel. The longer the state is suspected to have spun, the longer a turn of the loop may be.
func (p *Prover) EndIfSpinning(s *machine.State, suspected uint64) bool {
	if s.IsConcreteRun() || s.IsPending() {
		return false // it would take one path for all
	}
	if p.m == nil {
		p.prepare()
	}
	const leastSolving = 10_000_000
	p.giveUpAt = p.m.Solver().Stats().Work + leastSolving + suspected
	found, reason := p.findLoop(s, suspected)
	if found == nil {
		return false
	}
	if top := found.state.Clone(); p.runTo(top, found.top(), 1, suspected/16) {
		found.state = top
	}
	var incident linux.Incident
	p.m.Enter(found.state, func() { incident = kernel(found.state).NewIncident(p.m, nil) })
	p.m.Enter(s, func() {
		p.m.OS().(*linux.Kernel).AddIncident(p.m, incident)
		p.m.Finish(machine.End{Kind: machine.Exhausted, Reason: reason})
	})
	return true
}

func (p *Prover) findLoop(s *machine.State, suspected uint64) (found *loop, reason string) {
	const leastWindow, share = 20_000, 128
	const leastForCalls, shareForCalls, mostForCalls = 12_000_000, 16, 8_000_000
	window := max(leastWindow, suspected/share)
	found, reason = p.proveAlone(s, window), Proved
	if found != nil && !kernel(s).IsUndisturbed() {
		later := p.outlast(s, found)
		if later == nil {
			return nil, ""
		}
		found, reason = p.proveAlone(later, window), Likely
	}
	if found == nil && suspected >= leastForCalls {
		return p.repeatsCalls(s, min(suspected/shareForCalls, mostForCalls)), Likely
	}
	return found, reason
}

// A loop is a state at the head of one, with the points that recur.
type loop struct {
	state  *machine.State
	points []point
}

// top returns the lowest block of the loop's outermost function, which is the same wherever the loop was caught.
func (l *loop) top() point {
	return slices.MinFunc(l.points, func(a, b point) int { return cmp.Or(cmp.Compare(b.sp, a.sp), cmp.Compare(a.pc, b.pc)) })
}

// proveAlone leaves other threads and timers out of account.
func (p *Prover) proveAlone(s *machine.State, window uint64) *loop {
	s, p.spoilt = s.Clone(), false
	if !kernel(s).IsUndisturbed() {
		p.m.Enter(s, func() { p.m.OS().(*linux.Kernel).Isolate() })
	}
	printed := kernel(s).Printed()
	points, heads := p.survey(s, window)
	if kernel(s).Printed() != printed {
		return nil
	}
	for _, head := range heads {
		start := s.Clone()
		if p.spoilt = false; p.runTo(start, head, 1, window) && p.neverLeaves(start, head, window) {
			return &loop{start, points}
		}
	}
	return nil
}

// survey runs a state on, and returns the points that keep recurring. Among them it picks some that may head a loop.
func (p *Prover) survey(s *machine.State, window uint64) (points, heads []point) {
	const leastVisits, mostHeads = 3, 3
	p.visits, p.blocks = map[point]*visits{}, 0
	defer func() { p.visits = nil }()
	if p.run(s, window) != machine.OutOfBudget || p.spoilt {
		return nil, nil
	}
	points = slices.DeleteFunc(slices.Collect(maps.Keys(p.visits)), func(at point) bool {
		v := p.visits[at]
		return v.count < leastVisits || v.last-v.first < p.blocks/2
	})
	// The rarest point heads the outermost loop, unless some turns pass it by.
	slices.SortFunc(points, func(a, b point) int {
		return cmp.Or(p.visits[a].count-p.visits[b].count, cmp.Compare(b.sp, a.sp), cmp.Compare(a.pc, b.pc), a.thread-b.thread)
	})
	heads = slices.CompactFunc(slices.Clone(points), func(a, b point) bool {
		return p.visits[b].count-p.visits[a].count <= 1 && p.visits[a].count-p.visits[b].count <= 1
	})
	if len(heads) > mostHeads {
		heads = append(heads[:mostHeads-1], heads[len(heads)-1])
	}
	return points, heads
}

// run is Machine.Run, but goes on for the whole budget even if the instructions are dear.
func (p *Prover) run(s *machine.State, budget uint64) machine.Stop {
	const dearest = 64 // work for each instruction
	stop := machine.OutOfBudget
	for until, limit := s.Instructions()+budget, p.m.Work()+dearest*budget; stop == machine.OutOfBudget && s.Instructions() < until && p.m.Work() < limit && p.ctx.Err() == nil; {
		stop = p.m.Run(s, until-s.Instructions())
	}
	return stop
}

// runTo reports whether a state arrives at a point so many times, with no fork.
func (p *Prover) runTo(s *machine.State, head point, turns int, budget uint64) bool {
	p.head, p.turns = head, turns
	return p.run(s, budget) == machine.Paused && len(p.m.Forks()) == 0 && !p.spoilt
}

// outlast lets other threads and timers act, while the loop takes next to no instructions. It returns the
// state once they have done nothing but wake and sleep again for a long while, and else nil.
func (p *Prover) outlast(s *machine.State, l *loop) *machine.State {
	const patience, slice, longestWaking, mostWork = 30 * time.Second, 256, 100_000, 200_000_000
	inLoop := map[uint64]bool{}
	for _, at := range l.points {
		inLoop[at.pc] = true
	}
	s, p.head = s.Clone(), point{}
	until, limit := kernel(s).Elapsed()+patience, p.m.Work()+mostWork
	for lastSeen, spun := s.Instructions(), 0; s.Instructions()-lastSeen < longestWaking && p.m.Work() < limit && p.ctx.Err() == nil; {
		if p.m.Run(s, slice) != machine.OutOfBudget {
			return nil
		}
		if !inLoop[s.PC()] {
			continue
		}
		// The second time, whatever woke last has had its turn.
		if lastSeen = s.Instructions(); kernel(s).Elapsed() >= until || kernel(s).IsUndisturbed() {
			if spun++; spun > 1 {
				return s
			}
		}
		p.m.Enter(s, func() { p.m.OS().(*linux.Kernel).PassTime(p.m) })
	}
	return nil
}

// isOver reports whether the attempt has taken long enough. A loop that mixes its data makes a hard query of each byte.
func (p *Prover) isOver() bool { return p.ctx.Err() != nil || p.m.Solver().Stats().Work > p.giveUpAt }
