package strategy

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/binexec/binexec/binexec/machine"
)

func TestSplitSharesTheWork(t *testing.T) {
	for _, share := range []float64{0.2, 0.7, 1} {
		major := NewEntry(new(machine.State))
		paths := &randomPath{random: rand.New(rand.NewPCG(1, 2))}
		paths.Add(major)
		minor := major.Fork(new(machine.State))
		// A random path would find the minor entry in the tree, if it were not set aside.
		s := Split(paths, &depthFirst{}, func(e *Entry) bool { return e == minor }, share)
		for _, e := range []*Entry{major, minor} {
			e.Wait()
			s.Add(e)
		}
		const steps, minorWork, majorWork = 10_000, 30, 10
		work := map[*Entry]uint64{}
		for done := 0; done < steps; {
			e := s.Next()
			e.Take()
			step := Step{Work: map[*Entry]uint64{minor: minorWork, major: majorWork}[e]}
			for keep := true; keep && done < steps; done++ {
				work[e] += step.Work
				keep = s.Ran(e, step)
			}
			e.Wait()
			s.Add(e)
		}
		if got := float64(work[minor]) / float64(work[minor]+work[major]); math.Abs(got-share) > 0.01 {
			t.Errorf("the minor list had %.2f of the work, want %.2f", got, share)
		}
	}
}

// A saved state may come back in the middle of a recovery, as the first of a tree.
func TestARandomPathFindsATreeThatBeganInTheMinorList(t *testing.T) {
	first := NewEntry(new(machine.State))
	s := Split(&randomPath{random: rand.New(rand.NewPCG(1, 2))}, &depthFirst{}, func(e *Entry) bool { return e == first }, 0.2)
	first.Wait()
	s.Add(first)
	s.Next().Take()
	fork := first.Fork(new(machine.State))
	fork.Wait()
	s.Add(fork)
	if s.Next() != fork {
		t.Error("the fork is never picked")
	}
}
