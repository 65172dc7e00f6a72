// Package expr builds and evaluates symbolic expressions over the bytes of a program's input.
//
// Expressions and witnesses are immutable and may be shared between goroutines. A Builder or an Evaluator belongs to
// one goroutine at a time.
//
// A 128-bit structural hash is an expression's identity. The simplifier's result depends only on the operands, so
// every worker builds the same terms. It moves constants to the outside of sums, turns each comparison with a
// constant into an interval test on the innermost term, fuses bytes that were cut from one value, and recognises a
// compiler's division by a constant.
//
// The hash tells an expression's shape from its place in the input, so what is done to every byte is simplified once.
//
// Intervals wrap round zero. One interval then serves signed and unsigned tests, and c - '0' loses nothing.
package expr
