package expr

import "github.com/binexec/binexec/lift/bv"

// Substitute rebuilds e with other values for the parts that mention input bytes from first on.
// replace is shown such parts from the top down, and returns nil to have one taken apart.
func (b *Builder) Substitute(e *Expr, first uint32, replace func(part *Expr) *Expr) *Expr {
	done := map[Hash]*Expr{}
	var visit func(e *Expr) *Expr
	visit = func(e *Expr) *Expr {
		if !e.MentionsFrom(first) {
			return e
		}
		result := done[e.Hash()]
		if result != nil {
			return result
		}
		if result = replace(e); result == nil {
			args := *e.args()
			for i, arg := range e.Args() {
				args[i] = visit(arg)
			}
			result = b.withArgs(e, args)
		}
		done[e.Hash()] = result
		return result
	}
	return visit(e)
}

// MentionsFrom reports whether e mentions an input byte from first on.
func (e *Expr) MentionsFrom(first uint32) bool { return e.op != bv.Const && e.first+e.reach >= first }

func (b *Builder) withArgs(e *Expr, args [4]*Expr) *Expr {
	if args == *e.args() {
		return e
	}
	x, y, z := args[0], args[1], args[2]
	switch e.op {
	case bv.ZExt:
		return b.ZExt(x, e.Width())
	case bv.SExt:
		return b.SExt(x, e.Width())
	case bv.Extract:
		return b.Extract(x, e.Low(), e.Width())
	case bv.Concat:
		return b.Concat(x, y)
	case bv.UDivWide, bv.URemWide:
		return b.DivideWide(e.op, x, y, z)
	case bv.Select:
		return b.Select(x, y, z)
	case bv.Lookup:
		return b.Lookup(x, e.Table(), e.Width())
	case bv.Call:
		return b.Call(e.Func(), args[:e.arity]...)
	}
	if e.op.IsUnary() {
		return b.Unary(e.op, x)
	}
	return b.Binary(e.op, x, y)
}
