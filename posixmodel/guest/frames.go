package guest

import (
	"encoding/binary"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/unwind"
	"github.com/binexec/binexec/posixmodel/world"
)

// Frames unwinds the current thread of a state that is not running, under its witness.
// Unlike Backtrace it reads the stack itself, and so gives what a core dump would.
func (p *Program) Frames(m *machine.Machine, s *machine.State) (frames []world.Frame) {
	m.Enter(s, func() {
		pc, moved := whereStopped(m, s)
		frames = p.framesFrom(m, pc, moved)
	})
	return frames
}

// whereStopped returns the instruction at which the real CPU would show a state, and how much higher its stack pointer would be.
func whereStopped(m *machine.Machine, s *machine.State) (pc, moved uint64) {
	const syscall, syscallSize, int3, word = 0x050f, 2, 0xcc, 8
	if s.End().Kind != machine.Killed {
		return s.PC(), 0
	}
	// A jump to an address that is not canonical faults before it is made.
	if from, high := s.Leaving(), int64(s.PC())>>47; from != nil && high != 0 && high != -1 {
		switch from.IR.Exit.Kind {
		case ir.ExitReturn:
			moved -= word
		case ir.ExitCall:
			moved += word
		}
		return from.IR.Last(), moved
	}
	if code, ok := m.Memory().LoadPlain(s.PC(), syscallSize); ok && code == syscall && s.Leaving() == nil {
		return s.PC() + syscallSize, 0 // the signal comes on the way out of the kernel
	}
	if code, ok := m.Memory().LoadPlain(s.PC(), 1); ok && code == int3 {
		return s.PC() + 1, 0
	}
	return s.PC(), 0
}

func (p *Program) framesFrom(m *machine.Machine, pc, stackMoved uint64) []world.Frame {
	view := witnessed{m}
	var regs unwind.Registers
	for i, r := range []ir.Reg{ir.RAX, ir.RDX, ir.RCX, ir.RBX, ir.RSI, ir.RDI, ir.RBP, ir.RSP, ir.R8, ir.R9, ir.R10, ir.R11, ir.R12, ir.R13, ir.R14, ir.R15} {
		if regs[i] = m.Witnessed(m.Reg(r)); r == ir.RSP {
			regs[i] += stackMoved
		}
	}
	regs[len(regs)-1] = pc
	var modules []unwind.Module
	for _, loaded := range p.host.Modules(m.Memory().Regions()) {
		if file, err := p.host.ELF(loaded.Path); err == nil {
			module := unwind.Module{Path: loaded.Path, File: file, Bias: loaded.Bias}
			if known := p.Module(loaded.Path); known != nil {
				module.Table = known.unwindTable()
			}
			modules = append(modules, module)
		}
	}
	frames, _ := unwind.Stack(regs, view, modules)
	frames[0].Overflows = unwind.Overflows(regs, view, func(addr uint64) bool { return m.Memory().Accessible(addr, 1, memory.Write) == 1 })
	return frames
}

// witnessed shows the running state as it is under its witness.
type witnessed struct{ m *machine.Machine }

func (w witnessed) ReadAt(data []byte, addr int64) (n int, err error) {
	for n < len(data) {
		v, ok := w.m.Memory().Load(uint64(addr)+uint64(n), uint64(min(len(data)-n, 8)))
		if !ok {
			return n, io.EOF
		}
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], w.m.Witnessed(v))
		n += copy(data[n:], word[:])
	}
	return n, nil
}

// DescribeFrame names a frame for a user: "cat+0x2a8e (main+0x1c)".
func (p *Program) DescribeFrame(f world.Frame) string {
	if f.Module == "" {
		return fmt.Sprintf("%#x", f.Address)
	}
	if m := p.Module(f.Module); m != nil {
		return m.describeFrame(f)
	}
	if file, err := p.host.ELF(f.Module); err == nil {
		return p.newModule(f.Module, 0, file).describeFrame(f)
	}
	return fmt.Sprintf("%s+%#x", path.Base(f.Module), f.Address)
}

// describeFrame names a return address after the function of its call, which may have ended there.
func (m *Module) describeFrame(f world.Frame) string {
	if f.Exact {
		return m.Describe(f.Address)
	}
	text := fmt.Sprintf("%s+%#x", m.Name, f.Address)
	call := m.Debug.Describe(f.Address - 1)
	if i := strings.LastIndex(call, "+0x"); i >= 0 {
		offset, _ := strconv.ParseUint(call[i+1:], 0, 64)
		return fmt.Sprintf("%s (%s+%#x)", text, call[:i], offset+1)
	}
	if call != "" {
		text += " (" + call + ")"
	}
	return text
}
