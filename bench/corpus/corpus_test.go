package main

import (
	"strings"
	"testing"
)

func TestTableTimesTheCatchUpAndCountsAMissAsNever(t *testing.T) {
	race := func(name string, isHeldOut bool, peer int) row {
		return row{Name: name, IsHeldOut: isHeldOut, Results: map[string]*result{
			ours: {[]moment{{0, 100}, {2, 150}, {9, 200}}}, afl: {[]moment{{0, 100}, {120, peer}}},
		}}
	}
	var out strings.Builder
	printTable(&out, []row{race("a", false, 150), race("b", false, 160), race("c", true, 400)})
	printed := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"| a | 100 | 150 | 200 | 1.333 | 2.0 |", "| c † | 100 | 400 | 200 | 0.500 | never |", "| all 3 | | | | 0.941 | 9.0 |"} {
		if !strings.Contains(printed, want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
