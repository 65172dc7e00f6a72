package concolic

import (
	"math/bits"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
)

// A complaint is output that may tell of a fault in the input: all that is printed between two choices.
type complaint struct {
	index   int    // of the next choice
	context uint64 // of the first call that printed
	isError bool   // some of it went to standard error
}

// noteOutput is called when the program prints. What it also prints for an input that it accepts is no complaint.
func (f *follower) noteOutput(m *machine.Machine, isError bool) {
	const contextFrames = 4
	if f.decided == 0 {
		return
	}
	if last := len(f.complaints) - 1; last >= 0 && f.complaints[last].index == f.decided {
		f.complaints[last].isError = f.complaints[last].isError || isError
		f.hasErred = f.hasErred || isError
		return
	}
	c := complaint{index: f.decided, isError: isError}
	for frame, depth := m.CallStack(), 0; frame != nil && depth < contextFrames; frame = frame.Caller {
		if !f.worker.isUncounted(frame.Return) {
			c.context, depth = mix(c.context, frame.Return), depth+1
		}
	}
	if !f.harmless[c.context] {
		f.complaints, f.hasErred = append(f.complaints, c), f.hasErred || isError
	}
}

// A diagnosis says how far an input has got, and where it was turned down.
type diagnosis struct {
	progress  int
	sides     map[uint64]bool // the different choices that it makes, complaints or not
	promise   float64         // what it would come to, were its first fault mended
	signature uint64          // stands for those choices, and for how many bytes have passed the check that fails
	kind      key             // of file
	failure   key             // the same for inputs that fail alike
	// places holds the index of the choice after each place where it may have failed, the likeliest first.
	places  []int
	isError bool // the first is before a write to standard error
}

// diagnose takes the first error for the failure. A program that prints none may complain on standard output, or not at all.
func (t *trace) diagnose() (d diagnosis) {
	const tellingMatches = 2 // the first constants that are matched tell the kinds of file apart that a program reads
	all := t.complaints
	if len(all) == 0 || all[len(all)-1].index < t.decided {
		all = append(slices.Clip(all), complaint{index: t.decided})
	}
	chosen, decisive := slices.Compact(append([]complaint{all[0]}, all[max(0, len(all)-2):]...)), 3
	if first := slices.IndexFunc(all, func(c complaint) bool { return c.isError }); first >= 0 {
		chosen, decisive, d.isError = all[first:min(first+2, len(all))], 1, true
	}
	for i, c := range chosen {
		if d.places = append(d.places, c.index); i < decisive && c.index > 0 {
			d.failure = key(mix(mix(uint64(d.failure), c.context), t.choices[c.index-1].side()))
		}
	}
	firsts := t.firsts()
	d.progress, d.sides = t.progress(firsts, t.complaints), make(map[uint64]bool, len(firsts))
	d.promise = float64(t.progress(firsts, nil))
	for _, c := range t.complaints[min(1, len(t.complaints)):min(4, len(t.complaints))] {
		if d.promise *= 0.75; c.isError {
			d.promise *= 0.5
		}
	}
	matches := 0
	for _, i := range firsts {
		c := &t.choices[i]
		d.sides[c.side()] = true
		if d.signature += mix(c.side(), 0); matches < tellingMatches && t.isTelling(i) {
			d.kind, matches = key(mix(uint64(d.kind), c.Cond.Shape().Lo)), matches+1
		}
	}
	d.failure ^= d.kind << 1
	d.progress = max(0, d.progress-bits.Len(uint(len(t.choices)))/2)
	passed := t.passedBytes(d.places[0])
	d.progress, d.signature = d.progress+passed, d.signature+uint64(passed)
	return d
}

// isTelling holds for a match that may tell a kind of file. One of a length or a checksum would make kinds without end.
func (t *trace) isTelling(index int) bool {
	c := &t.choices[index]
	return c.isMatch() && c.Cond.Depth() <= deepestConstant && solver.ChecksumsIn(c.Cond) == nil && !t.isFixedBefore(index)
}

// firsts returns the indexes of the different choices that an input makes.
func (t *trace) firsts() (indexes []int) {
	seen := map[uint64]bool{}
	for i := range t.choices {
		if c := &t.choices[i]; !c.isIncidental && !seen[c.side()] {
			indexes, seen[c.side()] = append(indexes, i), true
		}
	}
	return indexes
}

// perField is the progress of looking at bytes for the first time.
const perField = 30

// progress weighs some choices. One counts for little if it looks at the same bytes as others,
// since an unknown name is compared most often, or if it follows a complaint.
func (t *trace) progress(indexes []int, complaints []complaint) int {
	const perChoice, afterOutput, afterError, mostDiscounts = 2, 0.5, 0.1, 3
	sum, worth, complaints := 0.0, 1.0, complaints[:min(len(complaints), mostDiscounts)]
	looks := map[expr.Footprint]float64{}
	for _, i := range indexes {
		for ; len(complaints) > 0 && complaints[0].index <= i; complaints = complaints[1:] {
			if worth *= afterOutput; complaints[0].isError {
				worth *= afterError
			}
		}
		field := t.choices[i].Cond.Footprint()
		looks[field]++
		sum += worth * (perChoice + perField/(looks[field]*looks[field]))
	}
	return int(sum)
}

// passedBytes counts the bytes, just before the one at which an input fails, that have passed the same check.
func (t *trace) passedBytes(place int) (count int) {
	const mostChoicesPerByte = 8
	if place == 0 {
		return 0
	}
	failed := &t.choices[place-1]
	for i := place - 2; i >= max(0, place-mostChoicesPerByte*distinctTurns); i-- {
		if c := &t.choices[i]; c.context == failed.context {
			if c.Taken == failed.Taken || c.Cond.Footprint().Last+uint32(count)+1 != failed.Cond.Footprint().Last {
				break
			}
			count++
		}
	}
	return count
}

// suspects returns the choices that may have led to a failure, the latest first: those of the last few contexts before it.
// Of a loop they are the last turn, and the first two of the run of like turns before that.
func (t *trace) suspects(place, contexts int) (indexes []int) {
	type loop struct {
		turns  []int
		isOver bool
	}
	const fewestFields = 4 // since a name may have been compared with dozens
	var order []*loop
	looks := map[expr.Footprint]int{}
	loops := map[uint64]*loop{}
	for i := place - 1; i >= 0; i-- {
		c := &t.choices[i]
		l := loops[c.context]
		if field := c.Cond.Footprint(); l == nil && len(order) < contexts && !c.isIncidental && looks[field] < max(firstContexts, min(contexts/fewestFields, 3)) {
			looks[field]++
			l = &loop{}
			loops[c.context], order = l, append(order, l)
		}
		if l == nil || l.isOver {
			continue
		}
		if l.isOver = len(l.turns) > 1 && t.choices[l.turns[1]].Taken != c.Taken; !l.isOver {
			l.turns = append(l.turns, i)
		}
	}
	for _, l := range order {
		indexes = append(append(indexes, l.turns[0]), l.turns[max(1, len(l.turns)-2):]...)
	}
	return indexes
}
