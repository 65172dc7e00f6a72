package fp

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

// The processor is the reference for everything else, in the tests of the lifter.
// It is too rough to show that these functions round correctly.

const referenceBits = 256

func precise(value int64) *big.Float { return new(big.Float).SetPrec(referenceBits).SetInt64(value) }

func (x extended) big() *big.Float {
	result := precise(0).SetUint64(x.significand)
	if x.exponent&extendedSign != 0 {
		result.Neg(result)
	}
	return result.SetMantExp(result, int(x.exponent&extendedSpecial)-extendedBias-63)
}

// exponentialTerms sums the terms of exp(x), each times the weight for its power modulo 4.
func exponentialTerms(x *big.Float, weights [4]int64) *big.Float {
	total, term := precise(0), precise(1)
	for power := range int64(100) {
		total.Add(total, precise(0).Mul(term, precise(weights[power%4])))
		term.Quo(term.Mul(term, x), precise(power+1))
	}
	return total
}

func TestTranscendentalsRoundCorrectly(t *testing.T) {
	sin := func(x *big.Float) *big.Float { return exponentialTerms(x, [4]int64{0, 1, 0, -1}) }
	cos := func(x *big.Float) *big.Float { return exponentialTerms(x, [4]int64{1, 0, -1, 0}) }
	tan := func(x *big.Float) *big.Float { return precise(0).Quo(sin(x), cos(x)) }
	logOf2 := precise(0) // the sum of 1 / (k * 2**k)
	for k := int64(1); k < referenceBits; k++ {
		term := precise(0).Quo(precise(1), precise(k))
		logOf2.Add(logOf2, term.SetMantExp(term, -int(k)))
	}
	exp2m1 := func(x *big.Float) *big.Float {
		return precise(0).Sub(exponentialTerms(precise(0).Mul(x, logOf2), [4]int64{1, 1, 1, 1}), precise(1))
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 60 {
		x := extended{rng.Uint64() | topBit, extendedBias - 2 - rng.Uint64N(4) | rng.Uint64N(2)*extendedSign}
		eval := func(f Func, args ...uint64) *big.Float {
			return extended{f.Eval([4]uint64(args)), f.Part(Exponent).Eval([4]uint64(args))}.big()
		}
		for f, reference := range map[Func]func(*big.Float) *big.Float{Sin: sin, Cos: cos, Tan: tan, Exp2m1: exp2m1} {
			if got, want := eval(f, x.significand, x.exponent, 0, 0), reference(x.big()).SetPrec(64); got.Cmp(want) != 0 {
				t.Errorf("%s(%v) = %v, want %v", f, x.big(), got, want)
			}
		}
		// For the inverse functions, x lies between the images of the points half an ulp either side.
		for f, inverse := range map[Func]func(*big.Float) *big.Float{Log2p1: exp2m1, Arctan2: tan} {
			got := eval(f, x.significand, topBit, x.exponent<<16|extendedBias, 0)
			if f == Arctan2 {
				got = eval(f, topBit, x.significand, extendedBias<<16|x.exponent, 0)
			}
			half := precise(0).SetMantExp(precise(1), got.MantExp(nil)-65)
			if inverse(precise(0).Sub(got, half)).Cmp(x.big()) > 0 || inverse(precise(0).Add(got, half)).Cmp(x.big()) < 0 {
				t.Errorf("%s of %v is not %v", f, x.big(), got)
			}
		}
	}
}
