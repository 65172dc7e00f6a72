package report

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/cfg"
	"github.com/binexec/binexec/cfgrecover/debuginfo"
	"github.com/binexec/binexec/cfgrecover/elffile"
	"github.com/binexec/binexec/cfgrecover/hostfile"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/testcase"
)

// A module is the program or a library, as it was in the run.
type module struct {
	index int // among the summary's files, of which the program is the first
	name  string
	graph *cfg.Graph
	debug *debuginfo.Info
}

type blockSet = map[*cfg.Block]bool

// A program is those of a run's files that could be found again, with what the page has to say of their code.
type program struct {
	path    string // if the user has named it
	files   int    // in the summary
	modules []*module
	owners  map[*cfg.Function]*module
	exports map[string]*cfg.Function       // of the libraries
	callers map[*cfg.Function][]*cfg.Block // those that call it or pass it to another, in any module

	covered blockSet
	ways    []blockSet // for each target
	marks   map[*cfg.Function][]mark
	linked  map[*cfg.Function]bool
}

func (b *builder) loadProgram() error {
	const mostLibraries = 256
	p := &program{
		files: 1 + len(b.summary.Libraries), owners: map[*cfg.Function]*module{}, exports: map[string]*cfg.Function{},
		marks: map[*cfg.Function][]mark{}, linked: map[*cfg.Function]bool{},
	}
	b.program = p
	file, err := b.openProgram()
	if file == nil || b.summary.Compared != nil && !hostfile.Has(b.dir, testcase.CoverageFile) { // diff need not record any
		return err
	}
	name := filepath.Base(file.Path)
	if recorded := b.summary.Program; recorded != nil {
		name = recorded.Name
	}
	p.add(0, name, file)
	seen := map[string]bool{}
	for i, library := range firstOf(b, b.summary.Libraries, mostLibraries, "library") {
		if seen[library.SHA256] {
			continue
		}
		seen[library.SHA256] = true
		found := openRecorded(string(library.Path), &library)
		if found == nil {
			found = openRecorded(filepath.Join(filepath.Dir(file.Path), filepath.Base(library.Name)), &library)
		}
		if found == nil {
			b.warn("The library %s has moved or changed since the run, so its code is not shown. Put the run's copy beside the program.", library.Path)
		} else {
			p.add(1+i, library.Name, found)
		}
	}
	p.callers = p.findCallers()
	if p.covered, err = p.readBlocks(b.dir, testcase.CoverageFile); err != nil {
		if b.commandName() != "repro" || b.summary.Cases > 0 { // repro keeps only the coverage of a case
			b.warn("%v, so no code is shown as covered.", err)
		}
	}
	return nil
}

// openProgram returns no file if there is none that fits the run. Only a --program that cannot be read is an error.
func (b *builder) openProgram() (*elffile.File, error) {
	recorded := b.summary.Program
	if b.options.Program == "" {
		if recorded == nil {
			if b.summary.Blocks.Total > 0 {
				b.warn("The summary does not name the program, so its code is not shown. Name it with --program.")
			}
			return nil, nil
		}
		file := openRecorded(string(recorded.Path), recorded)
		if file == nil {
			b.warn("The program %s has moved or changed since the run, so its code is not shown. Name the run's copy with --program; its SHA-256 is %s.", recorded.Path, recorded.SHA256)
		}
		return file, nil
	}

	path, err := world.FindProgram(b.options.Program)
	if err != nil {
		return nil, fmt.Errorf("--program: %w", err)
	}
	file, err := elffile.Open(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("--program: %w", err)
	case recorded == nil:
		b.warn("The summary does not name the program, so %s is taken to be it, unchecked.", path)
	case digestOf(file.Data) != recorded.SHA256 && (recorded.BuildID == "" || recorded.BuildID != hex.EncodeToString(file.BuildID)):
		b.warn("%s is not the program of the run, so its code is not shown. That had the SHA-256 %s.", path, recorded.SHA256)
		return nil, nil
	}
	b.program.path, err = filepath.Abs(path)
	return file, err
}

// openRecorded returns a file only if it has the recorded digest. Whoever wrote that has had the file,
// so a directory from someone else cannot bring a private one onto the page. Nor does the reason for a refusal.
func openRecorded(path string, recorded *testcase.Binary) *elffile.File {
	if file, err := elffile.Open(path); err == nil && digestOf(file.Data) == recorded.SHA256 {
		return file
	}
	return nil
}

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func (p *program) add(index int, name string, file *elffile.File) {
	m := &module{index: index, name: name, graph: cfg.Recover(file), debug: debuginfo.Open(file)}
	p.modules = append(p.modules, m)
	for _, f := range m.graph.Functions {
		// A separate debug file has names that the graph lacks, and nothing else uses this graph.
		if name := m.debug.Describe(f.Addr); strings.HasPrefix(f.Name(), "sub_") && name != "" && !strings.Contains(name, "+0x") {
			f.Rename(name)
		}
		if p.owners[f] = m; index > 0 && p.exports[f.Name()] == nil {
			p.exports[f.Name()] = f
		}
	}
}

// calleeOf looks through a PLT stub. It returns nil for a function of the C library.
func (p *program) calleeOf(b *cfg.Block) *cfg.Function {
	if b.Import != "" {
		return p.exports[debuginfo.Demangle(b.Import)]
	}
	return b.Callee
}

// readBlocks reads a drcov file of the output directory.
func (p *program) readBlocks(dir, name string) (blockSet, error) {
	data, err := testcase.ReadOutput(dir, name)
	if err != nil {
		return nil, err
	}
	offsets, err := coverage.ParseDrcov(data)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", name, err)
	}
	if len(offsets) == p.files-1 { // the program is itself a part of the C library
		offsets = slices.Insert(offsets, 0, nil)
	}
	blocks := blockSet{}
	for _, m := range p.modules {
		if m.index >= len(offsets) {
			break
		}
		base := firstPage(m.graph.File)
		for _, offset := range offsets[m.index] {
			if b := m.graph.BlockAt(base + uint64(offset)); b != nil {
				blocks[b] = true
			}
		}
	}
	return blocks, nil
}

func firstPage(file *elffile.File) uint64 {
	lowest := ^uint64(0)
	for _, s := range file.Segments {
		lowest = min(lowest, s.Addr)
	}
	return lowest &^ 0xfff
}

func (p *program) coveredOf(blocks []*cfg.Block) (covered int) {
	for _, b := range blocks {
		if p.covered[b] {
			covered++
		}
	}
	return covered
}
