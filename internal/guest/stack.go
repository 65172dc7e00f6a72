package guest

import (
	"slices"
	"strings"

	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/world"
)

// locate returns the module of an instruction and the address that objdump prints for it, or a nil module.
func (p *Program) locate(site machine.Site) (*Module, uint64) {
	for _, m := range p.modules {
		for _, s := range m.File.Segments {
			if m.Path == site.Path && site.Offset-s.Offset < s.FileSize {
				return m, s.Addr + site.Offset - s.Offset
			}
		}
	}
	return nil, 0
}

// StackFrames describes an instruction and the return addresses above it, with their source lines.
func (p *Program) StackFrames(sites []machine.Site) (frames []world.StackFrame) {
	for i, site := range sites {
		frames = append(frames, p.stackFrame(site, i > 0))
	}
	return frames
}

// stackFrame gives a return address the function and line of its call.
func (p *Program) stackFrame(site machine.Site, isReturn bool) world.StackFrame {
	m, addr := p.locate(site)
	if m == nil {
		return world.StackFrame{Place: p.Describe(site)}
	}
	frame := world.StackFrame{Place: m.describeFrame(world.Frame{Location: world.Location{Address: addr}, Exact: !isReturn})}
	if isReturn {
		addr--
	}
	frame.Function = m.Debug.Describe(addr)
	if i := strings.LastIndex(frame.Function, "+0x"); i >= 0 {
		frame.Function = frame.Function[:i]
	}
	frame.File, frame.Line, _ = m.Debug.LineAt(addr)
	return frame
}

// backtrace returns a state's instruction and the return addresses on its stack.
func backtrace(s *machine.State) []machine.Site {
	sites := []machine.Site{s.SiteOf(s.PC())}
	for f := s.CallStack(); f != nil && len(sites) < maxFrames; f = f.Caller {
		sites = append(sites, s.SiteOf(f.Return))
	}
	return slices.Clip(sites)
}
