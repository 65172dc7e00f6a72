package engine

import (
	"path/filepath"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func load(t *testing.T, program string, words ...string) *guest.Program {
	t.Helper()
	return must(guest.Load(guest.Config{Program: program, Words: words, Input: syminput.Options{Env: world.DefaultEnv()}}))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// The last checkpoint of a search that is killed is older than its last cases, and was taken while workers had states.
func TestWorkersGoOnFromAnOldCheckpointWithOneCaseForEachPath(t *testing.T) {
	p := load(t, testbuild.File(t, "../../testbins/workloads/tokens.c", "-O0"), "--sym-stdin", "4")
	options := Options{Strategy: "random-state", Jobs: 3, KeepAll: true, Out: filepath.Join(t.TempDir(), "out"), Native: NativeOff}
	var old *snapshot
	remembering := func(s *Search) (*Part, error) {
		return &Part{Plan: func(*Worker) {
			if old == nil && s.scheduler.progress.own().paths >= 20 {
				old = new(s.scheduler.snapshot(s.reporter.counted()))
			}
		}}, nil
	}
	s := must(New(p, options, []Maker{Forward, remembering}))(t)
	must(s.Run(t.Context()))(t)
	if err := s.saver.save(*old, s.reporter.statistics(old.counted, nil), nil); err != nil {
		t.Fatal(err)
	}

	options.Resume = true
	if s = must(New(p, options, []Maker{Forward}))(t); s.scheduler.waiting() == 0 {
		t.Error("the checkpoint has no states")
	}
	result, inputs := must(s.Run(t.Context()))(t), map[string]bool{}
	for _, dir := range must(testcase.List(result.Dir))(t) {
		inputs[string(must(testcase.Load(dir))(t).Input.Stdin)] = true
	}
	if sum := result.Summary; sum.Verdict != Exhausted || sum.Paths != 256 || sum.Cases != 256 || len(inputs) != 256 {
		t.Errorf("%+v", sum)
	}
}
