package memory

import (
	"encoding/binary"
	"math/bits"

	"github.com/binexec/binexec/binexec/expr"
)

// span returns addr's offset in its chunk, and how many of size bytes from there lie in that chunk.
func span(addr, size uint64) (offset, count uint64) {
	offset = addr & chunkMask
	return offset, min(size, chunkSize-offset)
}

func loadBits(data []byte) uint64 {
	switch len(data) {
	case 8:
		return binary.LittleEndian.Uint64(data)
	case 4:
		return uint64(binary.LittleEndian.Uint32(data))
	}
	var bits uint64
	for i, b := range data {
		bits |= uint64(b) << (8 * i)
	}
	return bits
}

func storeBits(data []byte, bits uint64) {
	switch len(data) {
	case 8:
		binary.LittleEndian.PutUint64(data, bits)
	case 4:
		binary.LittleEndian.PutUint32(data, uint32(bits))
	default:
		for i := range data {
			data[i] = byte(bits >> (8 * i))
		}
	}
}

// LoadPlain reads up to eight bytes, unless one of them is unreadable, symbolic, watched or forbidden.
func (m *MMU) LoadPlain(addr, size uint64) (uint64, bool) {
	m.observe(addr, size, Read)
	offset, count := span(addr, size)
	data, marks := m.forReading(addr)
	if data == nil || marks != nil && !marks.isPlain(offset, count, m.ignoresMarks()) {
		return 0, false
	}
	bits := loadBits(data[offset : offset+count])
	if count == size {
		return bits, true
	}
	rest, ok := m.LoadPlain(addr+count, size-count)
	return bits | rest<<(8*count), ok
}

// StorePlain writes up to eight bytes, unless one of them is unwritable, watched, forbidden or guarded code.
func (m *MMU) StorePlain(addr, size, bits uint64) bool {
	if m.code != nil && m.isGuardedCode(addr, size) {
		return false
	}
	offset, count := span(addr, size)
	data, marks := m.forWriting(addr)
	if data != nil && count == size && (marks == nil || marks.isPlain(offset, size, m.ignoresMarks())) {
		storeBits(data[offset:offset+size], bits)
		m.observe(addr, size, Write)
		return true
	}
	return !m.IsWatched(addr, size) && !m.IsForbidden(addr, size) && m.Store(addr, size, Concrete(bits))
}

// Load reads up to eight bytes. It fails if one of them is unreadable.
func (m *MMU) Load(addr, size uint64) (Value, bool) {
	if e := m.ReadEntry(addr); e.Holds(addr, size) && m.OnAccess == nil {
		return Concrete(loadBits(e.data[addr&chunkMask:][:size])), true
	}
	m.beforeRead(addr, size)
	offset, count := span(addr, size)
	data, marks := m.forReading(addr)
	if data == nil {
		return Value{}, false
	}
	value := m.assemble(data, marks, offset, count)
	if count == size {
		return value, true
	}
	rest, ok := m.Load(addr+count, size-count)
	return m.join(rest, size-count, value, count), ok
}

func (m *MMU) join(high Value, highSize uint64, low Value, lowSize uint64) Value {
	if high.Sym == nil && low.Sym == nil {
		return Concrete(high.Bits<<(8*lowSize) | low.Bits)
	}
	return ValueOf(m.exprs.Concat(high.Expr(m.exprs, uint8(8*highSize)), low.Expr(m.exprs, uint8(8*lowSize))))
}

// assemble builds the value of bytes in one chunk. It starts with the lowest, as a chain of Concats does.
func (m *MMU) assemble(data *chunk, marks *shadow, offset, size uint64) Value {
	if marks == nil || marks.symbolic.window(offset, size) == 0 {
		return Concrete(loadBits(data[offset : offset+size]))
	}
	value, done := m.firstRun(data, marks, offset, size)
	for done < size {
		high, run := m.firstRun(data, marks, offset+done, size-done)
		value, done = m.join(high, run, value, done), done+run
	}
	return value
}

// firstRun returns the first of some bytes, as far as they are concrete or stem from one store.
func (m *MMU) firstRun(data *chunk, marks *shadow, offset, size uint64) (_ Value, run uint64) {
	symbolic := marks.symbolic.window(offset, size)
	if run = min(uint64(bits.TrailingZeros64(symbolic)), size); run > 0 {
		return Concrete(loadBits(data[offset : offset+run])), run
	}
	cells := marks.cells[marks.symbolic.rank(offset):]
	first := cells[0]
	for symbolic>>run&1 != 0 && cells[run] == (cell{first.whole, first.index + uint8(run)}) {
		run++
	}
	if uint64(first.whole.Width()) == 8*run {
		return Value{Sym: first.whole}, run
	}
	return ValueOf(m.exprs.Extract(first.whole, 8*first.index, uint8(8*run))), run
}

// Store writes up to eight bytes. If one of them is unwritable it fails and writes nothing.
func (m *MMU) Store(addr, size uint64, v Value) bool {
	if e := m.WriteEntry(addr); v.Sym == nil && e.Holds(addr, size) && m.OnAccess == nil && m.OnWrite == nil {
		storeBits(e.data[addr&chunkMask:][:size], v.Bits)
		return true
	}
	if _, count := span(addr, size); count < size && m.Accessible(addr, size, Write) < size {
		return false
	}
	for done := uint64(0); done < size; {
		at := addr + done
		offset, count := span(at, size-done)
		data, marks := m.forWriting(at)
		if data == nil {
			return false
		}
		if v.Sym == nil {
			storeBits(data[offset:offset+count], v.Bits>>(8*done))
			m.makeConcrete(at, count, marks)
		} else {
			var cells [8]cell
			for i := range count {
				cells[i] = cell{whole: v.Sym, index: uint8(done + i)}
			}
			m.changeShadow(at, func(s *shadow) { s.replace(offset, count, cells[:count]) })
		}
		done += count
	}
	m.noteChange(addr, size)
	m.noteWrite(addr, size)
	return true
}

func (m *MMU) makeConcrete(addr, size uint64, marks *shadow) {
	if offset := addr & chunkMask; marks.anySymbolic(offset, size) {
		m.changeShadow(addr, func(s *shadow) { s.replace(offset, size, nil) })
	}
}

// Read copies size bytes out of the guest. It fails if one of them is unreadable.
func (m *MMU) Read(addr, size uint64) (Bytes, bool) {
	if m.Accessible(addr, size, Read) < size {
		return Bytes{}, false
	}
	m.beforeRead(addr, size)
	m.Touch(addr, size, Read)
	m.spendOn(size / chunkSize)
	out := Bytes{Data: make([]byte, size)}
	for done := uint64(0); done < size; {
		offset, count := span(addr+done, size-done)
		data, marks := m.forReading(addr + done)
		copy(out.Data[done:], data[offset:offset+count])
		if marks.anySymbolic(offset, count) {
			if out.Sym == nil {
				out.Sym = make([]*expr.Expr, size)
			}
			m.SymbolicCopies += count
			for i := range count {
				b := m.export(m.assemble(data, marks, offset+i, 1))
				out.Data[done+i], out.Sym[done+i] = byte(b.Bits), b.Sym
			}
		}
		done += count
	}
	return out, true
}

// Write copies bytes into the guest. If one of them is unwritable it fails and writes nothing.
func (m *MMU) Write(addr uint64, in Bytes) bool {
	size := uint64(in.Len())
	if m.Accessible(addr, size, Write) < size {
		return false
	}
	m.Touch(addr, size, Write)
	m.noteChange(addr, size)
	m.noteWrite(addr, size)
	for done := uint64(0); done < size; {
		offset, count := span(addr+done, size-done)
		data, marks := m.forWriting(addr + done)
		copy(data[offset:offset+count], in.Data[done:])
		m.makeConcrete(addr+done, count, marks)
		done += count
	}
	for i, e := range in.Sym {
		if e != nil {
			m.SymbolicCopies++
			m.Store(addr+uint64(i), 1, ValueOf(e))
		}
	}
	return true
}

// PlainRun returns the bytes from addr up to the first that is symbolic, watched or forbidden, or
// fewer. They are the guest's own: the caller must not change or keep them.
func (m *MMU) PlainRun(addr uint64) []byte {
	data, marks := m.forReading(addr)
	if data == nil {
		return nil
	}
	start, end := addr&chunkMask, uint64(chunkSize)
	if marks != nil {
		end = min(marks.symbolic.next(start), marks.watched.next(start))
		if !m.ignoresMarks() {
			end = min(end, marks.forbidden.next(start))
		}
	}
	m.observe(addr, min(end+1, chunkSize)-start, Read) // with the byte that ends the run
	return data[start:end]
}

// Watch sets or clears the mark that takes accesses to size mapped bytes off the fast path.
func (m *MMU) Watch(addr, size uint64, watched bool) {
	for done := uint64(0); done < size; {
		at := addr + done
		offset, count := span(at, size-done)
		if _, marks := m.forReading(at); marks.watchedCount(offset, count) != wantedCount(count, watched) {
			m.changeShadow(at, func(s *shadow) { s.watched.fill(offset, count, watched) })
		}
		done += count
	}
}

func wantedCount(size uint64, watched bool) int {
	if watched {
		return int(size)
	}
	return 0
}

// IsWatched reports whether one of the size bytes at addr is readable and watched.
func (m *MMU) IsWatched(addr, size uint64) bool {
	for done := uint64(0); done < size; {
		offset, count := span(addr+done, size-done)
		_, marks := m.forReading(addr + done)
		if marks.watchedCount(offset, count) > 0 {
			return true
		}
		done += count
	}
	return false
}
