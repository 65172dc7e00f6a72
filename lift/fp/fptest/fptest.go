// Package fptest draws operands for tests of floating-point functions.
package fptest

import (
	"math/rand/v2"

	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/fp"
)

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

// pattern returns bits that often make ties and long carries.
func pattern(rng *rand.Rand) uint64 {
	shift, ones := rng.IntN(64), ^uint64(0)
	return oneOf(rng, 0, 0, ones, 1<<shift, ones<<shift, ones>>shift, rng.Uint64()<<shift, rng.Uint64()>>shift, rng.Uint64(), rng.Uint64())
}

// Value returns an edge case of a format. The sign and exponent are also given on their own.
func Value(rng *rand.Rand, f fp.Format) (value, signAndExponent uint64) {
	if f.IsInteger() {
		return pattern(rng), 0
	}
	bias := f.Bias()
	near := oneOf(rng, 0, bias, bias, bias, bias, bias+15, bias+31, bias+63, 2*bias+1, bias/2, bias+127, bias-140, bias-1030, rng.IntN(2*bias))
	exponent := uint64(min(max(near+oneOf(rng, 0, 0, rng.IntN(5)-2, rng.IntN(131)-65), 0), 2*bias+1))
	signAndExponent = exponent | rng.Uint64N(2)*uint64(2*bias+2)
	value = pattern(rng) >> (64 - f.Fraction)
	if f != fp.Extended {
		return signAndExponent<<f.Fraction | value, signAndExponent
	}
	return value | bv.Bool((exponent == 0) == (rng.IntN(16) == 0))<<63, signAndExponent
}

// Operands returns operands for f, which are often close to each other.
func Operands(rng *rand.Rand, f fp.Func) (args [4]uint64) {
	from := f.Meaning().From
	var exponents [4]uint64
	for i := range f.Arity() {
		args[i], exponents[i] = Value(rng, from)
		if i == 1 && rng.IntN(5) == 0 {
			args[1], exponents[1] = args[0]^rng.Uint64N(3), exponents[0]^oneOf[uint64](rng, 0, 0x8000)
		}
		switch width := f.OperandWidth(i); {
		case width < 8:
			args[i] = rng.Uint64() & bv.Mask(width)
		case from == fp.Extended && width == 16:
			args[i] = exponents[0]
		case from == fp.Extended && width == 32:
			args[i] = exponents[0]<<16 | exponents[1]
		}
	}
	return args
}
