package redundant

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/uop"
)

// A guessSlicer walks a whole path backwards from the branches that have an uncovered side. It adds only control dependences.
type guessSlicer struct {
	dataflow
	table  *guessTable
	calls  []activation // by depth
	visits map[*guess]int
	work   uint64
}

// An activation is a call that the walk is within.
type activation struct {
	callers  uop.RegSet // what was relevant after it
	matters  bool       // the rest of it does
	deciders map[*cfg.Block]bool
}

func (s *guessSlicer) slice(steps []machine.Step) {
	for i := range slices.Backward(steps) {
		step := &steps[i]
		s.work += stepWork / 2
		calleeMatters := s.moveTo(step.Calls)
		if step.Unit == nil {
			s.undoAction(step)
			s.file(step.PC, step.Calls)
			continue
		}
		// The other side of a branch starts after the block. That of any other fork starts its instruction again.
		restarts := step.Unit.IR.Insts
		if step.Unit.IsChoice() {
			s.file(step.Unit.IR.Last(), step.Calls)
			restarts = restarts[:len(restarts)-1]
		}
		s.undoBlock(step, calleeMatters)
		for _, addr := range restarts {
			s.file(addr, step.Calls)
		}
	}
}

// moveTo enters and leaves calls until the walk is in a frame. It reports whether one that it left matters.
// The preserved registers pass a call by, or each would matter for restoring them.
func (s *guessSlicer) moveTo(frame *machine.Frame) (matters bool) {
	depth := 1
	if frame != nil {
		depth += frame.Depth
	}
	for len(s.calls) < depth {
		var callee activation
		for _, r := range [...]ir.Reg{ir.RBX, ir.RBP, ir.R12, ir.R13, ir.R14, ir.R15} {
			if s.regs.Has(r) {
				callee.callers.Add(r)
				s.regs.Remove(r)
			}
		}
		s.calls = append(s.calls, callee)
	}
	for ; len(s.calls) > depth; s.calls = s.calls[:len(s.calls)-1] {
		callee := &s.calls[len(s.calls)-1]
		s.addRegs(callee.callers)
		matters = matters || callee.matters
	}
	return matters
}

// file adds what is relevant now to the guess for an address, if states have forked there.
func (s *guessSlicer) file(site uint64, calls *machine.Frame) {
	const mostVisits, recentPaths = 16, 8
	if !s.table.sites[site] {
		return
	}
	context := contextOf(site, calls)
	if s.table.guesses[context] == nil {
		s.table.guesses[context] = new(guess)
	}
	g := s.table.guesses[context]
	if s.visits[g]++; s.visits[g] == 1 {
		if g.paths++; g.paths%recentPaths == 0 {
			g.relevant, g.recent = g.recent, relevance{}
		}
	}
	if s.visits[g] <= mostVisits {
		g.relevant.add(&s.relevance)
		g.recent.add(&s.relevance)
		s.work += 2 * lookWork * uint64(s.size())
	}
}

func (s *guessSlicer) undoAction(step *machine.Step) {
	writesRelevant := func(a machine.Access) bool { return a.Writes && s.meets(place{addr: a.Addr, size: a.Size}) }
	if s.regs.Meets(&step.Written) || slices.ContainsFunc(step.Accesses, writesRelevant) {
		s.calls[len(s.calls)-1].matters = true
		s.action(step)
		s.regs.Remove(ir.RSP)
	}
}

// undoBlock is told whether the call that ends the block matters.
func (s *guessSlicer) undoBlock(step *machine.Step, matters bool) {
	code, call := step.Unit.IR, &s.calls[len(s.calls)-1]
	// The branches of the runtime are left out: they would make all its books relevant.
	var block *cfg.Block
	module := s.table.program.ModuleOf(step.Unit)
	if module != nil && !module.IsRuntime {
		block = module.Graph().BlockAt(code.Last() - module.Bias)
	}
	s.beginBlock(step)
	if code.Exit.Kind == ir.ExitBranch || step.Unit.IsIndirect() {
		isGoal := func(b *cfg.Block) bool {
			return b.Import != "__stack_chk_fail" && !s.table.covered.Has(module.Bias+b.Addr)
		}
		matters = matters || block != nil && (call.deciders[block] || slices.ContainsFunc(block.Succs, isGoal))
		delete(call.deciders, block)
		if code.Exit.Kind == ir.ExitBranch {
			s.needed[code.Exit.Cond] = matters
		} else {
			s.needed[code.Exit.Target] = matters
		}
	}
	for i := step.Ran - 1; i >= 0; i-- {
		matters = s.statement(step, i) || matters
		s.regs.Remove(ir.RSP) // or each push and call would matter
	}
	if call.matters = call.matters || matters; !matters || block == nil {
		return
	}
	if call.deciders == nil {
		call.deciders = map[*cfg.Block]bool{}
	}
	for _, b := range block.Function.ControlDependence()[block.Position] {
		call.deciders[b] = true
	}
}
