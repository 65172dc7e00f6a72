package coverage

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/search/testcase"
)

// Write stores the set as coverage.drcov and, where there are source lines, as coverage.lcov with SourcesFile.
func (s *Set) Write(out *testcase.Store) error {
	if err := out.WriteFile(testcase.CoverageFile, s.Drcov()); err != nil {
		return err
	}
	files := s.lines()
	if len(files) == 0 {
		return nil
	}
	return errors.Join(s.writeLcov(out, files), out.WriteFile(SourcesFile, digests(mostCoveredFirst(files))))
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

// lineHits has a 1 for each line of a file of which any instruction ran, and a 0 for its other lines with code.
type lineHits map[int]int

func (h lineHits) total() (hits int) {
	for _, hit := range h {
		hits += hit
	}
	return hits
}

func mostCoveredFirst(files map[string]lineHits) []string {
	hits := map[string]int{}
	for name, lines := range files {
		hits[name] = lines.total()
	}
	return slices.SortedFunc(maps.Keys(files), func(a, b string) int { return cmp.Or(hits[b]-hits[a], cmp.Compare(a, b)) })
}

func (s *Set) lines() map[string]lineHits {
	files := map[string]lineHits{}
	for _, m := range s.subjects() {
		covered := s.addresses(m)
		for row := range m.Debug.Lines() {
			if files[row.File] == nil {
				files[row.File] = lineHits{}
			}
			hit := files[row.File][row.Line]
			if i, _ := slices.BinarySearch(covered, row.Addr); i < len(covered) && covered[i] < row.End {
				hit = 1
			}
			files[row.File][row.Line] = hit
		}
	}
	return files
}
