package guest

import (
	"slices"
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
)

// locate returns the module of an instruction and the address that objdump prints for it, or a nil module.
func (p *Program) locate(site machine.Site) (*Module, uint64) {
	if m := p.moduleNamed(site.Path); m != nil {
		for _, s := range m.File.Segments {
			if site.Offset-s.Offset < s.FileSize {
				return m, s.Addr + site.Offset - s.Offset
			}
		}
	}
	return nil, 0
}

// moduleNamed returns the module at a path of the guest, or nil. It may be one that is loaded or executed later.
func (p *Program) moduleNamed(guestPath string) *Module {
	if m := p.Module(guestPath); m != nil {
		return m
	}
	m, ok := p.laterModules.Load(guestPath)
	if !ok && guestPath == "" {
		return nil
	} else if !ok {
		file, err := p.host.ELF(guestPath)
		if err != nil {
			return nil
		}
		m, _ = p.laterModules.LoadOrStore(guestPath, p.newModule(guestPath, 0, file))
	}
	return m.(*Module)
}

// StackFrames describes an instruction and the return addresses above it, with their source lines.
// A call that was inlined has a frame too.
func (p *Program) StackFrames(sites []machine.Site) []world.StackFrame {
	return p.describeStack(sites, 0)
}

func (p *Program) describeStack(sites []machine.Site, first int) (frames []world.StackFrame) {
	for i := first; i < len(sites); i++ {
		// Go turns a fault into a call from the instruction that made it.
		isReturn := i > 0 && p.framesAt(sites[i-1], i > 1)[0].Function != "runtime.sigpanic"
		frames = append(frames, p.framesAt(sites[i], isReturn)...)
	}
	return frames
}

// framesAt returns the frames of one address, innermost first. The caller must not change them.
func (p *Program) framesAt(site machine.Site, isReturn bool) []world.StackFrame {
	type key struct {
		machine.Site
		isReturn bool
	}
	frames, ok := p.describedFrames.Load(key{site, isReturn})
	if !ok {
		frames = []world.StackFrame{{Place: p.Describe(site)}}
		if m, addr := p.locate(site); m != nil {
			frames = m.StackFrames(addr, isReturn)
		}
		p.describedFrames.Store(key{site, isReturn}, frames)
	}
	return frames.([]world.StackFrame)
}

// StackFrames returns the frames of an address, innermost first. A return address gets the function and line of its call.
func (m *Module) StackFrames(addr uint64, isReturn bool) (frames []world.StackFrame) {
	frame := world.StackFrame{Place: m.describeFrame(world.Frame{Location: world.Location{Address: addr}, Exact: !isReturn}), IsRuntime: m.IsRuntime}
	if isReturn {
		addr--
	}
	// Every stack ends in libc, whose lines take longer to unpack than a short search takes.
	if !m.IsRuntime {
		frame.File, frame.Line = m.Debug.SourceAt(addr)
	}
	if frame.File != "" {
		for _, call := range slices.Backward(m.Debug.InlinedCalls(addr)) {
			if call.Holds(addr) {
				frame.Function, frame.IsInlined = call.Callee, true
				frames = append(frames, frame)
				frame.File, frame.Line = call.File, call.Line
			}
		}
	}
	frame.Function, frame.IsInlined = m.Debug.Describe(addr), false
	if i := strings.LastIndex(frame.Function, "+0x"); i >= 0 {
		frame.Function = frame.Function[:i]
	}
	return append(frames, frame)
}

// CallSites returns the instruction and the return addresses of a state that is not running.
func CallSites(s *machine.State) []machine.Site { return callSites(s.PC(), s.CallStack(), s.SiteOf) }

// callSites returns an instruction and the return addresses of some calls.
func callSites(pc uint64, calls *machine.Frame, siteOf func(uint64) machine.Site) []machine.Site {
	sites := []machine.Site{siteOf(pc)}
	for f := calls; f != nil && len(sites) < maxFrames; f = f.Caller {
		sites = append(sites, siteOf(f.Return))
	}
	return sites
}

// runningStack returns the running thread's instruction and return addresses.
func (p *Program) runningStack(m *machine.Machine) []machine.Site {
	sites := callSites(m.PC(), m.CallStack(), m.SiteOf)
	module, addr := p.locate(sites[0])
	if module == nil || !module.Debug.IsGo() {
		return sites
	}
	// Go moves its stacks, which the machine's record of calls does not follow. It keeps frame pointers, though.
	sites = sites[:1]
	view := witnessed{m}
	sp, link := m.Witnessed(m.RawReg(ir.RSP)), m.Witnessed(m.RawReg(ir.RBP))
	// A function that has yet to make its frame, or needs none, has its return address on top.
	if !strings.Contains(module.Debug.Describe(addr), "+0x") || m.CallStack() != nil && m.CallStack().SP == sp {
		sites = append(sites, m.SiteOf(view.word(sp)))
	}
	for ; len(sites) < maxFrames && view.word(link+8) != 0; link = view.word(link) {
		afterFault := p.framesAt(sites[len(sites)-1], true)[0].Function == "runtime.sigpanic"
		sites = append(sites, m.SiteOf(view.word(link+8)))
		if caller := view.word(link + 16); afterFault && m.Memory().Accessible(caller, 1, memory.Execute) == 1 {
			sites = append(sites, m.SiteOf(caller))
		}
	}
	return sites
}

// word returns the eight bytes at addr, or zero if they cannot be read.
func (w witnessed) word(addr uint64) uint64 {
	v, _ := w.m.Memory().Load(addr, 8)
	return w.m.Witnessed(v)
}
