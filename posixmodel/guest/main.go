package guest

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// AtMain returns the process on a concrete input, stopped at the entry of main. It
// returns nil if the program does not start through a C library, or ends before main.
func (p *Program) AtMain() *machine.State {
	if p.atMain == nil {
		return nil
	}
	return p.atMain.Clone()
}

// A mainFinder watches the start-up code call __libc_start_main(main, argc, argv), which needs no symbols.
type mainFinder struct {
	program *Module
	argv    uint64
	main    uint64
}

func (f *mainFinder) Edge(m *machine.Machine, _, to *machine.Unit) bool {
	first := m.Reg(ir.RDI).Bits
	switch {
	case f.main == 0:
		if m.Reg(ir.RDX).Bits == f.argv && f.program.Holds(first) && m.Memory().Accessible(first, 1, memory.Execute) == 1 {
			f.main = first
			m.Pause()
		}
		return true
	case to.IR.Addr() == f.main:
		m.Pause()
	}
	return false
}

// runToMain takes a copy of the loaded process from its entry point to main.
func (p *Program) runToMain(code *machine.Code) *machine.State {
	const startBudget, constructorBudget = 100_000, 200_000_000
	finder := &mainFinder{program: p.Main()}
	m, release := p.loadingMachine(machine.Config{Code: code, Observer: finder})
	defer release()
	s := p.loaded.Clone()
	m.Enter(s, func() { finder.argv = m.Reg(ir.RSP).Bits + 8 })
	if m.Run(s, startBudget) != machine.Paused || m.Run(s, constructorBudget) != machine.Paused {
		return nil
	}
	return s.Clone()
}
