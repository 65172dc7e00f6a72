package concolic

import (
	"math"
	"slices"

	"github.com/binexec/binexec/binexec/solver"
)

// Limits on repairs.
const (
	firstContexts   = 2
	suspectContexts = 8  // before the likeliest place of a failure
	mostSteps       = 24 // in one go
	shareOfMending  = 16 // of the budget, for those
	thoroughVisit   = 3
	shareOfBudget   = 64 // for each of making the changes of one step, and following them
	mostFollowUps   = 3  // that put right what a change has spoilt
)

// A repair changes a rejected input where it fails, and queues the changes that get further.
type repair struct {
	diagnosis     // of the parent
	visits    int // to its failure, before this one
	parent    *outline
	before    []uint64 // the parent's different choices before its failure
	course    []key    // that the parent took
	longest   uint64   // of the runs that are worth following
	meant     int      // how much of it the present change should keep
	followUps int      // that led to the present change
	waiting   []change

	best     []byte // the change that gets furthest, if any gets further than the parent
	furthest int
	isDone   bool // some change is accepted
}

// A change is an input that has run, and has yet to be followed.
type change struct {
	data             []byte
	meant, followUps int
}

// A merit says why a rejected input is repaired, though others have got further before failing alike.
type merit uint8

const (
	isFind    merit = 1 << iota // it has new edges
	isSound                     // it is the first to make some choice in a record that it gets to the end of
	failsAnew                   // it is the first with its failure
	noMerit   merit = 0
)

// reportFailure queues a followed input that is rejected, if it has merit or no other has got as far before failing alike.
// It reports whether that is so, or no input has made the same choices.
func reportFailure(w *worker, t *trace, d diagnosis, m merit) bool {
	own := newDonor(t, d.places[0])
	if t.isAccepted {
		if m == isFind {
			w.follower.donors.accepted.add(own, w.host.Random)
		}
		return false
	}
	if own.endAtNews(func(i int) bool { return w.follower.changes.add(mix(t.choices[i].side(), uint64(d.kind))) }) {
		m |= isSound
	}
	if w.attempts.count(d.failure, w.round) == 0 {
		m |= failsAnew
	}
	isQueued := w.attempts.raise(d.failure, w.round, d.progress) || m != noMerit
	if isQueued {
		enqueueRejected(w, t.data, d, m, own.whole)
	}
	return w.follower.changes.add(d.signature) || isQueued
}

// enqueueRejected puts first the inputs that get far, the failures that have seldom been worked on, and rare kinds of file.
// Repairs can make new failures without end, so those that are far from any find wait.
func enqueueRejected(w *worker, data []byte, d diagnosis, m merit, whole int) {
	const scale, usualChoices, usualSize, rarestKind = 1 << 16, 512, 2048, 16
	ofKind, _ := w.attempts.claim(d.kind, w.round, math.MaxUint16)
	all, _ := w.attempts.claim(rejectedKey, w.round, math.MaxUint16)
	visits, rarity := float64(w.attempts.count(d.failure^1, w.round)), min(float64(1+all)/float64(1+ofKind), rarestKind)
	if m&isSound != 0 {
		visits = 0
	} else if m&isFind != 0 && len(d.places) == 1 { // and else what is new about it may lie behind an old fault
		visits = min(visits, 2)
	}
	rank := scale * rarity * math.Sqrt(d.promise) / (1 + visits) / (1 + float64(d.places[0])/usualChoices + float64(len(data))/usualSize)
	w.enqueue(&entry{class: rejected, input: w.spill.put(data), gain: int(rank / float64(1+w.barren)), merit: m, from: whole, barren: w.barren})
}

// mend repairs one fault of a rejected input after another, for as long as that gets it further. It takes over the follower.
func mend(x *expansion, m merit, whole int) {
	d := x.diagnose()
	if x.isAccepted || x.isSlow || x.decided == 0 || m == noMerit && x.attempts.count(d.failure, x.round) > d.progress+1 {
		return
	}
	if m != noMerit {
		if x = simplified(x, d.failure); x == nil {
			return
		}
	}
	own := newDonor(x.trace, x.diagnose().places[0])
	own.kind, own.whole, x.deadline = d.kind, min(own.whole, whole), stepDeadline(x.worker)
	defer reportAll(x.worker, cross(x, own, m))
	deadline := x.work() + x.domain.budget(x.worker)/shareOfMending
	for step := 0; x != nil && !x.isAccepted && x.decided > 0; step++ {
		better := mendOnce(x, m != noMerit && step == 0)
		if better == nil || step == mostSteps || x.isPast(deadline) {
			return
		}
		x = x.newExpansion(better, false)
	}
}

func reportAll(w *worker, inputs [][]byte) {
	for _, data := range inputs {
		if x := w.newExpansion(data, false); x != nil && !x.isSlow && x.decided > 0 {
			reportFailure(w, x.trace, x.diagnose(), noMerit)
		}
	}
}

// mendOnce returns the change that gets furthest, or nil if none gets further or one is accepted. Most failures are put
// right by the last choices before them, so the others are tried only when that helps little, or the failure recurs.
// A new input has often just been made to fail, and is not worth that each time.
func mendOnce(x *expansion, isNew bool) []byte {
	d := x.diagnose()
	if summed := withSum(x, d.places[0]); summed != nil { // which is progress, though the next failure may follow at once
		x.attempt(summed)
		reportAll(x.worker, [][]byte{summed})
		return summed
	}
	visits, _ := x.attempts.claim(d.failure^1, x.round, math.MaxUint16)
	r := &repair{parent: x.outline(), diagnosis: d, visits: visits, longest: 2*x.instructions + 50_000, furthest: d.progress}
	for i := range x.choices {
		r.course = append(r.course, x.choices[i].key)
	}
	for _, i := range x.firsts() {
		if i < d.places[0] {
			r.before = append(r.before, x.choices[i].side())
		}
	}
	isThorough := !isNew && visits%thoroughVisit == thoroughVisit-1
	if tryRepairs(x, r, isThorough); r.furthest < d.progress+perField && !r.isDone && !isThorough && (visits == 0 || !isNew) {
		if again := x.newExpansion(x.data, false); again != nil && len(again.choices) == len(r.course) {
			tryRepairs(again, r, true)
		}
	}
	if r.isDone {
		return nil
	}
	return r.best
}

// withSum returns the input with the first checksum right that fails before some place, or nil if there is none that can be.
func withSum(x *expansion, place int) []byte {
	i := slices.IndexFunc(x.choices[:place], func(c choice) bool { return c.failsChecksum() })
	if i < 0 {
		return nil
	}
	equal := x.follower.Exprs().Not(x.choices[i].Cond)
	w := x.follower.Solver().Match(x.pathTo(i), x.witness, solver.ChecksumsIn(equal))
	if x.follower.Evaluator().Eval(equal, w) == 0 {
		return nil
	}
	return x.finish(w)
}

func stepDeadline(w *worker) uint64 { return w.work() + w.domain.budget(w)/shareOfBudget }

// tryRepairs makes the changes of a step, and then follows them.
func tryRepairs(x *expansion, r *repair, isThorough bool) {
	x.repair, x.deadline, r.followUps = r, stepDeadline(x.worker), 0
	places, contexts := r.places, firstContexts
	if isThorough {
		contexts = suspectContexts << min(r.visits/thoroughVisit, 2)
	} else if r.isError {
		places = places[:1]
	}
	for i, place := range places {
		suspects := x.suspects(place, max(firstContexts, contexts>>min(i, 1)))
		if len(suspects) > 0 && isThorough {
			suspects = append(suspects, x.placers(r.parent, suspects[0])...)
		}
		for _, r.meant = range suspects {
			x.change(flip{index: r.meant, isUnseen: true})
		}
		r.meant = 0
		excise(x, r.parent, place)
	}
	if x.attempt(withRoom(x)); isThorough {
		resize(x, r)
	}
	for deadline := stepDeadline(x.worker); len(r.waiting) > 0 && !x.isPast(deadline); {
		next := r.waiting[0]
		r.waiting = r.waiting[1:]
		assess(x.worker, r, next)
	}
}

// tryChange runs an input, and has it followed unless some other change has taken its path.
func tryChange(x *expansion, data []byte) outcome {
	f := x.follower
	if !f.changes.add(f.changes.hash(data)) {
		return repeated
	}
	s := x.run(data, x.repair.longest)
	if s == nil || s.End().Kind == 0 {
		return abandoned
	}
	result := x.judge(data, s)
	if (result == kept || result == nothingNew) && x.ran <= x.repair.longest && f.changes.add(mix(x.ran, uint64(len(x.hits.taken)))) {
		x.repair.waiting = append(x.repair.waiting, change{data, x.repair.meant, x.repair.followUps})
	}
	return result
}

// worthOf is the progress of a change, less what it gives up. One that turns off early is no repair, however far it gets.
func (r *repair) worthOf(d diagnosis) int {
	const perLoss, usualLoss = 8, 3
	lost := 0
	for _, side := range r.before {
		if !d.sides[side] {
			lost++
		}
	}
	return d.progress - perLoss*max(0, lost-usualLoss)
}

// assess follows a change. If that has spoilt a checksum, or displaced what follows it, it is changed again.
func assess(w *worker, r *repair, c change) {
	x := w.newExpansion(c.data, false)
	if x == nil || x.isSlow || x.decided == 0 {
		return
	}
	if r.isDone = r.isDone || x.isAccepted; x.isAccepted {
		return
	}
	d := x.diagnose()
	// One that fails at once has only found another way to be wrong.
	if d.places[0] > c.meant+1 || d.progress > r.progress {
		if worth := r.worthOf(d); reportFailure(w, x.trace, d, noMerit) && worth > r.furthest {
			r.best, r.furthest = c.data, worth
		}
	}
	if c.followUps == mostFollowUps {
		return
	}
	x.repair, r.meant, r.followUps = r, c.meant, c.followUps+1
	if len(d.sides) <= len(r.sides) && c.followUps == 0 {
		realign(x, r.parent)
	}
	x.returnTo(r.course[:c.meant])
	if i := slices.IndexFunc(x.choices[:d.places[0]], func(c choice) bool { return c.failsChecksum() }); i >= 0 {
		x.flip(flip{index: i})
	}
}
