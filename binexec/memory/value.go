package memory

import "github.com/binexec/binexec/binexec/expr"

// A Value is the content of a register or of up to eight bytes of memory.
type Value struct {
	Bits uint64     // counts only when Sym is nil
	Sym  *expr.Expr // never a constant
}

// Concrete returns the value with the given bits.
func Concrete(bits uint64) Value { return Value{Bits: bits} }

// ValueOf returns e as a value, which is concrete if e is a constant.
func ValueOf(e *expr.Expr) Value {
	if bits, ok := e.Const(); ok {
		return Value{Bits: bits}
	}
	return Value{Sym: e}
}

// Same reports whether two values have one structure, which == cannot tell of symbolic ones.
func (v Value) Same(other Value) bool {
	if v.Sym == nil {
		return v == other
	}
	return v.Sym.Same(other.Sym)
}

// Expr returns v as an expression. A concrete v gets the given width.
func (v Value) Expr(b *expr.Builder, width uint8) *expr.Expr {
	if v.Sym != nil {
		return v.Sym
	}
	return b.Const(v.Bits, width)
}

// Bytes is a string of bytes of which some may be symbolic.
type Bytes struct {
	Data []byte
	Sym  []*expr.Expr // nil, or as long as Data; a non-nil entry overrides the byte of Data
}

// Len returns the number of bytes.
func (b Bytes) Len() int { return len(b.Data) }

// At returns byte i.
func (b Bytes) At(i int) Value {
	if b.Sym != nil && b.Sym[i] != nil {
		return Value{Sym: b.Sym[i]}
	}
	return Value{Bits: uint64(b.Data[i])}
}

// Slice returns the bytes from start up to end, sharing b's storage.
func (b Bytes) Slice(start, end int) Bytes {
	part := Bytes{Data: b.Data[start:end:end]}
	if b.Sym != nil {
		part.Sym = b.Sym[start:end:end]
	}
	return part
}

// IsConcrete reports whether no byte is symbolic.
func (b Bytes) IsConcrete() bool {
	for _, e := range b.Sym {
		if e != nil {
			return false
		}
	}
	return true
}

// Join returns a new string that holds the parts in order.
func Join(parts ...Bytes) Bytes {
	size := 0
	for _, part := range parts {
		size += part.Len()
	}
	whole := Bytes{Data: make([]byte, 0, size)}
	for _, part := range parts {
		if !part.IsConcrete() {
			if whole.Sym == nil {
				whole.Sym = make([]*expr.Expr, size)
			}
			copy(whole.Sym[len(whole.Data):], part.Sym)
		}
		whole.Data = append(whole.Data, part.Data...)
	}
	return whole
}

// Eval returns the bytes that b holds under a witness.
func (b Bytes) Eval(evaluator *expr.Evaluator, w expr.Witness) []byte {
	data := append([]byte(nil), b.Data...)
	for i, e := range b.Sym {
		if e != nil {
			data[i] = byte(evaluator.Eval(e, w))
		}
	}
	return data
}
