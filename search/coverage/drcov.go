package coverage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/lift/x86"
)

const drcovHeading = "DRCOV VERSION: 2\nDRCOV FLAVOR: drcov\nModule Table: version 2, count %d\n"

// An entry holds a block's offset in 32 bits, and its size and module in 16 each.
const drcovEntrySize = 8

// Drcov returns the blocks in DynamoRIO's format, version 2, which disassemblers' coverage plug-ins read.
func (r *Report) Drcov() []byte {
	modules := r.program.Subjects()
	var text bytes.Buffer
	var entries []byte
	fmt.Fprintf(&text, drcovHeading, len(modules))
	text.WriteString("Columns: id, base, end, entry, checksum, timestamp, path\n")
	for id, m := range modules {
		base := m.Start &^ 0xfff
		fmt.Fprintf(&text, "%d, %#016x, %#016x, %#016x, 0x00000000, 0x00000000, %s\n", id, base, m.End, m.Bias+m.File.Entry, oneLine(m.Path))
		graph := &cfg.Graph{File: m.File, Abandoned: true}
		if m.HasGraph() || m == r.program.Main() || !r.program.IsLarge() {
			graph = m.Graph()
		}
		for _, addr := range r.covered[m] {
			if size := blockSize(graph, addr); size > 0 {
				entries = binary.LittleEndian.AppendUint32(entries, uint32(m.Bias+addr-base))
				entries = binary.LittleEndian.AppendUint16(entries, uint16(min(size, math.MaxUint16)))
				entries = binary.LittleEndian.AppendUint16(entries, uint16(id))
			}
		}
	}
	fmt.Fprintf(&text, "BB Table: %d bbs\n", len(entries)/drcovEntrySize)
	return append(text.Bytes(), entries...)
}

// blockSize returns the size of the block that starts at an instruction, or zero if none does.
// Without a graph, each instruction stands for itself.
func blockSize(graph *cfg.Graph, addr uint64) uint64 {
	if b := graph.BlockAt(addr); b != nil && b.Addr == addr {
		return b.Size
	}
	if code, base, ok := graph.File.Code(addr); ok && graph.Abandoned {
		if decoded, err := x86.Decode(code[addr-base:]); err == nil {
			return uint64(decoded.Len)
		}
	}
	return 0
}

// ParseDrcov reads what Drcov wrote. For each module it returns the offsets of the blocks from its first page.
func ParseDrcov(data []byte) ([][]uint32, error) {
	var modules uint16
	var blocks uint32
	if _, err := fmt.Fscanf(bytes.NewReader(data), drcovHeading, &modules); err != nil {
		return nil, errors.New("it does not begin as a drcov file of version 2 does")
	}
	_, table, _ := bytes.Cut(data, []byte("\nBB Table: "))
	count, entries, _ := bytes.Cut(table, []byte(" bbs\n"))
	if _, err := fmt.Sscan(string(count), &blocks); err != nil || len(entries) != int(blocks)*drcovEntrySize {
		return nil, errors.New("its table of blocks is not whole")
	}
	offsets := make([][]uint32, modules)
	for ; len(entries) > 0; entries = entries[drcovEntrySize:] {
		id := binary.LittleEndian.Uint16(entries[6:])
		if id >= modules {
			return nil, errors.New("a block belongs to no module")
		}
		offsets[id] = append(offsets[id], binary.LittleEndian.Uint32(entries))
	}
	return offsets, nil
}
