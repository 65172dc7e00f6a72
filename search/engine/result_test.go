package engine

import "testing"

func TestADivergedCaseRulesOutAProof(t *testing.T) {
	for proof, missed := range map[string][]string{Exhausted: nil, Unreachable: {"target"}} {
		for diverged, want := range []string{proof, Unknown} {
			r := Result{Missed: missed}
			r.Summary.Diverged = diverged
			if r.decide(); r.Summary.Verdict != want || len(r.Summary.Gaps) != diverged {
				t.Errorf("with %d diverged: %s and gaps %v, want %s", diverged, r.Summary.Verdict, r.Summary.Gaps, want)
			}
		}
	}
}
