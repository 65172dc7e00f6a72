package chopped_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/chopped"
	"github.com/binexec/binexec/search/techniques"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

const sourcePath = "testdata/effects.c"

// A subject is one build of the scenarios.
type subject struct {
	*guest.Program
	source []byte
}

func build(t *testing.T, flags string) subject {
	t.Helper()
	source, err := os.ReadFile(sourcePath)
	if err != nil {
		t.Fatal(err)
	}
	binary := testbuild.File(t, sourcePath, append(strings.Fields(flags), "-w")...)
	program, err := guest.Load(guest.Config{Program: binary, Input: syminput.Options{Env: world.DefaultEnv()}})
	if err != nil {
		t.Fatal(err)
	}
	return subject{program, source}
}

func eachBuild(t *testing.T, test func(t *testing.T, s subject)) {
	for _, flags := range []string{"-O0", "-O2"} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			test(t, build(t, flags))
		})
	}
}

// prepare skips every function whose name says so, unless the options name some.
func (s subject) prepare(t *testing.T, scenario string, options engine.Options) (*engine.Search, error) {
	t.Helper()
	shape, err := syminput.Parse(s.Name(), []string{scenario, "--sym-stdin", "5"}, syminput.Options{Env: world.DefaultEnv()})
	if err != nil {
		t.Fatal(err)
	}
	if options.Skip == nil {
		options.Skip = slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`skip_\w+`).FindAllString(string(s.source), -1))))
	}
	options.Out, options.Native, options.Jobs = filepath.Join(t.TempDir(), "out"), engine.NativeOff, 1
	options.Strategy, options.Work = "dfs", 200_000_000
	return techniques.New(s.WithShape(shape), options)
}

func (s subject) search(t *testing.T, scenario string, options engine.Options) *engine.Result {
	t.Helper()
	search, err := s.prepare(t, scenario, options)
	if err != nil {
		t.Fatal(err)
	}
	result, err := search.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func otherGaps(r *engine.Result) []testcase.Gap {
	return slices.DeleteFunc(slices.Clone(r.Summary.Gaps), func(g testcase.Gap) bool { return g.Reason == chopped.SkipGap })
}

// A chopped path that came to wrong would leave a gap, since its whole run would not.
func TestEffectsOfSkippedCallsAreRecovered(t *testing.T) {
	scenarios := strings.Fields(`result floating pair tail_call written_result latest_store earlier_value symbolic_load
		symbolic_store summary error_number file_offset jumps maps forks list grows same_addresses allocator`)
	eachBuild(t, func(t *testing.T, s subject) {
		for _, scenario := range scenarios {
			for _, slice := range []string{"on", "off"} {
				r := s.search(t, scenario, engine.Options{Targets: []string{"met", "wrong"}, Slice: slice})
				if !slices.Equal(r.Missed, []string{"wrong"}) || len(otherGaps(r)) > 0 || r.Waiting > 0 {
					t.Errorf("%s, slicing %s: missed %v, with gaps %v and %d states left", scenario, slice, r.Missed, otherGaps(r), r.Waiting)
				}
				if r.Summary.Chop.Snapshots == 0 || r.Summary.Verdict != engine.Unknown {
					t.Errorf("%s: the verdict is %s after %d snapshots (%v)", scenario, r.Summary.Verdict, r.Summary.Chop.Snapshots, r.Unskipped)
				}
			}
		}
	})
}

func TestOutcomesRestOnSkippedCalls(t *testing.T) {
	eachBuild(t, func(t *testing.T, s subject) {
		for scenario, target := range map[string]string{"prints": "stdout:found", "status": "exit:121", "overflow": "crash", "after_free": "crash"} {
			r := s.search(t, scenario, engine.Options{Targets: []string{target}})
			if r.Summary.Verdict != engine.Reached || len(otherGaps(r)) > 0 {
				t.Errorf("%s: %s, with gaps %v", scenario, r.Summary.Verdict, otherGaps(r))
			}
			// The function that holds a target's text leads to it.
			if scenario != "prints" && r.Summary.Chop.Recoveries == 0 {
				t.Errorf("%s: nothing was recovered", scenario)
			}
		}
	})
}

func TestUnusedEffectsCostNoRecovery(t *testing.T) {
	eachBuild(t, func(t *testing.T, s subject) {
		for _, scenario := range []string{"copied_result", "allocator"} {
			r := s.search(t, scenario, engine.Options{Targets: []string{"met"}})
			if counts := r.Summary.Chop; r.Summary.Verdict != engine.Reached || counts.Snapshots != 1 || counts.Recoveries != 0 {
				t.Errorf("%s: %s, with %+v", scenario, r.Summary.Verdict, counts)
			}
		}
	})
}

func TestAStaticProgramsAllocatorIsModelled(t *testing.T) {
	r := build(t, "-O1 -static").search(t, "list", engine.Options{Targets: []string{"met", "wrong"}, Skip: []string{"skip_push"}})
	if !slices.Equal(r.Missed, []string{"wrong"}) || len(otherGaps(r)) > 0 || r.Summary.Chop.Recoveries == 0 {
		t.Errorf("missed %v, with gaps %v and %+v", r.Missed, otherGaps(r), r.Summary.Chop)
	}
}

func TestAMissIsSolvedAgainWithTheRemainingCalls(t *testing.T) {
	s := build(t, "-O2")
	if r := s.search(t, "exits", engine.Options{Targets: []string{"met"}}); r.Summary.Verdict != engine.Reached || r.Summary.Chop.Recoveries != 2 {
		t.Errorf("%s, with %+v", r.Summary.Verdict, r.Summary.Chop)
	}
	plain, chopped := s.search(t, "exits", engine.Options{Skip: []string{}}), s.search(t, "exits", engine.Options{})
	if got, want := chopped.Summary.Blocks, plain.Summary.Blocks; got != want || chopped.Summary.Chop.Snapshots == 0 {
		t.Errorf("chopped cases cover %v, and plain ones %v", got, want)
	}
}

func TestACallThatLeadsToTheTargetIsNotSkipped(t *testing.T) {
	r := build(t, "-O2").search(t, "callback", engine.Options{Targets: []string{"called_back"}, Skip: []string{"skip_through", "callback", "exit", "malloc"}})
	if r.Summary.Verdict != engine.Reached || r.Summary.Chop.Snapshots != 0 || len(r.Unskipped) != 4 {
		t.Errorf("%s after %d snapshots, refusing %q", r.Summary.Verdict, r.Summary.Chop.Snapshots, r.Unskipped)
	}
}

func TestCallSites(t *testing.T) {
	s := build(t, "-O0 -g")
	before, _, _ := bytes.Cut(s.source, []byte("// first site"))
	line := fmt.Sprintf("effects.c:%d", 1+bytes.Count(before, []byte("\n")))
	main := s.Main()
	address := fmt.Sprintf("%#x", main.Graph().BlockAt(main.File.Lookup("sites")[0].Addr).Last)
	for site, want := range map[string]uint64{"": 3, "@sites": 2, "@" + line: 1, "@" + address: 1, "@earlier_value": 0} {
		r := s.search(t, "sites", engine.Options{Targets: []string{"met"}, Skip: []string{"skip_set" + site}})
		if r.Summary.Verdict != engine.Reached || r.Summary.Chop.Snapshots != want {
			t.Errorf("skip_set%s: %s after %d snapshots, want %d", site, r.Summary.Verdict, r.Summary.Chop.Snapshots, want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	s := build(t, "-O0 -g")
	for want, options := range map[string]engine.Options{
		"skip_set":            {Skip: []string{"skip_sat"}},
		"call site":           {Skip: []string{"skip_set@"}},
		"no call":             {Skip: []string{"skip_set@met"}},
		"--slice":             {Slice: "thin"},
		"--recovery-share":    {RecoveryShare: 1.5},
		"--recovery-strategy": {RecoveryStrategy: "klee"},
	} {
		if _, err := s.prepare(t, "sites", options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error with %q", options, err, want)
		}
	}
}
