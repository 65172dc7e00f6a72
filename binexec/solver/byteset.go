package solver

import (
	"iter"
	"math/bits"

	"github.com/binexec/binexec/binexec/expr"
)

// A ByteSet is a set of byte values.
type ByteSet [4]uint64

func allBytes() ByteSet { return ByteSet{}.complement() }

func singleton(value byte) (s ByteSet) {
	s.add(value)
	return s
}

// Has reports whether value is in s.
func (s ByteSet) Has(value byte) bool { return s[value/64]>>(value%64)&1 != 0 }

// Len returns the number of values in s.
func (s ByteSet) Len() int {
	return bits.OnesCount64(s[0]) + bits.OnesCount64(s[1]) + bits.OnesCount64(s[2]) + bits.OnesCount64(s[3])
}

// All yields the values of s in rising order.
func (s ByteSet) All() iter.Seq[byte] {
	return func(yield func(byte) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(byte(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Union returns the values that are in either set.
func (s ByteSet) Union(t ByteSet) ByteSet { return s.complement().minus(t).complement() }

// Meets reports whether the sets share a value.
func (s ByteSet) Meets(t ByteSet) bool { return !s.and(t).isEmpty() }

func (s *ByteSet) add(value byte)         { s[value/64] |= 1 << (value % 64) }
func (s ByteSet) isEmpty() bool           { return s[0]|s[1]|s[2]|s[3] == 0 }
func (s ByteSet) complement() ByteSet     { return ByteSet{^s[0], ^s[1], ^s[2], ^s[3]} }
func (s ByteSet) minus(t ByteSet) ByteSet { return s.and(t.complement()) }

func (s ByteSet) and(t ByteSet) ByteSet {
	return ByteSet{s[0] & t[0], s[1] & t[1], s[2] & t[2], s[3] & t[3]}
}

func (s ByteSet) mixInto(h expr.Hash) expr.Hash { return h.Mix(s[0], s[1]).Mix(s[2], s[3]) }

// nth returns the value that has n others below it.
func (s ByteSet) nth(n int) byte {
	for i, word := range s {
		if count := bits.OnesCount64(word); n >= count {
			n -= count
			continue
		}
		for ; n > 0; n-- {
			word &= word - 1
		}
		return byte(64*i + bits.TrailingZeros64(word))
	}
	return 0
}

// lowerHalf returns the smaller values of s, half of them rounded down.
func (s ByteSet) lowerHalf() (lower ByteSet) {
	left := s.Len() / 2
	for value := range s.All() {
		if left--; left < 0 {
			break
		}
		lower.add(value)
	}
	return lower
}

func isPrintable(value byte) bool { return value >= ' ' && value <= '~' }

func printableBytes() ByteSet { return ByteSet{1<<64 - 1<<' ', 1<<63 - 1} }

// best returns the values of s that are easiest to read and to type.
func (s ByteSet) best() ByteSet {
	const letters = 1<<26 - 1
	switch {
	case s[1]&(letters<<('a'-64)) != 0:
		return ByteSet{1: s[1] & (letters << ('a' - 64))}
	case s[0]&(0x3ff<<'0') != 0:
		return ByteSet{s[0] & (0x3ff << '0')}
	case s[1]&(letters<<('A'-64)) != 0:
		return ByteSet{1: s[1] & (letters << ('A' - 64))}
	}
	if visible := s.and(printableBytes()).minus(singleton(' ')); !visible.isEmpty() {
		return visible
	} else if s.Has(' ') {
		return singleton(' ')
	}
	return s
}

// pick returns wanted if s has it, and else the most readable value of s.
func (s ByteSet) pick(wanted byte) byte {
	if s.Has(wanted) {
		return wanted
	}
	return s.best().nth(0)
}

// appendRanked appends the values of s, the most readable first.
func (s ByteSet) appendRanked(values []byte) []byte {
	for !s.isEmpty() {
		best := s.best()
		for value := range best.All() {
			values = append(values, value)
		}
		s = s.minus(best)
	}
	return values
}
