package lift

import (
	"slices"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

const (
	directionBit = 10
	reservedFlag = 1 << 1 // always set
	interruptsOn = 1 << 9

	systemFlags   = 1<<14 | 1<<21 // NT and ID, which a program may set to no effect
	checkingFlags = 1<<8 | 1<<18  // TF and AC

	lowByteFlags = allFlags &^ overflow
)

func (t *table) addSystem() {
	// There is no shadow stack, so rdssp does nothing.
	t.plain(func(*lifter) {}, x86asm.NOP, x86asm.PAUSE, x86asm.FWAIT, x86.ENDBR64, x86.ENDBR32, x86.RDSSP,
		x86asm.LFENCE, x86asm.SFENCE, x86asm.MFENCE, x86.SERIALIZE, x86.PREFETCH, x86asm.PREFETCHW,
		x86asm.PREFETCHNTA, x86asm.PREFETCHT0, x86asm.PREFETCHT1, x86asm.PREFETCHT2)
	t.plain(func(l *lifter) { l.Load(8, l.address(0)) }, x86asm.CLFLUSH, x86.CLFLUSHOPT, x86.CLWB)
	t.addFlagControl()
	t.addExits()
	t.addSavedState()
	t.flagged((*lifter).rdrand, x86asm.RDRAND, x86.RDSEED)
	t.plain(func(l *lifter) { l.write(0, l.processorNumber()) }, x86.RDPID)
	t.plain(func(l *lifter) { l.writeBase(ir.FSBase) }, x86asm.WRFSBASE)
	t.plain(func(l *lifter) { l.writeBase(ir.GSBase) }, x86asm.WRGSBASE)
	for op, slot := range map[x86asm.Op]ir.Reg{x86asm.RDFSBASE: ir.FSBase, x86asm.RDGSBASE: ir.GSBase} {
		t.plain(func(l *lifter) { l.write(0, l.Low(l.Get(slot), l.width(0))) }, op)
	}
}

func (t *table) addFlagControl() {
	t.add(meaning{lift: func(l *lifter) { l.setOnly(carry, l.Const(1, 0)) }, writes: carry}, x86asm.CLC)
	t.add(meaning{lift: func(l *lifter) { l.setOnly(carry, l.Const(1, 1)) }, writes: carry}, x86asm.STC)
	t.add(meaning{lift: func(l *lifter) { l.setOnly(carry, l.Not(l.flag(carry))) }, reads: carry, writes: carry}, x86asm.CMC)
	t.plain(func(l *lifter) { l.Put(ir.Direction, l.Const(1, 0)) }, x86asm.CLD)
	t.plain(func(l *lifter) { l.Put(ir.Direction, l.Const(1, 1)) }, x86asm.STD)
	t.add(meaning{lift: (*lifter).lahf, reads: lowByteFlags}, x86asm.LAHF)
	t.add(meaning{lift: (*lifter).sahf, writes: lowByteFlags}, x86asm.SAHF)
	t.add(meaning{lift: (*lifter).pushf, reads: allFlags}, x86asm.PUSHF, x86asm.PUSHFQ)
	t.flagged((*lifter).popf, x86asm.POPF, x86asm.POPFQ)
}

func (t *table) addExits() {
	resume := func(kind ir.ExitKind) meaning {
		return meaning{lift: func(l *lifter) { l.exit = ir.Exit{Kind: kind} }, flow: flowResume}
	}
	t.add(meaning{lift: (*lifter).syscall, flow: flowResume}, x86asm.SYSCALL)
	t.add(resume(ir.ExitCPUID), x86asm.CPUID)
	t.add(resume(ir.ExitXGetBV), x86asm.XGETBV)
	t.add(resume(ir.ExitTimestamp), x86asm.RDTSC)
	t.add(meaning{flow: flowResume, lift: func(l *lifter) {
		l.Put(ir.RCX, l.processorNumber())
		l.exit = ir.Exit{Kind: ir.ExitTimestamp}
	}}, x86asm.RDTSCP)

	raise := func(fault ir.Fault) meaning {
		return meaning{lift: func(l *lifter) { l.exit = ir.Exit{Kind: ir.ExitFault, Fault: fault} }, flow: flowUnknown}
	}
	t.add(raise(ir.FaultOpcode), x86asm.UD0, x86asm.UD1, x86asm.UD2)
	// Shadow stacks are off, and the monitor is the kernel's.
	t.add(raise(ir.FaultOpcode), x86.INCSSP, x86.RSTORSSP, x86.SAVEPREVSSP, x86asm.MONITOR, x86asm.MWAIT)
	t.add(meaning{lift: (*lifter).protectionKeys, flow: flowUnknown}, x86.RDPKRU, x86.WRPKRU)
	t.add(raise(ir.FaultBreakpoint), x86asm.ICEBP)
	t.add(raise(ir.FaultProtection), x86asm.HLT, x86asm.CLI, x86asm.STI, x86asm.IN, x86asm.OUT,
		x86asm.INSB, x86asm.INSW, x86asm.INSD, x86asm.OUTSB, x86asm.OUTSW, x86asm.OUTSD,
		x86asm.CLTS, x86asm.INVD, x86asm.WBINVD, x86asm.RDMSR, x86asm.WRMSR, x86asm.SWAPGS)
	isNotSystemCall := func(inst *x86.Inst) bool { return uint8(inst.Args[0].(x86asm.Imm)) != 0x80 }
	t.add(meaning{lift: (*lifter).interrupt, flow: flowUnknown, accepts: isNotSystemCall}, x86asm.INT)
}

// syscall leaves the usual flags in r11, whatever they were. That matters only to code that looks.
func (l *lifter) syscall() {
	l.mayGoOtherwiseIf(l.Const(1, bv.Bool(l.segment.soonReadsR11(l.next()))), ir.UndefinedResult)
	l.exit = ir.Exit{Kind: ir.ExitSyscall}
}

func (s segment) soonReadsR11(addr uint64) bool {
	isR11 := func(arg x86asm.Arg) bool {
		reg, ok := arg.(x86asm.Reg)
		return ok && isGeneral(reg) && registerOf(reg).slot == ir.R11
	}
	for range lookahead {
		inst, err := x86.Decode(s.from(addr))
		if err != nil || slices.Contains([]x86asm.Op{x86asm.RET, x86asm.JMP, x86asm.CALL, x86asm.HLT, x86asm.INT, x86asm.UD2}, inst.Op) {
			break
		}
		if isR11(inst.Args[0]) {
			return slices.Contains([]x86asm.Op{x86asm.PUSH, x86asm.TEST, x86asm.CMP, x86asm.BT, x86asm.AND, x86asm.SHR}, inst.Op)
		}
		if isR11(inst.Args[1]) {
			return true
		}
		addr += uint64(inst.Len)
	}
	return false
}

// protectionKeys faults, as on a processor that has none.
func (l *lifter) protectionKeys() {
	l.mayGoOtherwiseIf(l.Const(1, 1), ir.OptionalFeature)
	l.exit = ir.Exit{Kind: ir.ExitFault, Fault: ir.FaultOpcode}
}

func (l *lifter) interrupt() {
	l.exit = ir.Exit{Kind: ir.ExitFault, Fault: ir.FaultProtection}
	if l.immediate() == 3 {
		l.exit.Fault = ir.FaultBreakpoint
	}
}

func (l *lifter) lahf() {
	flags := l.Or(l.packFlags(l.currentFlags(), lowByteFlags), l.Const(64, reservedFlag))
	l.set(registerOf(x86asm.AH), l.Low(flags, 8))
}

func (l *lifter) sahf() {
	ah := l.get(registerOf(x86asm.AH))
	l.setEachFlag(func(f flagSet) ir.Value { return l.Bit(ah, f.position()) })
}

func (l *lifter) pushf() {
	flags := l.Or(l.packFlags(l.currentFlags(), allFlags), l.Shl(l.Get(ir.Direction), l.Const(64, directionBit)))
	l.push(l.Low(l.Or(l.Or(flags, l.Get(ir.SystemFlags)), l.Const(64, reservedFlag|interruptsOn)), l.stackWidth()))
}

func (l *lifter) popf() {
	flags := l.ZExt(l.pop(l.stackWidth()), 64)
	l.Trap(l.hasAny(flags, checkingFlags), ir.FaultUnmodelled)
	l.Put(ir.SystemFlags, l.Insert(l.Get(ir.SystemFlags), 0, l.Low(l.And(flags, l.Const(64, systemFlags)), l.stackWidth())))
	l.Put(ir.Direction, l.Bit(flags, directionBit))
	l.setFlags(flagState{kind: flagsExplicit, a: l.And(flags, l.Const(64, uint64(allFlags)))})
}

func (l *lifter) writeBase(slot ir.Reg) {
	const addressBits = 48
	base := l.ZExt(l.read(0), 64)
	l.trapUnlessZero(l.Xor(base, l.SExt(l.Low(base, addressBits), 64)))
	l.Put(slot, base)
}

func (l *lifter) processorNumber() ir.Value {
	const numberAndNode = 1<<22 - 1
	return l.Unspecified(ir.ProcessorNumber, l.Const(64, numberAndNode))
}

// rdrand gives the next number of the SplitMix64 sequence, so that runs repeat.
func (l *lifter) rdrand() {
	change := l.Unspecified(ir.RandomNumber, l.Const(64, ^uint64(0)))
	x := l.Add(l.Get(ir.Entropy), l.Const(64, 0x9e3779b97f4a7c15))
	l.Put(ir.Entropy, x)
	stir := func(shift, factor uint64) { x = l.Mul(l.Xor(x, l.LShr(x, l.Const(64, shift))), l.Const(64, factor)) }
	stir(30, 0xbf58476d1ce4e5b9)
	stir(27, 0x94d049bb133111eb)
	stir(31, 1)
	l.write(0, l.Low(l.Xor(x, change), l.width(0)))
	l.setOnly(carry, l.Const(1, 1))
}

func isSegment(reg x86asm.Reg) bool { return reg >= x86asm.ES && reg <= x86asm.GS }

// selector returns what Linux keeps in a segment register.
func selector(segment x86asm.Reg) uint64 {
	switch segment {
	case x86asm.CS:
		return 0x33
	case x86asm.SS:
		return 0x2b
	}
	return 0
}
