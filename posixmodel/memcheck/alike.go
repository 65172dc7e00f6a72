package memcheck

import (
	"slices"

	"github.com/binexec/binexec/binexec/machine"
)

// IsPlain reports whether a state has made no error, and every size that its checks go by is concrete.
func IsPlain(s *machine.State) bool {
	l := asLedger(s.Ledger())
	return len(recorded(s)) == 0 && !l.hasSymbolicSize && (l.open == nil || l.open.others == nil && l.open.wanted.Size.Sym == nil)
}

// Alike reports whether the same accesses are errors in two plain states.
func Alike(s, t *machine.State) bool {
	x, y := asLedger(s.Ledger()), asLedger(t.Ledger())
	return x.open == y.open && x.low == y.low && x.high == y.high &&
		(x.spans == y.spans || slices.Equal(x.spans.appendOutlines(nil), y.spans.appendOutlines(nil)))
}

// An outline is a span, without the story of its block.
type outline struct {
	start, end uint64
	object     machine.Object
	isLive     bool
}

func (s *span) appendOutlines(all []outline) []outline {
	if s == nil {
		return all
	}
	return s.right.appendOutlines(append(s.left.appendOutlines(all), outline{s.start, s.end, s.block.Object, s.block.isLive()}))
}

// HasStrayed reports whether a state has written outside an object, as far as the checks can see.
func HasStrayed(s *machine.State) bool {
	return slices.ContainsFunc(recorded(s), func(e Error) bool {
		return e.Kind == SmashedStack || !e.Reads && (e.Kind == Overflow || e.Kind == Underflow || e.Kind == UseAfterFree)
	})
}
