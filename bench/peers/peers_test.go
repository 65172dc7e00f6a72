package main

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func reachRow(name string, ours, plain, unicorn, concolic result) row {
	return row{
		subject: subject{name: name, task: task{Mode: modeReach}},
		results: map[string]*result{binexec: &ours, angr: &plain, angrUnicorn: &unicorn, triton: &concolic},
	}
}

func TestMeansTakeTheBetterSetUpAndKeepBounds(t *testing.T) {
	after := func(seconds time.Duration) result {
		return result{Elapsed: seconds * time.Second, StartUp: time.Second}
	}
	late := result{Elapsed: 16 * time.Second, TimedOut: true}
	unable := result{Elapsed: time.Second, Failure: "no hook"}
	got := means("time", []row{
		reachRow("a", after(1), after(9), after(4), after(2)),
		reachRow("b", after(1), late, unable, unable),
	})
	want := [][]string{
		{"time", "angr", "2 of 2", "> 8.00", "4.00", "a"},
		{"time", "angr less start-up", "2 of 2", "> 6.93", "3.00", "a"},
		{"time", "Triton", "1 of 2", "2.00", "2.00", "a"},
	}
	if !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := reachRow("c", late, late, late, after(4)); got.lead(rivals()[0]).String() != "~ 1.00" || got.lead(rivals()[2]).String() != "< 0.250" {
		t.Errorf("binexec's own time-out gives %q", searchTable([]row{got}))
	}
}

func TestFiguresHaveThreeDigits(t *testing.T) {
	for value, want := range map[float64]string{0.012345: "0.0123", 13.46: "13.5", 123.4: "123", 1234567: "1,230,000"} {
		if got := (figure{value: value}).String(); got != want {
			t.Errorf("%v prints as %q, want %q", value, got, want)
		}
	}
}

func TestOnlyAnswersThatHoldNativelyCount(t *testing.T) {
	program := testbuild.C(t, "#include <stdio.h>\nint main(void) { return getchar() == 'k' ? 7 : 0; }")
	asked := task{Mode: modeReach, Program: program, Stdin: "?", Status: new(7)}
	if _, err := asked.reachedBy(t.Context(), nil, nil); errors.Is(err, sandbox.ErrUnavailable) {
		t.Skip(err)
	}
	cores, err := rig.Cores()
	if err != nil {
		t.Fatal(err)
	}
	const wrong, right = `echo '{"kind": "answer", "stdin": "eA=="}';`, `echo '{"kind": "answer", "stdin": "aw=="}';`
	for _, c := range []struct {
		script string
		limit  time.Duration
		want   result
	}{
		{wrong + right + "exec sleep 600", time.Hour, result{Wrong: 1}},
		{wrong + `echo '{"kind": "end", "text": "no hook"}'`, time.Hour, result{Wrong: 1, Failure: "no hook"}},
		{"exec sleep 600", 100 * time.Millisecond, result{TimedOut: true}},
	} {
		got, err := drive(t.Context(), cores[0], asked, c.limit, "sh", "-c", c.script)
		got.Elapsed, got.Peak = 0, 0
		if err != nil || got != c.want {
			t.Errorf("%s: got %+v and %v, want %+v", c.script, got, err, c.want)
		}
	}
	_, err = drive(t.Context(), cores[0], asked, time.Hour, "sh", "-c", "echo broken >&2; exit 1")
	if err == nil || !strings.Contains(err.Error(), "broken") {
		t.Errorf("a driver that fails gives %v, and should be no result", err)
	}
}
