package concolic

import (
	"slices"
)

// A landmark is a choice that is the first to look at some bytes of an input.
type landmark struct {
	index, offset int
	context       uint64
	key           key
}

// An outline is what is remembered of a trace, to join parts of its input to others.
type outline struct {
	data      []byte
	landmarks []landmark
}

func (t *trace) outline() *outline {
	o := &outline{data: t.data}
	isUsed := make([]bool, len(t.data))
	for i := range t.choices {
		c := &t.choices[i]
		span := c.Cond.Footprint()
		if c.isIncidental || span.Last-span.First >= longestConstant || int(span.Last) >= len(isUsed) || isUsed[span.First] {
			continue
		}
		o.landmarks = append(o.landmarks, landmark{i, int(span.First), c.context, key(mix(c.context, uint64(c.turn)))})
		for id := span.First; id <= span.Last; id++ {
			isUsed[id] = true
		}
	}
	return o
}

// excise cuts out the last bytes that were looked at before a failure: up to where the program next does the same, or to the end.
func excise(x *expansion, own *outline, place int) {
	const mostContexts = 4
	var contexts []uint64
	for i, at := range slices.Backward(own.landmarks) {
		if at.index >= place || i > 0 && own.landmarks[i-1].context == at.context || slices.Contains(contexts, at.context) {
			continue
		}
		x.attempt(x.spliced(own.data, at.offset, nil))
		if next := slices.IndexFunc(own.landmarks, func(l landmark) bool { return l.index >= place && l.context == at.context }); next >= 0 {
			x.attempt(x.spliced(own.data, at.offset, x.restOfText(own.data, own.landmarks[next].offset)))
		}
		if contexts = append(contexts, at.context); len(contexts) == mostContexts {
			return
		}
	}
}

// realign moves what follows a length or an offset that has changed, to where the program now looks for it:
// once with all the rest, and once over what is there, as far as the next bytes that the program has used by then.
func realign(x *expansion, parent *outline) {
	before := map[key]int{}
	for _, l := range slices.Backward(parent.landmarks) {
		before[l.key] = l.offset
	}
	landmarks := x.outline().landmarks
	for i, l := range landmarks {
		offset, ok := before[l.key]
		if !ok || offset == l.offset {
			continue
		}
		rest := x.restOfText(parent.data, offset)
		x.attempt(x.spliced(x.data, l.offset, rest))
		room := len(rest)
		for _, earlier := range landmarks[:i] {
			if earlier.offset > max(l.offset, offset) {
				room = min(room, earlier.offset-max(l.offset, offset))
			}
		}
		if room == len(rest) {
			return
		}
		if cleared := x.overwritten(x.data, offset, make([]byte, room)); cleared != nil {
			x.attempt(x.overwritten(cleared, l.offset, rest[:room]))
		}
		return
	}
}

// carryAlong mends changes of an accepted input that the path forbade, since it had fixed a length or an offset. It takes over the follower.
func carryAlong(x *expansion) {
	const room = 1 << 10
	if len(x.displaced) == 0 {
		return
	}
	parent, credit := x.outline(), &x.follower.carrying
	for _, d := range x.displaced {
		roomy := x.edited(d.data, d.offset, func(text []byte, _ int) []byte { return padded(text, len(text)+room) })
		if credit.Follow(x.work()); roomy == nil || !credit.IsDue() {
			return
		}
		before := x.work()
		if moved := x.newExpansion(roomy, false); moved != nil {
			realign(moved, parent)
		}
		credit.Pay(x.work() - before)
	}
}

// A displacement is an input that has been changed at an offset.
type displacement struct {
	data   []byte
	offset int
}

// placers returns the last choices that fixed an address before some other use was made of the bytes that a choice looks at.
// Two parts of the input may overlap, and one of them must then move.
func (t *trace) placers(own *outline, index int) (indexes []int) {
	const most = 4
	span := t.choices[index].Cond.Footprint()
	first := slices.IndexFunc(own.landmarks, func(l landmark) bool { return l.offset >= int(span.First) && l.offset <= int(span.Last) })
	if first < 0 || span.Last-span.First >= longestConstant || own.landmarks[first].index >= index {
		return nil
	}
	for i := own.landmarks[first].index; i >= 0 && len(indexes) < most; i-- {
		if t.choices[i].Fixed != nil && !t.choices[i].isJump() {
			indexes = append(indexes, i)
		}
	}
	return indexes
}
