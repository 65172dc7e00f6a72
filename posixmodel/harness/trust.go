package harness

import (
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/world"
)

// A trust says which faults of a call are the function's. Each level excuses more than the one before. Cases record the numbers.
type trust uint8

const (
	stated        trust = iota
	trustsSizes         // each pointer is declared with its size
	trustsNumbers       // a block may be too small, but no integer can be out of range
	trustsKinds         // only which arguments are integers, and which point to bytes
	trustsNothing       // there is a structure, or an argument whose use was not seen
)

// IsGuessed reports whether the arguments are binexec's choice.
func (c *Call) IsGuessed() bool { return c != nil && c.trust != stated }

// Excuses reports whether a fault on an input may only show that the arguments were guessed wrongly. isOurs says that it concerns one of their blocks.
func (c *Call) Excuses(f world.Finding, input []byte, isOurs bool) bool {
	isAssertion := slices.ContainsFunc(f.Stack, func(frame world.StackFrame) bool { return strings.Contains(frame.Place, "__assert") })
	switch {
	case c.trust == stated:
		return false
	case c.trust == trustsNothing, isAssertion, isOurs && c.trust > trustsSizes, c.read(input).hasDeparted:
		return true
	case c.trust == trustsKinds:
		// An integer that the function may assume to be in range can index, divide, size or bound anything.
		return !slices.Contains([]string{memcheck.DoubleFree, memcheck.UseAfterFree}, f.Kind) && !strings.HasSuffix(f.Description, " at address 0x0")
	}
	return false
}

// MayFindOtherwise reports whether a fault on an input could be a finding, if it came with the first option of each choice.
func (c *Call) MayFindOtherwise(input []byte) bool {
	return c.trust < trustsNothing && c.read(input).hasDeparted
}
