package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binexec/binexec/bench/internal/rig"
)

func attemptOf(verdict string, seconds float64) *attempt {
	a := &attempt{Seconds: seconds}
	a.Summary.Verdict, a.Summary.Work = verdict, uint64(seconds*2e6)
	return a
}

// printed returns an experiment's table with single spaces.
func printed(e experiment) string {
	var text strings.Builder
	e.print(&text)
	return strings.Join(strings.Fields(text.String()), " ")
}

func TestAMissGivesOnlyABound(t *testing.T) {
	find := func(seconds float64) *attempt { return attemptOf("reached", seconds) }
	miss := func(seconds float64) *attempt { return attemptOf("unknown", seconds) }
	table := printed(&reproduction{bench: &bench{}, rows: []series{
		{"dfs", way{noSkip, "off"}, []*attempt{miss(10), find(1), miss(10)}},
		{"dfs", way{"f", "on"}, []*attempt{miss(0.1), find(0.5), find(0.2)}},
		{"dfs", way{"f", "off"}, []*attempt{miss(10), miss(10), find(1)}},
		{"klee", way{noSkip, "off"}, []*attempt{find(4)}},
		{"klee", way{"f", "on"}, []*attempt{find(8)}},
		{"sage", way{noSkip, "off"}, []*attempt{find(4), nil}},
		{"sage", way{"f", "on"}, []*attempt{find(2)}},
	}})
	for _, row := range []string{
		"| dfs | none | | 1/3 | > 10.00 | > 20.0 | | |",
		"| dfs | f | on | 2/3 | 0.50 | 1.0 | > 20.0 | > 20.0 |",
		"| dfs | f | off | 1/3 | > 10.00 | > 20.0 | | |",
		"| klee | f | on | 1/1 | 8.00 | 16.0 | 0.5 | 0.5 |",
		"| sage | f | on | 1/1 | 2.00 | 4.0 | | |",
	} {
		if !strings.Contains(table, row) {
			t.Errorf("no row %q in %s", row, table)
		}
	}
}

func TestChoppingIsHeldAgainstTwiceTheTime(t *testing.T) {
	row := func(name string, twice, chopped int) contestRow {
		c := new(contest)
		c.First.Blocks.Total, c.First.Blocks.Covered, c.Restarted.Blocks.Covered = 100, 10, 15
		c.Twice.Blocks.Covered, c.Chopped.Blocks.Covered = twice, chopped
		return contestRow{subject{name: name}, "klee", c}
	}
	table := printed(&augmentation{&bench{}, []contestRow{row("ahead", 20, 30), row("level", 20, 20), row("behind", 20, 19), {strategy: "klee"}}})
	for _, want := range []string{"| ahead | klee | 100 | 10 | 20 | 15 | 30 | +10 |", "| 19 | -1 |", "ahead on 1 of 3"} {
		if !strings.Contains(table, want) {
			t.Errorf("no %q in %s", want, table)
		}
	}
}

func TestOnlyTheSameMeasurementIsResumed(t *testing.T) {
	b, program, runs := &bench{journal: rig.Journal{Dir: t.TempDir()}}, filepath.Join(t.TempDir(), "program"), 0
	expect := func(want int, code, settings string) {
		t.Helper()
		if err := os.WriteFile(program, []byte(code), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := resume(b, program, settings, func() (*int, error) { runs++; return &runs, nil })
		if err != nil || *got != want {
			t.Fatalf("%s with %s gave run %d, not %d: %v", code, settings, runs, want, err)
		}
	}
	expect(1, "old", "dfs")
	expect(2, "old", "klee")
	expect(1, "old", "dfs")
	expect(3, "new", "dfs")
}
