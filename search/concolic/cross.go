package concolic

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// A donor is an input whose records may be joined to those of others.
type donor struct {
	data []byte
	// starts holds the landmarks at which each context was entered from another, before the failure.
	starts map[uint64][]landmark
	// head is the context that begins each record: the first that recurs over a long stretch. It is zero if none recurs.
	head  uint64
	kind  key
	edges map[edge]bool // of its run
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

// A crossing puts the records of an input before those of donors, and behind them.
// A record may be needed by a later one, which no flip would show.
type crossing struct {
	*expansion
	// Of the crosses that cover nothing new, those are worth following that do what no parent of their kind does,
	// and the one that does most, since the later record may need yet another.
	fruitful [][]byte
	richest  []byte
	most     int
}

// cross returns the crosses that are worth following. What is new about an input meets all the donors that it may matter to.
func cross(x *expansion, own *donor, merit merit) [][]byte {
	const few, endings = 8, 16
	d, random, c := &x.follower.donors, x.host.Random, crossing{expansion: x}
	if x.run(own.data, x.limit()) == nil {
		return nil
	}
	own.edges = map[edge]bool{}
	for _, taken := range x.hits.taken {
		own.edges[taken.edge] = true
	}
	tails, heads, ends := few, few, few
	if merit != noMerit {
		ends = endings
	}
	if merit&isSound != 0 {
		tails = len(d.failed)
		defer d.sound.add(own, random)
	}
	if merit&(failsAnew|isFind) != 0 {
		heads = len(d.sound)
		defer d.failed.add(own, random)
	}
	for _, other := range append(d.accepted.pick(ends, random), d.failed.pick(tails, random)...) {
		c.join(own, other)
	}
	c.richest, c.most = nil, 0 // only a cross that ends as the input does can add to it
	for _, other := range d.sound.pick(heads, random) {
		c.join(other, own)
	}
	if c.richest != nil {
		return append(c.fruitful, c.richest)
	}
	return c.fruitful
}

// join tries the whole records of one donor followed by the last of another, or by all of them.
// It also puts just the latest of those whole records in front of them.
func (c *crossing) join(front, back *donor) {
	ends, starts := front.starts[cmp.Or(front.head, back.head)], back.starts[cmp.Or(front.head, back.head)]
	if len(ends) == 0 || len(starts) == 0 || c.isPast(c.deadline) {
		return
	}
	end := ends[front.whole].offset
	for _, start := range [...]landmark{starts[len(starts)-1], starts[0]} {
		rest := c.restOfText(back.data, start.offset)
		if c.tryCross(c.spliced(front.data, end, rest), front, back); front.whole > 1 {
			from := ends[front.whole-1].offset
			c.tryCross(c.spliced(back.data, start.offset, slices.Concat(front.data[from:max(from, end)], rest)), front, back)
		}
	}
}

func (c *crossing) tryCross(data []byte, front, back *donor) {
	if c.attempt(data) != nothingNew {
		return
	}
	if edges := c.hits.countEarly(); edges > c.most {
		c.richest, c.most = data, edges
	}
	isFruitful := false
	for _, taken := range c.hits.taken {
		if !front.edges[taken.edge] && back.edges != nil && (!back.edges[taken.edge] || back.kind != front.kind) {
			isFruitful = c.follower.changes.add(mix(uint64(front.kind), uint64(taken.edge))) || isFruitful
		}
	}
	if isFruitful {
		c.fruitful = append(c.fruitful, data)
	}
}
