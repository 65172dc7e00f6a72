package machine

import (
	"github.com/binexec/binexec/internal/ir"
	"github.com/binexec/binexec/internal/memory"
)

// A Level is a set of instructions that CPUID reports, by its number in the x86-64 ABI.
// The machine executes what it knows at any level.
type Level uint8

// The levels.
const (
	Baseline Level = iota
	Level3         // with AVX2, BMI and FMA
)

// SetLevel chooses the processor that a state sees. The state has not started.
func (s *State) SetLevel(level Level) { s.level = level }

const extendedLeaves = 0x8000_0000

// cpuid describes a baseline x86-64 processor, so that libraries pick their
// SSE2 routines. It has a known vendor, or glibc would not look at its features.
func cpuid(leaf uint32) (eax, ebx, ecx, edx uint32) {
	const (
		fpu, tsc, cx8, cmov, clflush = 1 << 0, 1 << 4, 1 << 8, 1 << 15, 1 << 19
		mmx, fxsr, sse, sse2         = 1 << 23, 1 << 24, 1 << 25, 1 << 26
		syscall, noExecute, longMode = 1 << 11, 1 << 20, 1 << 29
	)
	switch leaf {
	case 0:
		return 1, 0x68747541, 0x444d4163, 0x69746e65 // "AuthenticAMD"
	case 1:
		return 0xf61, 8 << 8, 0, fpu | tsc | cx8 | cmov | clflush | mmx | fxsr | sse | sse2
	case extendedLeaves:
		return extendedLeaves + 6, 0, 0, 0
	case extendedLeaves + 1:
		return 0xf61, 0, 0, syscall | noExecute | longMode
	case extendedLeaves + 5: // 32 KiB first-level caches
		return 0, 0, 0x20080140, 0x20080140
	case extendedLeaves + 6: // 512 KiB second and 32 MiB third level
		return 0, 0, 0x02006140, 0x01008140
	}
	return 0, 0, 0, 0
}

// askProcessor performs an exit that reads the processor's identity or clock.
func (m *Machine) askProcessor(kind ir.ExitKind) {
	set := func(r ir.Reg, value uint32) { m.SetReg(r, memory.Concrete(uint64(value))) }
	switch kind {
	case ir.ExitCPUID:
		eax, ebx, ecx, edx := cpuid(uint32(m.Pin(m.Reg(ir.RAX), "symbolic CPUID leaf")))
		set(ir.RAX, eax)
		set(ir.RBX, ebx)
		set(ir.RCX, ecx)
		set(ir.RDX, edx)
	case ir.ExitXGetBV:
		const x87AndSSE = 3
		set(ir.RAX, x87AndSSE)
		set(ir.RDX, 0)
	case ir.ExitTimestamp:
		set(ir.RAX, uint32(m.state.instructions))
		set(ir.RDX, uint32(m.state.instructions>>32))
	}
}
