package explain

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/world"
	"github.com/binexec/binexec/search/testcase"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func markedLines(source, fault string) (lines []int) {
	for i, line := range strings.Split(source, "\n") {
		if strings.HasSuffix(line, "// mend: "+fault) {
			lines = append(lines, i+1)
		}
	}
	return lines
}

func TestPlantedFaultsAreAmongTheFirstSteps(t *testing.T) {
	const path, firstSteps = "testdata/planted.c", 5
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// What the step at each marked line says, in order.
	faults := []struct {
		name, stdin string
		says        []string
	}{
		{"lookup", "lz", []string{" 0"}},
		{"index", "i20", []string{"sscanf gives 20", "20 passes this check", "allocates the block"}},
		{"loop", "f20", []string{"gives 20"}},
		{"stale", "s-", []string{"frees the block"}},
		{"short", "p", []string{"it decides that the bad value is made"}},
		{"unset", "ub", []string{"calloc gives 0"}},
		{"recursion", "rnan", []string{"NaN passes this check", "starts the recursion"}},
		{"field", "T\x02", []string{"2 is stored"}},
		{"stride", "W-\x05\x01", []string{"261"}},
		{"handler", "H7", []string{"the last check before", "the call that leads"}},
		{"record", "Nr", []string{"crashes go this way"}},
	}
	for _, level := range []string{"-O0", "-O1"} {
		program, err := guest.Load(guest.Config{Program: testbuild.File(t, path, "-g", level)})
		if err != nil {
			t.Fatal(err)
		}
		defer program.Close()
		for _, f := range faults {
			t.Run(f.name+level, func(t *testing.T) {
				in := world.Input{Argv: []string{"planted"}, Stdin: []byte(f.stdin), Streams: world.DefaultStreams()}
				e, err := Input(t.Context(), program, in, time.Hour)
				if err != nil {
					t.Fatal(err)
				}
				first, lines := e.Cause[:min(len(e.Cause), firstSteps)], markedLines(string(source), f.name)
				if len(lines) != len(f.says) {
					t.Fatalf("the marked lines are %v", lines)
				}
				for i, line := range lines {
					if !slices.ContainsFunc(first, func(s testcase.Step) bool { return s.Line == line && strings.Contains(s.What, f.says[i]) }) {
						t.Errorf("no step says %q of line %d: %v", f.says[i], line, first)
					}
				}
			})
		}
	}
}
