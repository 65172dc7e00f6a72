package hooks

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/suggest"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/search/target"
)

// A Set is the hooks of one search, bound to its program. It is safe for concurrent use.
type Set struct {
	// Program is the search's, with input bytes for the hooks.
	Program *guest.Program
	// Places holds the instructions at which hooks run.
	Places []target.Place
	// IsHypothetical, if set, tells the states that no input need lead to. A hook's error ends only such a state, and not the search.
	IsHypothetical func(*machine.State) bool

	base      uint64
	spare     int
	sites     map[machine.Site]*site
	calls     []hookedCall
	summaries map[machine.Site][]machine.Hook
	addresses sync.Map // by name

	failed context.Context
	fail   context.CancelCauseFunc
}

// A site is the hooks of one instruction.
type site struct{ before, after []Hook }

type hookedCall struct {
	number uint64
	hooks  []Hook
}

// Bind finds the places of some hooks. base is as for target.Parse.
func Bind(hooks []Hook, program *guest.Program, base uint64) (*Set, error) {
	s := &Set{Program: program, base: base, spare: SymbolicBytes(hooks), sites: map[machine.Site]*site{}}
	s.failed, s.fail = context.WithCancelCause(context.Background())
	for _, h := range hooks {
		if err := s.add(h); err != nil {
			return nil, fmt.Errorf("%v: %w", h, err)
		}
	}
	s.guardSummaries()
	if s.spare > 0 {
		shape, err := program.Shape().WithSpare(s.spare)
		if err != nil {
			return nil, err
		}
		s.Program = program.WithShape(shape)
	}
	return s, nil
}

func (s *Set) add(h Hook) error {
	switch {
	case h.run == nil:
		return errors.New("a hook needs a function; make it with At, OnEntry, OnReturn or OnSyscall")
	case h.Symbolic < 0 || h.Symbolic > syminput.MaxSize:
		return fmt.Errorf("symbolic must be from 0 to %d", syminput.MaxSize)
	case h.event == onSyscall:
		return s.addCall(h)
	}
	find := target.EntryPlaces
	if h.event == atPlace {
		find = target.CodePlaces
	}
	places, err := find(h.where, s.Program, s.base)
	if err != nil {
		return err
	}
	s.Places = append(s.Places, places...)
	sites := target.Sites(places)
	for i, at := range sites {
		if s.sites[at] == nil {
			s.sites[at] = new(site)
		}
		switch hooked := s.sites[at]; {
		case slices.Contains(sites[:i], at):
		case h.event == onReturn:
			hooked.after = append(hooked.after, h)
		default:
			hooked.before = append(hooked.before, h)
		}
	}
	return nil
}

func (s *Set) addCall(h Hook) error {
	names := linux.CallNames()
	number := slices.Index(names, h.where)
	if number < 0 || h.where == "" {
		return fmt.Errorf("no such system call%s", suggest.Hint(h.where, names))
	}
	i := slices.IndexFunc(s.calls, func(c hookedCall) bool { return c.number == uint64(number) })
	if i < 0 {
		i, s.calls = len(s.calls), append(s.calls, hookedCall{number: uint64(number)})
	}
	s.calls[i].hooks = append(s.calls[i].hooks, h)
	return nil
}

// IsEmpty reports whether there is no hook.
func (s *Set) IsEmpty() bool { return len(s.sites)+len(s.calls) == 0 }

// Failed returns a context that ends when a hook has failed, with the error as its cause.
func (s *Set) Failed() context.Context { return s.failed }

// ForMachine returns what a machine is to run. Its code must be split at Places.
func (s *Set) ForMachine() map[machine.Site]machine.Hook {
	hooks := map[machine.Site]machine.Hook{}
	for at, hooked := range s.sites {
		hooks[at] = func(m *machine.Machine) { s.newPath(m).run(hooked.before, hooked.after) }
	}
	if len(s.calls) > 0 {
		hooks[machine.SyscallSite()] = s.beforeSyscall
	}
	return hooks
}

func (s *Set) beforeSyscall(m *machine.Machine) {
	if guest.Kernel(m.State()).IsResumingCall() {
		return
	}
	b := m.Exprs()
	number := b.Extract(m.Reg(ir.RAX).Expr(b, 64), 0, 32)
	for _, c := range s.calls {
		if m.Branch(b.EqConst(number, c.number)) {
			s.newPath(m).run(c.hooks, nil)
			return
		}
	}
}

// addressOf returns where a run has a variable, or else a place in the code.
func (s *Set) addressOf(name string) (uint64, error) {
	if known, ok := s.addresses.Load(name); ok {
		return known.(uint64), nil
	}
	addr, err := s.findAddress(name)
	if err == nil {
		s.addresses.Store(name, addr)
	}
	return addr, err
}

func (s *Set) findAddress(name string) (uint64, error) {
	for _, m := range s.Program.Modules() {
		if symbols := m.File.Lookup(name); len(symbols) > 0 && !symbols[0].Func && !symbols[0].Indirect {
			return m.Bias + symbols[0].Addr, nil
		} else if len(symbols) > 0 {
			break
		}
	}
	if addr, isNumber := target.ParseAddress(name); isNumber && name[0] <= '9' {
		return s.dataAddress(addr)
	}
	places, err := target.CodePlaces(name, s.Program, s.base)
	if err != nil {
		return 0, fmt.Errorf("%+q is no variable, and %w", name, err)
	}
	return places[0].Module.Bias + places[0].Addr, nil
}

// dataAddress takes any address of the program, as the user's disassembler prints it.
func (s *Set) dataAddress(addr uint64) (uint64, error) {
	const pageMask = 0xfff
	main := s.Program.Main()
	inRun := main.Bias + addr
	if s.base != 0 {
		inRun = main.Start&^pageMask + addr - s.base
	}
	if !main.Holds(inRun) {
		return 0, fmt.Errorf("%#x lies outside %s", addr, main.Name)
	}
	return inRun, nil
}
