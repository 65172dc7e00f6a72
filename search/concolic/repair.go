package concolic

import (
	"math"
	"slices"
)

// Limits on repairs.
const (
	suspectContexts = 8  // before the likeliest place of a failure
	stepsOfFind     = 16 // for which an input with new edges is repaired, though others have got further
	shareOfBudget   = 64 // for each of making the changes of one step, and following them
	mostFollowUps   = 3  // that put right what a change has spoilt
)

// A repair changes a rejected input where it fails, and queues the changes that get further.
type repair struct {
	parent    *outline
	course    []key  // that the parent took
	longest   uint64 // of the runs that are worth following
	reach     int    // of the parent
	meant     int    // how much of it the present change should keep
	followUps int    // that led to the present change
	waiting   []change
}

// A change is an input that has run, and has yet to be followed.
type change struct {
	data             []byte
	meant, followUps int
}

// reportFailure queues a followed input that is rejected, if no other has got as far before failing alike, or if it has steps left.
func (w *worker) reportFailure(t *trace, steps int) (d diagnosis) {
	if _, isStream := w.domain.(*stream); !isStream || t.decided == 0 {
		return d
	}
	d = t.diagnose()
	w.follower.donors.offer(t, d.progress)
	if !t.isAccepted && (w.attempts.raise(d.failure, w.round, d.progress) || steps > 0) {
		w.enqueueRejected(t.data, d, steps)
	}
	return d
}

// enqueueRejected puts first the inputs that get far, and the failures that have seldom been worked on.
func (w *worker) enqueueRejected(data []byte, d diagnosis, steps int) {
	const scale = 64
	visits := w.attempts.count(d.failure^1, w.round)
	w.enqueue(&entry{class: rejected, input: w.spill.put(data), gain: scale * d.progress / (1 + visits), from: steps})
}

// mend makes one step from a rejected input. It takes over the follower.
func (x *expansion) mend(steps int) {
	d := x.diagnose()
	if x.isAccepted || x.decided == 0 || steps == 0 && x.attempts.count(d.failure, x.round) > d.progress+1 {
		return
	}
	x.attempts.claim(d.failure^1, x.round, math.MaxUint16)
	r := &repair{parent: x.outline(d.progress), reach: d.reach, longest: 4*x.instructions + 100_000}
	for i := range x.choices {
		r.course = append(r.course, x.choices[i].key)
	}
	x.repair, x.deadline = r, x.work()+x.domain.budget(x.worker)/shareOfBudget
	for i, place := range d.places {
		for _, r.meant = range x.suspects(place, suspectContexts>>min(i, 1)) {
			x.change(flip{index: r.meant, isUnseen: true})
		}
		r.meant = 0
		x.rejoin(r.parent, place)
	}
	x.resize(r)
	var best []byte
	x.deadline = x.work() + x.domain.budget(x.worker)/shareOfBudget
	for len(r.waiting) > 0 && !x.isPast(x.deadline) {
		next := r.waiting[0]
		r.waiting = r.waiting[1:]
		if found, isAccepted := x.assess(r, next); isAccepted {
			steps = 0
		} else if found.progress > d.progress {
			best, d = next.data, found
		}
	}
	if best != nil && steps > 1 {
		x.enqueueRejected(best, d, steps-1)
	}
}

// tryChange runs an input, and has it followed unless some other change has taken its path.
func (x *expansion) tryChange(data []byte) outcome {
	f := x.follower
	if !f.changes.add(f.changes.hash(data)) {
		return repeated
	}
	s := x.run(data, x.repair.longest)
	if s == nil || s.End().Kind == 0 {
		return abandoned
	}
	result := x.judge(data, s)
	if (result == kept || result == nothingNew) && f.changes.add(mix(x.ran, uint64(len(x.hits.taken)))) {
		x.repair.waiting = append(x.repair.waiting, change{data, x.repair.meant, x.repair.followUps})
	}
	return result
}

// assess follows a change. If that has spoilt a checksum, or displaced what follows it, it is changed again.
func (w *worker) assess(r *repair, c change) (d diagnosis, isAccepted bool) {
	x := w.newExpansion(c.data)
	if x == nil {
		return d, false
	}
	d = w.reportFailure(x.trace, 0)
	if x.isAccepted || c.followUps == mostFollowUps || d.places == nil {
		return d, x.isAccepted
	}
	x.repair, r.meant, r.followUps = r, c.meant, c.followUps+1
	if d.reach < r.reach && c.followUps == 0 {
		x.realign(r.parent)
	}
	x.returnTo(r.course[:c.meant])
	if i := slices.IndexFunc(x.choices[:d.places[0]], func(c choice) bool { return c.failsChecksum() }); i >= 0 {
		x.flip(flip{index: i})
	}
	return d, false
}
