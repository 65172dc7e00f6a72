package guest

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/shellword"
	"github.com/binexec/binexec/posixmodel/syminput"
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
	if err := p.refuseSanitizers(p.Name()); err != nil {
		return err
	}
	offset, ok := file.FileOffset(file.Entry)
	if !ok {
		return fmt.Errorf("%s: has no entry point; it is a library, not a program", p.Name())
	}
	p.code = machine.NewCode(nil)
	m, release := p.loadingMachine(machine.Config{
		Code:  p.code,
		Hooks: map[machine.Site][]machine.Hook{{Path: p.view.Program, Offset: offset}: {(*machine.Machine).Pause}},
	})
	defer release()
	first := syminput.Concrete(p.shape.First())
	// Eager binding fails on a missing symbol that lazy binding may never need.
	for _, p.bindsEagerly = range []bool{true, false} {
		p.loaded = p.start(m, first, linux.Options{EagerBinding: p.bindsEagerly})
		if m.Run(p.loaded, loadBudget) == machine.Paused {
			return p.survey(p.code)
		}
	}
	// Program.Result needs what only survey finds out.
	end := p.loaded.End()
	end.Kind = cmp.Or(end.Kind, machine.Exhausted)
	result := Kernel(p.loaded).Result(end, m.Evaluator(), p.loaded.Witness())
	cause := end.Reason
	if cause == "" {
		cause = result.Outcome.String()
	}
	if message := bytes.TrimSpace(result.Stderr); len(message) > 0 {
		cause = shellword.Printable(message)
	}
	return fmt.Errorf("%s: does not get as far as its entry point: %s", p.Name(), cause)
}

func (p *Program) survey(code *machine.Code) error {
	for _, loaded := range p.host.Modules(p.loaded.Regions()) {
		file, err := p.host.ELF(loaded.Path)
		if err != nil {
			return err
		}
		p.modules = append(p.modules, p.newModule(loaded.Path, loaded.Bias, file))
	}
	if err := p.markCounted(); err != nil {
		return err
	}
	p.atMain = p.runToMain(code)
	p.surveyLibc(code)
	return nil
}
