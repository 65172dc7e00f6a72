package seeds

import (
	"slices"

	"github.com/binexec/binexec/internal/expr"
	"github.com/binexec/binexec/internal/machine"
)

// A lazyInput makes the input's bytes symbolic as the guest reads them from its memory. Until then they are only watched.
type lazyInput struct {
	m       *machine.Machine
	data    []byte
	extents []extent
}

// An extent is a part of the input that a system call has put in memory.
type extent struct{ addr, offset, size uint64 }

func (l *lazyInput) reset(data []byte) { l.data, l.extents = data, l.extents[:0] }

func (l *lazyInput) place(addr, offset, size uint64) {
	// A buffer that is filled again takes no more room.
	if last := len(l.extents) - 1; last >= 0 && l.extents[last].addr == addr && l.extents[last].size <= size {
		l.extents = l.extents[:last]
	}
	l.extents = append(l.extents, extent{addr, offset, size})
	l.m.Memory().Watch(addr, size, true)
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
	for _, e := range slices.Backward(l.extents) {
		if addr-e.addr < e.size {
			return e.offset + addr - e.addr, true
		}
	}
	return 0, false
}

// Export implements memory.Filler.
func (*lazyInput) Export(e *expr.Expr) *expr.Expr { return e }
