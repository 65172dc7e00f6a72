package guest

import (
	"strings"
	"sync"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/memcheck"
)

// runtimeCode implements linux.Runtime.
type runtimeCode struct {
	entries map[machine.Site]linux.Role
	// starts has the offset from which a file holds the C library.
	starts         map[string]uint64
	ownsAllThreads func() bool
}

func (r *runtimeCode) RoleOf(site machine.Site) linux.Role {
	if role, ok := r.entries[site]; ok {
		return role
	}
	if start, ok := r.starts[site.Path]; ok && site.Offset >= start || strings.Contains(site.Path, "/libgcc_s.so") { // pthread_exit loads that
		return linux.InLibrary
	}
	return linux.InProgram
}

func (r *runtimeCode) OwnsAllThreads() bool { return r.ownsAllThreads() }

func libraryRoles() map[linux.Role][]string {
	return map[linux.Role][]string{
		linux.ManagesThreads: {"pthread_create", "pthread_detach", "pthread_exit", "thrd_create", "thrd_detach", "thrd_exit"},
		linux.Joins:          {"pthread_join", "thrd_join"},
		linux.Prints:         {"printf", "__printf_chk", "vprintf", "puts", "putchar"},
	}
}

func (p *Program) findRuntimeCode() *runtimeCode {
	r := &runtimeCode{entries: map[machine.Site]linux.Role{}, starts: map[string]uint64{}}
	r.ownsAllThreads = sync.OnceValue(p.Main().startsNoGoroutine)
	for _, module := range p.modules {
		start, ok := p.startOfLibc(module)
		if !ok {
			continue
		}
		r.starts[module.Path] = start
		for role, names := range libraryRoles() {
			for _, name := range names {
				for _, symbol := range module.File.Lookup(name) {
					r.entries[module.Site(symbol.Addr)] = role
				}
			}
		}
	}
	for site, function := range p.checker.Allocator {
		switch function {
		case memcheck.Free:
			r.entries[site] = linux.Frees
		case memcheck.Realloc:
			r.entries[site] = linux.Reallocates
		default:
			r.entries[site] = linux.Allocates
		}
	}
	return r
}

// startOfLibc returns the offset from which a module holds the C library or the loader. A static
// program has the library after its own code, from about the function that calls main on.
func (p *Program) startOfLibc(module *Module) (offset uint64, ok bool) {
	if module != p.Main() {
		return 0, module.IsRuntime && !strings.Contains(module.Name, "++") && !strings.HasPrefix(module.Name, "libm.")
	}
	if module.File.Interpreter != "" || p.atMain == nil || p.atMain.CallStack() == nil {
		return 0, false
	}
	caller := p.atMain.CallStack().Return
	return module.Site(caller - module.Bias).Offset, caller > p.atMain.PC()
}

// RaceOptions returns the options for a check of races in the program.
func (p *Program) RaceOptions(check linux.RaceCheck) linux.RaceOptions {
	return linux.RaceOptions{Check: check, Runtime: p.findRuntimeCode()}
}
