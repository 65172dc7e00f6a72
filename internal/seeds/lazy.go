package seeds

import (
	"slices"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/machine"
)

// A lazyInput makes the input's bytes symbolic as the guest reads them from its memory. Until then they are only watched.
type lazyInput struct {
	m    *machine.Machine
	data []byte
	// extents holds those of each page, the latest last, so that a look-up does not grow with the input.
	extents map[uint64][]extent
}

const pageSize = 4096

// An extent is a part of the input that a system call has put in memory.
type extent struct{ addr, offset, size uint64 }

func (l *lazyInput) reset(data []byte) { l.data, l.extents = data, map[uint64][]extent{} }

func (l *lazyInput) place(addr, offset, size uint64) {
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
		// The bytes differ if the guest has written to the file, or moved the mapping.
		held, _ := mem.LoadPlain(at, 1)
		if offset, ok := l.offsetOf(at); ok && offset < uint64(len(l.data)) && l.data[offset] == byte(held) {
			mem.Stand(at, l.m.Exprs().Input(uint32(offset)))
		}
	}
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
