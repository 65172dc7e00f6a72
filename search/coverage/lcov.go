package coverage

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/binexec/binexec/search/testcase"
)

type functionHit struct{ line, hit int }

// functions returns, by source file and name, where each function starts and whether it was entered.
func (r *Report) functions() map[string]map[string]functionHit {
	files := map[string]map[string]functionHit{}
	for _, m := range r.program.Counted() {
		for _, d := range m.Debug.Definitions() {
			if files[d.File] == nil {
				files[d.File] = map[string]functionHit{}
			}
			name := strings.ReplaceAll(oneLine(d.Symbol), ",", ";") // a comma ends a field
			f := functionHit{d.Line, files[d.File][name].hit}
			if r.ran(m, d.Addr, d.Addr+1) {
				f.hit = 1
			}
			files[d.File][name] = f
		}
	}
	return files
}

// writeLcov keeps apart the sources that are not on this machine, since genhtml stops at the first of them.
func (r *Report) writeLcov(out *testcase.Store, files map[string]lineHits) error {
	var present, absent bytes.Buffer
	functions := r.functions()
	for _, file := range slices.Sorted(maps.Keys(files)) {
		text := &absent
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			text = &present
		}
		writeRecord(text, file, functions[file], files[file])
	}
	if present.Len() == 0 { // the program was built elsewhere, and that is where the file is of use
		present, absent = absent, present
	}
	if err := out.WriteFile("coverage.lcov", present.Bytes()); err != nil || absent.Len() == 0 {
		return err
	}
	return out.WriteFile("absent-sources.lcov", absent.Bytes())
}

func writeRecord(text *bytes.Buffer, file string, functions map[string]functionHit, lines lineHits) {
	fmt.Fprintf(text, "SF:%s\n", oneLine(file))
	names := slices.SortedFunc(maps.Keys(functions), func(a, b string) int { return cmp.Or(functions[a].line-functions[b].line, cmp.Compare(a, b)) })
	for _, name := range names {
		fmt.Fprintf(text, "FN:%d,%s\n", functions[name].line, name)
	}
	entered := 0
	for _, name := range names {
		fmt.Fprintf(text, "FNDA:%d,%s\n", functions[name].hit, name)
		entered += functions[name].hit
	}
	fmt.Fprintf(text, "FNF:%d\nFNH:%d\n", len(names), entered)
	for _, line := range slices.Sorted(maps.Keys(lines)) {
		fmt.Fprintf(text, "DA:%d,%d\n", line, lines[line])
	}
	fmt.Fprintf(text, "LF:%d\nLH:%d\nend_of_record\n", len(lines), lines.total())
}
