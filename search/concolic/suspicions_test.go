package concolic

import (
	"slices"
	"testing"

	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/search/engine"
	"github.com/binexec/binexec/testbins/support/testbuild"
)

func TestAHeapErrorThatTakesNoNewEdgeIsFound(t *testing.T) {
	path := testbuild.File(t, "testdata/heap.c", "-O0", "-w")
	for gate, kind := range map[string]string{
		"over": memcheck.Overflow, "under": memcheck.Underflow, "memcpy": memcheck.Overflow,
		"realloc": memcheck.Overflow, "freed": memcheck.UseAfterFree, "double": memcheck.DoubleFree,
	} {
		t.Run(gate, func(t *testing.T) {
			r := newTrial(t, path, gate, "", Options{Size: 1, ChecksEveryRun: true})
			r.general.Native = engine.NativeOff
			r.offer("small", []byte{1})
			r.offer("large", []byte{200})
			faults := r.run(t).Faults
			if !slices.ContainsFunc(faults, func(f engine.Fault) bool { return f.Kind == kind }) {
				t.Errorf("found %v, want a %s", faults, kind)
			}
			if isAborted := r.passed["large"] == "crashes"; isAborted != (kind == memcheck.DoubleFree) {
				t.Errorf("passed over: %v", r.passed)
			}
		})
	}
}

func TestAScreenedHeapServesASoundProgram(t *testing.T) {
	r := newTrial(t, testbuild.File(t, "testdata/heap.c", "-O0", "-w"), "sound", "", Options{Size: 1, ChecksEveryRun: true})
	r.general.Native = engine.NativeOff
	r.offer("any", []byte{1})
	r.run(t)
	if suspicions := r.workers[0].suspicions.byKind; len(r.passed) > 0 || len(suspicions) > 0 {
		t.Errorf("passed over: %v; suspected: %v", r.passed, suspicions)
	}
	r.checkPasses(t)
}
