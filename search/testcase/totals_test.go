package testcase

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

func TestASummaryKeepsTheSitesWithMostForksAndThoseWithMostSolverTime(t *testing.T) {
	var whole, written Summary
	for n := range 1000 {
		whole.Sites = append(whole.Sites, Site{Place: fmt.Sprint(n), Forks: uint64(n), Seconds: float64(1000 - n)})
	}
	if err := json.Unmarshal(whole.JSON(), &written); err != nil {
		t.Fatal(err)
	}
	isMiddling := func(s Site) bool { return s.Forks >= 25 && s.Forks < 975 }
	if len(written.Sites) != 50 || slices.ContainsFunc(written.Sites, isMiddling) || whole.Sites[0].Place != "0" {
		t.Errorf("got %v", written.Sites)
	}
}
