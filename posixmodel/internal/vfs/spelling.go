package vfs

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/memory"
)

// A placeholder stands for a symbolic name, in a path or in a directory. It starts
// with NUL, which no real name holds. The bytes that spell the name end at the first
// that is NUL or a slash, and the last of them is sure to be one.

// Unused is the placeholder of a name that no directory holds, and that is not to be created.
const Unused = "\x00"

// IsPlaceholder reports whether a name stands for a symbolic one.
func IsPlaceholder(name string) bool { return strings.HasPrefix(name, Unused) }

// Placeholder returns a new placeholder, for a name that the caller has found to be free where it is used.
func (fs *FS) Placeholder(spelling memory.Bytes) string {
	fs.spellings = append(slices.Clip(fs.spellings), spelling)
	return Unused + strconv.Itoa(len(fs.spellings)-1)
}

// Spelling returns the bytes of any name, and at least one that ends it.
func (fs *FS) Spelling(name string) memory.Bytes {
	if number, ok := strings.CutPrefix(name, Unused); ok {
		if i, err := strconv.Atoi(number); err == nil {
			return fs.spellings[i]
		}
	}
	return memory.Bytes{Data: append([]byte(name), 0)}
}

// EndsName returns the condition that a byte ends a name.
func EndsName(b *expr.Builder, v memory.Value) *expr.Expr {
	return b.Or(b.EqConst(v.Expr(b, 8), 0), b.EqConst(v.Expr(b, 8), '/'))
}

// SameName returns the condition that two spellings start with the same name.
func SameName(b *expr.Builder, x, y memory.Bytes) *expr.Expr {
	same := b.Bool(false)
	for i := min(x.Len(), y.Len()) - 1; i >= 0; i-- {
		p, q := x.At(i).Expr(b, 8), y.At(i).Expr(b, 8)
		ends := EndsName(b, y.At(i))
		same = b.Or(b.And(ends, EndsName(b, x.At(i))), b.And(b.Not(ends), b.And(b.Eq(p, q), same)))
	}
	return same
}

// isSpelt reports whether an entry's name is a placeholder for the given one.
func (fs *FS) isSpelt(entry, name string) bool {
	return IsPlaceholder(entry) && fs.Decider.Branch(SameName(fs.Decider.Exprs(), fs.Spelling(entry), fs.Spelling(name)))
}

// SpellOut returns the bytes of a name or a path, having decided the length of each placeholder in it.
func (fs *FS) SpellOut(text string) memory.Bytes {
	if !strings.Contains(text, Unused) {
		return memory.Bytes{Data: []byte(text)}
	}
	var parts []memory.Bytes
	for name := range strings.SplitSeq(text, "/") {
		spelling, length := fs.Spelling(name), 0
		for !fs.Decider.Branch(EndsName(fs.Decider.Exprs(), spelling.At(length))) {
			length++
		}
		parts = append(parts, memory.Bytes{Data: []byte{'/'}}, spelling.Slice(0, length))
	}
	return memory.Join(parts[1:]...)
}

func (fs *FS) evalName(name string, ev *expr.Evaluator, w expr.Witness) string {
	spelt := fs.Spelling(name).Eval(ev, w)
	return string(spelt[:bytes.IndexAny(spelt, "/\x00")])
}

// LinkText returns the bytes of a symbolic link. Its text may be a placeholder for a whole
// path, which has no NUL but its last byte.
func (fs *FS) LinkText(n *Node) memory.Bytes {
	if !IsPlaceholder(n.link) {
		return fs.SpellOut(n.link)
	}
	text := fs.Spelling(n.link)
	return text.Slice(0, text.Len()-1)
}
