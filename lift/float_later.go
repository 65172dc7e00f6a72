package lift

import (
	"strings"

	"golang.org/x/arch/x86/x86asm"

	"github.com/binexec/binexec/lift/fp"
	"github.com/binexec/binexec/lift/ir"
)

// addLaterFloats adds the floating-point arithmetic that came after SSE2.
func (t *table) addLaterFloats() {
	t.plain(alternate(fp.Sub32, fp.Add32), x86asm.ADDSUBPS)
	t.plain(alternate(fp.Sub64, fp.Add64), x86asm.ADDSUBPD)
	t.plain(convertScalar(fp.Round32, (*lifter).chosenRounding), x86asm.ROUNDSS)
	t.plain(convertScalar(fp.Round64, (*lifter).chosenRounding), x86asm.ROUNDSD)
	t.plain(convertLanes(32, fp.Round32, (*lifter).chosenRounding), x86asm.ROUNDPS)
	t.plain(convertLanes(64, fp.Round64, (*lifter).chosenRounding), x86asm.ROUNDPD)
	t.plain(convertLanes(16, fp.HalfToSingle, (*lifter).rounding), x86asm.VCVTPH2PS)
	t.plain(convertLanes(32, fp.SingleToHalf, (*lifter).chosenRounding), x86asm.VCVTPS2PH)
	t.addFused()
}

// chosenRounding returns the mode that the immediate names, unless that defers to MXCSR.
func (l *lifter) chosenRounding() ir.Value {
	if l.immediateBit(2) {
		return l.rounding()
	}
	return l.Const(2, l.immediate())
}

func alternate(even, odd fp.Func) func(*lifter) {
	return func(l *lifter) {
		x, y := l.sources()
		l.writeVector(l.mapLanes(x, even.Width(), func(lane ir.Value, i int) ir.Value {
			return calling([...]fp.Func{even, odd}[i%2])(l, lane, l.lane(y, even.Width(), i))
		}))
	}
}

// addFused adds the sixty multiply-adds, whose names spell out what they do.
func (t *table) addFused() {
	const both = fp.NegateProduct | fp.NegateAddend
	ops := opsByName()
	for stem, negations := range map[string][2]uint64{ // of the even and the odd lanes
		"vfmadd": {}, "vfmsub": {fp.NegateAddend, fp.NegateAddend},
		"vfnmadd": {fp.NegateProduct, fp.NegateProduct}, "vfnmsub": {both, both},
		"vfmaddsub": {fp.NegateAddend, 0}, "vfmsubadd": {0, fp.NegateAddend},
	} {
		for order := range strings.FieldsSeq("132 213 231") {
			for shape, f := range map[string]fp.Func{"ss": fp.MulAdd32, "sd": fp.MulAdd64, "ps": fp.MulAdd32, "pd": fp.MulAdd64} {
				if op, exists := ops[stem+order+shape]; exists {
					t.plain(multiplyAdd(f, order, negations, shape[0] == 's'), op)
				}
			}
		}
	}
}

// multiplyAdd multiplies the operands that the first two digits of order number, and adds the third.
func multiplyAdd(f fp.Func, order string, negations [2]uint64, scalar bool) func(*lifter) {
	return func(l *lifter) {
		operands := [...]vector{l.readVector(0), l.readVector(1), l.readVector(2)}
		l.writeVector(l.mapLanes(operands[0], f.Width(), func(old ir.Value, i int) ir.Value {
			if scalar && i > 0 {
				return old
			}
			operand := func(place int) ir.Value { return l.lane(operands[order[place]-'1'], f.Width(), i) }
			return l.sseCall(f, operand(0), operand(1), operand(2), l.Concat(l.Const(2, negations[i%2]>>2), l.rounding()))
		}))
	}
}
