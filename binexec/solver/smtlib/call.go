package smtlib

import (
	"slices"

	"github.com/go-air/gini/z"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/solver/internal/circuit"
	"github.com/binexec/binexec/lift/fp"
)

// call states a floating-point function as the gates that gini gets. The theory of floats
// would not be exact: it has a single NaN, and none of the x87's odd encodings.
func (s *script) call(e *expr.Expr, args [4]string) string {
	if e.Func().Operation().Meaning().Op == fp.OpTranscendental {
		s.inexact = true
		return s.declare(sortOf(e.Width()))
	}
	gates := circuit.New(func() bool { return false })
	wires := wires{circuit.True: "true"}
	words := make([]circuit.Word, len(e.Args()))
	for i, arg := range e.Args() {
		word := gates.Variable(arg.Width())
		for bit, wire := range word {
			wires[wire] = isSet(extract(args[i], uint8(bit), 1))
		}
		zeros, ones := arg.KnownBits()
		words[i] = gates.Pin(word, zeros, ones)
	}
	result := gates.Call(e.Func(), words...)
	for _, g := range gates.Gates() {
		wires[g.Output] = s.define("Bool", wires.gate(g))
	}
	var bits []string
	for _, wire := range slices.Backward(result) {
		bits = append(bits, asBit(wires.truth(wire)))
	}
	return fold("concat", bits)
}

// wires holds the formula of each positive literal.
type wires map[z.Lit]string

func (w wires) truth(wire z.Lit) string {
	if wire.IsPos() {
		return w[wire]
	}
	return apply("not", w[wire.Not()])
}

func (w wires) gate(g circuit.Gate) string {
	x, y := w.truth(g.X), w.truth(g.Y)
	switch g.Kind {
	case circuit.AndGate:
		return apply("and", x, y)
	case circuit.XorGate:
		return apply("xor", x, y)
	case circuit.MuxGate:
		return apply("ite", x, y, w.truth(g.Z))
	}
	return apply("ite", w.truth(g.Z), apply("or", x, y), apply("and", x, y))
}
