// Package machine executes x86-64 code on concrete and symbolic values. It
// knows no operating system and no search strategy.
//
// A Machine belongs to one worker and runs one State at a time. The code that
// it calls back (an OS, a Hook, an Observer) acts on that state through the
// Machine's methods.
package machine

import (
	"sync/atomic"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/binexec/solver/smtlib"
	"github.com/binexec/binexec/lift/ir"
)

// A Hook runs before the instruction that it is attached to. If it calls Jump,
// Return or ends the path, that instruction is not executed. Like a system
// call, it must do all its forking before it changes anything.
type Hook func(m *Machine)

// An Observer is told of control flow.
type Observer interface {
	// Edge reports that the running state left from, which is nil after a hook
	// or the OS moved it, and enters to. It returns whether this machine should
	// report the same edge again; an edge that is not reported costs nothing.
	Edge(m *Machine, from, to *Unit) (again bool)
}

// A Watcher is told of accesses to watched memory.
type Watcher interface {
	// Access runs before an instruction touches a watched byte, and may fill
	// it, fork, pause or end the path.
	Access(m *Machine, addr, size uint64, access memory.Perm)
}

// A Guard is told of accesses to forbidden memory. They take place all the same, and it must not fork.
type Guard interface {
	// Access runs before an instruction touches a forbidden or unmapped byte.
	Access(m *Machine, addr, size uint64, access memory.Perm)
	// Transfer runs when a hook or the OS touches a range that has a forbidden byte.
	Transfer(m *Machine, addr, size uint64, access memory.Perm)
	// ObjectNear returns the object that a pointer most likely belongs to.
	ObjectNear(m *Machine, addr uint64) (Object, bool)
}

// Config is what a Machine is built from. Only Code is required.
type Config struct {
	Code     *Code
	Seed     uint64
	Hooks    map[Site][]Hook
	Observer Observer
	// Counter is asked, once the Observer has heard enough of an edge out of a choice, what that edge is to
	// add one to from then on. It may return nil. A counter must stay alive for as long as the machine does.
	Counter  func(from, to *Unit) *uint32
	Watcher  Watcher
	Guard    Guard
	Deferrer Deferrer
	// Memory is the most that one address space may take. Zero means a quarter of the Go runtime's memory limit.
	Memory uint64
	// External takes over the queries that gini does not settle.
	External *smtlib.Solver
	// Conditions hears of the choices that need no branch.
	Conditions ConditionObserver
	// OnBlock is shown the value of each statement of a block that has run, for as long as it asks to see that block again.
	// Like Conditions, it hears of a limited number of concrete runs of a block, until RenewLooks. It may change registers and memory, but must not fork.
	OnBlock func(m *Machine, u *Unit, values []memory.Value) (again bool)
	// Looks is that number. Zero means about a thousand.
	Looks int
	// OnAddress is shown each symbolic value that is about to be used as a pointer. It may constrain it.
	OnAddress func(m *Machine, addr *expr.Expr)
	// OnJump is shown each symbolic target of a jump, before one value is taken. It may call Prefer.
	OnJump    func(m *Machine, target *expr.Expr)
	Merging   *Merging
	Compiling Compiling
	// Owner is the caller's own, for callbacks that travel with a state from machine to machine.
	Owner any
	// OnGap is told whenever the search becomes less than complete.
	OnGap func(reason string, place Site)
}

// Stats counts what a Machine has done.
type Stats struct {
	Instructions uint64
	// SlowStatements counts the IR statements that ran off the fast path.
	SlowStatements uint64
	SymbolicReads  uint64
	Forks          uint64
	Merged         uint64 // paths that have been joined to another
	Switches       uint64
	Spent          uint64 // see Spend
}

// A Machine is an interpreter, with its caches and its solver.
type Machine struct {
	registers
	mem *memory.MMU

	pc     uint64
	next   uint64 // where a hook or the OS sent the state, if jumped is set
	jumped bool
	paused bool
	calls  callStack
	state  *State
	forks  []*State
	budget int64

	workLimit uint64 // at which Run returns, whatever is left of the budget
	scales    scales

	linker
	fast     fastPath
	compiler compiler
	values   []memory.Value // the slow path's temporaries
	replay   *replay
	tracking tracking
	trace    *Trace // nil outside RunTraced
	walk     *Walk  // nil outside RunWalk
	object   Object // that the symbolic address in hand is known to stay within

	merger  merger
	strands *strands // nil unless the running state is one

	firstPlaceholder uint32
	beforeSyscall    *State // of a state with a Deferral, during a system call

	calling     bool // inside Call
	interrupted atomic.Bool

	config    Config
	exprs     *expr.Builder
	evaluator *expr.Evaluator
	solver    *solver.Solver
	stats     Stats

	processor Processor // nil for that of each state's level
}

// New returns a machine with no state loaded.
func New(config Config) *Machine {
	exprs := expr.NewBuilder()
	m := &Machine{
		mem:       memory.NewMMU(exprs, config.Code.seed),
		linker:    newLinker(),
		calls:     newCallStack(),
		merger:    merger{sites: map[uint64]*mergeSite{}},
		config:    config,
		exprs:     exprs,
		evaluator: expr.NewEvaluator(),
		solver:    solver.New(exprs, config.Seed),
	}
	m.solver.SetExternal(config.External)
	m.mem.OnCodeChange = m.undoGuardedLinks
	if config.Deferrer != nil {
		m.firstPlaceholder = config.Deferrer.FirstPlaceholder()
	}
	if guard := config.Guard; guard != nil {
		m.mem.OnTrespass = func(addr, size uint64, access memory.Perm) { guard.Transfer(m, addr, size, access) }
	}
	return m
}

// Memory returns the address space of the running state.
func (m *Machine) Memory() *memory.MMU { return m.mem }

// Exprs returns this worker's expression builder.
func (m *Machine) Exprs() *expr.Builder { return m.exprs }

// Evaluator returns this worker's evaluator.
func (m *Machine) Evaluator() *expr.Evaluator { return m.evaluator }

// Witnessed returns what a value is under the running state's witness. It constrains nothing.
func (m *Machine) Witnessed(v memory.Value) uint64 {
	if v.Sym == nil {
		return v.Bits
	}
	return m.evaluator.Eval(v.Sym, m.state.witness)
}

// Solver returns this worker's solver.
func (m *Machine) Solver() *solver.Solver { return m.solver }

// State returns the running state. Its registers, memory and call stack are in
// the Machine until Run returns.
func (m *Machine) State() *State { return m.state }

// Owner returns Config.Owner.
func (m *Machine) Owner() any { return m.config.Owner }

// Stats returns the counts so far.
func (m *Machine) Stats() Stats {
	stats := m.stats
	stats.SymbolicReads += m.mem.SymbolicCopies
	return stats
}

// NoteSymbolicRead counts a use of symbolic bytes that passes through neither a register nor memory.
func (m *Machine) NoteSymbolicRead() { m.stats.SymbolicReads++ }

// What other steps cost, in concretely executed instructions.
const (
	slowStatementWork = 6
	forkWork          = 200
	switchWork        = 200
	syscallWork       = 200
)

// Work returns a count that grows with the time spent, but repeats exactly from run to run.
func (m *Machine) Work() uint64 {
	return m.stats.Instructions + slowStatementWork*m.stats.SlowStatements +
		forkWork*m.stats.Forks + switchWork*m.stats.Switches + m.stats.Spent + m.mem.Work() + m.solver.Stats().Work
}

// Spend counts work that belongs to no path.
func (m *Machine) Spend(work uint64) { m.stats.Spent += work }

// Charge counts work that a hook or the OS did in place of that many instructions.
func (m *Machine) Charge(instructions uint64) { m.count(int64(instructions)) }

// Settle returns v, as a concrete value if the path leaves it only one.
func (m *Machine) Settle(v memory.Value) memory.Value {
	if v.Sym == nil {
		return v
	}
	if m.HasPlaceholder(v.Sym) {
		if v = memory.ValueOf(m.config.Deferrer.Resolve(m, v.Sym, false)); v.Sym == nil {
			return v
		}
	}
	m.stats.SymbolicReads++
	m.trace.consult(v.Sym)
	if m.state.isConcrete {
		return memory.Concrete(m.evaluator.Eval(v.Sym, m.state.witness))
	}
	if m.walk != nil {
		return v
	}
	if bits, ok := m.solver.Fixed(m.state.path, v.Sym); ok {
		return memory.Concrete(bits)
	}
	return v
}

// PC returns the address of the instruction that is being executed.
func (m *Machine) PC() uint64 { return m.pc }

// Jump says where the state goes on when the hook or the OS returns.
func (m *Machine) Jump(pc uint64) { m.next, m.jumped = pc, true }

// Return makes the function at whose entry a hook runs return result.
func (m *Machine) Return(result memory.Value) {
	sp := m.Pin(m.Reg(ir.RSP), "symbolic stack pointer")
	to, ok := m.mem.Load(sp, 8)
	if !ok {
		m.raise(Fault{Kind: ir.FaultPage, Addr: sp, Access: memory.Read})
		return
	}
	m.Jump(m.Pin(to, "symbolic return address"))
	m.SetReg(ir.RAX, result)
	m.SetReg(ir.RSP, memory.Concrete(sp+8))
	m.calls.unwind(sp + 8)
}

// Pause makes Run return before the instruction at which a hook or watcher runs.
func (m *Machine) Pause() { m.paused = true }
