package main

import (
	"strings"
	"testing"
	"time"

	"github.com/binexec/binexec/bench/internal/rig"
)

func TestTableComparesMediansOfWholeCells(t *testing.T) {
	arms, err := parseArms("afl,cmplog,seeds")
	if err != nil {
		t.Fatal(err)
	}
	found := func(edges int) *result {
		return &result{Yield: rig.Yield{FirstEdges: edges / 2, Edges: edges, CPU: time.Second}, Fuzzing: 2 * time.Second}
	}
	table := newTable([]subject{{name: "png"}}, arms, 3)
	table.cells[0] = []cell{
		{found(900), found(80), found(100)},
		{found(500), nil, found(500)},
		{found(130), found(140), found(20)},
	}
	var out strings.Builder
	table.print(&out)
	printed := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"| png | 100 (80–900) | | 130 (20–140) | 65 (10–70) | +30% | |", "CmpLog: 50 (50–50)"} {
		if !strings.Contains(printed, want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
