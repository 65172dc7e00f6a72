package coverage

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/binexec/binexec/internal/casestore"
	"github.com/binexec/binexec/internal/guest"
)

// Write stores the set as coverage.drcov and, where there are source lines, coverage.lcov.
func (s *Set) Write(out *casestore.Store) error {
	if err := out.WriteFile(casestore.CoverageFile, s.Drcov()); err != nil {
		return err
	}
	if lcov := s.lcov(); len(lcov) > 0 {
		return out.WriteFile("coverage.lcov", lcov)
	}
	return nil
}

func (s *Set) subjects() []*guest.Module {
	return slices.DeleteFunc(slices.Clone(s.program.Modules()), func(m *guest.Module) bool { return m.IsRuntime })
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

// lcov gives each line a count of 1 if any of its instructions ran.
func (s *Set) lcov() []byte {
	files := map[string]map[int]int{}
	for _, m := range s.subjects() {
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
