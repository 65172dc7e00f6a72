package concolic

import "github.com/binexec/binexec/binexec/expr"

// A conditionSet holds up to mostChoices conditions, by half of their hashes. A Memo would do, but it is asked at every
// choice, and is too large and scattered for the processor's cache. Here the conditions on one part of the input lie together.
type conditionSet [1 << 15]uint64

// add reports whether the condition is new.
func (s *conditionSet) add(cond *expr.Expr) bool {
	const slotsPerByte, window = 6, 32
	hash := cond.Hash()
	for i := uint64(cond.Footprint().Last)*slotsPerByte + hash.Hi%window; ; i += hash.Hi>>32 | 1 {
		switch slot := &s[i%uint64(len(s))]; *slot {
		case hash.Lo:
			return false
		case 0:
			*slot = hash.Lo
			return true
		}
	}
}
