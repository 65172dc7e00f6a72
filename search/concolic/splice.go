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

// A donor is an input whose records may be joined to those of others.
type donor struct {
	data []byte
	// starts holds the landmarks at which each context was entered from another, before the failure.
	starts map[uint64][]landmark
	// head is the context that begins each record: the first that recurs over a long stretch. It is zero if none recurs.
	head uint64
	// whole is how many records are worth passing on.
	whole int
}

func newDonor(t *trace, failure int) *donor {
	d, landmarks := &donor{data: t.data, starts: map[uint64][]landmark{}}, t.outline().landmarks
	stretch := func(l landmark) int {
		starts := d.starts[l.context]
		if len(starts) == 0 {
			return 0
		}
		return starts[len(starts)-1].offset - starts[0].offset
	}
	longest := 0
	for i, l := range landmarks {
		if (l.index < failure || t.isAccepted) && (i == 0 || landmarks[i-1].context != l.context) {
			d.starts[l.context] = append(d.starts[l.context], l)
			longest = max(longest, stretch(l))
		}
	}
	const shortShare = 16
	if i := slices.IndexFunc(landmarks, func(l landmark) bool { return stretch(l) > longest/shortShare }); i >= 0 {
		d.head = landmarks[i].context
		d.whole = len(d.starts[d.head]) - 1
	}
	return d
}

// endAtNews leaves out the records behind the last that has a new choice, and reports whether there is one.
func (d *donor) endAtNews(isNew func(index int) bool) (hasNews bool) {
	starts := d.starts[d.head]
	for record := 1; record < len(starts); record++ {
		for i := starts[record-1].index; i < starts[record].index; i++ {
			if isNew(i) {
				d.whole, hasNews = record, true
			}
		}
	}
	return hasNews
}

// donors holds samples of the inputs that have done something new.
type donors struct {
	accepted, failed sample
	// sound ones were the first to make some choice in a record that they got to the end of.
	sound sample
}

type sample []*donor

func (s *sample) add(d *donor, random *rand.Rand) {
	const most, longest = 256, 4 << 10
	switch {
	case len(d.data) > longest:
	case len(*s) < most:
		*s = append(*s, d)
	default:
		(*s)[random.IntN(most)] = d
	}
}

func (s sample) pick(count int, random *rand.Rand) (picked sample) {
	for _, i := range random.Perm(len(s))[:min(count, len(s))] {
		picked = append(picked, s[i])
	}
	return picked
}

// cross puts the records of an input before those of donors, and behind them. A record may be needed by a later one, which no flip would show.
// What is new about an input meets all the donors that it may matter to. It returns the cross that does most
// before its failure, since the later record may need yet another.
func (x *expansion) cross(own *donor, merit merit) (richest []byte) {
	const few, endings = 8, 16
	d, random := &x.follower.donors, x.host.Random
	tails, heads := few, few
	if merit&isSound != 0 {
		tails = len(d.failed)
		defer d.sound.add(own, random)
	}
	if merit&(failsAnew|isFind) != 0 {
		heads = len(d.sound)
		defer d.failed.add(own, random)
	}
	ends := few
	if merit != noMerit {
		ends = endings
	}
	for _, other := range append(d.accepted.pick(ends, random), d.failed.pick(tails, random)...) {
		x.join(own, other, func([]byte) {})
	}
	most := 0
	for _, other := range d.sound.pick(heads, random) {
		x.join(other, own, func(data []byte) {
			if edges := x.hits.countEarly(); edges > most {
				richest, most = data, edges
			}
		})
	}
	return richest
}

// join tries the whole records of one donor followed by the last of another, or by all of them.
// It also puts just the latest of those whole records in front of them. onOld is called after each run that covers nothing new.
func (x *expansion) join(front, back *donor, onOld func(data []byte)) {
	ends, starts := front.starts[cmp.Or(front.head, back.head)], back.starts[cmp.Or(front.head, back.head)]
	if len(ends) == 0 || len(starts) == 0 || x.isPast(x.deadline) {
		return
	}
	try := func(data []byte) {
		if x.attempt(data) == nothingNew {
			onOld(data)
		}
	}
	end := ends[front.whole].offset
	for _, start := range [...]landmark{starts[len(starts)-1], starts[0]} {
		rest := x.restOfText(back.data, start.offset)
		if try(x.spliced(front.data, end, rest)); front.whole > 1 {
			from := ends[front.whole-1].offset
			try(x.spliced(back.data, start.offset, slices.Concat(front.data[from:max(from, end)], rest)))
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

// carryAlong mends changes of an accepted input that the path forbade, since it had fixed a length or an offset. It takes over the follower.
func (x *expansion) carryAlong() {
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
			moved.realign(parent)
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
