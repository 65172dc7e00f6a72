package concolic

import (
	"strings"
	"testing"

	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/search/internal/fuzzing"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestAnIndexIsSolvedForThatLeavesItsTable(t *testing.T) {
	path := testbuild.File(t, "testdata/index.c", "-O1", "-w")
	for gate, want := range map[string]string{"global": "at offset 65535 of table", "heap": "at offset 65535 of a block"} {
		r := newTrial(t, path, gate, "", Options{Size: 2, ChecksEveryRun: true})
		r.general.Native, r.more = engine.NativeOff, []engine.Maker{fuzzing.JoinStreamSeeker(r.Seeder)}
		r.general.Work = 20_000_000
		if faults := r.run(t).Faults; len(faults) != 1 || !strings.Contains(faults[0].Description, want) {
			t.Errorf("%s: found %+v, want one %s", gate, faults, want)
		}
	}
}

func TestAFaultIsShownByACaseThatASanitizerSees(t *testing.T) {
	r := newTrial(t, testbuild.File(t, "testdata/index.c", "-O1", "-w"), "byte", "", Options{Size: 2, ChecksEveryRun: true})
	r.general.Native = engine.NativeOff
	for _, index := range []byte{100, 101, 70, 64} {
		r.offer("", []byte{index, 0})
	}
	faults := r.run(t).Faults
	if len(faults) != 1 || faults[0].Count != 2 || faults[0].First.Case.Input.Stdin[0] != 70 {
		t.Errorf("found %+v, want one fault with the cases 100 and then 70", faults)
	}
}
