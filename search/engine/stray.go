package engine

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
)

// A stray is a write that may end beyond a heap block.
type stray struct {
	site machine.Site // in the program, if it called the C library
	size memory.Value // of the block
	end  uint64       // the offset after the last byte written
}

// A strayGuard adds to the memory checks, which tell only of a site's first error, a report of each stray write.
type strayGuard struct {
	machine.Guard
	program *guest.Program
	report  func(m *machine.Machine, s stray)
}

// watchStrays adds a strayGuard to a checked configuration, if some goal is a heap abort.
func (s *Search) watchStrays(config machine.Config, report func(*machine.Machine, stray)) machine.Config {
	if slices.ContainsFunc(s.goals, func(g *goal) bool { return g.HeapAbort }) {
		config.Guard = strayGuard{config.Guard, s.program, report}
	}
	return config
}

func (g strayGuard) Access(m *machine.Machine, addr, size uint64, access memory.Perm) {
	g.Guard.Access(m, addr, size, access)
	g.measure(m, addr, size, access)
}

func (g strayGuard) Transfer(m *machine.Machine, addr, size uint64, access memory.Perm) {
	g.Guard.Transfer(m, addr, size, access)
	g.measure(m, addr, size, access)
}

func (g strayGuard) measure(m *machine.Machine, addr, size uint64, access memory.Perm) {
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
	g.report(m, stray{m.SiteOf(at), block.Size, addr + size - block.Start})
}

// noteStray treats a path that strays further than any before as one that has found something new.
func (w *worker) noteStray(m *machine.Machine, s stray) {
	for _, g := range w.search.goals {
		if !g.HeapAbort || g.met.Load() {
			continue
		}
		g.leads.mutex.Lock()
		farthest := g.leads.farthest[s.site]
		g.leads.mutex.Unlock()
		if s.end <= farthest {
			continue
		}
		// A block of symbolic size is made small enough, if the path allows.
		b, state := m.Exprs(), m.State()
		size, witness := s.size.Expr(b, 64), state.Witness()
		further := b.Ult(size, b.Const(s.end-farthest, 64))
		if m.Evaluator().Eval(further, witness) == 0 {
			if s.size.Sym == nil || state.IsScout() {
				continue
			}
			var verdict solver.Verdict
			if witness, verdict = m.Solver().Solve(state.Path(), witness, further); verdict != solver.Sat {
				continue
			}
		}
		g.leads.mutex.Lock()
		g.leads.farthest[s.site] = max(g.leads.farthest[s.site], s.end-m.Evaluator().Eval(size, witness))
		g.leads.mutex.Unlock()
		w.novel = true
		if s.size.Sym == nil {
			further = nil
		}
		w.sightAsLead(g, state, further)
	}
}

func (r *rerunner) noteStray(_ *machine.Machine, s stray) {
	if s.end > s.size.Bits {
		r.current.strayed[s.site] = max(r.current.strayed[s.site], s.end-s.size.Bits)
	}
}
