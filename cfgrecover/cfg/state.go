package cfg

import (
	"maps"
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

const callerSaved = 1<<ir.RAX | 1<<ir.RCX | 1<<ir.RDX | 1<<ir.RSI | 1<<ir.RDI | 1<<ir.R8 | 1<<ir.R9 | 1<<ir.R10 | 1<<ir.R11

// A state evaluates the IR along one path. It takes addresses that are
// different terms to be different, as the compiler has proved where it matters.
type state struct {
	*algebra
	code      *recovery
	registers [ir.FlagC + 1]*term
	stored    map[*term]*term

	condition *term // of the last instruction, if it is a branch
	target    *term // of the last instruction, if it is a transfer
}

func (r *recovery) newState() *state {
	heed(r.ctx)
	a := &algebra{memory: r.image, terms: &r.terms, bound: map[*term]uint64{}}
	return &state{algebra: a, code: r, stored: map[*term]*term{}}
}

func (s *state) clone() *state {
	c := *s
	c.stored = maps.Clone(s.stored)
	return &c
}

func (s *state) get(reg ir.Reg) *term {
	if int(reg) >= len(s.registers) {
		return s.unknown(64)
	}
	if s.registers[reg] == nil {
		s.registers[reg] = s.intern(term{op: opUnknown, width: 64, literal: uint64(reg)})
	}
	return s.registers[reg]
}

// register returns the general register whose first value t is.
func (t *term) register() (ir.Reg, bool) {
	return ir.Reg(t.literal), t.op == opUnknown && t.literal <= uint64(ir.R15)
}

func (s *state) forget(registers uint32) {
	for reg := range s.registers {
		if registers>>reg&1 != 0 {
			s.registers[reg] = s.unknown(64)
		}
	}
}

// clobber gives a call that has just been executed the effects of its callee.
func (s *state) clobber() {
	s.forget(callerSaved | 1<<ir.FlagOp | 1<<ir.FlagA)
	s.registers[ir.RSP] = s.simplify(term{op: bv.Add, width: 64, x: s.get(ir.RSP), y: s.constant(64, 8)})
}

// A guard is the condition of a branch, and whether it held.
type guard struct {
	condition *term
	held      bool
}

// run executes a path, which is given last instruction first, and returns the branches that it passed.
func (s *state) run(reversed []index) (guards []guard) {
	for n, i := range slices.Backward(reversed) {
		s.execute(i)
		switch in := s.code.at(i); {
		case n == 0:
		case in.isCall():
			s.clobber()
		case in.flow == flowBranch && s.condition != nil:
			guards = append(guards, guard{s.condition, s.code.at(reversed[n-1]).addr == in.target()})
		}
	}
	return guards
}

func (s *state) execute(i index) {
	var flagOp uint64
	if op := s.registers[ir.FlagOp]; op != nil && op.op == bv.Const {
		flagOp = op.literal
	}
	block := s.code.lift(i, flagOp)
	s.code.values = slices.Grow(s.code.values[:0], len(block.Stmts))
	values := s.code.values[:len(block.Stmts)]
	for n := range block.Stmts {
		values[n] = s.step(&block.Stmts[n], values)
	}
	s.condition, s.target = nil, nil
	if !block.Exit.HasTarget() {
		s.forget(s.code.writes(i) | 1<<ir.FlagOp | 1<<ir.FlagA)
		return
	}
	s.target = values[block.Exit.Target]
	if block.Exit.Kind == ir.ExitBranch {
		s.condition = values[block.Exit.Cond]
	}
}

func (s *state) step(stmt *ir.Stmt, values []*term) *term {
	x := values[stmt.Args[0]]
	switch stmt.Kind {
	case ir.Const:
		return s.constant(stmt.Width, stmt.Literal)
	case ir.Get:
		return s.get(stmt.Reg)
	case ir.Put:
		if int(stmt.Reg) < len(s.registers) {
			s.registers[stmt.Reg] = x
		}
		return nil
	case ir.Store:
		s.stored[x] = values[stmt.Args[1]]
		return nil
	case ir.Load:
		if value := s.stored[x]; value == nil {
			return s.intern(term{op: opLoad, width: stmt.Width, x: x})
		} else if value.width >= stmt.Width {
			return s.simplify(term{op: bv.Extract, width: stmt.Width, x: value})
		}
	case ir.Compute:
		switch operands := stmt.Operands(); len(operands) {
		case 1:
			return s.simplify(term{op: stmt.Op, width: stmt.Width, x: x, literal: uint64(stmt.Low)})
		case 2:
			return s.simplify(term{op: stmt.Op, width: stmt.Width, x: x, y: values[operands[1]]})
		}
	}
	return s.unknown(stmt.Width)
}

type liftKey struct {
	inst   uint64 // its index, or the key of its bytes if it means the same anywhere
	flagOp uint64
}

// lift returns the meaning of one instruction. Where a plain one says that it goes on may be wrong.
func (r *recovery) lift(i index, flagOp uint64) *ir.Block {
	in := r.at(i)
	region := r.regionAt(in.addr)
	key, code := liftKey{inst: uint64(i)}, region.code[in.addr-region.addr:]
	if in.flow == flowOn && !in.has(relativeOperand) && in.size <= longestKey && len(code) > longestKey {
		key.inst = keyOf(code, int(in.size))
	}
	block := r.lifted[key]
	if block != nil && block.ReadsFlags && block.FlagOp != flagOp {
		key.flagOp = flagOp + 1
		block = r.lifted[key]
	}
	if block == nil {
		block = lift.Lift(code[:in.size], in.addr, in.addr, lift.Options{FlagOp: flagOp, KeepFlags: true})
		r.lifted[key] = block
	}
	return block
}

// writes returns the general registers that an instruction may change, as a bit each.
func (r *recovery) writes(i index) uint32 {
	in := r.at(i)
	switch {
	case in.isCall():
		return callerSaved
	case !in.has(knownEffects) && in.flow == flowOn:
		block := r.lift(i, 0)
		in.traits |= knownEffects
		for n := range block.Stmts {
			if s := &block.Stmts[n]; s.Kind == ir.Put && s.Reg <= ir.R15 {
				in.effects |= 1 << s.Reg
			}
		}
		if block.Exit.Kind == ir.ExitUnknown {
			in.effects |= r.destination(in)
		} else if !block.Exit.HasTarget() {
			in.effects |= 1<<ir.RAX | 1<<ir.RCX | 1<<ir.RDX | 1<<ir.R11
		}
	}
	return uint32(in.effects)
}

// destination returns the bit of the first operand of an instruction that has no IR, if that is a general register.
func (r *recovery) destination(in *instruction) uint16 {
	code, _ := r.file.Bytes(in.addr, uint64(in.size))
	decoded, _ := x86.Decode(code)
	if reg, _ := decoded.Args[0].(x86asm.Reg); reg >= x86asm.AX && reg <= x86asm.R15 {
		return 1 << ((reg - x86asm.AX) % 16)
	}
	return 0
}

// definitions returns the instructions that may have been the last to set reg
// before i, and whether it is sure that one of them was.
func (r *recovery) definitions(i index, reg ir.Reg) (found []index, complete bool) {
	const maxSteps = 20000
	fresh := r.newSearch()
	complete = true
	for steps, stack := 0, []index{i}; len(stack) > 0; steps++ {
		if steps == maxSteps {
			return found, false
		}
		i := pop(&stack)
		complete = complete && r.at(i).entry == noEntry
		if r.at(i).entry == certainEntry {
			continue
		}
		for e := range r.preds(i) {
			switch {
			case !fresh(e.from):
			case r.writes(e.from)>>reg&1 == 0:
				stack = append(stack, e.from)
			case r.at(e.from).isCall():
				complete = false
			default:
				found = append(found, e.from)
			}
		}
	}
	return found, complete
}

// constantsAt returns the constants that reg may hold before i, and whether it can hold nothing else.
func (r *recovery) constantsAt(i index, reg ir.Reg) (values []uint64, complete bool) {
	const maxCopies = 8
	type use struct {
		at  index
		reg ir.Reg
	}
	complete = true
	uses := []use{{i, reg}}
	for n := 0; n < len(uses); n++ {
		definitions, all := r.definitions(uses[n].at, uses[n].reg)
		complete = complete && all
		for _, definition := range definitions {
			s := r.newState()
			s.execute(definition)
			result := s.get(uses[n].reg)
			if value, ok := s.value(result); ok {
				values = append(values, value)
			} else if source, copied := result.register(); !copied || len(uses) == maxCopies {
				complete = false
			} else if next := (use{definition, source}); !slices.Contains(uses, next) {
				uses = append(uses, next)
			}
		}
	}
	slices.Sort(values)
	return slices.Compact(values), complete
}
