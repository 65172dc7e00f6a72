package machine

import (
	"math"

	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/ir"
)

// A Level is a set of instructions that CPUID reports, by its number in the x86-64 ABI.
// The machine executes what it knows at any level.
type Level uint8

// The levels.
const (
	Baseline Level = iota
	Level3         // with AVX2, BMI and FMA
)

// Levels are what a guest is told of the processor. libc's plain routines make the best constraints, so it may be told less.
type Levels struct{ Libc, Program Level }

// SetLevels chooses the processor that a state sees. The state has not started.
func (s *State) SetLevels(levels Levels) { s.levels = levels }

// A Processor answers CPUID and XGETBV in place of the one of a state's level.
type Processor interface {
	Identify(leaf, subleaf uint32) (eax, ebx, ecx, edx uint32)
	// SavedComponents returns XCR0.
	SavedComponents() uint32
}

// SetProcessor makes every state that the machine runs see p, unless that is nil.
func (m *Machine) SetProcessor(p Processor) { m.processor = p }

const extendedLeaves = 0x8000_0000

// The leaves that have subleaves.
const (
	featureLeaf = 7
	xsaveLeaf   = 0xd
)

// An identity is what CPUID leaves in its four registers.
type identity struct{ eax, ebx, ecx, edx uint32 }

// baselineIdentity describes a plain x86-64 processor, so that libraries pick their
// SSE2 routines. It has a known vendor, or glibc would not look at its features.
func baselineIdentity(leaf uint32) identity {
	const (
		fpu, tsc, cx8, cmov, clflush = 1 << 0, 1 << 4, 1 << 8, 1 << 15, 1 << 19
		mmx, fxsr, sse, sse2         = 1 << 23, 1 << 24, 1 << 25, 1 << 26
		syscall, noExecute, longMode = 1 << 11, 1 << 20, 1 << 29
	)
	switch leaf {
	case 0:
		return identity{1, 0x68747541, 0x444d4163, 0x69746e65} // "AuthenticAMD"
	case 1:
		return identity{0xf61, 8 << 8, 0, fpu | tsc | cx8 | cmov | clflush | mmx | fxsr | sse | sse2}
	case extendedLeaves:
		return identity{eax: extendedLeaves + 6}
	case extendedLeaves + 1:
		return identity{eax: 0xf61, edx: syscall | noExecute | longMode}
	case extendedLeaves + 5: // 32 KiB first-level caches
		return identity{ecx: 0x20080140, edx: 0x20080140}
	case extendedLeaves + 6: // 512 KiB second and 32 MiB third level
		return identity{ecx: 0x02006140, edx: 0x01008140}
	}
	return identity{}
}

// level3Identity adds the features of x86-64-v3, and no others.
func level3Identity(leaf, subleaf uint32) identity {
	const (
		sse3, ssse3, fma, cx16, sse41, sse42     = 1 << 0, 1 << 9, 1 << 12, 1 << 13, 1 << 19, 1 << 20
		movbe, popcnt, xsave, osxsave, avx, f16c = 1 << 22, 1 << 23, 1 << 26, 1 << 27, 1 << 28, 1 << 29
		bmi1, avx2, bmi2                         = 1 << 3, 1 << 5, 1 << 8
		lahf, lzcnt                              = 1 << 0, 1 << 5
	)
	id := baselineIdentity(leaf)
	switch {
	case leaf == 0:
		id.eax = xsaveLeaf
	case leaf == 1:
		id.ecx = sse3 | ssse3 | fma | cx16 | sse41 | sse42 | movbe | popcnt | xsave | osxsave | avx | f16c
	case leaf == featureLeaf && subleaf == 0:
		id.ebx = bmi1 | avx2 | bmi2
	case leaf == xsaveLeaf:
		return xsaveLayout(subleaf)
	case leaf == extendedLeaves+1:
		id.ecx = lahf | lzcnt
	}
	return id
}

// xsaveLayout describes an area in which the upper halves of the ymm registers follow the header.
func xsaveLayout(subleaf uint32) identity {
	const xsaveopt, xsavec = 1 << 0, 1 << 1
	const upperOffset, upperSize = 576, 256
	switch subleaf {
	case 0:
		return identity{eax: Level3.savedComponents(), ebx: upperOffset + upperSize, ecx: upperOffset + upperSize}
	case 1:
		return identity{eax: xsaveopt | xsavec, ebx: upperOffset + upperSize}
	case 2:
		return identity{eax: upperSize, ebx: upperOffset}
	}
	return identity{}
}

// savedComponents returns XCR0.
func (level Level) savedComponents() uint32 {
	const x87, sse, avx = 1, 2, 4
	if level == Level3 {
		return x87 | sse | avx
	}
	return x87 | sse
}

func (m *Machine) cpuid(level Level) identity {
	leaf, subleaf := uint32(m.Pin(m.Reg(ir.RAX), "symbolic CPUID leaf")), uint32(0)
	if m.processor != nil {
		eax, ebx, ecx, edx := m.processor.Identify(leaf, uint32(m.Pin(m.Reg(ir.RCX), "symbolic CPUID leaf")))
		return identity{eax, ebx, ecx, edx}
	}
	if level == Baseline {
		return baselineIdentity(leaf)
	}
	if leaf == featureLeaf || leaf == xsaveLeaf {
		subleaf = uint32(m.Pin(m.Reg(ir.RCX), "symbolic CPUID leaf"))
	}
	return level3Identity(leaf, subleaf)
}

// askProcessor performs an exit that reads the processor's identity or clock.
func (m *Machine) askProcessor(kind ir.ExitKind) {
	level, isLibc := m.state.levels.Program, m.state.os.InLibc(m)
	if isLibc {
		level = m.state.levels.Libc
	}
	varies := !isLibc && m.VariesAmbient()
	set := func(r ir.Reg, source Source, value uint32) {
		if varies {
			m.SetReg(r, m.vary(source, uint64(value), 0, math.MaxUint32))
		} else {
			m.SetReg(r, memory.Concrete(uint64(value)))
		}
	}
	switch kind {
	case ir.ExitCPUID:
		id := m.cpuid(level)
		set(ir.RAX, CPUFeatures, id.eax)
		set(ir.RBX, CPUFeatures, id.ebx)
		set(ir.RCX, CPUFeatures, id.ecx)
		set(ir.RDX, CPUFeatures, id.edx)
	case ir.ExitXGetBV:
		components := level.savedComponents()
		if m.processor != nil {
			components = m.processor.SavedComponents()
		}
		set(ir.RAX, CPUFeatures, components)
		m.SetReg(ir.RDX, memory.Concrete(0))
	case ir.ExitTimestamp:
		set(ir.RAX, cycleCounter, uint32(m.state.instructions))
		set(ir.RDX, cycleCounter, uint32(m.state.instructions>>32))
	}
}
