package guest

import (
	"fmt"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/posixmodel/harness"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
)

// Call returns the call that is made in place of main, or nil.
func (p *Program) Call() *harness.Call { return p.call }

// CallGap returns why the search of a Call proves nothing, or "".
func (p *Program) CallGap() string {
	switch {
	case p.call.IsGuessed():
		return "the arguments were guessed"
	case p.call.IsNarrowedBy(p.Shape().Allows):
		return "--charset leaves out values of an integer, or the NUL of a shorter string"
	}
	return ""
}

// startGuessAtZero gives guessed arguments the values that are least likely to be out of range.
func (p *Program) startGuessAtZero() {
	if in := p.shape.First(); p.call.IsGuessed() && p.shape.Allows(0) {
		in.Stdin = make([]byte, len(in.Stdin))
		p.shape = p.shape.StartingFrom(in)
	}
}

// StarterOf lets the functions of a program be tried in the model. The config's Entry is ignored.
func StarterOf(config Config) harness.Starter {
	return func(entry string, observer machine.Observer) (*harness.Process, error) {
		config.Entry = entry
		p, err := Load(config)
		if err != nil {
			return nil, err
		}
		defer p.Close() // the model has read the file by then
		driver := p.Main().Site(harness.DriverStart(p.Main().File))
		m := machine.New(p.Checked(machine.Config{
			Code: p.Code([]machine.Site{driver}), Hooks: map[machine.Site][]machine.Hook{driver: {(*machine.Machine).Pause}}, Observer: observer,
		}, nil))
		s := p.StartEagerly(m, p.shape.First())
		owner, malloc := p.definitionOf("malloc")
		if owner == nil || m.Run(s, loadBudget) != machine.Paused {
			return nil, fmt.Errorf("%s: does not get as far as its call", p.Name())
		}
		return &harness.Process{Machine: m, State: s, Bias: p.Main().Bias, Malloc: owner.Bias + malloc}, nil
	}
}

// definitionOf returns the symbol that the loader binds a name to, or a nil module.
func (p *Program) definitionOf(name string) (*Module, uint64) {
	for _, m := range p.modules {
		if symbols := m.File.Lookup(name); len(symbols) > 0 {
			return m, symbols[0].Addr
		}
	}
	return nil, 0
}

// IsCalled reports whether a function is that of the Call.
func (p *Program) IsCalled(f *cfg.Function) bool {
	return p.call != nil && f == p.Main().Graph().FunctionAt(p.call.Start(p.Main().File))
}

// Excused returns the first fault of a run that may only show that the arguments of the Call were guessed wrongly, or nil.
func (p *Program) Excused(in world.Input, result *world.Result, errors []memcheck.Error) *world.Finding {
	for i, f := range result.Findings {
		isOurs := slices.ContainsFunc(errors, func(e memcheck.Error) bool { return ErrorID(e.Site) == f.ID && p.isByDriver(e.Allocated) })
		if p.call.Excuses(f, in.Stdin, isOurs) {
			return &result.Findings[i]
		}
	}
	return nil
}

// isByDriver reports whether the driver itself has called the allocator.
func (p *Program) isByDriver(stack []machine.Site) bool {
	i := slices.IndexFunc(stack, func(site machine.Site) bool { return !p.IsAllocator(site) && p.AllocatorEntry(site) == 0 })
	if i < 0 {
		return false
	}
	m, addr := p.locate(stack[i])
	return m == p.Main() && p.IsDriver(addr)
}
