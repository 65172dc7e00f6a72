package machine

import (
	"bytes"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/lift/ir"
)

// A knownTable is one that a walk has read from. It serves again while the memory is the same.
type knownTable struct {
	start   uint64
	content []byte // from the lowest entry to the end of the highest
	table   *expr.Table
}

// readTable keeps a walk's read from a small table of constants symbolic. It returns nil for any other read.
func (m *Machine) readTable(addr *expr.Expr, size uint64) *expr.Expr {
	if m.symbolic.Has(ir.RSP) || m.walk.in.IsIndirect() {
		return nil
	}
	if id, ok := addr.SoleInput(); ok {
		return m.readEntry(addr.Shape().Mix(size, 0), m.exprs.Input(id), size, func() []uint64 {
			table, _ := m.solver.Tabulate(nil, addr)
			return table.Values[:]
		})
	}
	const mostEntries = 256
	first, last := addr.Bounds()
	zeros, ones := addr.KnownBits()
	var strideBits uint8
	for strideBits < 3 && (zeros|ones)>>strideBits&1 != 0 {
		strideBits++
	}
	if first += (ones - first) % (1 << strideBits); (last-first)>>strideBits >= mostEntries {
		return nil
	}
	b := m.exprs
	index := b.Extract(b.Sub(addr, b.Const(first, 64)), strideBits, 8)
	return m.readEntry(expr.Hash{}.Mix(first, last).Mix(size, uint64(strideBits)), index, size, func() []uint64 {
		addrs := make([]uint64, (last-first)>>strideBits+1)
		for i := range addrs {
			addrs[i] = first + uint64(i)<<strideBits
		}
		return addrs
	})
}

// readEntry reads at one of the addresses that a key stands for, or returns nil unless all are plain.
func (m *Machine) readEntry(key expr.Hash, index *expr.Expr, size uint64, list func() []uint64) *expr.Expr {
	const mostKnown, mostContent = 1 << 10, 16 << 10
	if known, ok := m.walk.tables.Get(key); ok && m.holdsPlainly(known.start, known.content) {
		if read := m.exprs.LookupIn(known.table, index); read != nil {
			return read
		}
	}
	addrs := list()
	entries := make([]uint64, len(addrs))
	for i, at := range addrs {
		var plain bool
		if entries[i], plain = m.mem.LoadPlain(at, size); !plain {
			return nil
		}
	}
	m.stats.SlowStatements += uint64(len(entries))
	table, start := expr.NewTable(index, entries, uint8(8*size)), slices.Min(addrs)
	if span := slices.Max(addrs) - start + size; span <= mostContent {
		if m.walk.tables.Len() == mostKnown {
			m.walk.tables.Reset()
		}
		if content := m.copyPlain(start, span); content != nil {
			m.walk.tables.Put(key, knownTable{start, content, table})
		}
	}
	return m.exprs.LookupIn(table, index)
}

// copyPlain returns nil unless all the bytes are plain.
func (m *Machine) copyPlain(addr, size uint64) []byte {
	content := make([]byte, size)
	for done := uint64(0); done < size; {
		run := m.mem.PlainRun(addr + done)
		if len(run) == 0 {
			return nil
		}
		done += uint64(copy(content[done:], run))
	}
	return content
}

func (m *Machine) holdsPlainly(addr uint64, content []byte) bool {
	for len(content) > 0 {
		run := m.mem.PlainRun(addr)
		count := min(len(run), len(content))
		if count == 0 || !bytes.Equal(run[:count], content[:count]) {
			return false
		}
		addr, content = addr+uint64(count), content[count:]
	}
	return true
}
