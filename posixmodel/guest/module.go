package guest

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/ehframe"
	"github.com/binexec/binexec/cfgrecover/elffile"
)

// A Module is the program or a library that it starts with.
type Module struct {
	Path       string // the guest's
	Name       string // as users write it: libc.so.6
	File       *elffile.File
	Bias       uint64 // a run's address less objdump's
	Start, End uint64 // in a run
	// IsRuntime marks the loader and the C and C++ libraries, which are nobody's subject.
	IsRuntime bool
	// IsCounted says that its coverage counts; see Counting.
	IsCounted bool

	Debug *debuginfo.Info
	Graph func() *cfg.Graph

	unwindTable func() *ehframe.Table
	hasGraph    atomic.Bool
	isAbandoned atomic.Bool // its graph is
}

func (p *Program) newModule(guestPath string, bias uint64, file *elffile.File) *Module {
	m := &Module{
		Path: guestPath, Name: path.Base(guestPath), File: file, Bias: bias, Start: ^uint64(0),
		unwindTable: sync.OnceValue(func() *ehframe.Table { return ehframe.Read(file) }),
	}
	m.Graph = sync.OnceValue(func() *cfg.Graph {
		graph := cfg.RecoverUntil(p.config.Context, file)
		m.isAbandoned.Store(graph.Abandoned)
		m.hasGraph.Store(true)
		return graph
	})
	if remote := p.view.Remote(); remote != nil {
		m.Debug = remoteDebugInfo(m, remote)
	} else if sysroot := p.config.Sysroot; sysroot != "" {
		m.Debug = debuginfo.Open(file, path.Join(sysroot, "usr/lib/debug"))
	} else {
		m.Debug = debuginfo.Open(file)
	}
	if file.Soname != "" {
		m.Name = file.Soname
	}
	m.IsRuntime = IsRuntime(m.Name)
	for _, s := range file.Segments {
		m.Start, m.End = min(m.Start, bias+s.Addr), max(m.End, bias+s.Addr+s.MemSize)
	}
	return m
}

// IsRuntime reports whether a module's name, or a place that starts with it, is that of the loader or the C or C++ library.
func IsRuntime(name string) bool {
	return slices.ContainsFunc(
		[]string{"ld-linux", "ld-musl", "libc.so", "libc.musl", "libm.so", "libpthread.so", "libgcc_s.so", "libstdc++.so", "libc++"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// Holds reports whether an address of a run lies in the module.
func (m *Module) Holds(addr uint64) bool { return m.Start <= addr && addr < m.End }

// Site names the instruction that objdump prints at addr.
func (m *Module) Site(addr uint64) machine.Site {
	offset, _ := m.File.FileOffset(addr)
	return machine.Site{Path: m.Path, Offset: offset}
}

// Describe names the address that objdump prints as addr: "cat+0x2a8e (main+0x1c)".
func (m *Module) Describe(addr uint64) string {
	text := fmt.Sprintf("%s+%#x", m.Name, addr)
	if symbol := m.Debug.Describe(addr); symbol != "" {
		text += " (" + symbol + ")"
	}
	return text
}

// Modules returns the program, then its libraries.
func (p *Program) Modules() []*Module { return p.modules }

// Subjects returns the modules other than the runtime.
func (p *Program) Subjects() []*Module {
	return slices.DeleteFunc(slices.Clone(p.modules), func(m *Module) bool { return m.IsRuntime })
}

// Module returns the one of Modules that lies at a path of the guest, or nil.
func (p *Program) Module(guestPath string) *Module {
	if i := slices.IndexFunc(p.modules, func(m *Module) bool { return m.Path == guestPath }); i >= 0 {
		return p.modules[i]
	}
	return nil
}

// Main returns the program's own module.
func (p *Program) Main() *Module { return p.modules[0] }

// ModuleAt returns the module that holds an address of a run, or nil.
func (p *Program) ModuleAt(addr uint64) *Module {
	for _, m := range p.modules {
		if m.Holds(addr) {
			return m
		}
	}
	return nil
}

// ModuleOf returns the module that a block was lifted from, or nil.
func (p *Program) ModuleOf(u *machine.Unit) *Module {
	if u == nil {
		return nil
	}
	if m := p.ModuleAt(u.IR.Addr()); m != nil && m.Path == u.Site.Path {
		return m
	}
	return nil
}

// IsSubject reports whether an address of a run lies in the program, or in a library other than the runtime.
func (p *Program) IsSubject(addr uint64) bool {
	m := p.ModuleAt(addr)
	return m != nil && !m.IsRuntime
}

// Describe names an instruction for a user.
func (p *Program) Describe(site machine.Site) string {
	if site.Path == "" {
		return fmt.Sprintf("%#x", site.Offset)
	}
	if m, addr := p.locate(site); m != nil {
		return m.Describe(addr)
	}
	return fmt.Sprintf("%s+%#x", path.Base(site.Path), site.Offset)
}

// maxFrames keeps the stack of a runaway recursion readable.
const maxFrames = 64

// Backtrace names a state's instruction and the return addresses on its stack.
func (p *Program) Backtrace(s *machine.State) []string { return p.describeAll(CallSites(s)) }

func (p *Program) describeAll(sites []machine.Site) (places []string) {
	for _, site := range sites {
		places = append(places, p.Describe(site))
	}
	return places
}
