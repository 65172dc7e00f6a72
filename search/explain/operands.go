package explain

import (
	"regexp"
	"strconv"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// detourPast returns what it costs to follow one operand and not another.
// Of the terms of an address that has run too far, the likeliest at fault is the one that took it furthest.
func (s *slicer) detourPast(step *machine.Step, stmt *ir.Stmt, v, other ir.Value) int {
	if s.followsBounds && stmt.Kind == ir.Compute && (stmt.Op == bv.Add || stmt.Op == bv.Sub) {
		switch share, otherShare := s.shareOf(step, v), s.shareOf(step, other); {
		case share > otherShare:
			return 0
		case share < otherShare && share > 0:
			return smallerTerm
		case share < otherShare:
			return lesserOperand
		}
	}
	if s.suspicion(step, stmt, other) > s.suspicion(step, stmt, v) {
		return lesserOperand
	}
	return 0
}

// shareOf returns how far a term takes an address: a number by its size, and a pointer by its way from the object's start.
func (s *slicer) shareOf(step *machine.Step, v ir.Value) uint64 {
	const displacement = 16 // that an instruction may take off again
	bits, unused := step.Values[v].Bits, 64-step.Unit.IR.Stmts[v].Width
	n := int64(bits) << unused >> unused
	if way := int64(bits - s.object); s.object != 0 && min(0, s.offset-displacement) <= way && way <= max(0, s.offset+displacement) {
		n = way
	} else if s.regionAt(bits) != nil {
		return 0
	}
	return uint64(max(n, -n))
}

var offsetInObject = regexp.MustCompile(`at offset (-?[0-9]+) of`)

// findObject notes the object that an address has left, if the fault names one.
func (s *slicer) findObject(f *fault, addr uint64) {
	if match := offsetInObject.FindStringSubmatch(f.Description); match != nil {
		s.offset, _ = strconv.ParseInt(match[1], 10, 64) // the pattern has checked it
		s.object = addr - uint64(s.offset)
	}
}

// suspicion ranks an operand. A null or a float that is no number is likeliest at fault, and an index likelier than its pointer.
func (s *slicer) suspicion(step *machine.Step, stmt *ir.Stmt, v ir.Value) int {
	const exponent64, exponent32 = 0x7ff << 52, 0xff << 23
	switch bits, width := step.Values[v].Bits, step.Unit.IR.Stmts[v].Width; {
	case stmt.Kind == ir.Call && (bits&exponent64 == exponent64 || width == 32 && bits&exponent32 == exponent32):
		return 1
	case s.isNull && bits == 0 && width == 64 && stmt.Op == bv.Add:
		return 1
	case s.regionAt(bits) != nil:
		return -1
	}
	return 0
}
