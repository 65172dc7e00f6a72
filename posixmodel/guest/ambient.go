package guest

import (
	"slices"
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/linux"
)

// AmbientHooks vary what a program learns of its machine from libc's memory, with no system call.
func (p *Program) AmbientHooks() map[machine.Site]machine.Hook {
	hooks := map[machine.Site]machine.Hook{}
	for name, hook := range map[string]machine.Hook{
		"get_nprocs": linux.CountProcessors, "get_nprocs_conf": linux.CountProcessors,
		"sched_getcpu": linux.AskCurrentCPU, "__x86_get_cpu_feature_leaf": askFeatures, "getauxval": askAuxiliary,
		"gettid": linux.AskThreadID, "sysconf": askCaches,
	} {
		for _, site := range p.libcEntries(name) {
			hooks[site] = hook
		}
	}
	// A loader has taken its guards by the entry point, and a static libc by main.
	main, start := p.Main(), p.Main().File.Entry
	if main.File.Interpreter == "" && p.atMain != nil {
		start = p.atMain.PC() - main.Bias
	}
	hooks[main.Site(start)] = linux.MarkStartupRandom
	return hooks
}

// libcEntries returns where the C library, shared or static, has a function.
func (p *Program) libcEntries(name string) (sites []machine.Site) {
	for _, module := range p.modules {
		if module.IsRuntime || module == p.Main() && module.File.Interpreter == "" {
			for _, symbol := range module.File.Lookup(name) {
				sites = append(sites, module.Site(symbol.Addr))
			}
		}
	}
	return sites
}

// askFeatures runs where a program looks into libc's record of the processor, which is not the one that it is shown itself.
func askFeatures(m *machine.Machine) { m.Gap(machine.CPUFeatures.Gap()) }

// askCaches is a hook for sysconf, which describes the caches from that record.
func askCaches(m *machine.Machine) {
	const firstCacheName, lastCacheName = 185, 199
	if name := m.Reg(ir.RDI); name.Sym == nil && uint32(name.Bits) >= firstCacheName && uint32(name.Bits) <= lastCacheName {
		askFeatures(m)
	}
}

func askAuxiliary(m *machine.Machine) {
	const atCapabilities, atRandom, atCapabilities2 = 16, 25, 26
	if key := m.Reg(ir.RDI); key == memory.Concrete(atRandom) { // a constructor may ask before the program starts
		linux.MarkStartupRandom(m)
	} else if key == memory.Concrete(atCapabilities) || key == memory.Concrete(atCapabilities2) {
		if bits := m.Ambient(machine.CPUFeatures, 0, 0, 1<<32-1); bits.Sym != nil {
			m.Return(bits)
		}
	}
}

// VariableHooks tell of each variable that the program asks for by name. The many that libc asks for are left out,
// and so are those that the program has set itself. The hooks are for one goroutine.
func (p *Program) VariableHooks(asked func(m *machine.Machine, name string)) map[machine.Site]machine.Hook {
	isStatic := p.Main().File.Interpreter == ""
	hooks, isSet := map[machine.Site]machine.Hook{}, map[string]bool{}
	for _, site := range p.libcEntries("setenv") {
		hooks[site] = func(m *machine.Machine) { isSet[p.variableName(m)] = true }
	}
	for _, site := range slices.Concat(p.libcEntries("getenv"), p.libcEntries("secure_getenv")) {
		hooks[site] = func(m *machine.Machine) {
			if name := p.variableName(m); name != "" && !isSet[name] && (!isStatic || !isLibcVariable(name)) {
				asked(m, name)
			}
		}
	}
	return hooks
}

// variableName returns the first argument of a function, if the subject has called it with a variable's name, or else "".
func (p *Program) variableName(m *machine.Machine) string {
	const longestName = 64
	mem, addr := m.Memory(), m.Reg(ir.RDI)
	if caller := m.CallStack(); caller == nil || !p.IsSubject(caller.Return) || addr.Sym != nil {
		return ""
	}
	text := mem.PlainRun(addr.Bits)
	if len(text) < longestName {
		text = slices.Concat(text, mem.PlainRun(addr.Bits+uint64(len(text))))
	}
	if name, _, ends := strings.Cut(string(text[:min(len(text), longestName)]), "\x00"); ends && !strings.Contains(name, "=") {
		return name
	}
	return ""
}

func isLibcVariable(name string) bool {
	return slices.ContainsFunc([]string{"LC_", "LANG", "LD_", "LOCPATH", "NLSPATH", "GCONV_", "OUTPUT_CHARSET", "MALLOC_", "GLIBC", "TZDIR"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}
