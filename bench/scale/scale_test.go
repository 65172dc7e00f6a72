package main

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/binexec/binexec/search/testcase"
)

func TestMediansOfTimeAndMemoryAreTakenApart(t *testing.T) {
	got := median([]outcome{{elapsed: 3 * time.Second, peak: 20}, {elapsed: time.Second, peak: 10}, {elapsed: 2 * time.Second, peak: 30}})
	if got.elapsed != 2*time.Second || got.peak != 20 {
		t.Errorf("got %v and %d", got.elapsed, got.peak)
	}
}

func TestOnlyAllThePathsPass(t *testing.T) {
	for _, c := range []struct {
		verdict string
		paths   uint64
		passes  bool
	}{{"exhausted", 16, true}, {"exhausted", 15, false}, {"exhausted", 17, false}, {"unknown", 16, false}} {
		if err := exhausts(outcome{Summary: testcase.Summary{Verdict: c.verdict, Paths: c.paths}}, 16); (err == nil) != c.passes {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestSamplesAreSortedByKind(t *testing.T) {
	const machine = "github.com/binexec/binexec/binexec/machine.(*Machine)."
	sample := func(process string, stack ...string) string {
		return " " + process + " \n\t  4a0 " + strings.Join(stack, "\n\t  4b0 ") + "\n\n"
	}
	script := sample("7", machine+"runSimple", machine+"interpret", machine+"dispatch") +
		sample("7", "runtime.mallocgc", machine+"interpret") +
		sample("7", "runtime.memmove", machine+"fork", machine+"runSlowly") +
		sample("8", machine+"interpret")
	want := map[string]float64{fast: 0.25, collecting: 0.25, forking: 0.25, confirming: 0.25}
	if got := newClassifier().shares(script); !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
