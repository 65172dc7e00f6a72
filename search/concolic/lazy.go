package concolic

import (
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/guest"
)

// A lazyInput makes the input's bytes symbolic as the guest reads them from its memory. Until then they are only watched.
type lazyInput struct {
	m    *machine.Machine
	data []byte
	// extents holds those of each page, the latest last, so that a look-up does not grow with the input.
	extents map[uint64][]extent
	space   int // the address space that the extents are in
	// If it is measured, the lengths of the texts are symbolic, and their bytes are not.
	isMeasured bool
	texts      []text
	onOutput   func(m *machine.Machine, isError bool)
}

const pageSize = 4096

// An extent is a part of the input that a system call has put in memory.
type extent struct{ addr, offset, size uint64 }

func (l *lazyInput) reset(data []byte, isMeasured bool) {
	l.data, l.extents, l.isMeasured, l.texts = data, map[uint64][]extent{}, isMeasured, nil
}

func (l *lazyInput) place(addr, offset, size uint64) {
	// Another process has other things at these addresses, so its bytes become symbolic at once.
	if space := guest.Kernel(l.m.State()).AddressSpace(); len(l.extents) == 0 {
		l.space = space
	} else if space != l.space {
		for i := range size {
			l.stand(addr+i, offset+i)
		}
		return
	}
	for at, end := addr, addr+size; at < end; {
		part := extent{at, offset + at - addr, min(end-at, pageSize-at%pageSize)}
		l.extents[at/pageSize] = part.over(l.extents[at/pageSize])
		at += part.size
	}
	l.m.Memory().Watch(addr, size, true)
}

// over adds an extent to older ones. A buffer that is filled again, or a byte at a time, takes no more room.
func (e extent) over(older []extent) []extent {
	if last := len(older) - 1; last >= 0 && older[last].addr+older[last].size == e.addr && older[last].offset+older[last].size == e.offset {
		e = extent{older[last].addr, older[last].offset, older[last].size + e.size}
	}
	return append(slices.DeleteFunc(older, func(old extent) bool { return old.addr >= e.addr && old.addr+old.size <= e.addr+e.size }), e)
}

// Fill implements memory.Filler.
func (l *lazyInput) Fill(addr, size uint64) {
	mem := l.m.Memory()
	for at := addr; at < addr+size; at++ {
		if !mem.IsWatched(at, 1) {
			continue
		}
		mem.Watch(at, 1, false)
		if offset, ok := l.offsetOf(at); ok {
			l.stand(at, offset)
		}
	}
}

func (l *lazyInput) stand(addr, offset uint64) {
	if held, ok := l.m.Memory().LoadPlain(addr, 1); ok && l.holds(offset, byte(held)) {
		l.m.Memory().Stand(addr, l.m.Exprs().Input(uint32(offset)))
	}
}

// holds is false if the guest has written something else to the file.
func (l *lazyInput) holds(offset uint64, b byte) bool {
	return offset < uint64(len(l.data)) && l.data[offset] == b
}

// symbolic returns bytes of the input, from offset on, as expressions.
func (l *lazyInput) symbolic(offset uint64, data memory.Bytes) memory.Bytes {
	result := memory.Bytes{Data: slices.Clone(data.Data), Sym: make([]*expr.Expr, data.Len())}
	copy(result.Sym, data.Sym)
	for i, b := range data.Data {
		if at := offset + uint64(i); result.Sym[i] == nil && l.holds(at, b) {
			result.Data[i], result.Sym[i] = 0, l.m.Exprs().Input(uint32(at))
		}
	}
	return result
}

func (l *lazyInput) offsetOf(addr uint64) (uint64, bool) {
	for _, e := range slices.Backward(l.extents[addr/pageSize]) {
		if addr-e.addr < e.size {
			return e.offset + addr - e.addr, true
		}
	}
	return 0, false
}

// Export implements memory.Filler.
func (*lazyInput) Export(e *expr.Expr) *expr.Expr { return e }
