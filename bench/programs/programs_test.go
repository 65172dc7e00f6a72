package main

import (
	"strings"
	"testing"

	"github.com/binexec/binexec/bench/internal/rig"
)

func TestTotalsLeaveOutAColumnWithAHole(t *testing.T) {
	found := func(lines, edges int) *result {
		files := []rig.Lines{{Source: "a.c", Covered: lines, Total: 60}, {Source: "b.y", Total: 40}, {Source: "c.h", Covered: 7, Total: 7}}
		return &result{Lines: withoutHeaders(files), Edges: edges, Cases: 5}
	}
	var out strings.Builder
	printTable(&out, []row{
		{Name: "a", Results: map[string]*result{ours: found(60, 800), afl: {Edges: 100}}},
		{Name: "b", IsHeldOut: true, Results: map[string]*result{ours: found(30, 200), release: found(20, 1), afl: {Edges: 100}}},
	})
	printed := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"| a | 100 | 5 | 60.0 | | | 800 | 100 | 8.00 |", "| all 2 | | | 45.0 | | | | | 4.00 |", "| the 1 with a † | | | 30.0 | 20.0 | +10.0 | | | 2.00 |"} {
		if !strings.Contains(printed, want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
