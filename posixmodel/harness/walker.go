package harness

import (
	"maps"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/libcspec"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A walker finds the uses of a function's arguments. It sees each block of a call once, by the first path to it.
type walker struct {
	graph  *cfg.Graph
	lifted map[*cfg.Block][]*ir.Block

	// These are of the latest walk.
	arguments []*use
	walked    map[walkedCall]term
	left      int // blocks
	made      int // uses
}

type walkedCall struct {
	callee *cfg.Function
	passed [inRegisters]term
}

const inRegisters = 6

// A frame is the state at the start of a block.
type frame struct {
	block     *cfg.Block
	registers [ir.R15 + 1]term
	slots     map[int64]term // of the stack
	depth     int            // of calls
}

func newWalker(graph *cfg.Graph) *walker {
	return &walker{graph: graph, lifted: map[*cfg.Block][]*ir.Block{}}
}

// usesOf returns the uses of all that may be arguments of the function at addr, as far as so many blocks show them.
func (w *walker) usesOf(addr uint64, blocks int) []*use {
	const onStack = 4
	w.arguments, w.walked, w.left = nil, map[walkedCall]term{}, blocks
	start := frame{block: w.graph.BlockAt(addr), slots: map[int64]term{}}
	start.registers[ir.RSP].isStack = true
	for i := range inRegisters + onStack {
		if w.arguments = append(w.arguments, w.newUse()); i < inRegisters {
			start.registers[ir.ArgumentRegisters()[i]].of = w.arguments[i]
		} else {
			start.slots[int64(i-inRegisters+1)*wordSize] = term{of: w.arguments[i]}
		}
	}
	w.walk(start)
	for _, u := range w.arguments {
		u.isLost = u.isLost || u.isTouched && !u.isRead // by way of the stack, most likely
		u.isNumber = u.isNumber || u.isOffset && !u.isPointer()
	}
	return w.arguments
}

// isLong reports whether a function does more than a getter or setter would.
func (w *walker) isLong(addr uint64) bool {
	const shortest = 4 // blocks
	f := w.graph.FunctionAt(addr)
	return f != nil && len(f.Blocks) >= shortest || w.makesCalls(addr)
}

func (w *walker) makesCalls(addr uint64) bool {
	f := w.graph.FunctionAt(addr)
	return f != nil && slices.ContainsFunc(f.Blocks, func(b *cfg.Block) bool { return b.Kind == cfg.Call || b.Kind == cfg.TailCall })
}

func (w *walker) newUse() *use {
	w.made++
	return &use{order: w.made, fields: map[int64]*use{}, loaded: map[int64]bool{}}
}

// walk follows one function, and returns its result.
func (w *walker) walk(start frame) term {
	result, seen := term{isBase: true}, map[*cfg.Block]bool{start.block: true}
	for queue := []frame{start}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		if w.left--; w.left < 0 || s.block == nil {
			lose(s.registers[:]...)
			continue
		}
		s.slots = maps.Clone(s.slots)
		called := w.run(&s)
		switch after := s; {
		case s.block.Kind == cfg.Call:
			w.call(&s, called)
		case s.block.Kind == cfg.TailCall:
			w.call(&after, called)
		case s.block.Kind == cfg.Return && s.registers[ir.RAX].whole() != nil:
			result = s.registers[ir.RAX]
		case s.block.Unresolved:
			lose(s.registers[:]...)
		}
		for _, next := range s.block.Succs {
			if !seen[next] {
				seen[next], s.block = true, next
				queue = append(queue, s)
			}
		}
	}
	return result
}

// call follows the call that ends a block. called is its target.
func (w *walker) call(s *frame, called term) {
	const deepest = 5
	c, name, result := walkedCall{callee: s.block.Callee}, s.block.Import, term{isBase: true}
	if name != "" {
		c.callee = w.graph.FunctionAt(defined(w.graph.File, name))
	} else if c.callee != nil {
		name = strings.TrimSuffix(c.callee.Name(), "@plt")
	}
	for i, r := range ir.ArgumentRegisters() {
		c.passed[i] = s.registers[r]
		const likelyStructure = 64 // whose address the callee may keep
		for at := int64(0); c.passed[i].isStack && at < likelyStructure; at += wordSize {
			lose(s.slots[c.passed[i].offset+at])
		}
	}
	switch known := libcspec.Lookup(name); {
	case called.whole() != nil:
		lose(c.passed[:]...)
		result = term{of: called.of.result}
	case known.Control.NeverReturns(), !slices.ContainsFunc(c.passed[:], func(t term) bool { return t.of != nil || t.isStack }):
	case known.Has(libcspec.Described):
		passToLibc(known, c.passed[:])
	case c.callee != nil && c.callee.Chooses: // most are string functions
		access(c.passed[0], 1, false)
		lose(c.passed[0])
	case c.callee == nil || s.depth == deepest:
		lose(c.passed[:]...)
	default:
		if _, isWalked := w.walked[c]; !isWalked {
			inner := frame{block: c.callee.Entry, slots: s.slots, depth: s.depth + 1}
			for i, r := range ir.ArgumentRegisters() {
				inner.registers[r] = c.passed[i]
			}
			inner.registers[ir.RSP], w.walked[c] = s.registers[ir.RSP], result
			w.walked[c] = w.walk(inner)
		}
		result = w.walked[c]
	}
	for _, r := range ir.ArgumentRegisters() { // a compiler may keep a value in r10 or r11, if it knows the callee
		s.registers[r] = term{}
	}
	s.registers[ir.RAX] = result
	s.registers[ir.RSP].offset += wordSize
}

func passToLibc(known libcspec.Function, passed []term) {
	isExplained := make([]bool, len(passed))
	for _, e := range known.Effects {
		if e.Kind > libcspec.Copies || e.Arg >= len(passed) {
			continue
		}
		isExplained[e.Arg] = true
		if t := passed[e.Arg]; t.whole() != nil {
			access(t, max(e.Size.Bytes, 1), e.Kind == libcspec.Writes || e.Kind == libcspec.Updates)
			t.of.isIndexed = t.of.isIndexed || e.Size.Bytes == 0
			t.of.isString = t.of.isString || e.Size.Bytes == 0 && e.Size.Factors == nil && t.offset == 0
		}
		for _, i := range e.Size.Factors {
			if isExplained[i] = true; passed[i].of != nil {
				passed[i].of.isRead, passed[i].of.isNumber = true, true
			}
		}
	}
	for i, t := range passed[:min(known.Arity, len(passed))] {
		switch {
		case t.of == nil || isExplained[i]:
		case i == 0 && known.Has(libcspec.Frees):
			t.of.isRead, t.of.isFreed = true, true
		case known.Has(libcspec.Allocates) && known.Arity < len(passed):
			t.of.isRead, t.of.isNumber = true, true
		default:
			t.of.isLost = true
		}
	}
}

// access notes that a term is the address of some bytes.
func access(t term, size int64, writes bool) {
	u := t.whole()
	if u == nil {
		return
	}
	u.extent, u.isRead, u.isWritten = max(u.extent, t.offset+size, 1), true, u.isWritten || writes
	u.hasBytes, u.hasWords = u.hasBytes || size == 1, u.hasWords || size > 1
}

// instructionsOf lifts one instruction at a time, so that each use of a register shows.
func (w *walker) instructionsOf(block *cfg.Block) []*ir.Block {
	if w.lifted[block] == nil {
		for _, addr := range w.graph.Instructions(block) {
			code, base, _ := w.graph.File.Code(addr)
			only := lift.Options{KeepFlags: true, StopBefore: func(at uint64) bool { return at != addr }}
			w.lifted[block] = append(w.lifted[block], lift.Lift(code, base, addr, only))
		}
	}
	return w.lifted[block]
}

// run returns where a block calls or jumps to.
func (w *walker) run(s *frame) (target term) {
	for _, b := range w.instructionsOf(s.block) {
		terms := make([]term, len(b.Stmts))
		for i := range b.Stmts {
			terms[i] = w.step(s, &b.Stmts[i], terms)
		}
		if !slices.ContainsFunc(b.Stmts, func(s ir.Stmt) bool { return s.Kind == ir.Put && s.Reg <= ir.R15 }) {
			noteTest(b, terms)
		}
		if b.Exit.Kind == ir.ExitCall || b.Exit.Kind == ir.ExitJump {
			target = terms[b.Exit.Target]
		}
	}
	if u := target.whole(); u != nil && !u.isCalled() {
		u.isRead, u.result = true, w.newUse()
	}
	return target
}

// noteTest takes an instruction that changes no register, such as a comparison.
func noteTest(b *ir.Block, terms []term) {
	const mostConstants = 4
	left, right := term{}, term{isConstant: true}
	for _, stmt := range b.Stmts {
		switch {
		case stmt.Kind == ir.Put && stmt.Reg == ir.FlagA:
			left = terms[stmt.Args[0]]
		case stmt.Kind == ir.Put && stmt.Reg == ir.FlagB:
			right = terms[stmt.Args[0]]
		}
	}
	value := right.offset - left.offset
	if u := left.of; u != nil && right.isConstant && len(u.constants) < mostConstants && !slices.Contains(u.constants, value) {
		u.constants = append(u.constants, value)
	}
}

func (w *walker) step(s *frame, stmt *ir.Stmt, terms []term) term {
	var operands [2]term
	for i, operand := range stmt.Operands() {
		operands[min(i, 1)] = terms[operand]
	}
	x, y := operands[0], operands[1]
	switch size := int64(stmt.Width / 8); stmt.Kind {
	case ir.Const:
		return term{isConstant: true, offset: bv.Signed(stmt.Literal, stmt.Width)}
	case ir.Get:
		if stmt.Reg <= ir.R15 {
			x = s.registers[stmt.Reg]
		}
		if x.of != nil {
			x.of.isTouched = true
		}
		return x
	case ir.Put:
		if stmt.Reg <= ir.R15 {
			if old := s.registers[stmt.Reg]; x.of != nil && x.of == old.of && x.offset != old.offset {
				x.of.isIndexed = true
			}
			s.registers[stmt.Reg] = w.inRegister(x)
		} else if x.of != nil {
			x.of.isRead = true
		}
	case ir.Load:
		return w.load(s, x, size)
	case ir.Store:
		if access(x, size, true); x.isStack {
			s.slots[x.offset] = y
		} else if y.of != nil {
			y.of.isRead, y.of.isLost = true, true
		}
	case ir.Compute:
		return combine(stmt, x, y)
	}
	return term{}
}

// inRegister tells the address of a table, which in a small library is no greater than a field's offset.
func (w *walker) inRegister(t term) term {
	if t.isConstant && !t.isNarrow && t.offset >= pageSize {
		if last := w.graph.File.Segments[len(w.graph.File.Segments)-1]; uint64(t.offset) < last.Addr+last.MemSize {
			return term{isBase: true, isTable: true}
		}
	}
	return t
}

func (w *walker) load(s *frame, at term, size int64) term {
	access(at, size, false)
	switch u := at.whole(); {
	case at.isStack:
		return s.slots[at.offset].narrowed(size)
	case u != nil && size == wordSize && at.offset >= 0:
		if u.fields[at.offset] == nil {
			u.fields[at.offset] = w.newUse()
		}
		return term{of: u.fields[at.offset]}
	case u != nil:
		u.loaded[at.offset&^(wordSize-1)] = true
	case at.isConstant && size == wordSize:
		return term{isBase: true, isTable: true}
	}
	return term{}
}
