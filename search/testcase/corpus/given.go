package corpus

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/binexec/binexec/cfgrecover/hostfile"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/search/testcase/ktest"
)

// An Input is a whole run that a search starts from. It need not fit the search's shape.
type Input struct {
	world.Input
	Path string
}

// A Set is the inputs of some directories, with the reason for each file that is not among them.
// Unlike a Reader's, they are whole runs, and are held in memory.
type Set struct {
	Inputs     []Input
	PassedOver []error
	Empty      []string // the paths that held no input

	size int
}

// mostBytes bounds what a set holds in memory.
const mostBytes = 256 << 20

// ReadGiven adds each of some paths to a new set. Where the input is inferred, a raw one is standard input.
func ReadGiven(paths []string, shape *syminput.Shape, infers bool) (s Set, err error) {
	if infers && len(paths) > 0 {
		shape, err = syminput.Around(shape.First(), syminput.Freedom{Stdin: true, StdinSize: 1})
	}
	for i := 0; i < len(paths) && err == nil; i++ {
		before := len(s.Inputs)
		if err = s.Add(paths[i], shape); len(s.Inputs) == before {
			s.Empty = append(s.Empty, paths[i])
		}
	}
	return s, err
}

// Add reads an output directory, a case, KLEE's tests, a directory of raw inputs, or one raw input.
func (s *Set) Add(path string, shape *syminput.Shape) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	before, reasons := len(s.Inputs), len(s.PassedOver)
	if dirs, err := testcase.List(path); err == nil {
		s.addRuns(dirs, shape.First(), loadCase)
	} else if tests := ktest.List(path); len(tests) > 0 {
		s.addRuns(tests, shape.First(), loadKTest)
	} else if err := s.addRaw(path, shape); err != nil {
		return err
	}
	if len(s.Inputs) == before && len(s.PassedOver) > reasons {
		return fmt.Errorf("%s holds no input that can be used: %w", path, s.PassedOver[reasons])
	}
	return nil
}

// addRuns gives each the program's name of the shape's first input, since the program may have been moved or rebuilt.
func (s *Set) addRuns(paths []string, first world.Input, load func(path string, first world.Input) (world.Input, error)) {
	for _, path := range paths {
		if in, err := load(path, first); err != nil {
			s.PassedOver = append(s.PassedOver, err)
		} else {
			in.Argv[0] = first.Argv[0]
			s.keep(Input{in, path})
		}
	}
}

func loadCase(dir string, _ world.Input) (world.Input, error) {
	c, err := testcase.Load(dir)
	if err != nil {
		return world.Input{}, err
	}
	return c.Input, nil
}

// loadKTest takes from first what KLEE's tests do not hold: the environment and other files.
func loadKTest(path string, first world.Input) (world.Input, error) {
	in, err := ktest.Load(path)
	if err != nil {
		return in, err
	}
	others := slices.DeleteFunc(slices.Clone(first.Files), func(other world.File) bool {
		return slices.ContainsFunc(in.Files, func(f world.File) bool { return f.Path == other.Path })
	})
	in.Env = first.Env
	if in.Files, err = world.Tree(append(in.Files, others...)); err != nil {
		return in, fmt.Errorf("%s %w", path, err)
	}
	return in, nil
}

func (s *Set) keep(in Input) {
	const perWord, perFile = 16, 48 // what holds them
	size := len(in.Stdin) + len(in.Socket)
	for _, word := range slices.Concat(in.Argv, in.Env) {
		size += perWord + len(word)
	}
	for _, f := range in.Files {
		size += perFile + len(f.Path) + len(f.Data)
	}
	if s.size+size > mostBytes {
		s.PassedOver = append(s.PassedOver, fmt.Errorf("%s would take the inputs past %d MiB", in.Path, mostBytes>>20))
		return
	}
	s.Inputs, s.size = append(s.Inputs, in), s.size+size
}

func (s *Set) addRaw(path string, shape *syminput.Shape) error {
	paths, err := rawPaths(path)
	if err != nil {
		return err
	}
	first := len(s.Inputs)
	sizes := map[string]int{}
	for _, name := range paths {
		data, err := hostfile.Read(name, syminput.MaxSize)
		if errors.Is(err, hostfile.ErrDirectory) {
			err = fmt.Errorf("%w; give it its own --in", err)
		}
		if err != nil {
			s.PassedOver = append(s.PassedOver, fmt.Errorf("%s %w", name, err))
			continue
		}
		in, err := shape.WithRaw(data)
		if err != nil {
			return fmt.Errorf("%s holds no cases, and %w", path, err)
		}
		if in.Streams[0] == world.Pipe && len(in.Stdin) > world.PipeSize {
			in.Streams[0] = world.RegularFile
		}
		sizes[name] = len(data)
		s.keep(Input{in, name})
	}
	// Of two inputs that cover the same, the smaller then becomes the case.
	slices.SortStableFunc(s.Inputs[first:], func(a, b Input) int { return cmp.Compare(sizes[a.Path], sizes[b.Path]) })
	return nil
}

// rawPaths leaves out hidden entries, in which fuzzers and git keep their own state.
func rawPaths(path string) (paths []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	return paths, err
}
