package concolic

import (
	"hash/maphash"

	"github.com/binexec/binexec/binexec/expr"
)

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

func newHashSet() hashSet { return hashSet{maphash.MakeSeed(), map[uint64]bool{}} }

// A hashSet remembers what has been made lately.
type hashSet struct {
	seed    maphash.Seed
	members map[uint64]bool
}

func (s *hashSet) hash(data []byte) uint64 {
	return maphash.Bytes(s.seed, data)
}

// add reports whether a hash is new.
func (s *hashSet) add(hash uint64) bool {
	const most = 1 << 18
	if s.members[hash] {
		return false
	}
	if len(s.members) == most {
		clear(s.members)
	}
	s.members[hash] = true
	return true
}
