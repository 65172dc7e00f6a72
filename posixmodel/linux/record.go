package linux

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
)

// A record is a structure for the guest whose fields may be symbolic.
type record struct {
	memory.Bytes
	exprs *expr.Builder
}

func newRecord(m *machine.Machine, size int) *record {
	return &record{memory.Bytes{Data: make([]byte, size)}, m.Exprs()}
}

func (r *record) set(offset, size int, bits uint64) { r.put(offset, size, memory.Concrete(bits)) }

// put fills a field, and pads a narrower value with zeros.
func (r *record) put(offset, size int, v memory.Value) {
	if v.Sym == nil {
		copy(r.Data[offset:offset+size], le.AppendUint64(nil, v.Bits))
		return
	}
	if r.Sym == nil {
		r.Sym = make([]*expr.Expr, r.Len())
	}
	for i := range min(size, int(v.Sym.Width()/8)) {
		part := memory.ValueOf(r.exprs.Extract(v.Sym, uint8(8*i), 8))
		r.Data[offset+i], r.Sym[offset+i] = byte(part.Bits), part.Sym
	}
}
