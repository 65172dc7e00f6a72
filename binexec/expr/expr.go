package expr

import (
	"fmt"
	"math/bits"
	"strings"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/internal/approx"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

// An Expr is a value of 1 to 64 bits that may depend on input bytes.
type Expr struct {
	*shape
	moved atomic.Pointer[[4]*Expr] // its operands, once they have been asked for, unless it lies at its shape's origin
	first uint32                   // of its input bytes
}

// Op returns e's outermost operator.
func (e *Expr) Op() bv.Op { return e.op }

// Width returns the number of bits in e.
func (e *Expr) Width() uint8 { return e.values.Width }

// Args returns e's operands, which the caller must not change.
func (e *Expr) Args() []*Expr { return e.args()[:e.arity] }

// Const returns e's value if e is a constant.
func (e *Expr) Const() (uint64, bool) { return e.values.Start, e.op == bv.Const }

// Hash returns e's structural identity, which is the same in every process.
func (e *Expr) Hash() Hash { return e.hashAt(e.first) }

// Same reports whether e and other have one structure, or are both nil. Comparing the pointers does not tell.
func (e *Expr) Same(other *Expr) bool {
	return e == other || e != nil && other != nil && e.first == other.first && e.digest == other.digest
}

// Depth returns the number of operators on the longest way down to a leaf.
func (e *Expr) Depth() int { return int(e.depth) }

// Values returns a set that holds e's value for every input.
func (e *Expr) Values() approx.Set { return e.values }

// Bounds returns unsigned limits that hold for every input.
func (e *Expr) Bounds() (lo, hi uint64) { return e.values.Bounds() }

// KnownBits returns the bits of e that are clear, and set, for every input.
func (e *Expr) KnownBits() (zeros, ones uint64) { return e.values.Zeros, e.values.Ones }

// SoleInput returns the input byte that e mentions, if there is exactly one.
func (e *Expr) SoleInput() (id uint32, ok bool) {
	return e.first, e.reach == 0
}

// Footprint summarises the input bytes that e mentions.
func (e *Expr) Footprint() Footprint {
	return Footprint{e.first, e.first + e.reach, bits.RotateLeft64(e.residues, int(e.first-e.origin))}
}

// Low returns the bit at which an Extract starts.
func (e *Expr) Low() uint8 { return uint8(e.detail) }

// Func returns the function of a Call.
func (e *Expr) Func() fp.Func { return fp.Func(e.detail) }

func (e *Expr) isConst() bool { return e.op == bv.Const }
func (e *Expr) mask() uint64  { return bv.Mask(e.Width()) }

// withConst matches op applied to an expression and a constant.
func (e *Expr) withConst(op bv.Op) (x *Expr, constant uint64, ok bool) {
	if e.op != op || !e.operands[1].isConst() {
		return nil, 0, false
	}
	return e.args()[0], e.operands[1].values.Start, true
}

// maxPrinted bounds String, since a shared term is printed at each use.
const maxPrinted = 2000

// String prints e in prefix form, with "..." for whatever would make it very long.
func (e *Expr) String() string {
	var text strings.Builder
	e.print(&text)
	return text.String()
}

func (e *Expr) print(text *strings.Builder) {
	switch {
	case text.Len() > maxPrinted:
		text.WriteString("...")
		return
	case e.op == bv.Const:
		fmt.Fprintf(text, "%#x", e.values.Start)
		return
	case e.op == bv.Input:
		fmt.Fprintf(text, "in%d", e.first)
		return
	case e.op == bv.Call:
		fmt.Fprintf(text, "(%s", e.Func())
	case e.op == bv.Extract:
		fmt.Fprintf(text, "(extract:%d@%d", e.Width(), e.detail)
	default:
		fmt.Fprintf(text, "(%s:%d", e.op, e.Width())
	}
	for _, arg := range e.Args() {
		text.WriteByte(' ')
		arg.print(text)
	}
	text.WriteByte(')')
}

// A Footprint is a constant-size summary of a set of input bytes.
type Footprint struct {
	First, Last uint32 // First is above Last if the set is empty
	Residues    uint64 // bit id%64 is set for each byte
}

// Exact returns the set as a mask whose bit i stands for byte First+i, if the
// bytes lie close enough together.
func (f Footprint) Exact() (mask uint64, ok bool) {
	return bits.RotateLeft64(f.Residues, -int(f.First%64)), f.Residues == 0 || f.Last-f.First < 64
}

func (f Footprint) union(g Footprint) Footprint {
	return Footprint{min(f.First, g.First), max(f.Last, g.Last), f.Residues | g.Residues}
}
