package guest

import (
	"math"

	"github.com/binexec/binexec/binexec/machine"
)

// cpuid asks the host's processor.
func cpuid(leaf, subleaf uint32) (eax, ebx, ecx, edx uint32)

// A hostProcessor describes itself as the host's does. Code that is told of AVX-512 may
// go on to use it, which ends the model's run, so the first few who ask are not told.
type hostProcessor struct{ untold int }

// hostProcessors tell nobody, all but libc, which asks first, and everybody.
func hostProcessors() []machine.Processor {
	return []machine.Processor{&hostProcessor{math.MaxInt}, &hostProcessor{1}, &hostProcessor{0}}
}

// Identify implements machine.Processor. It hides transactional memory, which libc would use.
func (*hostProcessor) Identify(leaf, subleaf uint32) (eax, ebx, ecx, edx uint32) {
	const featureLeaf, rtm = 7, 1 << 11
	if eax, ebx, ecx, edx = cpuid(leaf, subleaf); leaf == featureLeaf && subleaf == 0 {
		ebx &^= rtm
	}
	return eax, ebx, ecx, edx
}

// SavedComponents implements machine.Processor. Linux enables those that the processor has.
func (p *hostProcessor) SavedComponents() uint32 {
	const xsaveLeaf, upToAVX = 0xd, 7
	components, _, _, _ := cpuid(xsaveLeaf, 0)
	if p.untold > 0 {
		p.untold--
		components &= upToAVX
	}
	return components
}
