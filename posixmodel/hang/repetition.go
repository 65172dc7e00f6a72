package hang

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/ir"
	"github.com/binexec/binexec/posixmodel/linux"
)

// repeatsCalls looks for a loop that no induction covers, because each turn makes files or processes, or reads
// the clock. It is taken to be endless if nothing could bring it nearer to an end: no position in a file moves,
// no other thread works, no counter can lead out of the loop, and a leap of the clock changes nothing.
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
	if !ok || !kernel(s).MarksTime(kernel(first.State)) {
		return nil
	}
	turn := (last.Instructions() - first.Instructions()) / (turns - 1)
	if p.loopTests(last, counters, head, turn) || p.leadsOut(last, p.withoutPointers(last, counters), head, turn) {
		return nil
	}
	p.m.Enter(s, func() { p.m.OS().(*linux.Kernel).Leap(leap) })
	if p.spoilt = false; !p.runTo(s, head, turns, 2*turns*turn) {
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
	const size, mostBytes = 4, 1 << 16
	steps := map[cell][]int64{}
	for i, earlier := range samples[:len(samples)-1] {
		changes, ok := p.dataChanges(earlier, samples[i+1].Clone(), mostBytes)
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

// withoutPointers leaves out the words that hold addresses, since most other values of those would crash.
func (p *Prover) withoutPointers(base *sample, counters freeBits) freeBits {
	numbers := maps.Clone(counters)
	p.m.Enter(base.Clone(), func() {
		maps.DeleteFunc(numbers, func(c cell, _ uint8) bool {
			word, _ := p.m.Memory().Load(uint64(c&^7), 8)
			if c < firstMemoryCell {
				word = base.registers[c/8]
			}
			return p.m.Memory().RegionAt(word.Bits) != nil
		})
	})
	return numbers
}

// alternatives follows a sample for two turns, and returns the other ways that counters could send the program's own code.
func (p *Prover) alternatives(base *sample, counters freeBits, head point, turn uint64) (forks []*machine.State, ok bool) {
	const mostForks = 256
	s := p.generalise(base, counters)
	p.head, p.turns = head, 2
	for range mostForks {
		stop := p.run(s, 4*turn)
		for _, fork := range p.m.Forks() {
			if p.subject.IsOwn(fork.ForkSite()) && kernel(fork).Thread() == head.thread && p.m.Confirm(fork) != solver.Unsat {
				forks = append(forks, fork)
			}
		}
		if stop != machine.Forked {
			return forks, stop == machine.Paused
		}
	}
	return nil, false
}

// loopTests reports whether the function that holds the loop tests a counter. Even if both
// ways come back, the test may end an inner loop and count towards the end of an outer one.
func (p *Prover) loopTests(base *sample, counters freeBits, head point, turn uint64) bool {
	p.watchOnlyCalls(false)
	p.highest = 0
	forks, ok := p.alternatives(base, counters, head, turn)
	p.watchOnlyCalls(true)
	return !ok || slices.ContainsFunc(forks, func(fork *machine.State) bool { return p.sample(fork).registers[ir.RSP].Bits >= p.highest })
}

// leadsOut reports whether a test of a counter has an outcome after which the loop does not go on.
func (p *Prover) leadsOut(base *sample, counters freeBits, head point, turn uint64) bool {
	const detour = 1_000_000
	forks, ok := p.alternatives(base, counters, head, turn)
	return !ok || slices.ContainsFunc(forks, func(fork *machine.State) bool {
		p.spoilt = false
		return fork.IsPending() || !p.runTo(fork.Concrete(fork.Witness()), head, 2, 4*turn+detour)
	})
}
