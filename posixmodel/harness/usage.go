package harness

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A usage is what a function's code shows of its first two arguments. Each block is seen once, by the first path to it.
// A case of a fuzz target stores only its name, so unlike a walker's guesses these verdicts must never change.
type usage struct {
	graph  *cfg.Graph
	budget int // of blocks

	readsFirst, readsSecond, readsWholeSecond, readsFurther bool
	followsFirst, followsSecond                             bool // as pointers
	countsWithFirst                                         bool
	// It uses a pointer, or a word, that it finds at the first argument, before any look at a byte or at the second.
	trustsPointer, trustsField bool
}

// An origin is where a value comes from.
type origin uint8

const (
	unknown origin = iota
	constant
	first
	second
	further
	stack
	global // an address from the GOT
	field  // a word at the first argument
)

type value struct {
	origin   origin
	offset   int64
	isNarrow bool
}

// A path is the state at the start of a block.
type path struct {
	block      *cfg.Block
	registers  [ir.R15 + 1]value
	slots      map[int64]value // of the stack
	hasChecked bool
	depth      int // of calls
}

func usageOf(graph *cfg.Graph, addr uint64) *usage {
	const mostBlocks = 400
	u, start := &usage{graph: graph, budget: mostBlocks}, path{block: graph.BlockAt(addr)}
	start.registers[ir.RDI].origin, start.registers[ir.RSI].origin = first, second
	for _, r := range ir.ArgumentRegisters()[2:] {
		start.registers[r].origin = further
	}
	u.walk(start)
	return u
}

// walk follows one function.
func (u *usage) walk(start path) {
	start.registers[ir.RSP], start.slots = value{origin: stack}, map[int64]value{}
	seen := map[*cfg.Block]bool{start.block: true}
	for queue := []path{start}; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if u.budget--; u.budget < 0 || p.block == nil {
			u.lose(&p)
			continue
		}
		p.slots = maps.Clone(p.slots)
		u.run(&p)
		switch after := p; p.block.Kind {
		case cfg.Call:
			u.call(&p)
		case cfg.TailCall:
			u.call(&after)
		}
		for _, next := range p.block.Succs {
			if !seen[next] {
				seen[next], p.block = true, next
				queue = append(queue, p)
			}
		}
	}
}

// lose takes code that is not followed to use what it is given.
func (u *usage) lose(p *path) {
	u.readsFirst = u.readsFirst || p.registers[ir.RDI].origin == first
	if p.registers[ir.RDI].origin == first && p.registers[ir.RSI].origin == second {
		u.readsSecond, u.readsWholeSecond = true, true
	}
}

// Functions of the C library whose first argument is a pointer. Those of the second kind take another.
var (
	takesPointer  = regexp.MustCompile(`^_*(?:isoc\d+_)?(?:str[^n]\w*|mem\w+|stpcpy|ato[ifl]|f?puts|f?printf|sscanf|getenv|f?open(?:64)?|fclose|free)$`)
	takesPointers = regexp.MustCompile(`^_*(?:strn?(?:cpy|cat|cmp|casecmp)|strstr|stpcpy|mem(?:cpy|move|cmp))(?:_chk)?$`)
)

func (u *usage) call(p *path) {
	const deepest = 3
	target, source, callee := p.registers[ir.RDI], p.registers[ir.RSI], p.block.Callee
	name := p.block.Import
	if name == "" && callee != nil {
		name = strings.TrimSuffix(callee.Name(), "@plt")
	}
	switch {
	case takesPointers.MatchString(name):
		u.follow(p, source, 1)
		fallthrough
	case takesPointer.MatchString(name) || callee != nil && callee.Chooses:
		u.readsFirst = u.readsFirst || target.origin == first || source.origin == first && takesPointers.MatchString(name)
		u.trustsPointer = u.trustsPointer || name == "free" && target.origin == first && !p.hasChecked
		u.follow(p, target, 1)
	case callee == nil || p.block.Import != "" || p.depth == deepest:
		u.lose(p)
	case target.origin == first || target.origin == second || target.origin == field || source.origin == first:
		inner := path{block: callee.Entry, hasChecked: p.hasChecked, depth: p.depth + 1}
		for _, r := range ir.ArgumentRegisters() {
			if v := p.registers[r]; v.origin != stack && (v.origin != further || p.block.Kind == cfg.TailCall) {
				inner.registers[r] = v
			}
		}
		u.walk(inner)
	}
	p.hasChecked = p.hasChecked || source.origin == second || target.origin == first
	for _, r := range append(ir.ArgumentRegisters(), ir.RAX, ir.R10, ir.R11) {
		p.registers[r] = value{}
	}
	p.registers[ir.RSP].offset += 8
}

// instructionsOf lifts one instruction at a time, so that each use of a register shows.
func instructionsOf(graph *cfg.Graph, block *cfg.Block) iter.Seq[*ir.Block] {
	return func(yield func(*ir.Block) bool) {
		for addr := block.Addr; addr < block.Addr+block.Size; {
			code, base, _ := graph.File.Code(addr)
			b := lift.Lift(code, base, addr, lift.Options{KeepFlags: true, StopBefore: func(at uint64) bool { return at != addr }})
			if !yield(b) {
				return
			}
			addr = max(b.End, addr+1)
		}
	}
}

func (u *usage) run(p *path) {
	for b := range instructionsOf(u.graph, p.block) {
		values := make([]value, len(b.Stmts))
		for i := range b.Stmts {
			values[i] = u.step(p, b, &b.Stmts[i], values)
		}
		if b.Exit.Kind == ir.ExitCall || b.Exit.Kind == ir.ExitJump {
			u.follow(p, values[b.Exit.Target], 1)
		}
	}
}

func (u *usage) step(p *path, b *ir.Block, s *ir.Stmt, values []value) value {
	const word = 8
	var x, y value
	for i, operand := range s.Operands() {
		v := values[operand]
		u.readsWholeSecond = u.readsWholeSecond || v.origin == second && !v.isNarrow && s.Op != bv.Extract
		if i == 0 {
			x = v
		} else {
			y = v
		}
	}
	switch s.Kind {
	case ir.Const:
		return value{origin: constant, offset: bv.Signed(s.Literal, s.Width)}
	case ir.Get:
		if s.Reg <= ir.R15 {
			x = p.registers[s.Reg]
		}
		u.readsFirst, u.readsSecond = u.readsFirst || x.origin == first, u.readsSecond || x.origin == second
		return x
	case ir.Put:
		if s.Reg <= ir.R15 {
			p.registers[s.Reg] = x
		} else if s.Reg == ir.FlagA || s.Reg == ir.FlagB {
			p.hasChecked = p.hasChecked || x.origin == second && !slices.Contains(values, value{origin: field}) && !scales(b)
			u.readsFurther = u.readsFurther || x.origin == further && p.depth == 0 && p.block == p.block.Function.Entry && !writesRegister(b)
		}
	case ir.Load:
		switch u.follow(p, x, s.Width/8); {
		case x.origin == stack:
			return p.slots[x.offset]
		case x.origin == first && s.Width/8 == word:
			return value{origin: field}
		case x.origin == constant && u.isInGOT(uint64(x.offset)):
			return value{origin: global}
		}
	case ir.Store:
		if u.follow(p, x, s.Width/8); x.origin == stack {
			p.slots[x.offset] = y
		}
		// A push may only align the stack.
		u.readsFurther = u.readsFurther || y.origin == further && p.block == p.block.Function.Entry && !writesRegister(b)
	case ir.Compute:
		return u.compute(s, x, y)
	}
	return value{}
}

func (u *usage) isInGOT(addr uint64) bool {
	if u.graph.File.ELF() == nil {
		return false
	}
	got := u.graph.File.ELF().Section(".got")
	return got != nil && addr-got.Addr < got.Size
}

func scales(b *ir.Block) bool {
	return slices.ContainsFunc(b.Stmts, func(s ir.Stmt) bool { return s.Op == bv.Shl || s.Op == bv.Mul })
}

func writesRegister(b *ir.Block) bool {
	return slices.ContainsFunc(b.Stmts, func(s ir.Stmt) bool { return s.Kind == ir.Put && s.Reg <= ir.R15 })
}

// follow notes that a value is used as the address of some bytes.
func (u *usage) follow(p *path, addr value, size uint8) {
	switch addr.origin {
	case first:
		u.followsFirst, u.trustsField = true, u.trustsField || size >= 4 && !p.hasChecked
		p.hasChecked = p.hasChecked || size == 1
	case second:
		u.followsSecond = true
	case further:
		u.readsFurther = true
	case field:
		u.trustsPointer = u.trustsPointer || !p.hasChecked
	}
}

func (u *usage) compute(s *ir.Stmt, x, y value) value {
	const largestField = 4096
	switch s.Op {
	case bv.Add:
		if y.origin == first || y.origin == field && x.origin != first || x.origin == constant {
			x, y = y, x
		}
		_, isVariable := u.graph.File.SymbolAt(uint64(y.offset))
		switch isField := y.origin == constant && max(y.offset, -y.offset) < largestField; {
		case x.origin == first && (y.origin == stack || y.origin == global || y.origin == constant && !isField && isVariable):
			u.countsWithFirst = true
		case isField || y.origin == constant && x.origin == stack:
			return value{x.origin, x.offset + y.offset, x.isNarrow}
		case (x.origin == first || x.origin == field) && y.origin != constant:
			return x
		}
	case bv.Mul, bv.Shl, bv.UDiv, bv.SDiv:
		u.countsWithFirst = u.countsWithFirst || x.origin == first
	case bv.Extract:
		if u.countsWithFirst = u.countsWithFirst || x.origin == first && s.Width == 32; s.Low == 0 && x.origin != first && x.origin != field {
			return value{x.origin, x.offset, true}
		}
	case bv.ZExt, bv.SExt:
		return x
	}
	return value{}
}
