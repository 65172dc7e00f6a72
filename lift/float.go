package lift

import (
	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/lift/x86"
)

// floatForms lists the four forms of an operation.
type floatForms struct{ ss, sd, ps, pd x86asm.Op }

func (t *table) addFloatForms(forms floatForms, single, double combiner) {
	t.plain(lowestLane(32, single), forms.ss)
	t.plain(lowestLane(64, double), forms.sd)
	t.plain(eachLane(32, single), forms.ps)
	t.plain(eachLane(64, double), forms.pd)
}

func (t *table) addFloats() {
	t.addFloatForms(floatForms{x86asm.ADDSS, x86asm.ADDSD, x86asm.ADDPS, x86asm.ADDPD}, calling(fp.Add32), calling(fp.Add64))
	t.addFloatForms(floatForms{x86asm.SUBSS, x86asm.SUBSD, x86asm.SUBPS, x86asm.SUBPD}, calling(fp.Sub32), calling(fp.Sub64))
	t.addFloatForms(floatForms{x86asm.MULSS, x86asm.MULSD, x86asm.MULPS, x86asm.MULPD}, calling(fp.Mul32), calling(fp.Mul64))
	t.addFloatForms(floatForms{x86asm.DIVSS, x86asm.DIVSD, x86asm.DIVPS, x86asm.DIVPD}, calling(fp.Div32), calling(fp.Div64))
	t.addFloatForms(floatForms{x86asm.MINSS, x86asm.MINSD, x86asm.MINPS, x86asm.MINPD}, calling(fp.Min32), calling(fp.Min64))
	t.addFloatForms(floatForms{x86asm.MAXSS, x86asm.MAXSD, x86asm.MAXPS, x86asm.MAXPD}, calling(fp.Max32), calling(fp.Max64))
	t.addFloatForms(floatForms{x86asm.CMPSS, x86asm.CMPSD_XMM, x86asm.CMPPS, x86asm.CMPPD}, predicate(fp.Compare32), predicate(fp.Compare64))
	t.flagged(compareFloats(fp.Compare32, true), x86asm.COMISS)
	t.flagged(compareFloats(fp.Compare64, true), x86asm.COMISD)
	t.flagged(compareFloats(fp.Compare32, false), x86asm.UCOMISS)
	t.flagged(compareFloats(fp.Compare64, false), x86asm.UCOMISD)

	for op, f := range map[x86asm.Op]fp.Func{
		x86asm.SQRTSS: fp.Sqrt32, x86asm.SQRTSD: fp.Sqrt64, x86asm.CVTSS2SD: fp.Widen32, x86asm.CVTSD2SS: fp.Narrow64,
		x86asm.RCPSS: fp.Reciprocal32, x86asm.RSQRTSS: fp.ReciprocalSqrt32,
	} {
		t.plain(convertScalar(f, (*lifter).rounding), op)
	}
	t.plain(func(l *lifter) { l.convertFromInteger(fp.Int64To32) }, x86asm.CVTSI2SS)
	t.plain(func(l *lifter) { l.convertFromInteger(fp.Int64To64) }, x86asm.CVTSI2SD)
	t.plain(toInteger(fp.Int32From32, fp.Int64From32, (*lifter).rounding), x86asm.CVTSS2SI)
	t.plain(toInteger(fp.Int32From64, fp.Int64From64, (*lifter).rounding), x86asm.CVTSD2SI)
	t.plain(toInteger(fp.Int32From32, fp.Int64From32, (*lifter).truncation), x86asm.CVTTSS2SI)
	t.plain(toInteger(fp.Int32From64, fp.Int64From64, (*lifter).truncation), x86asm.CVTTSD2SI)

	t.plain(convertLanes(32, fp.Sqrt32, (*lifter).rounding), x86asm.SQRTPS)
	t.plain(convertLanes(64, fp.Sqrt64, (*lifter).rounding), x86asm.SQRTPD)
	t.plain(convertLanes(32, fp.Reciprocal32, (*lifter).rounding), x86asm.RCPPS)
	t.plain(convertLanes(32, fp.ReciprocalSqrt32, (*lifter).rounding), x86asm.RSQRTPS)
	t.plain(convertLanes(32, fp.Widen32, (*lifter).rounding), x86asm.CVTPS2PD)
	t.plain(convertLanes(64, fp.Narrow64, (*lifter).rounding), x86asm.CVTPD2PS)
	t.plain(convertLanes(32, fp.Int64To32, (*lifter).rounding), x86asm.CVTDQ2PS)
	t.plain(convertLanes(32, fp.Int64To64, (*lifter).rounding), x86asm.CVTDQ2PD)
	t.plain(convertLanes(32, fp.Int32From32, (*lifter).rounding), x86asm.CVTPS2DQ)
	t.plain(convertLanes(64, fp.Int32From64, (*lifter).rounding), x86asm.CVTPD2DQ)
	t.plain(convertLanes(32, fp.Int32From32, (*lifter).truncation), x86asm.CVTTPS2DQ)
	t.plain(convertLanes(64, fp.Int32From64, (*lifter).truncation), x86asm.CVTTPD2DQ)
}

// A roundingSource returns the rounding mode of an instruction.
type roundingSource func(*lifter) ir.Value

func (l *lifter) rounding() ir.Value   { return l.Extract(l.Get(ir.MXCSR), mxcsrRoundingPosition, 2) }
func (l *lifter) truncation() ir.Value { return l.Const(2, uint64(fp.TowardZero)) }

// callFloat calls f, with the rounding mode if it takes one.
func (l *lifter) callFloat(f fp.Func, mode roundingSource, args ...ir.Value) ir.Value {
	if f.Rounds() {
		args = append(args, mode(l))
	}
	return l.sseCall(f, args...)
}

func calling(f fp.Func) combiner {
	return func(l *lifter, x, y ir.Value) ir.Value { return l.callFloat(f, (*lifter).rounding, x, y) }
}

// lowestLane lifts a scalar operation, which keeps the other lanes of its first source.
func lowestLane(width uint8, combine combiner) func(*lifter) {
	return func(l *lifter) {
		x, y := l.sources()
		l.writeVector(l.setLane(x, 0, combine(l, l.lane(x, width, 0), l.lane(y, width, 0))))
	}
}

// predicate fills a lane with ones if the comparison that the immediate names holds.
func predicate(compare fp.Func) combiner {
	return func(l *lifter, x, y ir.Value) ir.Value {
		isOrder, isVEX := l.immediateBit(0) != l.immediateBit(1), l.inst.Encoding == x86.VEX
		relation := l.compareLanes(compare, isOrder != (isVEX && l.immediateBit(4)), x, y)
		is := func(wanted uint64) ir.Value { return l.Eq(relation, l.Like(relation, wanted)) }
		holds := [...]ir.Value{is(fp.Equal), is(fp.Less), l.Or(is(fp.Less), is(fp.Equal)), is(fp.Unordered)}[l.immediate()&3]
		if isVEX && l.immediateBit(3) { // the opposite answer for NaNs
			holds = l.Xor(holds, is(fp.Unordered))
		}
		return l.SExt(l.Xor(holds, l.Const(1, bv.Bool(l.immediate()&4 != 0))), l.Width(x))
	}
}

func compareFloats(compare fp.Func, signalling bool) func(*lifter) {
	return func(l *lifter) {
		width := compare.OperandWidth(0)
		relation := l.compareLanes(compare, signalling, l.lane(l.readVector(0), width, 0), l.lane(l.readVector(1), width, 0))
		l.setFlags(flagState{kind: flagsExplicit, a: l.ZExt(relation, 64)})
	}
}

func convertScalar(f fp.Func, mode roundingSource) func(*lifter) {
	return func(l *lifter) {
		x, y := l.sources()
		l.writeVector(l.setLane(x, 0, l.callFloat(f, mode, l.lane(y, f.OperandWidth(0), 0))))
	}
}

func (l *lifter) convertFromInteger(f fp.Func) {
	first := l.firstSource()
	converted := l.sseCall(f, l.SExt(l.read(first+1), 64), l.rounding())
	l.writeVector(l.setLane(l.readVector(first), 0, converted))
}

func toInteger(to32, to64 fp.Func, mode roundingSource) func(*lifter) {
	return func(l *lifter) {
		f := to32
		if l.width(0) == 64 {
			f = to64
		}
		l.write(0, l.sseCall(f, l.lane(l.readVector(1), f.OperandWidth(0), 0), mode(l)))
	}
}

// convertLanes applies f to as many lanes of the source as the destination has room for.
// Integer lanes are sign-extended to what f takes.
func convertLanes(width uint8, f fp.Func, mode roundingSource) func(*lifter) {
	return func(l *lifter) {
		lanes := l.lanes(l.readVector(1), width)
		lanes = lanes[:min(len(lanes), l.resultQuarters()*64/int(f.Width()))]
		for i, lane := range lanes {
			lanes[i] = l.callFloat(f, mode, l.SExt(lane, f.OperandWidth(0)))
		}
		l.signalSSE()
		l.writeVector(l.join(lanes))
	}
}
