package lift

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

// An unmasked exception of the x87 only sets its flag. The next instruction that waits raises the fault.

const (
	x87StackFault = 0x0040
	x87Pending    = 0x8080 // the summary and busy bits, which follow from the flags and their masks
	x87C1         = 0x0200
	// x87UnknownC1 is in the slot only. C1 tells which way a result was rounded, but is kept only as comparisons, fxam and remainders set it.
	x87UnknownC1 = 0x0080
)

// addX87Exceptions wraps the instructions that wait.
func (t *table) addX87Exceptions() {
	for op, m := range t {
		name := x86.Mnemonic(x86asm.Op(op))
		goesAhead := strings.HasPrefix(name, "fn") && name != "fnop" || strings.HasPrefix(name, "fxsave") || strings.HasPrefix(name, "fxrstor")
		if m != nil && (strings.HasPrefix(name, "f") || name == "emms") && !goesAhead {
			waiting := *m
			waiting.lift = func(l *lifter) { l.waitAndRun(m.lift) }
			t[op] = &waiting
		}
	}
}

func (l *lifter) x87Unmasked() ir.Value {
	control := l.modeBits(ir.X87Mode, ir.X87Control, l.opts.FloatMode.X87Control())
	return l.ZExt(l.Not(l.Low(control, exceptionBits)), 8)
}

// waitAndRun lifts an instruction, which leaves the stack as it was if an unmasked exception stops it.
func (l *lifter) waitAndRun(lift func(*lifter)) {
	unmasked := l.x87Unmasked()
	l.raise(l.Const(8, 0))
	if op := l.inst.Op; op != x86asm.FWAIT && op != x86asm.FNOP && op != x86asm.FLDCW {
		l.Put(ir.X87Status, l.Or(l.Get(ir.X87Status), l.Const(64, x87UnknownC1)))
	}
	if l.isNever(unmasked) {
		lift(l)
		l.hasRaised = false
		l.accrue(ir.X87Raised, l.raised)
		return
	}
	l.Trap(l.Not(l.IsZero(l.And(l.ZExt(l.exceptionFlags(ir.X87Raised), 8), unmasked))), ir.FaultX87)
	var before [x87Registers]extended
	for i := range before {
		before[i] = l.rawST(i)
	}
	tags, status := l.x87Tags(), l.x87Status()
	lift(l)
	raised, stops := l.x87Outcome()
	for i, old := range before {
		l.setRawST(i, l.selectExtended(stops, old, l.rawST(i)))
	}
	l.Put(ir.X87Tags, l.Select(stops, tags, l.x87Tags()))
	status = l.Or(status, l.And(l.x87Status(), l.Const(16, x87StackFault)))
	if op := l.inst.Op; op != x86asm.FPREM && op != x86asm.FPREM1 { // a comparison sets its codes all the same
		status = l.Insert(l.x87Status(), x87TopPosition, l.Extract(status, x87TopPosition, 3))
	} else {
		status = l.Insert(status, 9, l.Const(2, 0)) // C1 and C2
	}
	l.Put(ir.X87Status, l.Select(stops, status, l.x87Status()))
	l.hasRaised = false
	l.accrue(ir.X87Raised, raised)
}

// x87Outcome returns the flags that the instruction sets, and whether it is stopped.
func (l *lifter) x87Outcome() (raised, stops ir.Value) {
	unmasked := l.x87Unmasked()
	raised, stops = l.operandExceptionsFirst(l.withUnmaskedRange(l.raised, unmasked), unmasked)
	switch l.inst.Op {
	case x86asm.FLD: // it loads a denormal all the same
		stops = l.hasAny(l.And(raised, unmasked), fp.Invalid)
	case x86asm.FST, x86asm.FSTP:
		isOutOfRange := l.hasAny(l.And(raised, unmasked), fp.Overflow|fp.Underflow)
		raised, stops = l.And(raised, l.Not(l.exceptionsIf(isOutOfRange, fp.Inexact))), l.Or(stops, isOutOfRange)
	}
	return raised, stops
}

// varyIfRescaled allows for an unmasked overflow or underflow, which brings a result back into range for the handler.
func (l *lifter) varyIfRescaled(result extended) extended {
	unmasked := l.x87Unmasked()
	isRescaled := l.hasAny(l.And(l.withUnmaskedRange(l.raised, unmasked), unmasked), fp.Overflow|fp.Underflow)
	l.raised = l.varyIf(isRescaled, ir.ExceptionDetail, l.raised, fp.Rounded|fp.Inexact)
	return l.varyExtendedIf(isRescaled, ir.ExceptionDetail, result)
}

// storeUnlessStopped stores values one after another, once the instruction has raised all its exceptions.
func (l *lifter) storeUnlessStopped(values ...ir.Value) {
	addr := func(i int) ir.Value { return l.Offset(l.address(0), int64(8*i)) }
	if _, stops := l.x87Outcome(); !l.isNever(stops) {
		for i, v := range values {
			values[i] = l.Select(stops, l.Load(l.Width(v), addr(i)), v)
		}
	}
	for i, v := range values {
		l.Store(addr(i), v)
	}
}

// x87StatusWord returns what fnstsw stores.
func (l *lifter) x87StatusWord() ir.Value {
	flags := l.exceptionFlags(ir.X87Raised)
	pending := l.andNot(l.Low(l.Get(ir.X87Control), exceptionBits), flags)
	rest := l.varyIf(l.hasAny(l.x87Status(), x87UnknownC1), ir.X87Residue, l.x87Status(), x87C1)
	rest = l.Or(l.And(rest, l.Const(16, ^uint64(x87UnknownC1))), l.Select(l.IsZero(pending), l.Const(16, 0), l.Const(16, x87Pending)))
	return l.Insert(rest, 0, flags)
}

func (l *lifter) setX87StatusWord(word ir.Value) {
	l.Put(ir.X87Status, l.And(word, l.Const(16, ^uint64(x87Pending|fp.AllExceptions))))
	l.setExceptionFlags(ir.X87Raised, word)
}

func (l *lifter) fnclex() {
	l.Put(ir.X87Status, l.And(l.x87Status(), l.Const(16, ^uint64(x87StackFault))))
	l.setExceptionFlags(ir.X87Raised, l.Const(8, 0))
}
