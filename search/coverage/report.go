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

// A Report is what has been covered, to be put into the forms that users and their tools read.
type Report struct {
	program *guest.Program
	covered map[*guest.Module][]uint64 // the instructions in order, as objdump prints them
}

// Report returns that of the instructions which the set, or any of some others, holds now.
func (s *Set) Report(others ...*Set) *Report {
	r := &Report{s.program, map[*guest.Module][]uint64{}}
	for _, set := range append(others, s) {
		for _, addr := range set.Save().Instructions {
			if m := r.program.ModuleAt(addr); m != nil {
				r.covered[m] = append(r.covered[m], addr-m.Bias)
			}
		}
	}
	for m, addrs := range r.covered {
		slices.Sort(addrs)
		r.covered[m] = slices.Compact(addrs)
	}
	return r
}

// ran reports whether some instruction of a module, from start up to end, is covered.
func (r *Report) ran(m *guest.Module, start, end uint64) bool {
	addrs := r.covered[m]
	i, _ := slices.BinarySearch(addrs, start)
	return i < len(addrs) && addrs[i] < end
}

// Write stores coverage.drcov and, where there are source lines, coverage.lcov with SourcesFile.
func (r *Report) Write(out *testcase.Store) error {
	if err := out.WriteFile(testcase.CoverageFile, r.Drcov()); err != nil {
		return err
	}
	files := r.lines(r.program.Counted()...)
	if len(files) == 0 {
		return nil
	}
	return errors.Join(r.writeLcov(out, files), out.WriteFile(SourcesFile, digests(mostCoveredFirst(files))))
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

func (r *Report) lines(modules ...*guest.Module) map[string]lineHits {
	files := map[string]lineHits{}
	for _, m := range modules {
		for row := range m.Debug.Lines() {
			if files[row.File] == nil {
				files[row.File] = lineHits{}
			}
			hit := files[row.File][row.Line]
			if r.ran(m, row.Addr, row.End) {
				hit = 1
			}
			files[row.File][row.Line] = hit
		}
	}
	return files
}
