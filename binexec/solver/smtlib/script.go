package smtlib

import (
	"context"
	"fmt"
	"math/bits"
	"strings"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/bv"
)

// longestScript is more than any solver would read within a query's time.
const longestScript = 32 << 20

// A script is a query in the logic QF_BV. Every term, a condition too, is a bit vector
// and has a name, so the text grows with the DAG and not with the tree.
type script struct {
	ctx     context.Context
	text    []byte
	names   map[expr.Hash]string
	named   int
	inexact bool // some function may take any value
}

// translate returns nil if ctx ends first, or the text gets too long.
func translate(ctx context.Context, q *Query) *script {
	s := &script{ctx: ctx, names: map[expr.Hash]string{}}
	s.line("(set-option :produce-models true)")
	s.line("(set-logic QF_BV)")
	for _, in := range q.Inputs {
		s.line("(declare-const %s %s)", inputName(in.ID), sortOf(8))
		s.line("(assert %s)", membership(inputName(in.ID), in.Allows))
	}
	for _, cond := range q.Conditions {
		s.line("(assert %s)", isSet(s.term(cond)))
	}
	if s.isAbandoned() {
		return nil
	}
	return s
}

func (s *script) isAbandoned() bool { return len(s.text) > longestScript || s.ctx.Err() != nil }

func (s *script) line(format string, args ...any) {
	s.text = append(fmt.Appendf(s.text, format, args...), '\n')
}

// declare returns a new name that may take any value.
func (s *script) declare(sort string) string {
	s.named++
	name := fmt.Sprint("t", s.named)
	s.line("(declare-const %s %s)", name, sort)
	return name
}

func (s *script) define(sort, value string) string {
	name := s.declare(sort)
	s.line("(assert (= %s %s))", name, value)
	return name
}

func (s *script) term(e *expr.Expr) string {
	if value, ok := e.Const(); ok {
		return number(value, e.Width())
	}
	if e.Op() == bv.Input {
		id, _ := e.SoleInput()
		return inputName(id)
	}
	name, ok := s.names[e.Hash()]
	if ok || s.isAbandoned() {
		return name
	}
	var args [4]string
	for i, arg := range e.Args() {
		args[i] = s.term(arg)
	}
	if !s.isAbandoned() {
		name = s.define(sortOf(e.Width()), s.operation(e, args))
		s.names[e.Hash()] = name
	}
	return name
}

func (s *script) operation(e *expr.Expr, args [4]string) string {
	x, y, z := args[0], args[1], args[2]
	op, width, from := e.Op(), e.Width(), e.Args()[0].Width()
	switch {
	case op.IsBinary():
		return binary(op, from, x, y)
	case op.IsUnary():
		return unary(op, width, x)
	case op == bv.Select:
		return apply("ite", isSet(x), y, z)
	case op == bv.ZExt:
		return zeroExtend(x, width-from)
	case op == bv.SExt:
		return signExtend(x, width-from)
	case op == bv.Extract:
		return extract(x, e.Low(), width)
	case op == bv.Concat:
		return apply("concat", x, y)
	case op == bv.Call:
		return s.call(e, args)
	case op == bv.Lookup:
		return lookup(x, from, e.Table(), width)
	}
	return divideWide(op, x, y, z)
}

// membership states a set of bytes as its runs.
func membership(name string, allows func(byte) bool) string {
	var runs []string
	for first := 0; first < 256; first++ {
		if !allows(byte(first)) {
			continue
		}
		last := first
		for last < 255 && allows(byte(last+1)) {
			last++
		}
		low, high := number(uint64(first), 8), number(uint64(last), 8)
		run := apply("=", name, low)
		if last > first {
			run = apply("and", apply("bvule", low, name), apply("bvule", name, high))
		}
		runs, first = append(runs, run), last
	}
	if runs == nil {
		return "false"
	}
	return fold("or", runs)
}

// lookup is a decision tree on the bits of the index.
func lookup(index string, indexWidth uint8, table []uint64, width uint8) string {
	var tree func(table []uint64, indexBits uint8) string
	tree = func(table []uint64, indexBits uint8) string {
		if len(table) == 0 {
			return number(0, width)
		} else if indexBits == 0 {
			return number(table[0], width)
		}
		half := min(len(table), 1<<(indexBits-1))
		upper, lower := tree(table[half:], indexBits-1), tree(table[:half], indexBits-1)
		if upper == lower {
			return lower
		}
		return apply("ite", isSet(extract(index, indexBits-1, 1)), upper, lower)
	}
	used := min(indexWidth, uint8(bits.Len(uint(len(table)))))
	if used == indexWidth {
		return tree(table, used)
	}
	return apply("ite", apply("bvult", index, number(1<<used, indexWidth)), tree(table, used), number(0, width))
}

func inputName(id uint32) string { return fmt.Sprint("in", id) }
func sortOf(width uint8) string  { return fmt.Sprintf("(_ BitVec %d)", width) }

func number(value uint64, width uint8) string { return fmt.Sprintf("(_ bv%d %d)", value, width) }

func apply(function string, args ...string) string {
	return "(" + function + " " + strings.Join(args, " ") + ")"
}

// fold joins one or more terms in pairs, since not every solver lets concat take more.
func fold(function string, terms []string) string {
	if len(terms) == 1 {
		return terms[0]
	}
	return apply(function, fold(function, terms[:len(terms)/2]), fold(function, terms[len(terms)/2:]))
}
