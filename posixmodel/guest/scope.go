package guest

import (
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/harness"
)

// A scope holds the functions that a Call can reach. It follows calls, also into the libraries that count.
// A function whose address such code takes is reached once that code has a call that could lead there.
type scope struct {
	program        *Program
	driver, called uint64 // in the program, as objdump prints them

	mutex   sync.RWMutex
	reached map[*cfg.Function]bool

	named           map[*Module]map[*cfg.Function][]*cfg.Function
	waiting         []func() // reach the named functions
	hasComputedCall bool
}

func (p *Program) findScope() *scope {
	s := &scope{program: p, reached: map[*cfg.Function]bool{}, named: map[*Module]map[*cfg.Function][]*cfg.Function{}}
	s.driver, s.called = harness.DriverStart(p.Main().File), p.call.Start(p.Main().File)
	if b := p.Main().Graph().BlockAt(s.called); b != nil {
		s.add(p.Main(), b.Function)
	}
	return s
}

func (s *scope) add(m *Module, f *cfg.Function) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for s.reach(m, f); s.hasComputedCall && len(s.waiting) > 0; s.waiting = s.waiting[1:] {
		s.waiting[0]()
	}
}

func (s *scope) reach(m *Module, f *cfg.Function) {
	switch {
	case f == nil || s.reached[f] || f.Chooses || f.Name() == "__stack_chk_fail":
		return
	case f.Import != "":
		s.reachImport(f.Import)
		return
	case s.named[m] == nil:
		s.named[m] = namedFunctions(m.Graph())
	}
	s.reached[f] = true
	for _, b := range f.Blocks {
		if s.reach(m, b.Callee); b.Import != "" {
			s.reachImport(b.Import)
		}
		s.hasComputedCall = s.hasComputedCall || b.Unresolved || b.Import != "" && len(b.FunctionArgs) > 0
	}
	for _, other := range s.named[m][f] {
		s.waiting = append(s.waiting, func() { s.reach(m, other) })
	}
}

func (s *scope) reachImport(name string) {
	if m, addr := s.program.definitionOf(name); m != nil && m.IsCounted {
		s.reach(m, m.Graph().FunctionAt(addr))
	}
}

// namedFunctions lists for each function those whose addresses it takes.
func namedFunctions(graph *cfg.Graph) map[*cfg.Function][]*cfg.Function {
	named := map[*cfg.Function][]*cfg.Function{}
	for _, f := range graph.Functions {
		if !f.AddressTaken {
			continue
		}
		for _, addr := range graph.References(f.Addr, 1) {
			if b := graph.BlockAt(addr); b != nil {
				named[b.Function] = append(named[b.Function], f)
			}
		}
	}
	return named
}

// IsInScope reports whether a function's blocks count. With a Call, only those do that it can reach.
func (p *Program) IsInScope(f *cfg.Function) bool {
	if p.call == nil {
		return true
	}
	s := p.scope()
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	return s.reached[f]
}

// countedAt returns the function at an address of a run, or nil if that is the driver's or has no graph that counts.
func (p *Program) countedAt(addr uint64) (*Module, *cfg.Function) {
	if m := p.ModuleAt(addr); m != nil && m.IsCounted && m.HasGraph() && (m != p.Main() || addr-m.Bias < p.scope().driver) {
		if b := m.Graph().BlockAt(addr - m.Bias); b != nil {
			return m, b.Function
		}
	}
	return nil, nil
}

// IsAddressInScope is IsInScope for an address of a run.
func (p *Program) IsAddressInScope(addr uint64) bool {
	_, f := p.countedAt(addr)
	return f != nil && p.IsInScope(f)
}

// WidenScope notes that the Call has got to an address. It may have by a pointer that other code has stored.
func (p *Program) WidenScope(addr uint64) {
	if m, f := p.countedAt(addr); f != nil && !p.IsInScope(f) {
		p.scope().add(m, f)
	}
}

// A Phase says what the driver of a Call has called.
type Phase uint8

// The phases.
const (
	Outside   Phase = iota
	Preparing       // the process, or an argument
	Calling
)

// PhaseOf returns that of the running state, in a program that has a Call.
func (p *Program) PhaseOf(m *machine.Machine) Phase {
	main, s := p.Main(), p.scope()
	for f := m.CallStack(); f != nil; f = f.Caller {
		switch {
		case f.Return < main.Bias+s.driver || f.Return >= main.End:
		case f.Callee == main.Bias+s.called:
			return Calling
		default:
			return Preparing
		}
	}
	return Outside
}

// BlockCount returns how many blocks of a module are in scope.
func (p *Program) BlockCount(m *Module) (count int) {
	if p.call == nil {
		return len(m.Graph().Blocks)
	}
	for _, f := range m.Graph().Functions {
		if p.IsInScope(f) {
			count += len(f.Blocks)
		}
	}
	return count
}
