package expr

import (
	"reflect"
	"unsafe"
)

// DeepEqual is reflect.DeepEqual for values that hold expressions, which it compares with Same.
// Neither == nor reflection can do that, since one expression has many forms in memory.
func DeepEqual(x, y any) bool {
	return comparison{}.equal(reflect.ValueOf(x), reflect.ValueOf(y))
}

// A comparison has the pairs of pointers that it has been through.
type comparison map[pointerPair]bool

type pointerPair struct {
	x, y unsafe.Pointer
	to   reflect.Type
}

func (c comparison) equal(x, y reflect.Value) bool {
	if !x.IsValid() || !y.IsValid() || x.Type() != y.Type() {
		return !x.IsValid() && !y.IsValid()
	}
	switch x.Kind() {
	case reflect.Pointer:
		return x.UnsafePointer() == y.UnsafePointer() || !x.IsNil() && c.equalTargets(x, y)
	case reflect.Interface:
		return c.equal(x.Elem(), y.Elem())
	case reflect.Func:
		return x.IsNil() && y.IsNil()
	case reflect.Struct:
		return c.equalParts(x, y, x.NumField(), reflect.Value.Field)
	case reflect.Array:
		return c.equalParts(x, y, x.Len(), reflect.Value.Index)
	case reflect.Slice, reflect.Map:
		return x.IsNil() == y.IsNil() && x.Len() == y.Len() && (x.UnsafePointer() == y.UnsafePointer() || c.equalElements(x, y))
	default:
		return x.Equal(y)
	}
}

func (c comparison) equalTargets(x, y reflect.Value) bool {
	pair := pointerPair{x.UnsafePointer(), y.UnsafePointer(), x.Type()}
	switch {
	case pair.to == reflect.TypeFor[*Expr]():
		return (*Expr)(pair.x).Same((*Expr)(pair.y))
	case c[pair]:
		return true
	}
	c[pair] = true
	return c.equal(x.Elem(), y.Elem())
}

func (c comparison) equalElements(x, y reflect.Value) bool {
	switch {
	case x.Kind() == reflect.Map:
		for key, value := range x.Seq2() {
			if !c.equal(value, y.MapIndex(key)) {
				return false
			}
		}
		return true
	case x.Type().Elem().Kind() == reflect.Uint8:
		return string(x.Bytes()) == string(y.Bytes())
	}
	return c.equalParts(x, y, x.Len(), reflect.Value.Index)
}

func (c comparison) equalParts(x, y reflect.Value, count int, part func(reflect.Value, int) reflect.Value) bool {
	for i := range count {
		if !c.equal(part(x, i), part(y, i)) {
			return false
		}
	}
	return true
}
