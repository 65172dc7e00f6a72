package concolic

import (
	"math"

	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/sandbox"
	"github.com/binexec/binexec/search/engine"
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

// try runs an input for about limit instructions, and keeps it if it covers more.
func (w *worker) try(data []byte, limit uint64) outcome {
	s, isPatient := w.overruns.run(w, data, w.usual, limit)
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
	w.overruns.examineHang(w, data, s)
	return hung
}

// tryProposed runs an input that another part or process has found.
func (w *worker) tryProposed(e *entry, data []byte) { w.try(data, leastLimit+2*e.instructions) }

func (w *worker) tryMutant(data []byte, instructions uint64) {
	const costOfMaking = 500 // without which a search would never end whose mutants are all repeats
	if w.runner.Spend(costOfMaking); !w.isFresh(data) {
		return
	}
	s, isPatient := w.overruns.run(w, data, instructions, 2*leastLimit+8*instructions)
	if s == nil || !isPatient {
		return
	}
	if s.End().Kind != 0 {
		w.judge(w.domain.trim(w, data, s))
	} else if w.search.SeeksHang() {
		w.overruns.examineHang(w, data, s)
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

// runOnce has an input examined if it may meet a goal or have an error.
func (w *worker) runOnce(data []byte, limit uint64) *machine.State {
	s, met := w.runWatched(data, limit)
	switch {
	case s == nil:
	case w.goals.IsWorthExamining(met):
		return w.domain.examineForGoals(w, data, s, met)
	case w.suspicions.isDue:
		w.examine(data, s.Instructions())
	}
	return s
}

func (w *worker) runWatched(data []byte, limit uint64) (_ *machine.State, met []*engine.Goal) {
	const slice, reprieve = 100_000, 1_000_000
	s := w.domain.start(w, w.runner, data)
	if s == nil {
		return nil, nil
	}
	w.nearest = distance.Infinite
	w.suspicions.begin()
	w.handover.begin()
	before, deadline, descent := s.Instructions()-w.skipped, w.newDeadline(), w.search.WatchDescent()
	for isOver := false; !isOver; {
		isOver = w.runner.Run(s, slice) == machine.Ended || w.isPast(deadline)
		if ran := s.Instructions() - before; ran > limit {
			wasDeep := descent.IsDeep()
			isOver, limit = !descent.GoesOn(s) || isOver, ran+reprieve
			if !isOver && !wasDeep && descent.IsDeep() {
				w.domain.offerDeep(w, data)
			}
		}
	}
	w.hits.collect()
	w.handover.end()
	w.host.Counters.AddRun()
	w.runs.Add(1)
	w.ran = s.Instructions() - before
	return s, w.goals.Met(s)
}

// judge takes in a run that has ended.
func (w *worker) judge(data []byte, s *machine.State) outcome {
	if incidents := guest.Kernel(s).Incidents(); len(incidents) > 0 && w.coverage.mergeCrash(&w.hits, edgeOfStack(incidents[len(incidents)-1].Stack)) {
		if w.hits.progress >= max(w.coverage.frontProgress(), 1) { // it may be the crash that is sought, under other callers
			announce(w, data, s, novelty{gain: 1})
		}
		w.examine(data, s.Instructions())
	}
	switch end, isOrderly := s.End().Kind, linux.IsOrderly(s.End()); {
	case end == machine.Killed:
		return crashed
	case end == machine.Exhausted && !isOrderly || guest.Kernel(s).Waited() > sandbox.DefaultTimeout:
		if w.addGap(gapHang, machine.Site{}); w.search.Options.Infers {
			w.overruns.examineHang(w, data, s)
			w.offerEndless(data, s)
		}
		return hung
	case !isOrderly:
		// Its mutants get the peer.
		if w.search.Options.Infers && guest.Kernel(s).MissesPeer() && w.coverage.mergeCrash(&w.hits, edgeOf(0, 3)) {
			announce(w, data, s, novelty{gain: 1})
		}
		return abandoned
	case w.suspicions.damages && !w.domain.survives(w, data):
		return crashed
	}
	return w.keep(data, s)
}

func edgeOfStack(stack []machine.Site) edge {
	const frames = 4
	var hash uint64
	for _, site := range stack[:min(len(stack), frames)] {
		hash = mix(hash, site.Offset)
	}
	return edgeOf(hash, 0)
}

// offerEndless has a run that prints or waits for ever mutated while none has ended, since an option may end it.
func (w *worker) offerEndless(data []byte, s *machine.State) {
	if w.coverage.isEmpty() && w.coverage.mergeCrash(&w.hits, edgeOf(0, 2)) {
		announce(w, data, s, novelty{gain: 1})
	}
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
	e := &entry{class: newCounts, input: input, gain: fewBettered*gain + min(n.bettered, fewBettered-1), distance: w.distanceOf(n)}
	if gain+n.bettered > 0 {
		e.class = newEdges
	}
	if gain > 0 {
		w.queue.remember(input)
		w.enqueue(&entry{class: revisited, input: input, gain: len(w.hits.taken) + gain, distance: e.distance})
	}
	if w.enqueue(e); w.search.WantsOnlyCrash() {
		return true, nil
	}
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
