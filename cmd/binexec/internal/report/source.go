package report

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/testcase"
)

// A sourceRow is a line of a file, or else the heading of the lines that follow.
type sourceRow struct {
	Line int    `json:"line,omitempty"`
	Text string `json:"text"`
}

// sources reads the files that DWARF names: those whose digests the run recorded, or those below a directory that the user has named.
type sources struct {
	isOff   bool
	digests map[string]bool
	root    *os.Root               // nil without --source
	files   map[string]*sourceFile // by the name in the DWARF; nil if it is not to be had
}

type sourceFile struct {
	path       string
	lines      []string
	isRecorded bool
}

func openSources(dir string, options Options) (s *sources, err error) {
	s = &sources{isOff: options.NoSource, digests: map[string]bool{}, files: map[string]*sourceFile{}}
	list, _ := testcase.ReadOutput(dir, coverage.SourcesFile) // only a program with DWARF has one
	for line := range strings.Lines(string(list)) {
		digest, _, _ := strings.Cut(line, " ")
		s.digests[digest] = true
	}
	if options.Source != "" {
		if s.root, err = os.OpenRoot(options.Source); err != nil {
			return nil, fmt.Errorf("--source: %w; name the directory that holds the source files", err)
		}
	}
	return s, nil
}

func (s *sources) close() {
	if s.root != nil {
		s.root.Close()
	}
}

// find returns the host's path of a file. Below --source it is the longest end of the name that is there.
func (s *sources) find(name string) string {
	if s.root == nil {
		return name
	}
	for more := true; more; _, name, more = strings.Cut(name, "/") {
		if _, err := s.root.Stat(name); fs.ValidPath(name) && err == nil {
			return filepath.Join(s.root.Name(), name)
		}
	}
	return ""
}

func (s *sources) read(name string) *sourceFile {
	data, path := coverage.ReadSource(s.find(name))
	isRecorded := s.digests[digestOf(data)]
	if len(data) == 0 || !isRecorded && s.root == nil {
		return nil
	}
	return &sourceFile{path, strings.Split(strings.TrimSuffix(string(data), "\n"), "\n"), isRecorded}
}

type sourceLine struct {
	file string
	line int
}

// of returns the lines that a function's code stems from, with those around them, and for each instruction of each block its row.
func (s *sources) of(m *module, f *cfg.Function) (listing []sourceRow, rows [][]int) {
	if s.isOff || !m.debug.HasLines() {
		return nil, nil
	}
	lineAt := func(addr uint64) (at sourceLine) {
		at.file, at.line, _ = m.debug.LineAt(addr)
		return at
	}
	used := map[string][]int{}
	for _, b := range f.Blocks {
		for _, addr := range m.graph.Instructions(b) {
			if at := lineAt(addr); at.line > 0 {
				used[at.file] = append(used[at.file], at.line)
			}
		}
	}
	rowOf := map[sourceLine]int{}
	mostUsedFirst := func(a, b string) int { return cmp.Or(len(used[b])-len(used[a]), cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(used), mostUsedFirst) {
		if _, known := s.files[name]; !known {
			s.files[name] = s.read(name)
		}
		file := s.files[name]
		if file == nil {
			continue
		}
		listing = append(listing, sourceRow{Text: visible(file.path)})
		for _, line := range withContext(used[name], len(file.lines)) {
			rowOf[sourceLine{name, line}] = len(listing)
			listing = append(listing, sourceRow{line, visible(expandTabs(strings.TrimSuffix(file.lines[line-1], "\r")))})
		}
	}
	if listing == nil {
		return nil, nil
	}
	rows = make([][]int, len(f.Blocks))
	for i, b := range f.Blocks {
		for _, addr := range m.graph.Instructions(b) {
			rows[i] = append(rows[i], cmp.Or(rowOf[lineAt(addr)], -1)) // the first row is a heading
		}
	}
	return listing, rows
}

// withContext returns some lines in order, with their neighbours and with short stretches between them.
func withContext(lines []int, last int) (all []int) {
	const around, longestBridge = 2, 12
	slices.Sort(lines)
	next := 1
	for _, line := range lines {
		if len(all) == 0 || line-next > longestBridge {
			next = max(next, line-around)
		}
		for ; next <= last && next-around <= line; next++ {
			all = append(all, next)
		}
	}
	return all
}

func expandTabs(line string) string {
	const stop = 4
	var out strings.Builder
	for part := range strings.SplitSeq(line[:min(len(line), longestName+1)], "\t") {
		out.WriteString(part)
		out.WriteString(strings.Repeat(" ", stop-utf8.RuneCountInString(part)%stop))
	}
	return strings.TrimRight(out.String(), " ")
}

// quoted returns the files that have been read.
func (s *sources) quoted() (paths []string) {
	for _, file := range s.files {
		if file != nil {
			paths = append(paths, visible(file.path))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (b *builder) warnOfSources() {
	var missing, changed []string
	for name, file := range b.sources.files {
		if file == nil {
			missing = append(missing, name)
		} else if !file.isRecorded && len(b.sources.digests) > 0 {
			changed = append(changed, file.path)
		}
	}
	if len(missing) > 0 {
		b.omit(len(missing), "source file", fmt.Sprintf("that had moved or changed, or could not be read, such as %s; --source says where to look", visible(slices.Min(missing))))
	}
	if len(changed) > 0 {
		b.warn("The run did not see %s in this form, such as %s, so lines may be out of place.", plural(len(changed), "source file"), slices.Min(changed))
	}
}
