package concolic

import (
	"encoding/binary"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/lift/bv"
	"github.com/binexec/binexec/search/internal/distance"
)

const (
	firstQueryWork = 2 * solver.WorkPerMillisecond // it doubles with each round
	// deepestPremise keeps hashes and decompressors out of the path, where they would tie all bytes together.
	deepestPremise = 200
	leastLimit     = 3_000_000 // on the instructions of a run
	mostTargets    = 96        // of one computed jump
)

// An expansion makes new inputs from the trace of one.
type expansion struct {
	*worker
	*trace
	lineage    *lineage // nil if only new choices are flipped
	deadline   uint64
	paths      []*solver.Path // before each choice, as far as they have been needed
	loosePaths []*solver.Path
	sums       []solver.Checksum // that match
	sumPath    *solver.Path      // made when it is first needed
	course     []byte            // the keys of the choices, as far as they have been needed

	ownLength uint64 // of the input's concrete run
	shortcuts []expr.Witness
	displaced []displacement
	repair    *repair // nil unless it is part of one
}

// newExpansion follows an input. It returns nil if there can be no such one.
// Unless it is patient, it goes only so far with an input that takes much longer than most.
func (w *worker) newExpansion(data []byte, isPatient bool) *expansion {
	w.follower.isPatient = isPatient
	t := w.follower.follow(data)
	if t == nil {
		return nil
	}
	w.domain.countPath(w)
	x := &expansion{worker: w, trace: t, deadline: w.newDeadline(), paths: []*solver.Path{t.start.Path()}}
	w.follower.Solver().SetLimits(w.host.Context(), firstQueryWork<<w.round)
	for i := range x.choices {
		x.sums = append(x.sums, solver.ChecksumsIn(x.choices[i].Cond)...)
	}
	return x
}

func (w *worker) expand(e entry, data, course []byte) {
	if e.class == revisited {
		e.lineage = newLineage()
	}
	x := w.newExpansion(data, e.class == newCounts || w.round > 0)
	if x == nil {
		return
	}
	defer func() { w.queue.credit(e.class, w.finds, x.isAccepted) }()
	if x.isSlow && e.class == newEdges { // its turn comes when the quick ones have had theirs
		e.class, e.serial = newCounts, 0
		w.enqueue(new(e))
		return
	}
	if x.lineage, w.barren = e.lineage, 0; e.class != newEdges {
		w.barren = e.barren + 1
	}
	if e.class == rejected {
		mend(x, e.merit, e.from)
		return
	}
	var meant []key
	for packed := range slices.Chunk(course, keySize) {
		meant = append(meant, key(binary.LittleEndian.Uint64(packed)))
	}
	x.returnTo(meant)
	if e.class == newEdges {
		x.attempt(w.domain.grown(data, 2*len(data)))
		if roomy := withRoom(x); roomy != nil && !e.hasRoom {
			w.enqueue(&entry{class: newEdges, input: w.spill.put(roomy), gain: e.gain, distance: e.distance, hasRoom: true})
		}
		noteSpelling(&w.constants, x.trace)
		fleshOut(x)
		e.merit = isFind
	}
	flips := w.selectFlips(x.trace, &e)
	if _, isStream := w.domain.(*stream); isStream && x.decided > 0 && !x.isSlow {
		reportFailure(w, x.trace, x.diagnose(), e.merit)
	}
	if len(flips) > 0 || e.class == revisited {
		w.try(data, 2*x.instructions+leastLimit)
		x.ownLength = w.ran
		x.deadline = w.work() + w.domain.budget(w)/e.class.patience() // a run that hangs must leave the flips their time
	}
	x.seekOutliers()
	for i, f := range flips {
		if w.isPast(x.deadline) {
			w.addGap(gapNoTime, machine.Site{})
			x.giveBack(flips[i:])
			return
		}
		x.change(f)
	}
	x.combine()
	if carryAlong(x); e.class == newEdges || e.class == revisited && x.round > 0 {
		resize(x, nil)
	}
}

// change tries the inputs that make a choice go another way.
func (x *expansion) change(f flip) {
	switch c := &x.choices[f.index]; {
	case x.isPast(x.deadline):
	case c.Fixed != nil:
		x.vary(f.index)
	default:
		x.flip(f)
	}
}

// giveBack lets other inputs try the choices for which there was no time.
func (x *expansion) giveBack(flips []flip) {
	for _, f := range flips {
		x.attempts.release(x.choices[f.index].key ^ 1)
	}
}

// pathTo returns the conditions before a choice, without the checksums.
func (x *expansion) pathTo(index int) *solver.Path {
	x.paths = x.extended(x.paths, index, func(*choice) bool { return true })
	return x.paths[index]
}

// loosePathTo is like pathTo, but lets the addresses and sizes change that were fixed.
func (x *expansion) loosePathTo(index int) *solver.Path {
	if x.loosePaths == nil {
		x.loosePaths = x.paths[:1:1]
	}
	x.loosePaths = x.extended(x.loosePaths, index, func(c *choice) bool { return c.Fixed == nil || c.isJump() })
	return x.loosePaths[index]
}

func (x *expansion) extended(paths []*solver.Path, index int, heeds func(c *choice) bool) []*solver.Path {
	for last := len(paths) - 1; last < index; last++ {
		path, c := paths[last], &x.choices[last]
		if c.Cond.Depth() <= deepestPremise && heeds(c) && solver.ChecksumsIn(c.Cond) == nil && !c.failsChecksum() && !x.isPast(x.deadline) {
			path = x.follower.Solver().Assume(path, c.Cond)
		}
		paths = append(paths, path)
	}
	return paths
}

func (c *choice) failsChecksum() bool {
	return c.Cond.Op() == bv.Not && solver.ChecksumsIn(c.Cond.Args()[0]) != nil
}

func (x *expansion) flip(f flip) {
	c := &x.choices[f.index]
	goal := x.follower.Exprs().Not(c.Cond)
	if sums := solver.ChecksumsIn(goal); sums != nil {
		x.pursue(x.follower.Solver().Match(x.pathTo(f.index), x.witness, sums), f)
		return
	}
	if solver.ChecksumsIn(c.Cond) != nil {
		x.attempt(x.spoil(solver.ChecksumsIn(c.Cond)[0]))
		return
	}
	if c.word != nil && c.Cond.Op() == bv.Not {
		if x.spell(c.word, f) == kept {
			return
		}
	}
	path := x.pathTo(f.index)
	if w, ok := x.solve(c, path, goal); ok {
		result := x.pursue(w, f)
		if mirrored, ok := x.mirror(path, goal, w); ok {
			x.pursue(mirrored, f)
		}
		if result == kept || !f.isUnseen {
			return
		}
	}
	if x.repair != nil {
		if w, ok := x.solve(c, x.loosePathTo(f.index), goal); ok {
			x.attempt(x.finish(w))
			return
		}
	}
	// The path may only seem to forbid it, by an address that was fixed or a value that is not the same next time.
	if w, ok := x.solve(c, x.paths[0], goal); ok {
		data := x.finish(w)
		if x.attempt(data) != repeated && x.isAccepted && x.isFixedBefore(f.index) {
			x.displaced = append(x.displaced, displacement{data, int(goal.Footprint().First)})
		}
	}
}

// isFixedBefore reports whether an address or a size has been made from the bytes that a choice looks at.
func (t *trace) isFixedBefore(index int) bool {
	span := t.choices[index].Cond.Footprint()
	return slices.ContainsFunc(t.choices[:index], func(c choice) bool {
		fixed := c.Cond.Footprint()
		return c.Fixed != nil && fixed.First <= span.Last && span.First <= fixed.Last && fixed.Residues&span.Residues != 0
	})
}

// spell tries the input with a whole word in it.
func (x *expansion) spell(whole *word, f flip) outcome {
	data := x.overwritten(x.data, whole.offset, whole.text)
	if len(data) != len(x.data) {
		return x.attempt(data)
	}
	return x.pursue(expr.NewWitness(data), f)
}

// pursue tries an input that makes a flip on its whole path.
func (x *expansion) pursue(w expr.Witness, f flip) outcome {
	data := x.finish(w)
	result := x.attempt(data)
	if x.repair != nil {
		return result
	}
	if result == kept || result == nothingNew {
		x.noteShortcut(w)
	}
	if result == nothingNew && (f.isFirst || x.concretised) {
		x.step(data, f)
	}
	if (result == nothingNew || result == kept) && x.lineage != nil {
		x.enqueue(&entry{class: descendant, input: x.spill.put(data), distance: f.distance, gain: x.lineage.rank(len(x.hits.taken)), lineage: x.lineage, from: f.index + 1})
	}
	return result
}

// spoil returns the input with a wrong sum.
func (x *expansion) spoil(sum solver.Checksum) []byte {
	data := slices.Clone(x.data)
	data[sum.Stored.Footprint().First] ^= 1
	return data
}

// step queues an input that covers nothing new, but has got further.
func (x *expansion) step(data []byte, f flip) {
	e := &entry{class: stepping, input: x.spill.put(data), distance: distance.Infinite}
	if x.steers {
		e.distance = f.distance
	}
	if f.isUnseen {
		e.gain = 1
	}
	if x.concretised {
		for i := len(x.course) / keySize; i < f.index; i++ {
			x.course = binary.LittleEndian.AppendUint64(x.course, uint64(x.choices[i].key))
		}
		e.course = x.spill.put(x.course[:keySize*f.index])
	}
	x.enqueue(e)
}

// returnTo flips the first choice that has left a course. A checksum does that when its loop was too hot to be
// followed: the computed sum is then a constant, which only a new run could tell.
func (x *expansion) returnTo(course []key) {
	for i := range min(len(course), len(x.choices)) {
		c, meant := &x.choices[i], course[i]
		if c.key == meant {
			continue
		}
		if c.key == meant^1 && c.Fixed == nil {
			x.flip(flip{index: i})
		}
		return
	}
}

// vary gives other values to what a choice has fixed: all those of a jump's target, and a few of a size or an address.
func (x *expansion) vary(index int) {
	if x.choices[index].Fixed.Depth() > deepestGoal {
		return
	}
	c, b, path := &x.choices[index], x.follower.Exprs(), x.pathTo(index)
	eval := x.follower.Evaluator().Eval
	if c.isJump() {
		defer func(w expr.Witness) { x.witness = w }(x.witness)
		other := b.Not(c.Cond)
		for range mostTargets {
			w, ok := x.solve(c, path, other)
			if !ok || x.isPast(x.deadline) {
				return
			}
			x.attempt(x.finish(w))
			path = x.follower.Solver().Assume(path, other)
			x.witness, other = w, b.Not(b.EqConst(c.Fixed, eval(c.Fixed, w)))
		}
		return
	}
	width := c.Fixed.Width()
	rise := b.Sub(c.Fixed, b.Const(eval(c.Fixed, x.witness), width))
	spans := [][2]uint64{{1, 8}, {16, 112}}
	if x.repair != nil {
		spans, path = append(spans, [2]uint64{64, 16}, [2]uint64{1<<64 - 128, 64}, [2]uint64{1<<64 - 8, 7}), x.loosePathTo(index)
	}
	for _, span := range spans {
		if w, ok := x.solve(c, path, b.Ule(b.Sub(rise, b.Const(span[0], width)), b.Const(span[1], width))); ok {
			x.attempt(x.finish(w))
		}
	}
}

func (x *expansion) finish(w expr.Witness) []byte {
	x.solved.Add(1)
	return x.follower.Solver().Match(x.digits(), w, x.sums).Bytes()
}

// digits returns the conditions on the bytes that hold sums, since those may have to be digits.
func (x *expansion) digits() *solver.Path {
	if x.sumPath == nil && len(x.sums) > 0 {
		isStored := map[uint32]bool{}
		for _, sum := range x.sums {
			for span := sum.Stored.Footprint(); span.First <= span.Last; span.First++ {
				isStored[span.First] = true
			}
		}
		s := x.follower.Solver()
		x.sumPath = &solver.Path{}
		for i := range x.choices {
			if id, isSole := x.choices[i].Cond.SoleInput(); isSole && isStored[id] && x.choices[i].Fixed == nil {
				x.sumPath = s.Assume(x.sumPath, x.choices[i].Cond)
			}
		}
	}
	return x.sumPath
}

// attempt tries an input unless it is nil, or has been tried.
func (x *expansion) attempt(data []byte) outcome {
	switch {
	case data == nil:
		return abandoned
	case x.repair != nil:
		return tryChange(x, data)
	case !x.isFresh(data):
		return repeated
	}
	return x.try(data, x.limit())
}

// limit takes an input that runs far longer than its parent to hang.
func (x *expansion) limit() uint64 { return leastLimit<<x.round + 8*x.instructions }
