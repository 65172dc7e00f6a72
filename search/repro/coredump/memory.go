package coredump

import (
	"debug/elf"
	"io"
	"sort"
)

// A segment is a range of the process's addresses. The core holds the start of it, which may be all or nothing.
type segment struct {
	addr, end       uint64
	offset, present uint64
	cut             bool // more of it was dumped than is present
	flags           elf.ProgFlag
}

// memory is what the core holds of the process's address space.
type memory struct {
	file     io.ReaderAt
	size     uint64    // of the file
	segments []segment // by address
}

// from returns the segments that end after addr.
func (m *memory) from(addr uint64) []segment {
	return m.segments[sort.Search(len(m.segments), func(i int) bool { return m.segments[i].end > addr }):]
}

func (m *memory) segmentAt(addr uint64) *segment {
	if rest := m.from(addr); len(rest) > 0 && rest[0].addr <= addr && addr < rest[0].end {
		return &rest[0]
	}
	return nil
}

// ReadAt reads at an address. It ends with io.EOF at the first byte that the core lacks.
func (m *memory) ReadAt(p []byte, at int64) (n int, err error) {
	for n < len(p) && err == nil {
		addr := uint64(at) + uint64(n)
		s := m.segmentAt(addr)
		if s == nil || addr-s.addr >= s.present {
			return n, io.EOF
		}
		skip := addr - s.addr
		var got int
		got, err = m.file.ReadAt(p[n:][:min(uint64(len(p)-n), s.present-skip)], int64(s.offset+skip))
		n += got
	}
	return n, err
}

// bytes returns as many of the size bytes at addr as the core has in a row.
func (m *memory) bytes(addr, size uint64) []byte {
	data := make([]byte, min(size, m.size))
	n, _ := m.ReadAt(data, int64(addr))
	return data[:n]
}

// eachWritable visits the process's data in pieces, which overlap by so many bytes.
// Of a huge process it visits the start of each segment.
func (m *memory) eachWritable(overlap uint64, visit func(addr uint64, data []byte, own int)) {
	const pieceSize, perSegment = 1 << 20, 32 << 20
	budget := min(512<<20, m.size)
	buffer := make([]byte, min(pieceSize+overlap, budget))
	for _, s := range m.segments {
		if s.flags&elf.PF_W == 0 {
			continue
		}
		size := min(s.present, perSegment, budget)
		budget -= size
		for done := uint64(0); done < size; done += pieceSize {
			n, _ := m.file.ReadAt(buffer[:min(pieceSize+overlap, size-done)], int64(s.offset+done))
			visit(s.addr+done, buffer[:n], min(n, pieceSize))
		}
	}
}
