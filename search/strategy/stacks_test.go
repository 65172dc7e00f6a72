package strategy

import (
	"testing"

	"github.com/binexec/binexec/binexec/machine"
)

func TestAWorkerTakesItsOwnNewestEntryOrElseAnothersOldest(t *testing.T) {
	var worker int
	dfs, err := Parse("dfs", &Environment{Worker: func() int { return worker }})
	if err != nil {
		t.Fatal(err)
	}
	numbers := map[*Entry]int{nil: -1}
	for number, owner := range []int{2, 0, 2, 0, 2} {
		e := NewEntry(new(machine.State))
		worker, numbers[e] = owner, number
		e.Wait()
		dfs.Add(e)
	}
	for i, turn := range []struct{ worker, want int }{{0, 3}, {0, 1}, {0, 0}, {2, 4}, {3, 2}, {1, -1}} {
		worker = turn.worker
		if got := numbers[dfs.Next()]; got != turn.want {
			t.Errorf("turn %d: worker %d got entry %d, want %d", i, worker, got, turn.want)
		}
	}
}
