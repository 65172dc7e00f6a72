package memory

import "github.com/binexec/binexec/binexec/expr"

func (m *MMU) observe(addr, size uint64, access Perm) {
	if m.OnAccess != nil {
		m.OnAccess(addr, size, access)
	}
}

// Symbols returns the stored expressions that the readable part of a range holds bytes of.
func (m *MMU) Symbols(addr, size uint64) (symbols []*expr.Expr) {
	for done := uint64(0); done < size; {
		offset, count := span(addr+done, size-done)
		data, marks := m.forReading(addr + done)
		if data == nil {
			break
		}
		if marks.anySymbolic(offset, count) {
			for i := range count {
				if e := marks.cellAt(offset + i).whole; e != nil && (symbols == nil || symbols[len(symbols)-1] != e) {
					symbols = append(symbols, e)
				}
			}
		}
		done += count
	}
	return symbols
}
