package guest

import (
	"bytes"
	"fmt"

	"github.com/binexec/binexec/internal/elffile"
	"github.com/binexec/binexec/internal/libc"
	"github.com/binexec/binexec/internal/linux"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/shellword"
	"github.com/binexec/binexec/internal/symin"
)

// loadBudget bounds the instructions before the entry point; large C++ programs take many millions.
const loadBudget = 2_000_000_000

// probe runs the loader once. Addresses are not randomised, so where it puts
// things holds for every later run.
func (p *Program) probe() error {
	file, err := p.host.ELF(p.view.Program)
	if err != nil {
		return err
	}
	offset, ok := file.FileOffset(file.Entry)
	if !ok {
		return fmt.Errorf("%s: has no entry point; it is a library, not a program", p.Name())
	}
	code := machine.NewCode(nil)
	m := machine.New(machine.Config{
		Code:  code,
		Hooks: map[machine.Site][]machine.Hook{{Path: p.view.Program, Offset: offset}: {(*machine.Machine).Pause}},
	})
	_, witness := p.shape.Start(m.Exprs(), m.Solver())
	first := symin.Concrete(p.shape.Input(witness))
	// Eager binding fails on a missing symbol that lazy binding may never need.
	for _, p.bindsEagerly = range []bool{true, false} {
		p.loaded = p.start(m, first, linux.Options{EagerBinding: p.bindsEagerly})
		if m.Run(p.loaded, loadBudget) == machine.Paused {
			return p.survey(m, code)
		}
	}
	result := p.Result(m, p.loaded)
	cause := p.loaded.End().Reason
	if cause == "" {
		cause = result.Outcome.String()
	}
	if message := bytes.TrimSpace(result.Stderr); len(message) > 0 {
		cause = shellword.Printable(message)
	}
	return fmt.Errorf("%s: does not get as far as its entry point: %s", p.Name(), cause)
}

func (p *Program) survey(m *machine.Machine, code *machine.Code) error {
	for _, loaded := range p.host.Modules(p.loaded.Regions()) {
		file, err := p.host.ELF(loaded.Path)
		if err != nil {
			return err
		}
		p.modules = append(p.modules, newModule(loaded.Path, loaded.Bias, file, p.config.Sysroot))
	}
	p.atMain = p.runToMain(code)
	p.summaries = map[machine.Site][]machine.Hook{}
	for _, module := range p.modules {
		// A program's own strlen need not be the standard's, unless it is linked statically.
		if module.IsRuntime || module.File.Interpreter == "" && module == p.Main() {
			p.attachSummaries(m, module)
		}
	}
	return nil
}

func (p *Program) attachSummaries(m *machine.Machine, module *Module) {
	for _, name := range libc.Names() {
		for _, symbol := range module.File.Lookup(name) {
			// Names that share an address share their meaning, so the first one serves.
			if site, ok := p.implementation(m, module, symbol); ok && p.summaries[site] == nil {
				p.summaries[site] = []machine.Hook{libc.Summary(name)}
			}
		}
	}
}

// Implementation returns where a call to a function symbol lands in the model.
func (p *Program) Implementation(module *Module, symbol elffile.Symbol) (machine.Site, bool) {
	return p.implementation(machine.New(machine.Config{Code: machine.NewCode(nil)}), module, symbol)
}

func (p *Program) implementation(m *machine.Machine, module *Module, symbol elffile.Symbol) (machine.Site, bool) {
	const resolverBudget = 10_000
	addr, ok := module.Bias+symbol.Addr, symbol.Func
	if symbol.Indirect {
		_, addr, ok = m.Call(p.loaded, addr, resolverBudget)
	}
	return p.loaded.SiteOf(addr), ok
}
