package concolic

import (
	"cmp"
	"math/rand/v2"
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

// starts returns the landmarks before a choice at which the program comes to a context from another, by context.
func (o *outline) starts(before int) map[uint64][]int {
	offsets := map[uint64][]int{}
	for i, l := range o.landmarks {
		if l.index < before && (i == 0 || o.landmarks[i-1].context != l.context) {
			offsets[l.context] = append(offsets[l.context], l.offset)
		}
	}
	return offsets
}

// A donor is an input whose records may be joined to those of others.
type donor struct {
	data []byte
	// starts holds the offsets at which each context was entered before the failure.
	starts map[uint64][]int
	// head is the context that recurs over the longest stretch, and so begins each record. It is zero if none recurs.
	head uint64
}

func newDonor(o *outline, failure int) *donor {
	d, longest := &donor{data: o.data, starts: o.starts(failure)}, 0
	for _, l := range o.landmarks {
		if offsets := d.starts[l.context]; len(offsets) > 1 && offsets[len(offsets)-1]-offsets[0] > longest {
			d.head, longest = l.context, offsets[len(offsets)-1]-offsets[0]
		}
	}
	return d
}

// donors is a sample of the inputs that have done something new: those that were rejected, and those that were accepted.
type donors [2][]*donor

func (d *donors) add(t *trace, failure int, random *rand.Rand) {
	const longest = 4 << 10
	list, most := &d[0], 256
	if t.isAccepted {
		list, most, failure = &d[1], 16, len(t.choices)
	}
	switch {
	case len(t.data) > longest:
	case len(*list) < most:
		*list = append(*list, newDonor(t.outline(), failure))
	default:
		(*list)[random.IntN(most)] = newDonor(t.outline(), failure)
	}
}

// cross puts the records of an input before those of some donors, and behind them. The last record of either is taken to be
// the faulty one. A record may be needed by a later one, which no flip would show.
func (x *expansion) cross(own *donor, count int) {
	rejects, accepts := x.follower.donors[0], x.follower.donors[1]
	for _, list := range [...][]*donor{accepts, rejects} {
		for _, i := range x.host.Random.Perm(len(list))[:min(count, len(list))] {
			other := list[i]
			head := cmp.Or(own.head, other.head)
			mine, theirs := own.starts[head], other.starts[head]
			if len(mine) == 0 || len(theirs) == 0 || x.isPast(x.deadline) {
				continue
			}
			myLast, theirLast := mine[len(mine)-1], theirs[len(theirs)-1]
			x.attempt(x.spliced(own.data, myLast, x.restOfText(other.data, theirLast)))
			x.attempt(x.spliced(own.data, myLast, x.restOfText(other.data, theirs[0])))
			x.attempt(x.spliced(other.data, theirLast, x.restOfText(own.data, mine[0])))
		}
	}
}

// excise cuts out the last bytes that were looked at before a failure: up to where the program next does the same, or to the end.
func (x *expansion) excise(own *outline, place, mostContexts int) {
	var contexts []uint64
	for i, at := range slices.Backward(own.landmarks) {
		if at.index >= place || i > 0 && own.landmarks[i-1].context == at.context || slices.Contains(contexts, at.context) {
			continue
		}
		x.attempt(x.spliced(own.data, at.offset, nil))
		if next := slices.IndexFunc(own.landmarks, func(l landmark) bool { return l.index >= place && l.context == at.context }); next >= 0 {
			x.attempt(x.spliced(own.data, at.offset, x.restOfText(own.data, own.landmarks[next].offset)))
		}
		if contexts = append(contexts, at.context); len(contexts) == min(mostContexts, 3) {
			return
		}
	}
}

// realign moves what follows a length or an offset that has changed, to where the program now looks for it:
// once with all the rest, and once over what is there, as far as the next bytes that the program has used by then.
func (x *expansion) realign(parent *outline) {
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
		if room < len(rest) {
			x.attempt(x.overwritten(x.overwritten(x.data, offset, make([]byte, room)), l.offset, rest[:room]))
		}
		return
	}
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
