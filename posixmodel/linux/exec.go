package linux

import (
	"debug/elf"
	"encoding/binary"
	"math/bits"
	"path"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/world"
)

// Where Linux puts things when addresses are not randomised.
const (
	lowestAddress = 0x10000
	pieBase       = 0x555555554aaa
	mmapTop       = 0x7ffff7fff000
	stackTop      = 0x7ffffffff000
	stackBottom   = stackTop - world.MaxStack
)

const readWrite = memory.Read | memory.Write

var le = binary.LittleEndian

func pageFloor(addr uint64) uint64 { return addr &^ (memory.PageSize - 1) }
func pageCeil(addr uint64) uint64  { return pageFloor(addr + memory.PageSize - 1) }

// A launch is what an address space was started with. It is immutable.
type launch struct {
	program, interpreter *image // the second is nil for a static program
	fileName             string
	argv, env            []memory.Bytes // without terminators
	// The stack has room for this many arguments, and bytes of them.
	mostArguments, argumentRoom int
}

// exec fills an empty address space, and jumps to the address that it returns.
func (k *Kernel) exec(m *machine.Machine, l *launch) (entry uint64) {
	k.process.launch = l
	mem, program, interpreter := m.Memory(), l.program, l.interpreter
	stack := memory.Region{Start: stackBottom, End: stackTop, Perm: readWrite, Name: "[stack]"}
	if program.ExecStack {
		stack.Perm |= memory.Execute
	}
	mem.Map(stack)

	bias := program.load(mem, interpreter != nil)
	entry, interpreterBias := bias+program.Entry, uint64(0)
	_, end := program.span()
	heap := bias + end
	if interpreter != nil {
		interpreterBias = interpreter.load(mem, false)
		entry = interpreterBias + interpreter.Entry
		if k.bindsEagerly() {
			program.bindEagerly(mem, bias+program.DynamicAddr)
		}
	} else if program.PIE {
		heap = pageCeil(pieBase)
	}
	vdso := mapVDSO(mem)
	k.process.heap.start, k.process.heap.end = heap, heap
	k.thread.name = threadName(path.Base(l.fileName))

	sp, random, ok := l.buildStack(mem, bias, interpreterBias, vdso)
	k.process.randomAddr = random
	if !ok {
		m.Abandon("the arguments and environment do not fit on the stack")
		return entry
	}
	k.process.auxiliaryAddr = sp + 8*uint64(1+len(l.argv)+1+len(l.env)+1)
	m.SetReg(ir.RSP, memory.Concrete(sp))
	m.Jump(entry)
	return entry
}

// bindsEagerly is false for other programs, of which nobody has checked that all symbols resolve.
func (k *Kernel) bindsEagerly() bool { return k.EagerBinding && k.process.program == k.host.program }

// span returns the pages that the segments lie in.
func (img *image) span() (start, end uint64) {
	start = img.Segments[0].Addr
	for _, s := range img.Segments {
		start, end = min(start, s.Addr), max(end, s.Addr+s.MemSize)
	}
	return pageFloor(start), pageCeil(end)
}

func (img *image) alignment() uint64 {
	align := uint64(memory.PageSize)
	for _, s := range img.Segments {
		if bits.OnesCount64(s.Align) == 1 && s.Align <= world.MaxAddresses {
			align = max(align, s.Align)
		}
	}
	return align
}

// load maps the segments and returns their bias.
func (img *image) load(mem *memory.MMU, hasInterpreter bool) (bias uint64) {
	switch start, end := img.span(); {
	case img.PIE && hasInterpreter:
		bias = pieBase&^(img.alignment()-1) - start
	case img.PIE:
		at, _ := findRoom(mem, end-start, img.alignment()) // the space is nearly empty
		bias = at - start
	}
	for _, s := range img.Segments {
		img.mapSegment(mem, s, bias)
	}
	return bias
}

func (img *image) mapSegment(mem *memory.MMU, s elffile.Segment, bias uint64) {
	var perm memory.Perm
	for i, flag := range [...]elf.ProgFlag{elf.PF_R, elf.PF_W, elf.PF_X} {
		if s.Flags&flag != 0 {
			perm |= 1 << i
		}
	}
	start, dataEnd, end := pageFloor(bias+s.Addr), bias+s.Addr+s.FileSize, pageCeil(bias+s.Addr+s.MemSize)
	if s.FileSize > 0 {
		mem.Map(memory.Region{Start: start, End: pageCeil(dataEnd), Perm: perm, File: img.backing, Offset: pageFloor(s.Offset)})
		start = pageCeil(dataEnd)
		if s.MemSize > s.FileSize {
			mem.Write(dataEnd, memory.Bytes{Data: make([]byte, start-dataEnd)}) // like Linux, only if writable
		}
	}
	if s.MemSize > s.FileSize && start < end {
		mem.Map(memory.Region{Start: start, End: end, Perm: perm | readWrite})
	}
}

// bindEagerly turns an entry that the loader has no use for into DT_BIND_NOW, in
// the dynamic section at addr. It does nothing if that is not writable.
func (img *image) bindEagerly(mem *memory.MMU, addr uint64) {
	const entrySize = 16
	entries, _ := img.Bytes(img.DynamicAddr, img.DynamicSize)
	spare := -1
	for at, ended := 0, false; !ended && at+entrySize <= len(entries); at += entrySize {
		tag, value := elf.DynTag(le.Uint64(entries[at:])), le.Uint64(entries[at+8:])
		switch ended = tag == elf.DT_NULL; {
		case tag == elf.DT_BIND_NOW, tag == elf.DT_FLAGS && value&uint64(elf.DF_BIND_NOW) != 0:
			return
		case tag == elf.DT_SYMENT:
			spare = at
		case ended && at+2*entrySize <= len(entries) && le.Uint64(entries[at+entrySize:]) == 0:
			spare = at
		}
	}
	if spare >= 0 {
		mem.Store(addr+uint64(spare), 8, memory.Concrete(uint64(elf.DT_BIND_NOW)))
	}
}
