package hang

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/binexec/binexec/internal/linux"
	"github.com/binexec/binexec/internal/machine"
	"github.com/binexec/binexec/internal/solver"
)

// repeatsCalls looks for a loop that no induction covers, because each turn makes files or processes, or reads
// the clock. It is taken to be endless if nothing could bring it nearer to an end: no position in a file moves,
// no other thread works, no branch of the program tests a counter, and a leap of the clock changes nothing.
func (p *Prover) repeatsCalls(s *machine.State, window uint64) *loop {
	const turns, leap = 6, 365 * 24 * time.Hour
	p.watchOnlyCalls(true)
	defer p.watchOnlyCalls(false)
	s = s.Clone()
	points, _ := p.survey(s, window)
	if len(points) == 0 {
		return nil
	}
	head := points[0]
	var samples []*sample
	for range turns {
		if !p.runTo(s, head, 1, window) {
			return nil
		}
		samples = append(samples, p.sample(s))
	}
	first, last := samples[0], samples[turns-1]
	counters, ok := p.counters(samples)
	if !ok || !kernel(s).MarksTime(kernel(first.State)) || p.testsAny(p.generalise(last, counters), head, window) {
		return nil
	}
	p.m.Enter(s, func() { p.m.OS().(*linux.Kernel).Leap(leap) })
	if !p.runTo(s, head, turns, 2*(last.Instructions()-first.Instructions())) {
		return nil
	}
	return &loop{last.State, points}
}

// watchOnlyCalls lets all blocks but those that make a system call run at full speed.
func (p *Prover) watchOnlyCalls(only bool) {
	p.onlyCalls, p.spoilt = only, false
	p.m.Relink()
}

// counters returns the bits of the 32-bit words that only rise or only fall from sample to sample.
func (p *Prover) counters(samples []*sample) (freeBits, bool) {
	const size = 4
	steps := map[cell][]int64{}
	for i, earlier := range samples[:len(samples)-1] {
		changes, ok := p.dataChanges(earlier, samples[i+1].Clone())
		if !ok {
			return nil, false
		}
		for _, c := range changes {
			word := c.cell &^ (size - 1)
			if steps[word] == nil {
				steps[word] = make([]int64, len(samples)-1)
			}
			steps[word][i] += (p.valueOf(c.now, earlier) - p.valueOf(c.was, earlier)) << (8 * (c.cell - word))
		}
	}
	free := freeBits{}
	for _, word := range slices.SortedFunc(maps.Keys(steps), cmp.Compare) {
		if slices.Min(steps[word]) > 0 || slices.Max(steps[word]) < 0 {
			for i := range cell(size) {
				free[word+i] = 0xff
			}
		}
	}
	return free, true
}

// testsAny follows a state for two turns, and reports whether the program's own code could go another way.
func (p *Prover) testsAny(s *machine.State, head point, window uint64) bool {
	p.head, p.turns = head, 2
	for {
		stop := p.run(s, window)
		for _, fork := range p.m.Forks() {
			if p.subject.IsOwn(fork.ForkSite()) && p.m.Confirm(fork) != solver.Unsat {
				return true
			}
		}
		if stop != machine.Forked || p.ctx.Err() != nil {
			return stop != machine.Paused
		}
	}
}
