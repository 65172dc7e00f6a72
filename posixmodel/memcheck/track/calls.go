package track

import (
	"slices"

	"golang.org/x/sys/unix"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/ir"
)

// Trust has nothing reported until the function at whose entry a hook runs has returned.
func (t *Tracker) Trust() {
	f := t.frames.top()
	f.pc, f.isQuiet = t.next, f.isKnown
}

// IsTrusted reports whether such a function is running.
func (t *Tracker) IsTrusted() bool { return t.frames.top().isQuiet }

// A passing is a stay in the allocator or in the loader's binding of a function. Nothing that those write is read by other
// code, so they run on the fast path. The stay ends once the stack pointer has risen from where it was.
type passing struct {
	from, until uint64
	isCall      bool
}

// EnterAllocator is told, at its entry, of the size that it is asked for.
func (t *Tracker) EnterAllocator(size uint64) {
	t.reaches.noteSize(t.site(), size)
	sp := t.frames.top().sp
	t.passed = passing{sp, sp + wordSize, true}
}

// endPassing reports whether the stay is over, or another thread has its turn.
func (t *Tracker) endPassing(pc, sp uint64) bool {
	const deepest = 1 << 16
	if sp < t.passed.until && t.passed.from < sp+deepest {
		return false
	}
	clobbered := []ir.Reg{ir.R10, ir.R11, ir.FlagA, ir.FlagB, ir.FlagC}
	if t.passed.isCall {
		clobbered = append(clobbered, ir.RAX, ir.RCX, ir.RDX, ir.RSI, ir.RDI, ir.R8, ir.R9)
		clear(t.registers[ir.FirstWide:])
	}
	for _, r := range clobbered {
		t.registers[r] = tag{}
	}
	if sp == t.passed.until {
		t.frames.unwind(sp)
		t.next, t.frames.top().sp = pc, sp
	}
	t.passed = passing{}
	return true
}

// Operand judges a range that a function is defined to touch, through one of its first two arguments, at its entry.
// If the function's result depends on the bytes, they are inspected.
func (t *Tracker) Operand(addr, size uint64, writes, isInspected bool) {
	first, second := t.argument(0), t.argument(1)
	register := ir.RDI
	if !writes && second <= addr && (first > addr || first <= second) && !isSmall(second) {
		register = ir.RSI
	}
	t.frames.top().pc = t.next
	if from := t.registers[register].origin; from >= firstObject && size > 0 {
		t.check(from, addr, size, writes)
	}
	if isInspected && t.shadow.hasUndefined(addr, size) {
		t.reporter.Undefined(t.machine, t.place(), "the result of a string function")
	}
}

func (t *Tracker) argument(i int) uint64 { return t.machine.Reg(machine.ArgumentRegister(i)).Bits }

// callOut comes before an instruction whose results are the kernel's or the processor's.
func (t *Tracker) callOut(kind ir.ExitKind) {
	results := []ir.Reg{ir.RAX, ir.RDX}
	switch kind {
	case ir.ExitSyscall:
		results = []ir.Reg{ir.RAX, ir.RCX, ir.R11}
		t.syscall()
	case ir.ExitCPUID:
		results = []ir.Reg{ir.RAX, ir.RBX, ir.RCX, ir.RDX}
	}
	for _, r := range results {
		t.registers[r] = tag{}
	}
}

// syscall looks only at what is sure to be used whole: a status, a descriptor, and what is written.
func (t *Tracker) syscall() {
	const mostVectors = 1024
	number, isUndefined := t.machine.Reg(ir.RAX).Bits, false
	switch addr, size := t.argument(1), t.argument(2); number {
	case unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_SENDTO:
		isUndefined = t.shadow.hasUndefined(addr, size)
	case unix.SYS_READ, unix.SYS_PREAD64, unix.SYS_RECVFROM, unix.SYS_READLINK, unix.SYS_GETDENTS64:
		t.filling = buffer{t.registers[ir.RSI].origin, addr, size}
	case unix.SYS_WRITEV:
		for i := range min(size, mostVectors) {
			start, _ := t.machine.Memory().LoadPlain(addr+2*wordSize*i, wordSize)
			length, _ := t.machine.Memory().LoadPlain(addr+2*wordSize*i+wordSize, wordSize)
			isUndefined = isUndefined || t.shadow.hasUndefined(start, length)
		}
	case unix.SYS_EXIT_GROUP:
		isUndefined = uint8(t.registers[ir.RDI].undefined) != 0
	case unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MADVISE:
		t.shadow.define(t.argument(0), t.argument(1))
	case unix.SYS_MMAP:
		if t.machine.Reg(ir.R10).Bits&unix.MAP_FIXED != 0 {
			t.shadow.define(t.argument(0), t.argument(1))
		}
	}
	if slices.Contains([]uint64{unix.SYS_READ, unix.SYS_WRITE, unix.SYS_PREAD64, unix.SYS_PWRITE64}, number) && !t.IsTrusted() {
		isUndefined = isUndefined || uint32(t.registers[ir.RDI].undefined|t.registers[ir.RDX].undefined) != 0
	}
	if isUndefined {
		t.reporter.Undefined(t.machine, t.place(), "a system call")
	}
}

// A buffer is what a system call has been given to fill.
type buffer struct {
	origin     origin
	addr, size uint64
}

// Wrote implements machine.Tracker. It may be told of another process, once this one has blocked.
func (t *Tracker) Wrote(addr, size uint64) {
	t.shadow.define(addr, size)
	if b := t.filling; b.origin >= firstObject && addr == b.addr && 0 < size && size <= b.size && t.machine.PC() == t.frames.top().pc {
		t.check(b.origin, addr, size, true)
	}
}
