package suite

import (
	"math"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A trait holds the address of an instruction, a kind, and a class within that.
type trait uint64

type kind uint8

const (
	ordering kind = iota
	equality
	magnitude
	carry
	entry
	repetition
	letter
	acceptance
	effect
)

const kindBits, classBits = 4, 12

func site(addr uint64, k kind) trait { return trait(addr<<kindBits|uint64(k)) << classBits }

func (t trait) with(class uint64) trait { return t | trait(class&bv.Mask(classBits)) }

func (t trait) site() trait { return t >> classBits << classBits }

func (t trait) addr() uint64 { return uint64(t) >> (classBits + kindBits) }

func (t trait) kind() kind { return kind(uint64(t) >> classBits & bv.Mask(kindBits)) }

// A span is the signed values from least to most.
type span struct{ least, most int64 }

// A gauge is a place in a block that has traits.
type gauge struct {
	site trait
	x, y ir.Value // an entry's address and a letter are x
	// Each span that op on x and y may lie in is a class.
	op    bv.Op
	width uint8
	spans []span
	// against is the letter that x is compared with, or that is taken from it to give an index.
	against byte
	isIndex bool
}

func gaugesOf(code *ir.Block) (gauges []gauge) {
	const least, most = math.MinInt64, math.MaxInt64
	for i := range code.Stmts {
		s := &code.Stmts[i]
		addr, x, y := code.Insts[s.Inst], s.Args[0], s.Args[1]
		first, second := &code.Stmts[x], &code.Stmts[y]
		if s.Kind == ir.Load && first.Kind != ir.Const {
			gauges = append(gauges, gauge{site: site(addr, entry), x: x, width: s.Width})
		}
		if s.Kind != ir.Compute || !s.Op.IsBinary() || first.Width < 8 {
			continue
		}
		add := func(k kind, op bv.Op, spans ...span) {
			gauges = append(gauges, gauge{site: site(addr, k), x: x, y: y, op: op, width: first.Width, spans: spans})
		}
		switch isOffset := s.Op == bv.Add && second.Kind == ir.Const; {
		case s.Op == bv.Eq:
			add(equality, bv.Sub, span{least, -1}, span{0, 0}, span{1, most})
		case s.Op.IsComparison():
			add(ordering, bv.Sub, span{least, -2}, span{-1, -1}, span{0, 0}, span{1, most})
		case s.Op <= bv.SRem && !isOffset, s.Op == bv.Shl:
			add(magnitude, s.Op, span{least, -1}, span{1 << 8, 1<<16 - 1}, span{1 << 16, 1<<32 - 1}, span{1 << 32, most})
			if s.Op == bv.Add {
				add(carry, bv.And, span{1, most})
			}
		}
		if g, ok := letterGauge(code, s); ok {
			gauges = append(gauges, g)
		}
	}
	return gauges
}

// letterGauge knows a switch by its tests, or by the subtraction with which it looks into a table.
func letterGauge(code *ir.Block, s *ir.Stmt) (g gauge, ok bool) {
	x, constant := s.Args[0], &code.Stmts[s.Args[1]]
	if code.Stmts[x].Kind == ir.Const {
		x, constant = s.Args[1], &code.Stmts[x]
	}
	g = gauge{site: site(code.Insts[s.Inst], letter), x: x, isIndex: s.Op == bv.Add}
	value := constant.Literal
	if g.isIndex {
		value = -value & bv.Mask(constant.Width)
	}
	g.against = byte(value)
	return g, constant.Kind == ir.Const && isLetter(value) && (s.Op.IsComparison() || g.isIndex && checksPartOfAlphabet(code))
}

// checksPartOfAlphabet tells the check of a switch's index from that of islower.
func checksPartOfAlphabet(code *ir.Block) bool {
	for _, s := range code.Stmts {
		for _, bound := range s.Operands() {
			if c := &code.Stmts[bound]; s.Kind == ir.Compute && s.Op == bv.Ult && c.Kind == ir.Const && c.Literal < letters-1 {
				return true
			}
		}
	}
	return false
}

const letters, lowerCase = 26, 'a' - 'A'

func isLetter(value uint64) bool { return (value|lowerCase)-'a' < letters }

// isLike reports whether a value is a letter of the same case as the gauge's.
func (g *gauge) isLike(value uint64) bool {
	return isLetter(value) && byte(value)&lowerCase == g.against&lowerCase
}
