package script

import (
	"errors"
	"fmt"
	"math"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/binexec/binexec/search/hooks"
)

// transient is what the values that last for one hook have in common.
type transient struct{}

func (transient) Freeze() {}

func (transient) Hash() (uint32, error) {
	return 0, errors.New("what may depend on the input cannot be a key; use concrete()")
}

// An integer is a hooks.Value.
type integer struct {
	transient
	hooks.Value
	p *hooks.Path
}

func (integer) Type() string           { return "value" }
func (x integer) Truth() starlark.Bool { return starlark.Bool(x.IsTrue()) }

func (x integer) methods() methods {
	return methods{
		"signed":   {"bits", func(a arguments) any { return x.Signed(a.int(0)) }},
		"unsigned": {"bits", func(a arguments) any { return x.Unsigned(a.int(0)) }},
		"below":    {"other", func(a arguments) any { return starlark.Bool(x.Below(a.value(0))) }},
		"concrete": {"", func(arguments) any { return starlark.MakeInt64(int64(x.Concrete())) }},
	}
}

func (x integer) Attr(name string) (starlark.Value, error) { return x.methods().bind(x.p, name), nil }
func (x integer) AttrNames() []string                      { return x.methods().names() }

// Binary implements starlark.HasBinary.
func (x integer) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (_ starlark.Value, err error) {
	defer catchMisuse(&err)
	apply := map[syntax.Token]func(v, w hooks.Value) hooks.Value{
		syntax.PLUS: hooks.Value.Add, syntax.MINUS: hooks.Value.Sub, syntax.STAR: hooks.Value.Mul,
		syntax.SLASHSLASH: hooks.Value.Div, syntax.PERCENT: hooks.Value.Rem,
		syntax.AMP: hooks.Value.And, syntax.PIPE: hooks.Value.Or, syntax.CIRCUMFLEX: hooks.Value.Xor,
		syntax.LTLT: hooks.Value.Shl, syntax.GTGT: hooks.Value.Shr,
	}[op]
	if apply == nil || !isInteger(other) {
		return nil, nil // Starlark names the operator and the types
	}
	left, right := x.Value, toValue(x.p, other)
	if side == starlark.Right {
		left, right = right, left
	}
	return fromGo(x.p, apply(left, right)), nil
}

// Unary implements starlark.HasUnary.
func (x integer) Unary(op syntax.Token) (starlark.Value, error) {
	switch op {
	case syntax.MINUS:
		return fromGo(x.p, x.p.Int(0).Sub(x.Value)), nil
	case syntax.TILDE:
		return fromGo(x.p, x.Xor(x.p.Int(-1))), nil
	}
	return x, nil
}

// data is hooks.Bytes.
type data struct {
	transient
	hooks.Bytes
	p *hooks.Path
}

func (data) Type() string                 { return "data" }
func (d data) Truth() starlark.Bool       { return len(d.Bytes) > 0 }
func (d data) Len() int                   { return len(d.Bytes) }
func (d data) Index(i int) starlark.Value { return fromGo(d.p, d.Bytes[i]) }

func (d data) Slice(start, end, step int) starlark.Value {
	var part hooks.Bytes
	for i := start; step > 0 && i < end || step < 0 && i > end; i += step {
		part = append(part, d.Bytes[i])
	}
	return fromGo(d.p, part)
}

func (d data) Iterate() starlark.Iterator {
	elements := make(starlark.Tuple, d.Len())
	for i := range elements {
		elements[i] = d.Index(i)
	}
	return elements.Iterate()
}

func (d data) methods() methods { return methods{"int": {"", func(arguments) any { return d.Int() }}} }

func (d data) Attr(name string) (starlark.Value, error) { return d.methods().bind(d.p, name), nil }
func (d data) AttrNames() []string                      { return d.methods().names() }

func fromGo(p *hooks.Path, result any) starlark.Value {
	switch result := result.(type) {
	case starlark.Value:
		return result
	case hooks.Value:
		return integer{Value: result, p: p}
	case hooks.Bytes:
		return data{Bytes: result, p: p}
	}
	return starlark.None
}

func mismatch(v starlark.Value, wanted string) hooks.Misuse {
	return hooks.Misuse(fmt.Sprintf("got %s, want %s", v.Type(), wanted))
}

func toValue(p *hooks.Path, v starlark.Value) hooks.Value {
	switch v := v.(type) {
	case integer:
		return v.Value
	case starlark.Int:
		if n, ok := v.Int64(); ok {
			return p.Int(n)
		} else if bits, ok := v.Uint64(); ok {
			return p.Int(int64(bits))
		}
		panic(hooks.Misuse("a number of more than 64 bits"))
	}
	panic(mismatch(v, "an integer"))
}

func toBytes(p *hooks.Path, v starlark.Value) (bytes hooks.Bytes) {
	switch v := v.(type) {
	case data:
		return v.Bytes
	case starlark.String:
		return p.Text(string(v))
	case starlark.Bytes:
		return p.Text(string(v))
	case *starlark.List:
		for element := range v.Elements() {
			if n, isPlain := element.(starlark.Int); isPlain && !isByte(n) {
				panic(hooks.Misuse(fmt.Sprintf("%v does not fit in a byte", n)))
			}
			bytes = append(bytes, toValue(p, element))
		}
		return bytes
	}
	panic(mismatch(v, "bytes, a string or a list of integers"))
}

// isByte takes signed ones too.
func isByte(number starlark.Int) bool {
	n, fits := number.Int64()
	return fits && math.MinInt8 <= n && n <= math.MaxUint8
}
