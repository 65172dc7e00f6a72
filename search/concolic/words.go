package concolic

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/lift/ir"
)

// A word is a string of the program's, that is compared with the input a byte at a time.
type word struct {
	offset int // in the input, where the comparison began
	text   []byte
}

// equalityOf returns what a choice asks of one byte, if that is to equal something, and whether it does.
func equalityOf(c *choice) (equal *expr.Expr, id uint32, holds bool) {
	if equal, holds = c.Cond, c.Cond.Op() != bv.Not; !holds {
		equal = equal.Args()[0]
	}
	id, isSole := equal.SoleInput()
	if !isSole || equal.Op() != bv.Eq || c.Fixed != nil || c.Other == 0 || c.isIncidental {
		return nil, 0, false
	}
	return equal, id, holds
}

// wordFor returns the string in constant memory from which a choice has taken the byte that it wants, or nil.
// That byte was read in this block, or some register points to it or just behind it.
func (f *follower) wordFor(m *machine.Machine, c *choice) *word {
	const patience = 8
	equal, id, holds := equalityOf(c)
	if equal == nil || f.wordless[c.site] > patience {
		return nil
	}
	pointers := m.ByteLoads(f.pointers[:0])
	loads := len(pointers)
	for r := ir.RAX; r <= ir.R15; r++ {
		if v := m.RawReg(r); v.Sym == nil {
			pointers = append(pointers, v.Bits, v.Bits-1)
		}
	}
	f.pointers = pointers
	for i, at := range pointers {
		before, rest := constantAround(m.Memory(), at)
		// A register may point to any table, whose first byte is the wanted one by chance.
		if len(rest) == 0 || i >= loads && !isText(rest) || m.Evaluator().Eval(equal, f.witness.With(id, rest[0])) == 0 {
			continue
		}
		matched := 0
		for matched < min(len(before), int(id)) && bytes.EqualFold(before[len(before)-1-matched:], f.input.data[int(id)-1-matched:id]) {
			matched++
		}
		if matched+len(rest) < 2 {
			return nil
		}
		f.wordless[c.site] = -1 << 30
		text := slices.Concat(before[len(before)-matched:], rest)
		return &word{int(id) - matched, text[:min(len(text), longestConstant)]}
	}
	if !holds {
		f.wordless[c.site]++
	}
	return nil
}

// constantAround returns the parts of a string before an address and from it on, unless the program can write there.
func constantAround(mem *memory.MMU, addr uint64) (before, rest []byte) {
	const longestBinary = 8
	r := mem.RegionAt(addr)
	if r == nil || r.File == nil || r.Allows(memory.Write) {
		return nil, nil
	}
	data, at := r.File.Data, r.Offset+addr-r.Start
	if at >= uint64(len(data)) {
		return nil, nil
	}
	before = data[at-min(at, longestConstant) : at]
	rest, _, _ = bytes.Cut(data[at:min(uint64(len(data)), at+longestConstant)], []byte{0})
	if !isText(rest) {
		rest = rest[:min(len(rest), longestBinary)]
	}
	return before[bytes.LastIndexByte(before, 0)+1:], rest
}

// noteSpelling adds the words that are spelt out in the code: neighbouring bytes that one call finds equal to constants, one after the other.
func noteSpelling(known *constants, t *trace) {
	const shortest = 3
	for first := 0; first < len(t.choices); {
		head, count := &t.choices[first], 0
		start := head.Cond.Footprint().First
		end := start
		for ; first+count < len(t.choices); count++ {
			c := &t.choices[first+count]
			span := c.Cond.Footprint()
			if !c.matchesConstant() || span.First != end || span.Last-start >= longestConstant || c.calls != head.calls ||
				count > 0 && c.site == t.choices[first+count-1].site {
				break
			}
			end = span.Last + 1
		}
		if count > 1 && end-start >= shortest && int(end) <= len(t.data) {
			known.extend(head.site, t.data[start:end])
		}
		first += max(1, count)
	}
}

// isMatch holds if some bytes were found to be equal to something.
func (c *choice) isMatch() bool {
	return c.Fixed == nil && (c.Cond.Op() == bv.Eq || c.Cond.Op() == bv.And)
}

func (c *choice) matchesConstant() bool {
	if span := c.Cond.Footprint(); c.Cond.Op() != bv.Eq || c.Fixed != nil || c.isIncidental || span.Last-span.First >= 8 {
		return false
	}
	_, isConstant := c.Cond.Args()[1].Const()
	return isConstant
}

// wordContext tells the callers of a function that compares words apart. It is zero for any other choice.
func (c *choice) wordContext() uint64 {
	if c.word == nil {
		return 0
	}
	return c.side()
}
