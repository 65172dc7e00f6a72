package concolic

import (
	"math"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/search/internal/distance"
)

// An outcome is what came of trying an input.
type outcome uint8

const (
	nothingNew outcome = iota
	kept
	crashed
	hung
	abandoned
	repeated
)

// counterOf returns nil in the runtime, and in the other programs that children execute.
func (w *worker) counterOf(from, to *machine.Unit) *uint32 {
	if w.isRuntime(from.IR.Addr()) || w.runner.OS().(*linux.Kernel).IsForeign() {
		return nil
	}
	return w.hits.counter(edgeOf(from.IR.End, to.IR.Addr()), w.isSideline(from.IR.Addr()))
}

// Edge implements machine.Observer. Only choices are counted, since the other edges follow from them.
// The machine takes the counting over, once an edge can no longer bring a run nearer to a target.
func (w *worker) Edge(m *machine.Machine, from, to *machine.Unit) (again bool) {
	if from == nil || !from.IsChoice() {
		return false
	}
	counter := w.counterOf(from, to)
	if counter == nil {
		return false
	}
	isNew := w.steers && !w.coverage.has(edgeOf(from.IR.End, to.IR.Addr()))
	if *counter++; *counter == 1 && isNew {
		w.nearest = min(w.nearest, w.search.Steering.Distance(to.IR.Addr(), m.CallStack()))
	}
	return isNew
}

// try runs an input for about limit instructions, and keeps it if it covers more.
func (w *worker) try(data []byte, limit uint64) outcome {
	s, isPatient := w.runSparingly(data, w.usual, limit)
	switch {
	case s == nil:
		return abandoned
	case s.End().Kind != 0 && w.search.Options.Infers && w.usual > 0:
		return w.judge(w.domain.trim(w, data, s))
	case s.End().Kind != 0:
		return w.judge(data, s)
	case !isPatient:
		return hung
	}
	w.addGap(gapHang, machine.Site{})
	w.examineHang(data, s)
	return hung
}

// tryProposed runs an input that another part or process has found.
func (w *worker) tryProposed(e *entry, data []byte) { w.try(data, leastLimit+2*e.instructions) }

// examineHang takes one that has got somewhere new. Its case would wait long for the real CPU, so such cases are rationed.
func (w *worker) examineHang(data []byte, s *machine.State) {
	cost := uint64(200_000_000)
	if s.End().Kind != 0 { // it sleeps or prints, which is soon seen
		cost /= 8
	}
	w.hangs.Follow(w.work())
	if !w.host.IsStopped() && (w.hangs.IsDue() || w.search.SeeksHang()) && w.coverage.mergeCrash(&w.hits, edgeOf(0, 0)) {
		if w.examine(data, s.Instructions()-w.ran); w.search.Options.Infers {
			w.hangs.Pay(cost)
		}
	}
}

// runSparingly cuts short a run that is much longer than usual. Most such are only slow, which is dear to find out.
// It is patient with one that has got somewhere new, and with others for a small part of the work.
func (w *worker) runSparingly(data []byte, usual, limit uint64) (_ *machine.State, isPatient bool) {
	if usual == 0 || 4*usual >= limit {
		return w.run(data, limit), true
	}
	s := w.run(data, 4*usual)
	if s == nil || s.End().Kind != 0 {
		return s, true
	}
	w.patience.Follow(w.work())
	if !w.patience.IsDue() && (len(w.coverage.news(&w.hits, 0)) == 0 || !w.coverage.mergeCrash(&w.hits, edgeOf(0, 1))) {
		return s, false
	}
	before := w.work()
	s = w.run(data, limit)
	w.patience.Pay(w.work() - before)
	return s, true
}

func (w *worker) tryMutant(data []byte, instructions uint64) {
	if !w.isFresh(data) {
		return
	}
	s, isPatient := w.runSparingly(data, instructions, 2*leastLimit+8*instructions)
	if s == nil || !isPatient {
		return
	}
	if s.End().Kind != 0 {
		w.judge(w.domain.trim(w, data, s))
	} else if w.search.SeeksHang() {
		w.examineHang(data, s)
	}
}

// run returns the state in which an input has ended or was cut short, or nil if there can be no such input.
// It waits for a child's reading of the input only if that is new, or the input is the user's.
func (w *worker) run(data []byte, limit uint64) *machine.State {
	w.handover.cuts = w.handover.isOptional && limit != math.MaxUint64
	s := w.runOnce(data, limit)
	if s != nil && w.handover.cuts && s.End().Kind == machine.Dropped && len(w.coverage.news(&w.hits, 0)) > 0 {
		w.handover.cuts = false
		return w.runOnce(data, limit)
	}
	return s
}

func (w *worker) runOnce(data []byte, limit uint64) *machine.State {
	const slice = 100_000
	s := w.domain.start(w, w.runner, data)
	if s == nil {
		return nil
	}
	w.nearest = distance.Infinite
	w.suspicions.begin()
	w.handover.begin()
	before, deadline := s.Instructions()-w.skipped, w.newDeadline()
	for isOver := false; !isOver; {
		isOver = w.runner.Run(s, slice) == machine.Ended || s.Instructions()-before > limit || w.isPast(deadline)
	}
	w.hits.collect()
	w.handover.end()
	w.host.Counters.AddRun()
	w.runs.Add(1)
	if w.ran = s.Instructions() - before; w.goals.IsWorthExamining(s) || w.suspicions.isDue {
		w.examine(data, s.Instructions())
	}
	return s
}

// judge takes in a run that has ended.
func (w *worker) judge(data []byte, s *machine.State) outcome {
	if incidents := guest.Kernel(s).Incidents(); len(incidents) > 0 && w.coverage.mergeCrash(&w.hits, edgeOf(incidents[len(incidents)-1].Stack[0].Offset, 0)) {
		w.examine(data, s.Instructions())
	}
	switch end := s.End().Kind; {
	case end == machine.Killed:
		return crashed
	case end == machine.Exhausted || guest.Kernel(s).Waited() > sandbox.DefaultTimeout:
		if w.addGap(gapHang, machine.Site{}); w.search.Options.Infers {
			w.examineHang(data, s)
		}
		return hung
	case end != machine.Exited:
		return abandoned
	case w.suspicions.damages && !w.domain.survives(w, data):
		return crashed
	}
	return w.keep(data, s)
}

// keep takes in a run that has ended well.
func (w *worker) keep(data []byte, s *machine.State) outcome {
	isNews, check := w.enqueueIfNews(data, s)
	if !isNews {
		return nothingNew
	}
	if check != nil && w.handle(check) {
		w.queue.done(check, 0)
	}
	return kept
}

// enqueueIfNews also returns an entry that is in hand, if the input is to be examined at once.
func (w *worker) enqueueIfNews(data []byte, s *machine.State) (isNews bool, check *entry) {
	w.settling.RLock()
	defer w.settling.RUnlock()
	n := w.coverage.merge(&w.hits, acceptanceOf(s))
	if !n.isNews {
		return false, nil
	}
	const fewBettered = 4 // edges that are new come before any number that are only taken more cleanly
	gain, instructions := n.gain, s.Instructions()
	if w.domain.publish(w, data, s, n); w.duty == following {
		w.propose(data, instructions)
		return true, nil
	}
	input := w.spill.put(data)
	e := &entry{class: newCounts, input: input, gain: fewBettered*gain + min(n.bettered, fewBettered-1), distance: w.nearest}
	if gain+n.bettered > 0 {
		e.class = newEdges
	}
	if gain > 0 {
		w.queue.remember(input)
		w.enqueue(&entry{class: revisited, input: input, gain: len(w.hits.taken) + gain, distance: w.nearest})
	}
	w.enqueue(e)
	if check = (&entry{class: unchecked, input: input, gain: gain, instructions: instructions}); !w.domain.isUrgent(w, gain) {
		w.enqueue(check)
		return true, nil
	}
	w.queue.hold(check)
	return true, check
}

// examine makes a case of an input, if it deserves one. A remote worker leaves that to the owner.
func (w *worker) examine(data []byte, instructions uint64) {
	if w.duty == following {
		w.propose(data, instructions)
	} else {
		w.domain.examine(w, data, instructions)
	}
}

func (w *worker) propose(data []byte, instructions uint64) {
	w.enqueue(&entry{class: offered, origin: proposed, input: w.spill.put(data), instructions: instructions})
}

// isFresh reports whether this worker has not made an input lately.
func (w *worker) isFresh(data []byte) bool { return w.tried.add(w.tried.hash(data)) }
