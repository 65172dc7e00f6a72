package concolic

import (
	"math/bits"
	"slices"

	"github.com/binexec/binexec/binexec/machine"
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
		if !f.worker.isRuntime(frame.Return) {
			c.context, depth = mix(c.context, frame.Return), depth+1
		}
	}
	if !f.harmless[c.context] {
		f.complaints, f.hasErred = append(f.complaints, c), f.hasErred || isError
	}
}

// A diagnosis says how far an input has got, and where it was turned down.
type diagnosis struct {
	progress        int
	reach           int    // the different choices that it makes, complaints or not
	laterComplaints int    // after the first, up to a few
	signature       uint64 // stands for those choices
	kind            key    // of file
	failure         key    // the same for inputs that fail alike
	// places holds the index of the choice after each place where it may have failed, the likeliest first.
	places []int
}

// diagnose takes the first error for the failure. A program that prints none may complain on standard output, or not at all.
func (t *trace) diagnose() (d diagnosis) {
	const tellingSides = 4 // the first choices tell the kinds of file apart that a program reads
	all := t.complaints
	if len(all) == 0 || all[len(all)-1].index < t.decided {
		all = append(slices.Clip(all), complaint{index: t.decided})
	}
	chosen, decisive := slices.Compact(append([]complaint{all[0]}, all[max(0, len(all)-2):]...)), 3
	if first := slices.IndexFunc(all, func(c complaint) bool { return c.isError }); first >= 0 {
		chosen, decisive = all[first:min(first+2, len(all))], 1
	}
	for i, c := range chosen {
		if d.places = append(d.places, c.index); i < decisive && c.index > 0 {
			d.failure = key(mix(mix(uint64(d.failure), c.context), t.choices[c.index-1].side()))
		}
	}
	d.laterComplaints = min(len(all)-1, 3)
	sides := t.sides()
	d.progress, d.reach = t.progress(), len(sides)
	for i, side := range sides {
		if d.signature += mix(side, 0); i == tellingSides {
			d.kind, d.failure = key(d.signature), d.failure^key(d.signature)
		}
	}
	d.progress = max(0, d.progress-bits.Len(uint(len(t.choices))))
	if last := d.places[0] - 1; last >= 0 {
		d.progress += 2 * min(t.choices[last].turn, distinctTurns)
	}
	return d
}

// sides returns the different choices that an input makes, in order.
func (t *trace) sides() (sides []uint64) {
	seen := map[uint64]bool{}
	for i := range t.choices {
		if c := &t.choices[i]; !c.isIncidental && !seen[c.side()] {
			sides, seen[c.side()] = append(sides, c.side()), true
		}
	}
	return sides
}

// progress counts the different choices that an input has made. What follows a complaint counts for little.
func (t *trace) progress() int {
	const perChoice, afterOutput, afterError, mostDiscounts = 16, 0.5, 0.1, 3
	sum, worth, complaints := 0.0, 1.0, t.complaints[:min(len(t.complaints), mostDiscounts)]
	seen := map[uint64]bool{}
	for _, l := range t.outline().landmarks { // parts that overlap use fewer bytes
		if !seen[l.context^2] {
			sum, seen[l.context^2] = sum+1, true
		}
	}
	for i := range t.choices[:t.decided] {
		if len(complaints) > 0 && complaints[0].index == i {
			if worth *= afterOutput; complaints[0].isError {
				worth *= afterError
			}
			complaints = complaints[1:]
		}
		if c := &t.choices[i]; !c.isIncidental && !seen[c.side()] {
			sum, seen[c.side()] = sum+worth*perChoice, true
		}
	}
	return int(sum)
}

// suspects returns the choices that may have led to a failure, the latest first: those of the last few contexts before it.
// Of a loop they are the last turn, and the first two of the run of like turns before that.
func (t *trace) suspects(place, contexts int) (indexes []int) {
	type loop struct {
		turns  []int
		isOver bool
	}
	var order []*loop
	loops := map[uint64]*loop{}
	for i := place - 1; i >= 0; i-- {
		c := &t.choices[i]
		l := loops[c.context]
		if l == nil && len(order) < contexts && !c.isIncidental {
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
