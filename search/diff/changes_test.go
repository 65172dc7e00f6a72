package diff

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/search/engine"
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

// reachedBy returns the differences that one part of a search finds within some work, and the changed functions that it runs.
func reachedBy(t *testing.T, old, current *guest.Program, part func(*Search, context.Context) error) (differences, reached int) {
	t.Helper()
	s, err := New(old, current, Options{Options: engine.Options{Jobs: 1, Seed: 1, Time: time.Hour, Work: 3_000_000, Out: t.TempDir(), Native: engine.NativeOff}})
	if err != nil {
		t.Fatal(err)
	}
	defer s.out.Close()
	ctx, release := context.WithTimeout(t.Context(), time.Hour)
	defer release()
	s.triage.searching, s.changes = ctx, findChanges(ctx, s.programs)
	if err := part(s, ctx); err != nil {
		t.Fatal(err)
	}
	for _, f := range s.changes.account(s.triage.ran).Functions {
		reached += min(f.Reached, 1)
	}
	return len(s.triage.groups), reached
}

func TestHeadingGetsToDeepChangesThatCoveringMisses(t *testing.T) {
	const source, levels = "testdata/menus.c", "-DLEVELS=4"
	old, current := loadFile(t, source, "-s", levels), loadFile(t, source, "-s", levels, "-DCHANGED(n)=n%1000==31")
	shape, err := syminput.Around(current.Shape().First(), syminput.Freedom{Stdin: true, StdinSize: 16})
	if err != nil {
		t.Fatal(err)
	}
	current = current.WithShape(shape)
	if differences, reached := reachedBy(t, old, current, (*Search).headForChanges); differences == 0 || reached != 4 {
		t.Errorf("heading found %d differences, and reached %d of the 4 changes", differences, reached)
	}
	cover := func(s *Search, ctx context.Context) error {
		_, err := s.searchBuild(ctx, after, time.Hour)
		return err
	}
	if _, reached := reachedBy(t, old, current, cover); reached == 4 {
		t.Error("covering gets to them all too, so this test shows nothing; make the program larger")
	}
}

func TestUnlikeCodeIsToldWithNoGraph(t *testing.T) {
	const source, levels = "testdata/menus.c", "-DLEVELS=3"
	old, current := loadFile(t, source, levels, "-Og"), loadFile(t, source, levels)
	if c := findChanges(t.Context(), both[*guest.Program]{old, current}); len(c.unmatched) != 1 || old.Main().HasGraph() || current.Main().HasGraph() {
		t.Errorf("got %+v", c)
	}
}
