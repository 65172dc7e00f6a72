package coverage

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/cfg"
	"github.com/binexec/binexec/internal/guest"
	"github.com/binexec/binexec/internal/x86"
)

// Write stores the set as coverage.drcov and, where there are source lines, coverage.lcov.
func (s *Set) Write(out *casestore.Store) error {
	subjects := slices.DeleteFunc(slices.Clone(s.program.Modules()), func(m *guest.Module) bool { return m.IsRuntime })
	if err := out.WriteFile("coverage.drcov", s.drcov(subjects)); err != nil {
		return err
	}
	if lcov := s.lcov(subjects); len(lcov) > 0 {
		return out.WriteFile("coverage.lcov", lcov)
	}
	return nil
}

// addresses returns the covered instructions of a module in order, as objdump prints them.
func (s *Set) addresses(m *guest.Module) []uint64 {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	var addrs []uint64
	for addr := range s.instructions {
		if m.Holds(addr) {
			addrs = append(addrs, addr-m.Bias)
		}
	}
	slices.Sort(addrs)
	return addrs
}

func oneLine(name string) string { return strings.NewReplacer("\n", "?", "\r", "?").Replace(name) }

// drcov is DynamoRIO's format, version 2, which disassemblers' coverage plug-ins read.
func (s *Set) drcov(modules []*guest.Module) []byte {
	const entrySize = 8
	var text bytes.Buffer
	var entries []byte
	fmt.Fprintf(&text, "DRCOV VERSION: 2\nDRCOV FLAVOR: drcov\nModule Table: version 2, count %d\n", len(modules))
	text.WriteString("Columns: id, base, end, entry, checksum, timestamp, path\n")
	for id, m := range modules {
		base := m.Start &^ 0xfff
		fmt.Fprintf(&text, "%d, %#016x, %#016x, %#016x, 0x00000000, 0x00000000, %s\n", id, base, m.End, m.Bias+m.File.Entry, oneLine(m.Path))
		for _, addr := range s.addresses(m) {
			if size := blockSize(m.Graph(), addr); size > 0 {
				entries = binary.LittleEndian.AppendUint32(entries, uint32(m.Bias+addr-base))
				entries = binary.LittleEndian.AppendUint16(entries, uint16(min(size, math.MaxUint16)))
				entries = binary.LittleEndian.AppendUint16(entries, uint16(id))
			}
		}
	}
	fmt.Fprintf(&text, "BB Table: %d bbs\n", len(entries)/entrySize)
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

// lcov gives each line a count of 1 if any of its instructions ran.
func (s *Set) lcov(modules []*guest.Module) []byte {
	files := map[string]map[int]int{}
	for _, m := range modules {
		covered := s.addresses(m)
		for row := range m.Debug.Lines() {
			if files[row.File] == nil {
				files[row.File] = map[int]int{}
			}
			hit := files[row.File][row.Line]
			if i, _ := slices.BinarySearch(covered, row.Addr); i < len(covered) && covered[i] < row.End {
				hit = 1
			}
			files[row.File][row.Line] = hit
		}
	}
	var text bytes.Buffer
	for _, file := range slices.Sorted(maps.Keys(files)) {
		lines, hits := files[file], 0
		fmt.Fprintf(&text, "SF:%s\n", oneLine(file))
		for _, line := range slices.Sorted(maps.Keys(lines)) {
			fmt.Fprintf(&text, "DA:%d,%d\n", line, lines[line])
			hits += lines[line]
		}
		fmt.Fprintf(&text, "LF:%d\nLH:%d\nend_of_record\n", len(lines), hits)
	}
	return text.Bytes()
}
