package memory

import "github.com/binexec/binexec/binexec/expr"

// A Filler makes watched bytes stand for content that is not known yet.
// While an MMU has one, a write clears the mark, and Load and Read have such bytes filled first.
type Filler interface {
	// Fill stores the content of the watched bytes of a range.
	Fill(addr, size uint64)
	// Export is shown each symbolic byte that Read returns, and may replace it.
	Export(e *expr.Expr) *expr.Expr
}

// Fill has the watched bytes of a range filled, if there is a Filler. It reports whether none is left.
func (m *MMU) Fill(addr, size uint64) bool {
	if !m.IsWatched(addr, size) {
		return true
	}
	if m.Filler == nil {
		return false
	}
	m.Filler.Fill(addr, size)
	return !m.IsWatched(addr, size)
}

// Stand makes an expression stand for a mapped byte, even one that cannot be written.
func (m *MMU) Stand(addr uint64, e *expr.Expr) {
	m.changeShadow(addr, func(s *shadow) { s.replace(addr&chunkMask, 1, []cell{{whole: e}}) })
}

func (m *MMU) beforeRead(addr, size uint64) {
	if m.observe(addr, size, Read); m.Filler != nil {
		m.Fill(addr, size)
	}
}

func (m *MMU) noteWrite(addr, size uint64) {
	if m.OnWrite != nil {
		m.OnWrite(addr, size)
	}
	if m.observe(addr, size, Write); m.Filler != nil {
		m.Watch(addr, size, false)
	}
}

func (m *MMU) export(v Value) Value {
	if v.Sym == nil || m.Filler == nil {
		return v
	}
	return ValueOf(m.Filler.Export(v.Sym))
}
