package guest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/lift"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/internal/libc"
	"github.com/binexec/binexec/posixmodel/memcheck"
)

// A surveyor finds the C library's string functions and allocator.
type surveyor struct {
	*Program
	code     *machine.Code
	m        *machine.Machine
	routines []*libc.Routine
}

func (p *Program) surveyLibc(code *machine.Code) {
	p.checker = &memcheck.Checker{
		Allocator: map[machine.Site]memcheck.Function{}, Routines: map[machine.Site]*libc.Routine{},
		Subjects: map[string]bool{}, Runtime: map[string]bool{}, ReturnsInOrder: p.atMain != nil, Subject: p.subject(),
	}
	m, release := p.loadingMachine(machine.Config{Code: code})
	defer release()
	s := surveyor{p, code, m, libc.Routines(foldsASCII(p.config.Input.Env))}
	for _, module := range p.modules {
		// A program's own strlen need not be the standard's, unless it is linked statically.
		isStatic := module == p.Main() && module.File.Interpreter == ""
		p.checker.Runtime[module.Path], p.checker.Subjects[module.Path] = module.IsRuntime, !module.IsRuntime && !isStatic
		switch {
		case module.IsRuntime || isStatic && len(module.File.Lookup("__libc_start_main")) > 0:
			s.byName(module)
		case isStatic && p.atMain != nil:
			s.byBehaviour(module)
		}
	}
	p.summaries = map[machine.Site][]machine.Hook{}
	for site, routine := range p.checker.Routines {
		if routine.HasSummary() {
			p.summaries[site] = []machine.Hook{routine.Summarise}
		}
	}
	if foldsASCII(p.config.Input.Env) {
		p.summariseScanning()
	}
}

// summariseScanning hooks glibc's scanf and its kin.
func (p *Program) summariseScanning() {
	// The program's copy of a variable comes before the library's.
	addressOf := func(name string) uint64 {
		for _, module := range p.modules {
			if symbols := module.File.Lookup(name); len(symbols) > 0 {
				return module.Bias + symbols[0].Addr
			}
		}
		return 0
	}
	i := slices.IndexFunc(p.modules, func(m *Module) bool { return len(m.File.Lookup("__underflow")) > 0 })
	if i < 0 {
		return
	}
	glibc := p.modules[i]
	streams := libc.Streams{Stdin: addressOf("stdin"), Underflow: addressOf("__underflow"), SingleThreaded: addressOf("__libc_single_threaded")}
	for name, hook := range streams.Scanners() {
		for _, prefix := range [...]string{"", "__isoc99_", "__isoc23_"} {
			for _, symbol := range glibc.File.Lookup(prefix + name) {
				p.summaries[glibc.Site(symbol.Addr)] = []machine.Hook{hook}
			}
		}
	}
}

// Comparisons returns the entries of strcmp and its kin, each with whether it takes a size.
func (p *Program) Comparisons() map[machine.Site]bool {
	sites := map[machine.Site]bool{}
	for site, routine := range p.checker.Routines {
		if name := routine.Names()[0]; routine.HasSummary() && strings.HasSuffix(name, "cmp") {
			sites[site] = name != "strcmp" && name != "strcasecmp"
		}
	}
	return sites
}

// foldsASCII reports whether an environment names no locale with other letters than C's in single bytes.
func foldsASCII(env []string) bool {
	return !slices.ContainsFunc(env, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"LC_ALL", "LC_CTYPE", "LANG"}, name) &&
			!slices.Contains([]string{"", "C", "POSIX", "C.UTF-8", "C.utf8"}, value)
	})
}

func (s surveyor) byName(module *Module) {
	isGlibc := slices.ContainsFunc(module.File.Symbols(), func(symbol elffile.Symbol) bool { return symbol.Indirect })
	var doubtful []uint64
	for _, routine := range s.routines {
		for _, name := range routine.Names() {
			for _, symbol := range module.File.Lookup(name) {
				if !module.IsRuntime && s.atMain != nil && routine.CanBeRecognised() && !symbol.Indirect {
					// A static program may have its own, and no resolver vouches for this one.
					doubtful = append(doubtful, module.Bias+symbol.Addr)
					continue
				}
				// Names that share an address share their meaning, so the first one serves.
				if site, ok := s.implementation(s.m, module, symbol); ok && s.checker.Routines[site] == nil {
					s.checker.Routines[site] = routine
				}
			}
		}
	}
	if len(doubtful) > 0 {
		s.recogniseAmong(module, doubtful)
	}
	for _, symbol := range module.File.Lookup("__stack_chk_fail") {
		s.checker.StackCheckFailures = append(s.checker.StackCheckFailures, module.Site(symbol.Addr))
	}

	for _, symbol := range module.File.Lookup("__errno_location") {
		if after, errno, ok := s.m.Call(cmp.Or(s.atMain, s.loaded), module.Bias+symbol.Addr, resolverBudget); ok {
			s.m.Enter(after, func() { s.checker.ErrnoOffset = errno - s.m.Reg(ir.FSBase).Bits })
		}
	}

	// The first module that defines malloc serves the whole process.
	definesMalloc := func(m *Module) bool { return len(m.File.Lookup("malloc")) > 0 }
	if i := slices.IndexFunc(s.modules, definesMalloc); i < 0 || s.modules[i] != module {
		return
	}
	malloc := module.Bias + module.File.Lookup("malloc")[0].Addr
	if !module.IsRuntime && (s.atMain == nil || !memcheck.IsMalloc(s.code, s.atMain, malloc)) {
		return
	}
	entries := map[uint64]memcheck.Function{}
	for name, function := range memcheck.Functions() {
		for _, symbol := range module.File.Lookup(name) {
			entries[module.Bias+symbol.Addr] = function
			if name == "malloc" || name == "free" || name == "realloc" {
				entries[module.Bias+throughThunks(module.File, symbol.Addr)] = function
			}
		}
	}
	s.watchAllocator(module, entries, isGlibc)
}

// throughThunks follows functions that only jump. musl calls what lies behind malloc directly.
func throughThunks(file *elffile.File, addr uint64) uint64 {
	const maxThunks = 4
	for range maxThunks {
		code, base, ok := file.Code(addr)
		if !ok {
			break
		}
		block := lift.Lift(code, base, addr, lift.Options{})
		isBusy := slices.ContainsFunc(block.Stmts, func(s ir.Stmt) bool { return s.Kind != ir.Const })
		if block.Exit.Kind != ir.ExitJump || isBusy {
			break
		}
		addr = block.Stmts[block.Exit.Target].Literal
	}
	return addr
}

func (s surveyor) watchAllocator(module *Module, entries map[uint64]memcheck.Function, isGlibc bool) {
	// glibc's allocator is one object file. The rest of it (malloc_trim, mallinfo, a thread's end) walks freed blocks.
	const before, after = 24 << 10, 8 << 10
	for addr, function := range entries {
		site := module.Site(addr - module.Bias)
		s.checker.Allocator[site] = function
		if isGlibc && function == memcheck.Free {
			s.checker.AllocatorCode = append(s.checker.AllocatorCode,
				memcheck.Range{Path: site.Path, Start: site.Offset - min(site.Offset, before), End: site.Offset + after})
		}
	}
}

// byBehaviour runs the functions of a stripped static program on probes.
func (s surveyor) byBehaviour(module *Module) {
	var called []uint64
	for _, f := range module.Graph().Functions {
		if f.Returns && (len(f.Callers) > 0 || f.AddressTaken) && f != module.Graph().Main {
			called = append(called, module.Bias+f.Addr)
		}
	}
	// glibc chooses each string function at start-up, and nothing else is chosen that way.
	chosen := s.chosenFunctions(module)
	if len(chosen) > 0 {
		r := libc.NewRecogniser(s.m, s.atMain, s.routines)
		r.SignsSuffice = true
		for _, addr := range chosen {
			if routine := r.Recognise(addr); routine != nil {
				s.checker.Routines[module.Site(addr-module.Bias)] = routine
			}
		}
	} else {
		s.recogniseAmong(module, called)
	}
	s.watchAllocator(module, memcheck.FindAllocator(s.config.Context, s.code, s.atMain, called), len(chosen) > 0)
}

// chosenFunctions returns what the resolvers of a module's slots choose.
func (s surveyor) chosenFunctions(module *Module) []uint64 {
	var chosen []uint64
	for _, slot := range module.Graph().Slots() {
		if slot.Resolver == 0 {
			continue
		}
		if _, addr, ok := s.m.Call(s.atMain, module.Bias+slot.Resolver, resolverBudget); ok && module.Holds(addr) {
			chosen = append(chosen, addr)
		}
	}
	return chosen
}

// Recognised returns the string function of a name in a stripped static program, as it was told by its
// behaviour: the resolvers that choose it or, if there are none, its entries.
func (p *Program) Recognised(name string) (resolvers, entries []uint64) {
	main := p.Main()
	if main.File.Interpreter != "" {
		return nil, nil
	}
	isNamed := func(site machine.Site) bool {
		routine := p.checker.Routines[site]
		return routine != nil && slices.Contains(routine.Names(), name)
	}
	m := machine.New(machine.Config{Code: p.code})
	for _, slot := range main.Graph().Slots() {
		if site, ok := p.implementation(m, main, elffile.Symbol{Addr: slot.Resolver, Indirect: slot.Resolver != 0}); ok && isNamed(site) {
			resolvers = append(resolvers, slot.Resolver)
		}
	}
	for _, f := range main.Graph().Functions {
		if resolvers == nil && isNamed(main.Site(f.Addr)) {
			entries = append(entries, f.Addr)
		}
	}
	return resolvers, entries
}

// A coverage is the set of a module's blocks that have run.
type coverage struct {
	module *Module
	blocks map[*cfg.Block]bool
}

func (c coverage) Edge(_ *machine.Machine, _, to *machine.Unit) bool {
	for _, addr := range to.IR.Insts {
		c.blocks[c.module.Graph().BlockAt(addr-c.module.Bias)] = true
	}
	return false
}

// isWhole reports whether every block of a function, and of those that it calls, has run.
func (c coverage) isWhole(f *cfg.Function, seen map[*cfg.Function]bool) bool {
	seen[f] = true
	return !slices.ContainsFunc(f.Blocks, func(b *cfg.Block) bool {
		return !c.blocks[b] || b.Unresolved || b.Callee != nil && !seen[b.Callee] && !c.isWhole(b.Callee, seen)
	})
}

// recogniseAmong looks for string functions among all of a program's. One of its own may act
// as strcmp does on all inputs but one, so a function counts only if the probes ran all of it.
func (s surveyor) recogniseAmong(module *Module, candidates []uint64) {
	covered := coverage{module, map[*cfg.Block]bool{}}
	m, release := s.loadingMachine(machine.Config{Code: s.code, Observer: covered})
	defer release()
	r := libc.NewRecogniser(m, s.atMain, s.routines)
	found := map[uint64]*libc.Routine{}
	for _, addr := range candidates {
		if routine := r.Recognise(addr); routine != nil {
			found[addr-module.Bias] = routine
		}
	}
	for addr, routine := range found {
		if covered.isWhole(module.Graph().FunctionAt(addr), map[*cfg.Function]bool{}) {
			s.checker.Routines[module.Site(addr)] = routine
		}
	}
}

// Implementation returns where a call to a function symbol lands in the model.
func (p *Program) Implementation(module *Module, symbol elffile.Symbol) (machine.Site, bool) {
	return p.implementation(machine.New(machine.Config{Code: machine.NewCode(nil)}), module, symbol)
}

const resolverBudget = 10_000

func (p *Program) implementation(m *machine.Machine, module *Module, symbol elffile.Symbol) (machine.Site, bool) {
	addr, ok := module.Bias+symbol.Addr, symbol.Func
	if symbol.Indirect {
		// A static program learns what the processor can do only on its way to main.
		_, addr, ok = m.Call(cmp.Or(p.atMain, p.loaded), addr, resolverBudget)
	}
	return p.loaded.SiteOf(addr), ok
}
