package rig

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAResultIsMeasuredOnce(t *testing.T) {
	j, runs := Journal{Dir: t.TempDir()}, 0
	expect := func(want int, name string) {
		t.Helper()
		if got, err := Resume(j, name, func() (int, error) { runs++; return runs, nil }); err != nil || got != want {
			t.Fatalf("%s gave run %d, not %d: %v", name, got, want, err)
		}
	}
	expect(1, "a")
	expect(2, "b")
	expect(1, "a")
	if got, err := Resume(j, "c", func() (int, error) { return 7, errors.New("interrupted") }); err == nil || got != 0 {
		t.Errorf("a failure gave %d, %v", got, err)
	}
	expect(3, "c")
	j.Again = true
	expect(4, "a")
}

func TestPick(t *testing.T) {
	known := []string{"A", "B", "C"}
	if got, err := Pick("-x", "c, a,c", known, strings.ToLower); err != nil || !slices.Equal(got, []string{"C", "A"}) {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := Pick("-x", "a,d", known, strings.ToLower); err == nil || err.Error() != `-x: "d" is none of a, b, c` {
		t.Errorf("got %v", err)
	}
}

func TestSumTimes(t *testing.T) {
	got, err := sumTimes("0m0.000000s 0m0.010000s\n1m2.500000s 0m30.000000s\n")
	if want := 92510 * time.Millisecond; err != nil || got != want {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
