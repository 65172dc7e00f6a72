package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/internal/bv"
	"github.com/binexec/binexec/internal/ir"
	"github.com/binexec/binexec/internal/x86"
)

const (
	directionBit = 10
	reservedFlag = 1 << 1 // always set
	interruptsOn = 1 << 9

	lowByteFlags = allFlags &^ overflow
)

func (t *table) addSystem() {
	// There is no shadow stack, so rdssp does nothing.
	t.plain(func(*lifter) {}, x86asm.NOP, x86asm.PAUSE, x86asm.FWAIT, x86.ENDBR64, x86.ENDBR32, x86.RDSSP,
		x86asm.LFENCE, x86asm.SFENCE, x86asm.MFENCE, x86.PREFETCH, x86asm.PREFETCHW,
		x86asm.PREFETCHNTA, x86asm.PREFETCHT0, x86asm.PREFETCHT1, x86asm.PREFETCHT2)
	t.plain(func(l *lifter) { l.Load(8, l.address(0)) }, x86asm.CLFLUSH, x86.CLFLUSHOPT, x86.CLWB)
	t.addFlagControl()
	t.addExits()
	t.addSavedState()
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
	t.add(resume(ir.ExitSyscall), x86asm.SYSCALL)
	t.add(resume(ir.ExitCPUID), x86asm.CPUID)
	t.add(resume(ir.ExitXGetBV), x86asm.XGETBV)
	t.add(resume(ir.ExitTimestamp), x86asm.RDTSC)
	t.add(meaning{flow: flowResume, lift: func(l *lifter) {
		l.Put(ir.RCX, l.Const(64, 0)) // the number of the processor
		l.exit = ir.Exit{Kind: ir.ExitTimestamp}
	}}, x86asm.RDTSCP)

	raise := func(fault ir.Fault) meaning {
		return meaning{lift: func(l *lifter) { l.exit = ir.Exit{Kind: ir.ExitFault, Fault: fault} }, flow: flowUnknown}
	}
	t.add(raise(ir.FaultOpcode), x86asm.UD0, x86asm.UD1, x86asm.UD2)
	t.add(raise(ir.FaultBreakpoint), x86asm.ICEBP)
	t.add(raise(ir.FaultProtection), x86asm.HLT, x86asm.CLI, x86asm.STI, x86asm.IN, x86asm.OUT,
		x86asm.INSB, x86asm.INSW, x86asm.INSD, x86asm.OUTSB, x86asm.OUTSW, x86asm.OUTSD,
		x86asm.CLTS, x86asm.INVD, x86asm.WBINVD, x86asm.RDMSR, x86asm.WRMSR, x86asm.SWAPGS)
	isNotSystemCall := func(inst *x86.Inst) bool { return uint8(inst.Args[0].(x86asm.Imm)) != 0x80 }
	t.add(meaning{lift: (*lifter).interrupt, flow: flowUnknown, accepts: isNotSystemCall}, x86asm.INT)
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
	l.push(l.Low(l.Or(flags, l.Const(64, reservedFlag|interruptsOn)), l.stackWidth()))
}

func (l *lifter) popf() {
	flags := l.ZExt(l.pop(l.stackWidth()), 64)
	l.Put(ir.Direction, l.Bit(flags, directionBit))
	l.setFlags(flagState{kind: flagsExplicit, a: l.And(flags, l.Const(64, uint64(allFlags)))})
}

// The control registers of the floating-point units, and the area that fxsave fills, in 64-bit words.
const (
	mxcsrBits          = 0xffff
	x87ControlBits     = 0x1f3f
	x87ControlReserved = 0x0040 // reads as set
	x87TopPosition     = 11

	savedControl = 0 // the x87 control, status and tag words
	savedMXCSR   = 3
	savedX87     = 4
	savedXMM     = savedX87 + 2*8
	savedWords   = savedXMM + 2*16
)

func (t *table) addSavedState() {
	t.plain(func(l *lifter) { l.Store(l.address(0), l.Low(l.Get(ir.MXCSR), 32)) }, x86asm.STMXCSR)
	t.plain(func(l *lifter) { l.setMXCSR(l.Load(32, l.address(0))) }, x86asm.LDMXCSR)
	t.plain(func(l *lifter) { l.Store(l.address(0), l.Low(l.Get(ir.X87Control), 16)) }, x86asm.FNSTCW)
	t.plain(func(l *lifter) { l.setX87Control(l.Load(16, l.address(0))) }, x86asm.FLDCW)
	t.plain((*lifter).fxsave, x86asm.FXSAVE, x86asm.FXSAVE64)
	t.plain((*lifter).fxrstor, x86asm.FXRSTOR, x86asm.FXRSTOR64)
}

func (l *lifter) setMXCSR(v ir.Value) {
	l.trapUnlessZero(l.And(v, l.Const(32, ^uint64(mxcsrBits))))
	l.Put(ir.MXCSR, v)
}

func (l *lifter) setX87Control(v ir.Value) {
	l.Put(ir.X87Control, l.Or(l.And(v, l.Const(16, x87ControlBits)), l.Const(16, x87ControlReserved)))
}

// x87Top returns the physical number of st(0). Saved tags are in physical order.
func (l *lifter) x87Top() ir.Value {
	return l.ZExt(l.Extract(l.Get(ir.X87Status), x87TopPosition, 3), 8)
}

func (l *lifter) fxsave() {
	area := l.zeros(savedWords) // the last x87 opcode and addresses are not kept
	tags := l.Binary(bv.RotL, l.Low(l.Get(ir.X87Tags), 8), l.x87Top())
	words := l.Concat(l.Low(l.Get(ir.X87Status), 16), l.Low(l.Get(ir.X87Control), 16))
	area[savedControl] = l.ZExt(l.Concat(tags, words), 64)
	area[savedMXCSR] = l.Concat(l.Const(32, mxcsrBits), l.Low(l.Get(ir.MXCSR), 32))
	for i := range 8 {
		area[savedX87+2*i], area[savedX87+2*i+1] = l.Get(ir.X87Significand(i)), l.Get(ir.X87Exponent(i))
	}
	for i := range savedWords - savedXMM {
		area[savedXMM+i] = l.Get(ir.Vector(i/2, i%2))
	}
	l.requireAligned(l.address(0), 16)
	l.storeVector(l.address(0), area)
}

func (l *lifter) fxrstor() {
	l.requireAligned(l.address(0), 16)
	area := l.loadVector(l.address(0), savedWords)
	l.setMXCSR(l.Low(area[savedMXCSR], 32))
	l.setX87Control(l.Low(area[savedControl], 16))
	l.Put(ir.X87Status, l.Extract(area[savedControl], 16, 16))
	l.Put(ir.X87Tags, l.Binary(bv.RotL, l.Extract(area[savedControl], 32, 8), l.Neg(l.x87Top())))
	for i := range 8 {
		l.Put(ir.X87Significand(i), area[savedX87+2*i])
		l.Put(ir.X87Exponent(i), l.Low(area[savedX87+2*i+1], 16))
	}
	for i, word := range area[savedXMM:] {
		l.Put(ir.Vector(i/2, i%2), word)
	}
}
