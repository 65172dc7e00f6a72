package race

import (
	"math/rand/v2"
	"slices"
	"testing"
)

type event struct {
	Range
	task  Task
	kind  Kind
	clock Clock
}

func (e event) covers(space, addr uint64) bool { return e.Space == space && addr-e.Start < e.Size }

func (e event) precedes(other event) bool { return other.clock.Covers(e.clock) }

// racesWith compares an access with every earlier one, byte by byte.
func (e event) racesWith(past []event) bool {
	for addr := e.Start; addr < e.Start+e.Size; addr++ {
		var lastWrites []event
		for _, p := range past {
			if !p.covers(e.Space, addr) {
				continue
			}
			if e.kind.conflictsWith(p.kind) && p.clock.Time(p.task) > e.clock.Time(p.task) {
				return true
			}
			if p.kind == Overwrite || p.kind == Modify {
				lastWrites = slices.DeleteFunc(lastWrites, func(w event) bool { return w.precedes(p) })
			}
			if p.kind == Overwrite {
				lastWrites = append(lastWrites, p)
			}
		}
		if e.kind == Read && len(lastWrites) > 1 {
			return true
		}
	}
	return false
}

func TestFirstRaceIsThatOfAnExhaustiveComparison(t *testing.T) {
	const tasks = 3
	var longest int
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		var history History
		var past []event
		var clocks [tasks]Clock
		for isRacy := false; !isRacy && len(past) < 200; {
			task := Task(random.IntN(tasks))
			if random.IntN(2) == 0 {
				clocks[task] = clocks[task].Join(clocks[random.IntN(tasks)])
			}
			clocks[task] = clocks[task].Tick(task)
			e := event{Range{random.Uint64N(2), random.Uint64N(1000), 1 + random.Uint64N(100)}, task, Kind(random.IntN(int(Rely) + 1)), clocks[task]}
			if random.IntN(4) == 0 {
				sibling := history.Copy()
				history = history.Copy()
				sibling.AddRange(Range{0, 0, 2000}, Access{Task: tasks, Kind: Modify}, Clock{}.Tick(tasks))
			}
			if isRacy = e.racesWith(past); history.AddRange(e.Range, Access{Task: task, Kind: e.kind}, e.clock) != isRacy {
				t.Fatalf("seed %d: access %d, %+v, has a race: %v", seed, len(past), e, isRacy)
			}
			past = append(past, e)
		}
		longest = max(longest, len(past))
	}
	if longest < 50 {
		t.Errorf("the longest run without a race has only %d accesses", longest)
	}
}

func TestForgottenBytesConflictWithNothing(t *testing.T) {
	for _, forgotten := range []Range{{1, 70, 10}, {1, 70, 1 << 40}} {
		var history History
		history.AddRange(Range{1, 60, 20}, Access{Task: 0, Kind: Overwrite}, Clock{1})
		history.Forget(forgotten)
		read := func(addr uint64) bool { return history.AddRange(Range{1, addr, 1}, Access{Task: 1}, Clock{0, 1}) }
		if !read(69) || read(70) || read(79) {
			t.Errorf("after forgetting %+v, exactly the bytes below 70 should conflict", forgotten)
		}
	}
}
