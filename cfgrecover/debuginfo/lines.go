package debuginfo

import (
	"cmp"
	"debug/dwarf"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/cfgrecover/suggest"
)

// A Row says that the code from Addr up to End stems from a line.
type Row struct {
	Addr, End uint64
	File      string
	Line      int
}

type lineTable struct {
	rows   []Row              // by address; none is empty
	starts map[string][]start // by file
}

// A start is where the code of a line begins or resumes. Several lines can start at one address.
type start struct {
	addr      uint64
	line      int
	statement bool
	outermost bool // it is the first statement at addr; those after it may be inlined
}

// HasLines reports whether any code has a source line.
func (info *Info) HasLines() bool { return len(info.lines().rows) > 0 }

// Lines returns the rows by address.
func (info *Info) Lines() iter.Seq[Row] { return slices.Values(info.lines().rows) }

// LineAt returns the source line of the code at addr: the innermost, if it is inlined.
func (info *Info) LineAt(addr uint64) (file string, line int, ok bool) {
	rows := info.lines().rows
	i := sort.Search(len(rows), func(i int) bool { return rows[i].Addr > addr }) - 1
	if i < 0 || addr >= rows[i].End {
		return "", 0, false
	}
	return rows[i].File, rows[i].Line, true
}

// Addresses returns, in order, where each statement of a line starts, in inlined copies
// too. file matches every source path that ends with the same components.
func (info *Info) Addresses(file string, line int) ([]uint64, error) {
	if !info.HasLines() {
		return nil, fmt.Errorf("%s has no source lines; build it with -g, or name a function or an address", info.file.Path)
	}
	var statements, others []uint64
	nearest, suffix := 0, "/"+strings.TrimPrefix(path.Clean(file), "/")
	distance := func(other int) int { return max(2*(other-line)-1, 2*(line-other)) } // a later line wins a tie
	for name, starts := range info.lines().starts {
		if !strings.HasSuffix("/"+name, suffix) {
			continue
		}
		for _, s := range starts {
			switch {
			case s.line == line && s.statement:
				statements = append(statements, s.addr)
			case s.line == line:
				others = append(others, s.addr)
			case nearest == 0 || distance(s.line) < distance(nearest):
				nearest = s.line
			}
		}
	}
	if len(statements) == 0 {
		statements = others
	}
	switch {
	case len(statements) > 0:
		slices.Sort(statements)
		return slices.Compact(statements), nil
	case nearest == 0:
		return nil, fmt.Errorf("%s has no code from a source file %q%s", info.file.Path, file, info.suggestFile(file))
	}
	return nil, fmt.Errorf("line %d of %s has no code in %s; the nearest line that has is %d", line, file, info.file.Path, nearest)
}

func (info *Info) suggestFile(file string) string {
	var bases []string
	for _, name := range slices.Sorted(maps.Keys(info.lines().starts)) {
		if path.Base(name) == path.Base(file) {
			return fmt.Sprintf("; it has code from %q", name)
		}
		bases = append(bases, path.Base(name))
	}
	return suggest.Hint(path.Base(file), bases)
}

func readLines(file *elffile.File, data *debugData) *lineTable {
	t := &lineTable{starts: map[string][]start{}}
	if data == nil {
		return t
	}
	b := data.newBudget()
	for _, offset := range data.units {
		guarded(func() {
			unit := data.entryAt(offset, b)
			if unit == nil || unit.Tag == dwarf.TagTypeUnit || unit.Tag == dwarf.TagPartialUnit { // these borrow the table of another
				return
			}
			if lines := data.lineReader(unit, b); lines != nil {
				dir, _ := unit.Val(dwarf.AttrCompDir).(string)
				t.addUnit(file, lines, dir)
			}
		})
	}
	slices.SortStableFunc(t.rows, func(a, b Row) int { return cmp.Compare(a.Addr, b.Addr) })
	return t
}

func (t *lineTable) addUnit(file *elffile.File, lines *dwarf.LineReader, dir string) {
	paths := map[*dwarf.LineFile]string{}
	var entry dwarf.LineEntry
	var open Row // the last entry, whose end the next one gives
	var lastStatement uint64
	inSequence, discarded := false, false
	for lines.Next(&entry) == nil {
		if !inSequence {
			discarded = !file.IsCode(entry.Address)
		}
		inSequence = !entry.EndSequence
		if open.End = entry.Address; open.Line > 0 && open.End > open.Addr {
			t.rows = append(t.rows, open)
		}
		if open = (Row{}); discarded || entry.EndSequence || entry.File == nil || entry.Line <= 0 {
			continue
		}
		if paths[entry.File] == "" {
			paths[entry.File] = fullPath(dir, entry.File.Name)
		}
		open = Row{Addr: entry.Address, File: paths[entry.File], Line: entry.Line}
		t.starts[open.File] = append(t.starts[open.File], start{entry.Address, entry.Line, entry.IsStmt, entry.IsStmt && entry.Address != lastStatement})
		if entry.IsStmt {
			lastStatement = entry.Address
		}
	}
}

// fullPath joins what debug/dwarf does not: DWARF 5 lists directories relative to that of the compilation.
func fullPath(dir, name string) string {
	if !path.IsAbs(name) && path.IsAbs(dir) {
		return path.Join(dir, name)
	}
	return path.Clean(name)
}
