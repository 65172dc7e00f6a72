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
	data       []byte
	landmarks  []landmark
	progress   int
	isAccepted bool
}

func (t *trace) outline(progress int) *outline {
	o := &outline{data: t.data, progress: progress, isAccepted: t.isAccepted}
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

// donors are the inputs that have got furthest: some that were accepted, and some that were not.
type donors [2][]*outline

func (d *donors) offer(t *trace, progress int) {
	const most, longest = 2, 4 << 10
	list := &d[0]
	if t.isAccepted {
		list = &d[1]
	}
	at := slices.IndexFunc(*list, func(o *outline) bool { return o.progress <= progress })
	if at < 0 {
		at = len(*list)
	}
	if at < most && len(t.data) <= longest && (at == len(*list) || (*list)[at].progress < progress) {
		*list = slices.Insert(*list, at, t.outline(progress))[:min(len(*list)+1, most)]
	}
}

// rejoin ends an input before the last bytes that were looked at before a failure, or goes on from there as a donor does.
func (x *expansion) rejoin(own *outline, place int) {
	const mostContexts = 2
	var contexts []uint64
	for i, at := range slices.Backward(own.landmarks) {
		if at.index >= place || i > 0 && own.landmarks[i-1].context == at.context || slices.Contains(contexts, at.context) {
			continue
		}
		x.attempt(x.spliced(own.data, at.offset, nil))
		if next := slices.IndexFunc(own.landmarks, func(l landmark) bool { return l.index >= place && l.context == at.context }); next >= 0 {
			x.attempt(x.spliced(own.data, at.offset, x.restOfText(own.data, own.landmarks[next].offset)))
		}
		for _, donor := range slices.Concat(x.follower.donors[:]...) {
			like := slices.DeleteFunc(slices.Clone(donor.landmarks), func(l landmark) bool { return l.context != at.context })
			if len(like) == 0 {
				continue
			}
			for _, from := range [...]int{0, len(like) - 1, x.host.Random.IntN(len(like))} {
				x.attempt(x.spliced(own.data, at.offset, x.restOfText(donor.data, like[from].offset)))
			}
		}
		if contexts = append(contexts, at.context); len(contexts) == mostContexts {
			return
		}
	}
}

// realign moves what follows a length or an offset that has changed, to where the program now looks for it.
func (x *expansion) realign(parent *outline) {
	before := map[key]int{}
	for _, l := range slices.Backward(parent.landmarks) {
		before[l.key] = l.offset
	}
	for _, l := range x.outline(0).landmarks {
		if offset, ok := before[l.key]; ok && offset != l.offset {
			x.attempt(x.spliced(x.data, l.offset, x.restOfText(parent.data, offset)))
			return
		}
	}
}
