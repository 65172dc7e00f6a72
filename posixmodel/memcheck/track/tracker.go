package track

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// A Place is an instruction of the block that has just run, and the stack pointer there.
type Place struct{ PC, SP uint64 }

// A Stray is an access outside the object that its pointer came from, or to one that has been freed.
type Stray struct {
	Bounds
	Kind       Kind
	Block      any // what Allocated or Freed was given last
	Addr, Size uint64
	Writes     bool
	IsOperand  bool // of a function or a system call, which uses all of it
}

// A Reporter hears of what may be errors.
type Reporter interface {
	Stray(m *machine.Machine, at Place, s Stray)
	// Undefined is told of a use of undefined bits: "an address", say.
	Undefined(m *machine.Machine, at Place, use string)
	// UndefinedBranch is told of the branch that ends a block.
	UndefinedBranch(m *machine.Machine, u *machine.Unit)
}

// A Tracker follows one run at a time, in one address space.
type Tracker struct {
	// Suspected holds descriptions of errors that a run is known to have had. A variable that they name needs no other evidence.
	Suspected []string

	layout   *Layout
	reporter Reporter
	machine  *machine.Machine
	plans    []*plan // by unit
	run      uint32

	registers [ir.NumRegs]tag
	tags      []tag // of the statements of a block
	shadow    shadow
	objects   []object
	blocks    map[uint64]origin // the live ones, by their start
	frames    frames
	firstSP   uint64
	next      uint64 // where the last block went
	filling   buffer // of the system call in progress
	passed    passing
	plan      *plan // of the block in hand, or nil

	reaches reaches
	doubts  []Doubt
}

// New returns a tracker for one machine.
func New(m *machine.Machine, layout *Layout, reporter Reporter) *Tracker {
	return &Tracker{layout: layout, reporter: reporter, machine: m, blocks: map[uint64]origin{}}
}

// Begin starts a run at the machine's present state, in which all is defined.
func (t *Tracker) Begin() {
	t.run++
	t.passed = passing{}
	t.shadow.reset()
	t.reaches.reset()
	clear(t.blocks)
	t.objects, t.doubts = append(t.objects[:0], make([]object, firstObject)...), nil
	t.next, t.firstSP = t.machine.PC(), t.machine.Reg(ir.RSP).Bits
	t.resume(t.firstSP)
	t.frames.call(t.firstSP, 0)
}

// Reaches returns those of the run so far. They are valid until the next Begin.
func (t *Tracker) Reaches() []Reach { return t.reaches.list }

// Doubts returns those of the run so far.
func (t *Tracker) Doubts() []Doubt { return t.doubts }

// resume goes on in what may be another thread, or a signal's handler.
func (t *Tracker) resume(sp uint64) {
	t.registers = [ir.NumRegs]tag{ir.RSP: {origin: stack}}
	t.frames.forget()
	t.frames.top().sp = sp
}

func (t *Tracker) place() Place { return Place{t.frames.top().pc, t.frames.top().sp} }

// site returns the instruction that the access in hand is put down to.
func (t *Tracker) site() uint64 {
	if t.plan != nil && t.plan.isSubject {
		return t.frames.top().pc
	}
	return t.frames.top().caller
}

// Arrive comes before each block and each hook. It reports false within a function that is passed over.
func (t *Tracker) Arrive(pc, sp uint64) bool {
	if t.filling = (buffer{}); t.passed.until != 0 && !t.endPassing(pc, sp) {
		return false
	}
	if pc != t.next || sp != t.frames.top().sp {
		t.next = pc
		t.resume(sp)
	}
	return true
}

// Ran implements machine.Tracker.
func (t *Tracker) Ran(m *machine.Machine, u *machine.Unit, values []memory.Value) {
	p := t.planOf(u)
	stmts := p.code.Stmts
	if len(stmts) > len(t.tags) {
		t.tags = make([]tag, 2*len(stmts))
	}
	t.plan = p
	tags := t.tags
	for i := range values {
		switch s := &stmts[i]; s.Kind {
		case ir.Const:
			if tags[i] = (tag{}); p.steps[i].role == takesGlobal {
				tags[i].origin = t.global(p, i, s.Literal)
			}
		case ir.Get:
			tags[i] = t.registers[s.Reg]
		case ir.Put:
			if v := tags[s.Args[0]]; v.origin == stack || s.Reg == ir.RSP || s.Reg.IsRaised() {
				t.putSpecial(p, i, values[s.Args[0]].Bits)
			} else {
				t.registers[s.Reg] = v
			}
		case ir.Load:
			tags[i] = t.load(p, i, values)
		case ir.Store:
			t.store(p, i, values)
		case ir.Trap:
		default:
			x := tags[s.Args[0]]
			if count := p.steps[i].operands; x != (tag{}) || count > 2 || count == 2 && tags[s.Args[1]] != (tag{}) {
				x = t.compute(p, i, values)
			}
			tags[i] = x
		}
	}
	if len(values) < len(stmts) {
		t.stopAt(p, len(values), values)
	} else {
		t.leave(m, u, values)
	}
	t.plan = nil
}

func (t *Tracker) compute(p *plan, i int, values []memory.Value) (result tag) {
	s := &p.code.Stmts[i]
	var args [4]partial
	var all tag
	for j, operand := range s.Args[:p.steps[i].operands] {
		v := t.tags[operand]
		args[j], all = partial{values[operand].Bits, v.undefined}, tag{all.undefined | v.undefined, all.origin | v.origin}
	}
	if all.undefined != 0 {
		result.undefined = undefinedOf(p.code, s, &args)
	}
	if all.origin != none {
		result.origin = t.originOf(p, i, values)
	}
	return result
}

// global returns the origin of a statement that takes the same address all through a run.
func (t *Tracker) global(p *plan, i int, addr uint64) origin {
	if p.steps[i].origin == none {
		p.steps[i].origin = t.takeGlobal(p.addrOf(i), addr)
	}
	return p.steps[i].origin
}

// putSpecial is for the stack pointer, what is made of it, and the exception flags, to which unused lanes add.
func (t *Tracker) putSpecial(p *plan, i int, value uint64) {
	s, f := &p.code.Stmts[i], t.frames.top()
	switch {
	case s.Reg == ir.RSP:
		t.moveStack(value, t.tags[s.Args[0]].origin)
	case s.Reg == ir.RBP && (value == f.top-2*wordSize || p.code.Stmts[s.Args[0]].Kind == ir.Load):
		t.registers[s.Reg] = tag{origin: stack}
	case s.Reg.IsRaised() || s.Reg >= ir.FlagOp && s.Reg <= ir.FlagC:
		t.registers[s.Reg] = tag{}
	default:
		t.registers[s.Reg] = tag{origin: t.takeLocal(p.addrOf(i), value, true)}
	}
}

// moveStack makes undefined what comes into the red zone, unless the pointer has been set to another stack.
func (t *Tracker) moveStack(sp uint64, from origin) {
	const stackSize = 8 << 20
	f := t.frames.top()
	isOwn := from == stack || from >= firstObject && t.objects[from].kind == Local && t.objects[from].serial == f.serial
	if sp < f.sp && isOwn && f.sp-sp < stackSize {
		t.shadow.undefine(sp-redZone, f.sp-sp)
		f.lower(f.sp, sp)
		if depth := t.firstSP - sp; depth < stackSize && f.body == sp {
			t.reaches.note(ofStack, stackSize-depth, depth)
		}
	}
	f.sp = sp
}

// access judges the address of a load or a store.
func (t *Tracker) access(p *plan, i int, values []memory.Value) {
	s, f := &p.code.Stmts[i], t.frames.top()
	pointer := t.tags[s.Args[0]]
	if pointer.undefined == 0 && pointer.origin < firstObject || f.isQuiet {
		return
	}
	if f.pc = p.addrOf(i); pointer.undefined != 0 {
		t.reporter.Undefined(t.machine, t.place(), "an address")
	} else if !t.isDirect(p, s.Args[0], values) {
		t.check(pointer.origin, values[s.Args[0]].Bits, uint64(s.Width/8), s.Kind == ir.Store)
	}
}

// isDirect reports whether the compiler knew which variable an address is of: it is a constant, or a function adds one to an address
// that it has taken in its own frame. That may be a copy of the stack pointer.
func (t *Tracker) isDirect(p *plan, addr ir.Value, values []memory.Value) bool {
	s, o := &p.code.Stmts[addr], &t.objects[t.tags[addr].origin]
	return s.Kind == ir.Const || o.kind == Local && o.mayBeEnd && o.serial == t.frames.top().serial && addsConstant(p.code, s) && values[s.Args[0]].Bits == o.base
}

func (t *Tracker) load(p *plan, i int, values []memory.Value) tag {
	s := &p.code.Stmts[i]
	addr := values[s.Args[0]].Bits
	t.access(p, i, values)
	switch role := p.steps[i].role; {
	case role == loadsCanary:
		return tag{origin: canary}
	case role == takesGlobal && (p.steps[i].origin != none || t.layout.isData(values[i].Bits)):
		return tag{origin: t.global(p, i, values[i].Bits)}
	}
	return t.shadow.load(addr, uint64(s.Width/8))
}

func (t *Tracker) store(p *plan, i int, values []memory.Value) {
	s, f := &p.code.Stmts[i], t.frames.top()
	addr, v := values[s.Args[0]].Bits, t.tags[s.Args[1]]
	t.access(p, i, values)
	isInFrame := t.tags[s.Args[0]].origin == stack && addr < f.limit
	switch isSaved := isInFrame && p.steps[i].role == savesRegister && addr == f.limit-wordSize && addr == f.sp-wordSize; {
	case isSaved || isInFrame && v.origin == canary:
		f.limit = addr
	case v.origin == stack && p.steps[i].role != savesRegister:
		v.origin = t.takeLocal(p.addrOf(i), values[s.Args[1]].Bits, true)
	}
	if v.origin == canary {
		v.origin = none
	}
	t.shadow.store(addr, uint64(s.Width/8), v)
}

// stopAt judges the access at which a block has stopped.
func (t *Tracker) stopAt(p *plan, i int, values []memory.Value) {
	if s := &p.code.Stmts[i]; s.Kind == ir.Load || s.Kind == ir.Store {
		t.access(p, i, values)
	}
	t.next = p.addrOf(i)
}

func (t *Tracker) leave(m *machine.Machine, u *machine.Unit, values []memory.Value) {
	exit, f := &u.IR.Exit, t.frames.top()
	f.pc, t.next = u.IR.Last(), u.IR.End
	switch {
	case exit.Kind == ir.ExitBranch:
		t.branch(m, u, values)
		return
	case exit.Kind > ir.ExitReturn:
		t.callOut(exit.Kind)
		return
	case t.tags[exit.Target].undefined != 0 && !f.isQuiet:
		t.reporter.Undefined(m, t.place(), "a jump")
	}
	sp := f.sp
	if t.next = values[exit.Target].Bits; exit.Kind == ir.ExitCall {
		f.sp += wordSize
		t.frames.call(sp, t.site())
		return
	}
	if exit.Kind == ir.ExitJump && t.plan.startsBinding && sp == f.top-3*wordSize {
		t.passed = passing{from: sp, until: f.top - wordSize}
	}
	t.frames.unwind(sp)
	if t.frames.top().sp = sp; exit.Kind == ir.ExitReturn {
		t.shadow.undefine(sp-redZone, redZone)
	}
}

func (t *Tracker) branch(m *machine.Machine, u *machine.Unit, values []memory.Value) {
	code, cond := u.IR, u.IR.Exit.Cond
	if values[cond].Bits != 0 {
		t.next = values[code.Exit.Target].Bits
	}
	if t.tags[cond].undefined != 0 && !t.frames.top().isQuiet {
		t.reporter.UndefinedBranch(m, u)
	}
	if compared := t.plan.compared; compared != nil {
		t.reaches.noteCounter(code.Last(), values[compared[0]].Bits, values[compared[1]].Bits)
	}
}
