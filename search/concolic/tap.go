package concolic

import (
	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/memory"
	"github.com/binexec/binexec/posixmodel/linux"
)

// lazyTap returns one that tells a follower's machine where the input's bytes go.
func lazyTap() *linux.Tap {
	return &linux.Tap{
		OnRead: func(m *machine.Machine, addr, offset, size uint64) {
			if input, ok := m.Owner().(*lazyInput); ok && !input.isMeasured {
				input.place(addr, offset, size)
			} else if w, ok := m.Owner().(*worker); ok {
				w.handover.noteRead(m)
			}
		},
		OnCopy: func(m *machine.Machine, offset uint64, data memory.Bytes) memory.Bytes {
			if input, ok := m.Owner().(*lazyInput); ok && !input.isMeasured {
				return input.symbolic(offset, data)
			}
			return data
		},
		OnSize: func(m *machine.Machine, offset, size uint64) *expr.Expr {
			if input, ok := m.Owner().(*lazyInput); ok {
				return input.sizeOf(text{offset, size})
			}
			return nil
		},
		OnOutput: func(m *machine.Machine, isError bool) {
			switch owner := m.Owner().(type) {
			case *lazyInput:
				owner.onOutput(m, isError)
			case *worker:
				if isError {
					owner.hits.noteError()
				}
			}
		},
	}
}
