package initial

import (
	"fmt"
	"slices"

	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase/ktest"
)

// addKTests takes from first what KLEE's tests do not hold: the program's name, the environment and other files.
func (s *Set) addKTests(paths []string, first world.Input) {
	for _, path := range paths {
		test, err := ktest.Load(path)
		if err != nil {
			s.PassedOver = append(s.PassedOver, err)
			continue
		}
		in, err := test.Input()
		if err == nil {
			in.Files, err = world.Tree(withMissing(in.Files, first.Files))
		}
		if err != nil {
			s.PassedOver = append(s.PassedOver, fmt.Errorf("%s %w", path, err))
			continue
		}
		in.Argv[0], in.Env = first.Argv[0], first.Env
		s.keep(Input{in, path})
	}
}

func withMissing(files, others []world.File) []world.File {
	for _, other := range others {
		if !slices.ContainsFunc(files, func(f world.File) bool { return f.Path == other.Path }) {
			files = append(files, other)
		}
	}
	return files
}
