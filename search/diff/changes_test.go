package diff

import (
	"slices"
	"strings"
	"testing"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func loadFile(t *testing.T, path string, flags ...string) *guest.Program {
	t.Helper()
	program, err := guest.Load(guest.Config{Program: testbuild.File(t, path, flags...)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(program.Close)
	return program
}

// Only the new build has symbols, so nothing is matched by name, and the linker's names say what was found.
func TestOnlyTheFunctionsThatChangedAreFoundWithoutSymbols(t *testing.T) {
	for _, layout := range []string{"-pie", "-no-pie"} {
		flags := []string{"-O1", "-fno-inline", layout, strings.Replace(layout, "-", "-f", 1)}
		old, current := loadFile(t, "testdata/edited.c", append(flags, "-s", "-DNEW=0")...), loadFile(t, "testdata/edited.c", append(flags, "-DNEW=1")...)
		var names []string
		for _, f := range findChanges(t.Context(), both[*guest.Program]{old, current}).functions {
			if names = append(names, f.Name()); f.Name() != "added" && len(f.changed) == len(f.Blocks) {
				t.Errorf("%s: all of %s is taken to have changed", layout, f.Name())
			}
		}
		slices.Sort(names)
		if got, want := strings.Join(names, " "), "added limit pointed_to reworded swapped"; got != want {
			t.Errorf("%s: got %q, want %q", layout, got, want)
		}
	}
}

func TestHeadingFindsADeepChangeThatCoveringMisses(t *testing.T) {
	const source, levels, work = "testdata/menus.c", "-DLEVELS=3", 18_000_000
	current := loadFile(t, source, "-s", levels, "-DCHANGED=1203")
	headed := inferDifferences(t, loadFile(t, source, "-s", levels), current, work)
	if changed := headed.Summary.Compared.Changes.Functions; len(headed.Found) == 0 || len(changed) != 1 || changed[0].Reached != 1 {
		t.Errorf("got %+v, with the changes %+v", headed.Summary.Differences, changed)
	}
	unlike := loadFile(t, source, "-s", levels, "-Og")
	if changes := findChanges(t.Context(), both[*guest.Program]{unlike, current}); len(changes.unmatched) != 1 || unlike.Main().HasGraph() {
		t.Errorf("got %+v; the other optimisation was to be told with no graph", changes)
	}
	// Its three searches get the work of the four above.
	if blind := inferDifferences(t, unlike, current, 4*work/3); len(blind.Found) > 0 {
		t.Error("the change is found without heading for it, so this test shows nothing; make it deeper")
	}
}
