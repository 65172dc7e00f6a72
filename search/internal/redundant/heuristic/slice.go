package heuristic

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/ir"
)

// What tracing and slicing cost beyond running, in the machine's units of work.
const stepWork, statementWork, wordWork = 60, 2, 20

// A slicer walks a traced path backwards.
type slicer struct {
	*Learner
	live
	end    *machine.State
	calls  []activation // by depth
	needs  []goals      // by statement of the block at hand
	visits map[*point]int
	work   uint64
}

// An activation is a call that the walk is within.
type activation struct {
	callers  [6]goals // of the caller's preserved registers, which pass the call by
	matters  goals    // what the rest of the call bears on
	deciders map[*cfg.Block]goals
}

func preserved() [6]ir.Reg { return [...]ir.Reg{ir.RBX, ir.RBP, ir.R12, ir.R13, ir.R14, ir.R15} }

func newSlicer(l *Learner, end *machine.State) *slicer {
	return &slicer{Learner: l, end: end, live: live{memory: map[location]*[8]goals{}}, visits: map[*point]int{}}
}

func (s *slicer) run() {
	for i := range slices.Backward(s.trace.Steps) {
		step := &s.trace.Steps[i]
		s.work += stepWork
		called := s.moveTo(step.Calls)
		if step.Unit == nil {
			s.calls[len(s.calls)-1].matters |= s.undoAction(step)
			if s.table.sites[step.PC] {
				s.file(step.PC, step.Calls)
			}
			continue
		}
		// The other side of a branch starts after the block. That of any other fork starts its instruction again.
		facts := s.factsOf(step.Unit)
		forksAfter := facts.site == step.Unit.IR.Last() && step.Unit.IsChoice()
		if forksAfter {
			s.file(facts.site, step.Calls)
		}
		s.undoBlock(step, facts, called)
		if facts.site != 0 && !forksAfter {
			s.file(facts.site, step.Calls)
		}
	}
}

// moveTo enters and leaves calls until the walk is in a frame. It returns what those that it left bear on.
func (s *slicer) moveTo(frame *machine.Frame) (called goals) {
	depth := 1
	if frame != nil {
		depth += frame.Depth
	}
	for len(s.calls) < depth {
		var callee activation
		for i, r := range preserved() {
			callee.callers[i], s.registers[r] = s.registers[r], 0
		}
		s.calls = append(s.calls, callee)
	}
	for ; len(s.calls) > depth; s.calls = s.calls[:len(s.calls)-1] {
		callee := &s.calls[len(s.calls)-1]
		for i, r := range preserved() {
			s.registers[r] = callee.callers[i]
		}
		called |= callee.matters
	}
	return called
}

// file adds what is relevant now to a point.
func (s *slicer) file(site uint64, calls *machine.Frame) {
	const mostVisits = 16 // of a loop's rounds, on one path
	key := pointKey(site, calls)
	p := s.table.points[key]
	if p == nil {
		p = &point{index: map[location]int{}, seen: map[uint64]struct{}{}}
		s.table.points[key] = p
	}
	if s.visits[p]++; s.visits[p] == 1 {
		p.beginPath()
	}
	if s.visits[p] <= mostVisits {
		s.addTo(p)
		s.work += wordWork * uint64(len(s.memory))
	}
}

// undoAction takes all that a hook or system call wrote to depend on all that it read.
func (s *slicer) undoAction(step *machine.Step) (matters goals) {
	for r := range ir.Reg(ir.NumRegs) {
		if step.Written.Has(r) {
			matters, s.registers[r] = matters|s.registers[r], 0
		}
	}
	for _, a := range step.Accesses {
		if a.Writes {
			matters |= s.overwrite(a.Addr, a.Size)
		}
	}
	for r := range ir.Reg(ir.NumRegs) {
		if step.Read.Has(r) && r != ir.RSP {
			s.registers[r] |= matters
		}
	}
	const longest = 64 // of a text or buffer; the rest seldom differs alone
	for _, a := range step.Accesses {
		if !a.Writes {
			s.readVariable(a.Addr, min(a.Size, longest), matters)
		}
	}
	return matters
}

// undoBlock is given the goals that the call which ends the block bears on.
func (s *slicer) undoBlock(step *machine.Step, facts *unitFacts, matters goals) {
	code, call := step.Unit.IR, &s.calls[len(s.calls)-1]
	s.work += statementWork * uint64(step.Ran)
	s.needs = append(s.needs[:0], make([]goals, len(code.Stmts))...)
	switch {
	case code.Exit.Kind == ir.ExitBranch:
		matters |= s.decidedBy(facts, call)
		s.needs[code.Exit.Cond] = matters
	case step.Unit.IsIndirect():
		matters |= s.decidedBy(facts, call)
		s.needs[code.Exit.Target] = matters
	}
	for i := step.Ran - 1; i >= 0; i-- {
		matters |= s.undoStatement(&code.Stmts[i], step.Values, s.needs[i])
	}
	if call.matters |= matters; matters == 0 || facts.block == nil {
		return
	}
	if call.deciders == nil {
		call.deciders = map[*cfg.Block]goals{}
	}
	for _, b := range facts.block.Function.ControlDependence()[facts.block.Position] {
		call.deciders[b] |= matters
	}
}

// decidedBy returns the goals that a branch bears on. Those of the runtime are left out: they would make all its books relevant.
func (s *slicer) decidedBy(facts *unitFacts, call *activation) goals {
	if facts.block == nil {
		return 0
	}
	matters := call.deciders[facts.block]
	delete(call.deciders, facts.block)
	for _, side := range facts.block.Succs {
		if side.Import != "__stack_chk_fail" && !s.table.covered.Has(facts.bias+side.Addr) {
			matters |= goalAt(facts.block.Addr)
		}
	}
	return matters
}

// undoStatement returns the goals that what a statement writes bears on. need is those of its result.
func (s *slicer) undoStatement(stmt *ir.Stmt, values []memory.Value, need goals) (written goals) {
	switch stmt.Kind {
	case ir.Get:
		if stmt.Reg != ir.RSP {
			s.registers[stmt.Reg] |= need
		}
	case ir.Put:
		written, s.registers[stmt.Reg] = s.registers[stmt.Reg], 0
	case ir.Load:
		s.readVariable(values[stmt.Args[0]].Bits, uint64(stmt.Width/8), need)
	case ir.Store:
		written = s.overwrite(values[stmt.Args[0]].Bits, uint64(stmt.Width/8))
	}
	if need |= written; need != 0 {
		for _, operand := range stmt.Operands() {
			s.needs[operand] |= need
		}
	}
	return written
}

// readVariable leaves out memory that is the same in every state.
func (s *slicer) readVariable(addr, size uint64, need goals) {
	if need == 0 || addr < firstAddress {
		return
	}
	if region := s.end.RegionAt(addr); region != nil && region.Allows(memory.Write) {
		s.read(addr, size, need)
	}
}
