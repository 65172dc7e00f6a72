package concolic

import (
	"math"
	"slices"
)

// Limits on repairs.
const (
	firstContexts   = 2
	suspectContexts = 8  // before the likeliest place of a failure
	stepsOfFind     = 16 // for which an input with new edges is repaired, though others have got further
	shareOfBudget   = 64 // for each of making the changes of one step, and following them
	fewDonors       = 4  // for an input that covers nothing new
	mostFollowUps   = 3  // that put right what a change has spoilt
)

// A repair changes a rejected input where it fails, and queues the changes that get further.
type repair struct {
	diagnosis // of the parent
	parent    *outline
	course    []key  // that the parent took
	longest   uint64 // of the runs that are worth following
	meant     int    // how much of it the present change should keep
	followUps int    // that led to the present change
	waiting   []change

	best     []byte // the change that gets furthest, if any gets further than the parent
	furthest diagnosis
	isDone   bool // some change is accepted
}

// A change is an input that has run, and has yet to be followed.
type change struct {
	data             []byte
	meant, followUps int
}

// reportFailure queues a followed input that is rejected, if no other has got as far before failing alike, or if it has steps left.
// It reports whether no input has made the same choices.
func (w *worker) reportFailure(t *trace, d diagnosis, steps int) bool {
	if steps > 0 || !t.isAccepted && w.attempts.count(d.failure, w.round) == 0 {
		w.follower.donors.add(t, d.places[0], w.host.Random)
	}
	if !t.isAccepted && (w.attempts.raise(d.failure, w.round, d.progress) || steps > 0) {
		w.enqueueRejected(t.data, d, steps)
	}
	return w.follower.changes.add(d.signature) || d.progress > 0 && w.attempts.count(d.failure, w.round) == d.progress+1
}

// enqueueRejected puts first the inputs that get far, and the failures that have seldom been worked on.
func (w *worker) enqueueRejected(data []byte, d diagnosis, steps int) {
	const scale, usualChoices = 1 << 10, 512
	visits, ofKind := float64(w.attempts.count(d.failure^1, w.round)), float64(w.attempts.count(d.kind, w.round))
	rank := float64(scale*d.progress>>(2*d.laterComplaints)) / (1 + visits) / math.Sqrt(1+ofKind) / (1 + float64(d.places[0])/usualChoices)
	w.enqueue(&entry{class: rejected, input: w.spill.put(data), gain: int(rank), from: steps})
}

// mend makes one step from a rejected input. It takes over the follower.
// Most failures are put right by the last choice before them, so the others come only when that does not help, or the failure recurs.
func (x *expansion) mend(steps int) {
	d := x.diagnose()
	if x.isAccepted || x.decided == 0 || steps == 0 && x.attempts.count(d.failure, x.round) > d.progress+1 {
		return
	}
	visits, _ := x.attempts.claim(d.failure^1, x.round, math.MaxUint16)
	x.attempts.claim(d.kind, x.round, math.MaxUint16)
	r := &repair{parent: x.outline(), diagnosis: d, longest: 4*x.instructions + 100_000, furthest: d}
	for i := range x.choices {
		r.course = append(r.course, x.choices[i].key)
	}
	x.deadline = x.stepDeadline()
	if own := newDonor(r.parent, d.places[0]); steps == stepsOfFind {
		x.cross(own, math.MaxInt)
	} else {
		x.cross(own, fewDonors)
	}
	isThorough := steps == 0 && visits > 0
	if x.tryRepairs(r, isThorough); r.best == nil && !r.isDone && !isThorough && (visits == 0 || steps < stepsOfFind) {
		if again := x.newExpansion(x.data); again != nil && len(again.choices) == len(r.course) {
			again.tryRepairs(r, true)
		}
	}
	if r.best != nil && !r.isDone && steps > 1 {
		x.enqueueRejected(r.best, r.furthest, steps-1)
	}
}

func (w *worker) stepDeadline() uint64 { return w.work() + w.domain.budget(w)/shareOfBudget }

// tryRepairs makes the changes of a step, and then follows them.
func (x *expansion) tryRepairs(r *repair, isThorough bool) {
	x.repair, x.deadline, r.followUps = r, x.stepDeadline(), 0
	places, contexts := r.places[:1], firstContexts
	if isThorough {
		places, contexts = r.places, suspectContexts
	}
	for i, place := range places {
		suspects := x.suspects(place, contexts>>min(i, 1))
		if len(suspects) > 0 && isThorough {
			suspects = append(suspects, x.placers(r.parent, suspects[0])...)
		}
		for _, r.meant = range suspects {
			x.change(flip{index: r.meant, isUnseen: true})
		}
		r.meant = 0
		x.excise(r.parent, place, contexts)
	}
	if x.attempt(x.withRoom()); isThorough {
		x.resize(r)
	}
	for deadline := x.stepDeadline(); len(r.waiting) > 0 && !x.isPast(deadline); {
		next := r.waiting[0]
		r.waiting = r.waiting[1:]
		x.assess(r, next)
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
func (w *worker) assess(r *repair, c change) {
	x := w.newExpansion(c.data)
	if x == nil || x.decided == 0 {
		return
	}
	if r.isDone = r.isDone || x.isAccepted; x.isAccepted {
		return
	}
	d := x.diagnose()
	// One that fails at once has only found another way to be wrong.
	if d.places[0] > c.meant+1 || d.progress > r.progress {
		if w.reportFailure(x.trace, d, 0) && d.progress > r.furthest.progress {
			r.best, r.furthest = c.data, d
		}
	}
	if c.followUps == mostFollowUps {
		return
	}
	x.repair, r.meant, r.followUps = r, c.meant, c.followUps+1
	if d.reach <= r.reach && c.followUps == 0 {
		x.realign(r.parent)
	}
	x.returnTo(r.course[:c.meant])
	if i := slices.IndexFunc(x.choices[:d.places[0]], func(c choice) bool { return c.failsChecksum() }); i >= 0 {
		x.flip(flip{index: i})
	}
}
