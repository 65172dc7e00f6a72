package linux

import (
	"path"
	"slices"
	"strings"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// InLibc implements machine.OS. A static glibc looks at the processor before it sets the thread pointer.
func (k *Kernel) InLibc(m *machine.Machine) bool {
	file, p := fileAt(m, m.PC()), &k.process
	switch file {
	case nil:
		return false
	case p.program.backing:
		isLoader := strings.HasPrefix(p.program.Soname, "ld-")
		return isLoader || p.interpreter == nil && m.Reg(ir.FSBase) == memory.Concrete(0) && p.program.hasGlibcStartup()
	}
	name, runtimes := path.Base(file.Path), []string{"libc.so", "libc-2.", "libm.so", "libm-2.", "libgcc_s", "libstdc++.so"}
	return k.isLoader(file) || slices.ContainsFunc(runtimes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

func (k *Kernel) isLoader(file *memory.File) bool {
	return k.process.interpreter != nil && file == k.process.interpreter.backing
}

func fileAt(m *machine.Machine, addr uint64) *memory.File {
	if region := m.Memory().RegionAt(addr); region != nil {
		return region.File
	}
	return nil
}

// isCalledByLibc reports whether a shared libc has called its own wrapper of the system call.
func (c *call) isCalledByLibc() bool {
	frame := c.m.CallStack()
	return frame != nil && c.InLibc(c.m) && fileAt(c.m, frame.Return) == fileAt(c.m, c.m.PC())
}

// isLoading reports whether the call is the loader's, on its way to the program.
func (c *call) isLoading() bool {
	return c.thread.id == c.process.id && c.isLoader(fileAt(c.m, c.m.PC())) && c.isLoader(fileAt(c.m, c.outermostCaller()))
}

func (c *call) outermostCaller() uint64 {
	outermost := c.m.PC()
	for frame := c.m.CallStack(); frame != nil; frame = frame.Caller {
		outermost = frame.Return
	}
	return outermost
}

func (img *image) hasGlibcStartup() bool {
	return img.ELF() != nil && img.ELF().Section(".note.ABI-tag") != nil
}
