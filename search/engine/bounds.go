package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
)

// An outOfBounds is a write that may end beyond a heap block.
type outOfBounds struct {
	site machine.Site // in the program, if it called the C library
	size memory.Value // of the block
	end  uint64       // the offset after the last byte written
}

// An overflowKey is what writes have in common whose distances are compared.
type overflowKey struct {
	site machine.Site
	size uint64
}

// A boundsGuard adds to the memory checks, which tell only of a site's first error, a report of each out-of-bounds write.
type boundsGuard struct {
	machine.Guard
	program *guest.Program
	report  func(m *machine.Machine, s outOfBounds)
}

// watchBounds adds a boundsGuard to a checked configuration, if some goal is a heap abort.
func (o *Objective) watchBounds(config machine.Config, report func(*machine.Machine, outOfBounds)) machine.Config {
	if slices.ContainsFunc(o.Goals, func(g *Goal) bool { return g.HeapAbort }) {
		config.Guard = boundsGuard{config.Guard, o.Program, report}
	}
	return config
}

func (g boundsGuard) Access(m *machine.Machine, addr, size uint64, access memory.Perm) {
	g.Guard.Access(m, addr, size, access)
	g.measure(m, addr, size, access)
}

func (g boundsGuard) Transfer(m *machine.Machine, addr, size uint64, access memory.Perm) {
	g.Guard.Transfer(m, addr, size, access)
	g.measure(m, addr, size, access)
}

func (g boundsGuard) measure(m *machine.Machine, addr, size uint64, access memory.Perm) {
	if access != memory.Write || m.IsRebuilding() || g.program.IsAllocator(m.SiteOf(m.PC())) {
		return
	}
	block, ok := g.ObjectNear(m, addr)
	// The header of the next block is nearer to that, but is overwritten from this side.
	const header = 16
	if !ok || block.Start > addr {
		block, ok = g.ObjectNear(m, addr-header)
	}
	if !ok || block.Start > addr {
		return
	}
	at := m.PC()
	for f := m.CallStack(); f != nil && !g.program.IsSubject(at); f = f.Caller {
		at = f.Return
	}
	g.report(m, outOfBounds{m.SiteOf(at), block.Size, addr + size - block.Start})
}

// noteOutOfBounds treats a path that writes further out of bounds than any before as one that has found something new.
// Concrete runs are compared only with those that had a block of the same size, on which it depends what lies beyond.
func (d *detector) noteOutOfBounds(m *machine.Machine, s outOfBounds) {
	key := overflowKey{site: s.site}
	if m.State().IsConcreteRun() {
		key.size = m.Witnessed(s.size)
	}
	for _, g := range d.worker.search.Goals {
		if !g.HeapAbort || g.met.Load() {
			continue
		}
		g.partialMatches.mutex.Lock()
		farthest := g.partialMatches.farthest[key]
		g.partialMatches.mutex.Unlock()
		if s.end <= farthest {
			continue
		}
		// A block of symbolic size is made small enough, if the path allows.
		b, state := m.Exprs(), m.State()
		size, witness := s.size.Expr(b, 64), state.Witness()
		further := b.Ult(size, b.Const(s.end-farthest, 64))
		if m.Evaluator().Eval(further, witness) == 0 {
			if s.size.Sym == nil || state.IsConcreteRun() {
				continue
			}
			var verdict solver.Verdict
			if witness, verdict = m.Solver().Solve(state.Path(), witness, further); verdict != solver.Sat {
				continue
			}
		}
		g.partialMatches.mutex.Lock()
		g.partialMatches.farthest[key] = max(g.partialMatches.farthest[key], s.end-m.Evaluator().Eval(size, witness))
		g.partialMatches.mutex.Unlock()
		d.worker.novel = true
		if s.size.Sym == nil {
			further = nil
		}
		d.proposeAsPartial(g, state, further)
	}
}

func (r *replayer) noteOutOfBounds(_ *machine.Machine, s outOfBounds) {
	if s.end > s.size.Bits {
		r.current.beyond[s.site] = max(r.current.beyond[s.site], s.end-s.size.Bits)
	}
}
