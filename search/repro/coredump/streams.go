package coredump

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

const (
	streamSize    = 128 // as much of a FILE as is read
	maxBufferSize = 1 << 20
	maxStreams    = 64
)

// A stream is a FILE that is open for reading.
type stream struct {
	fd           int32
	buffer, size uint64
	filled       uint64 // 0 also at the end of the file, when the buffer still holds what was read last
}

// streams finds FILEs by their look, which needs no symbols, and returns them by descriptor.
func (d *Dump) streams() []stream {
	var found []stream
	d.memory.eachWritable(streamSize, func(_ uint64, data []byte, own int) {
		for i := 0; i < own && i+streamSize <= len(data) && len(found) < maxStreams; i += 8 {
			s, ok := glibcStream(data[i:])
			if !ok {
				s, ok = muslStream(data[i:])
			}
			if ok && s.fd >= 0 && s.fd < 1<<20 && s.filled <= s.size && (s.size == 0 || d.memory.segmentAt(s.buffer) != nil) {
				found = append(found, s)
			}
		}
	})
	slices.SortStableFunc(found, func(x, y stream) int { return cmp.Or(cmp.Compare(x.fd, y.fd), cmp.Compare(y.size, x.size)) })
	return slices.CompactFunc(found, func(x, y stream) bool { return x.fd == y.fd })
}

// glibcStream reads a struct _IO_FILE, whose layout is part of the ABI.
func glibcStream(file []byte) (stream, bool) {
	const magic, noReads, inBackup, putting, isFile = 0xfbad, 0x4, 0x100, 0x800, 0x2000
	flags := binary.LittleEndian.Uint32(file)
	if flags>>16 != magic || flags&(noReads|putting|isFile) != isFile {
		return stream{}, false
	}
	readEnd, base, end := word(file, 2), word(file, 7), word(file, 8)
	if flags&inBackup != 0 { // after ungetc, the buffer's own pointers are set aside
		readEnd = word(file, 11)
	}
	return stream{fd: int32(word(file, 14)), buffer: base, size: end - base, filled: readEnd - base}, base <= end
}

// muslStream reads musl's FILE, which has no magic number but always the same size of buffer.
func muslStream(file []byte) (stream, bool) {
	const bufferSize, noReads, atEOF = 1024, 4, 16
	if word(file, 12) != bufferSize {
		return stream{}, false
	}
	flags, readEnd, mustBeZero := uint32(word(file, 0)), word(file, 2), word(file, 6)
	closeFunc, readFunc, seekFunc := word(file, 3), word(file, 8), word(file, 10)
	near := func(x, y uint64) bool { return x != y && max(x, y)-min(x, y) < 1<<20 }
	s := stream{fd: int32(word(file, 15)), buffer: word(file, 11), size: bufferSize}
	if readEnd != 0 && flags&atEOF == 0 {
		s.filled = readEnd - s.buffer
	}
	return s, flags < 256 && flags&noReads == 0 && mustBeZero == 0 && near(closeFunc, readFunc) && near(readFunc, seekFunc)
}

// contents returns what a stream read last. Where its length is lost there may be a second guess.
func (d *Dump) contents(s stream) (likely, other []byte) {
	if s.size <= 1 { // unbuffered
		return nil, nil
	}
	if s.filled > 0 {
		return d.memory.bytes(s.buffer, min(s.filled, maxBufferSize)), nil
	}
	// What follows the input is zeros in fresh memory, and anything in memory that was used before.
	buffer := d.memory.bytes(s.buffer, min(s.size, maxBufferSize))
	likely = d.memory.beforeLeftovers(buffer)
	if all := bytes.TrimRight(buffer, "\x00"); len(likely) < len(all) {
		other = all
	}
	return likely, other
}

// beforeLeftovers returns the start of a buffer, up to where what an earlier user left in it seems to begin.
func (m *memory) beforeLeftovers(buffer []byte) []byte {
	end := len(buffer)
	for i := 0; i+8 <= len(buffer); i += 8 {
		if intact := m.addressBytes(word(buffer, i/8)); intact > 1 || intact == 1 && !isZero(buffer[i+8:]) {
			end = i + addressSize - intact
			// An address's low bytes can be anything, so a line's end among them is the input's.
			if n := bytes.IndexByte(buffer[end:i+addressSize], '\n'); n >= 0 && textLength(buffer) > end+n {
				end += n + 1
			}
			break
		}
	}
	return bytes.TrimRight(buffer[:end], "\x00")
}

const addressSize = 6 // bytes in use

// addressBytes returns how many of a word's upper bytes are those of an address in the process.
// It tells a pointer, even one whose lower bytes were overwritten.
func (m *memory) addressBytes(w uint64) int {
	if w>>(8*addressSize) != 0 || w>>(8*addressSize-8) == 0 {
		return 0
	}
	for lost := range addressSize {
		mask := uint64(1)<<(8*lost) - 1
		if rest := m.from(w &^ mask); len(rest) > 0 && rest[0].addr <= w|mask {
			return addressSize - lost
		}
	}
	return 0
}

func isZero(data []byte) bool { return bytes.Count(data, []byte{0}) == len(data) }
