package techniques

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/target"
	"github.com/binexec/binexec/testbins/support/randprog"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

// A specimen is a random program, compiled and loaded.
type specimen struct {
	*randprog.Program
	loaded *guest.Program
	flags  []string
	code   *machine.Code  // shared by a binary's searches, of which lifting libc would take most of the time
	parts  []engine.Maker // of each search; nil for all
}

func compileSpecimens(t *testing.T, flags []string, programs ...*randprog.Program) (specimens []specimen) {
	t.Helper()
	binary := testbuild.C(t, randprog.Source(programs...), append([]string{"-w"}, flags...)...)
	loaded, code := load(t, binary, programs[0].Words()...), machine.NewCode(nil)
	for _, p := range programs {
		shape, err := syminput.Parse(binary, p.Words(), syminput.Options{Env: world.DefaultEnv()})
		if err != nil {
			t.Fatal(err)
		}
		specimens = append(specimens, specimen{Program: p, loaded: loaded.WithShape(shape), flags: flags, code: code})
	}
	return specimens
}

// seedRange returns the seeds to try: so many from zero, unless SEEDS=FIRST+COUNT asks for a thorough run of others.
func seedRange(t *testing.T, usual int) (first uint64, count int, thorough bool) {
	t.Helper()
	text := os.Getenv("SEEDS")
	if text == "" {
		return 0, usual, false
	}
	if _, err := fmt.Sscanf(text, "%d+%d", &first, &count); err != nil {
		t.Fatalf("SEEDS=%s is not FIRST+COUNT", text)
	}
	return first, count, true
}

// forSpecimens checks programs in parallel batches, which take turns at the ways to compile.
func forSpecimens(t *testing.T, first uint64, count int, check func(*testing.T, specimen)) {
	const batch = 10
	builds := [][]string{{"-O0"}, {"-O2"}, {"-O1", "-no-pie", "-fno-pie"}, {"-O2", "-fstack-protector-strong", "-D_FORTIFY_SOURCE=2"}}
	t.Run("seeds", func(t *testing.T) {
		for seed := first; seed < first+uint64(count); seed += batch {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				programs := randprog.Range(seed, min(batch, int(first-seed)+count))
				for _, s := range compileSpecimens(t, builds[seed/batch%uint64(len(builds))], programs...) {
					check(t, s)
				}
			})
		}
	})
}

// targets returns some of every kind. A stack's file is named for its frames, and lies in dir.
func (s specimen) targets(t *testing.T, dir string) []string {
	t.Helper()
	targets := slices.Concat(s.Marks, s.Outcomes)
	for _, caller := range slices.Concat(s.Helpers, []string{s.Prefix() + "body"}) {
		mark := s.Marks[s.Seed%uint64(len(s.Marks))]
		path := filepath.Join(dir, mark+"-in-"+caller)
		if err := os.WriteFile(path, fmt.Appendf(nil, "#0  %s ()\n#1  %s ()\n", mark, caller), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := target.Parse("trace:"+path, s.loaded, 0); err == nil { // the caller may have no such call
			targets = append(targets, "trace:"+path)
		}
	}
	return targets
}

// An answer is what must not depend on how a search is made.
type answer struct {
	verdict string
	missed  []string
	covered []string // the blocks that the cases run, if there is no target
}

func (s specimen) search(t *testing.T, options engine.Options) (answer, *engine.Result) {
	t.Helper()
	if !options.Resume {
		options.Out = filepath.Join(t.TempDir(), "out")
	}
	options.Native, options.Jobs, options.Work = engine.NativeOff, max(options.Jobs, 1), cmp.Or(options.Work, 2_000_000_000)
	sharingCode := func(search *engine.Search) (*engine.Part, error) {
		// A stack's places may lie within blocks.
		if !slices.ContainsFunc(search.Goals, func(g *engine.Goal) bool { return g.Kind == target.Stack }) {
			search.Code = s.code
		}
		return nil, nil
	}
	if s.parts == nil {
		s.parts = All()
	}
	search := prepare(t, s.loaded, options, slices.Concat([]engine.Maker{sharingCode}, s.parts)...)
	result, err := search.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	a := answer{verdict: result.Summary.Verdict, missed: result.Missed}
	if len(options.Targets) > 0 {
		return a, result
	}
	main := s.loaded.Main()
	for _, b := range main.Graph().Blocks {
		if strings.HasPrefix(b.Function.Name(), s.Prefix()) && search.Confirmed.Has(main.Bias+b.Addr) {
			a.covered = append(a.covered, fmt.Sprintf("%s@%#x", b.Function.Name(), b.Addr))
		}
	}
	return a, result
}

// differences says how an answer differs from the right one, or nothing.
func (a answer) differences(want answer) string {
	var found []string
	if a.verdict != want.verdict {
		found = append(found, fmt.Sprintf("%s, not %s", a.verdict, want.verdict))
	}
	lacks := func(what string, got, want []string) {
		if rest := slices.DeleteFunc(slices.Clone(want), func(s string) bool { return slices.Contains(got, s) }); len(rest) > 0 {
			found = append(found, fmt.Sprint(what, " ", rest))
		}
	}
	lacks("missed", want.missed, a.missed)
	lacks("reached", a.missed, want.missed)
	lacks("has no case for", a.covered, want.covered)
	lacks("also covers", want.covered, a.covered)
	return strings.Join(found, "; ")
}
