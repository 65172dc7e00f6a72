package modref_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/search/internal/chopped/modref"
	"github.com/binexec/binexec/testbins/support/randprog"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func eachBuild(t *testing.T, test func(t *testing.T, flags []string)) {
	for _, flags := range []string{"-O0", "-O2", "-O2 -no-pie -fno-pie"} {
		t.Run(flags, func(t *testing.T) { test(t, append(strings.Fields(flags), "-w")) })
	}
}

func TestRandomProgramsAgreeWithTheirRuns(t *testing.T) {
	programs := randprog.Range(1, 12)
	eachBuild(t, func(t *testing.T, flags []string) {
		a := newAuditor(t, testbuild.C(t, randprog.Source(programs...), flags...))
		for _, p := range programs {
			for _, stdin := range []string{"\x00\x81\x02\x03", "\x83\x02\x01\x80"} {
				a.auditRun(stdin, "program", p.Argument())
			}
		}
		a.conclude()
	})
}

func TestCoreutilsAgreeWithTheirRuns(t *testing.T) {
	for _, argv := range [][]string{
		{"tr", "a-c", "x"}, {"fmt"}, {"date", "-d", "2020-02-03 +1 day"},
	} {
		t.Run(argv[0], func(t *testing.T) {
			a := newAuditor(t, testbuild.Need(t, argv[0]))
			a.auditRun("b 2\na\t10\nc 1\n", argv...)
			a.conclude()
		})
	}
}

func TestBuildingATreeWritesOnlyTheTree(t *testing.T) {
	eachBuild(t, func(t *testing.T, flags []string) {
		a := newAuditor(t, testbuild.File(t, "../../../../testbins/chop/tree.c", flags...))
		calls := a.record("PT\x02abT\x01c\x00T\x01dT\x01e", "tree")
		calls = slices.DeleteFunc(calls, func(c *call) bool {
			a.audit(c)
			return c.name != "append_value"
		})
		if len(calls) != 2 {
			t.Fatalf("%d calls of append_value", len(calls))
		}
		for i, c := range calls {
			field := a.register(c.start, ir.RDI)
			want := modref.Ranges{{Start: field, End: field + 16}}
			if i > 0 { // the last node's link
				a.machine.Enter(c.start, func() { field = word(a.machine, field+8) })
				want = slices.Insert(want, 0, modref.Range{Start: field, End: field + 8})
			}
			if e := c.effects; !slices.Equal(e.Writes, want) || e.Kernel {
				t.Errorf("call %d writes %#x, want %#x: %+v", i, e.Writes, want, e)
			}
			slice := a.analysis.Slice(c.effects, modref.Location{Memory: want[i]})
			if slice.Size > slice.Whole/2 {
				t.Errorf("linking a node takes %d of %d instructions", slice.Size, slice.Whole)
			}
		}
	})
}
