package fuzzing

import (
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/posixmodel/syminput"
)

// A batch is inputs that follow from a parent by rule, and not by chance.
type batch struct {
	parent *member
	// children is called when their turn has first come.
	children func(random *rand.Rand) []child
	left     []child
	record   *record
}

// A child is some parts, with a span of one replaced unless text is nil. That is put off, since the parts may be large.
type child struct {
	parts            syminput.Parts
	part, start, end int
	text             []byte
}

func spliced(parts syminput.Parts, part, start, end int, text []byte) child {
	return child{parts, part, start, end, text}
}

func (c *child) whole() syminput.Parts {
	if c.text == nil {
		return c.parts
	}
	return c.parts.WithSpan(c.part, c.start, c.end, c.text)
}

// A record is that of all batches of one kind.
type record struct{ runs, worth int }

// promise is what the batch may find for its work.
func (b *batch) promise(p *pool) float64 {
	const hope, ofFront = 16, 4 // runs for a find, in a kind that has not been tried
	promise := float64(b.record.worth+4) / float64(b.record.runs+4*hope) * float64(1+b.parent.acceptance) / b.parent.weight()
	if p.isAtFront(b.parent) {
		return ofFront * promise
	}
	return promise
}

// batches wait for their turn.
type batches struct {
	waiting []*batch
	urgent  []*batch           // they go first, however slow their parents are
	records map[string]*record // by kind
}

func (all *batches) add(kind string, parent *member, children func(*rand.Rand) []child) {
	if all.records[kind] == nil {
		all.records[kind] = new(record)
	}
	all.waiting = append(all.waiting, &batch{parent: parent, children: children, record: all.records[kind]})
}

func (all *batches) addList(kind string, parent *member, children []child) {
	if len(children) > 0 {
		all.add(kind, parent, func(*rand.Rand) []child { return children })
	}
}

// addUrgent drops those that the front has left behind.
func (all *batches) addUrgent(parent *member, children []child) {
	all.urgent = slices.DeleteFunc(all.urgent, func(b *batch) bool { return b.parent.progress < parent.progress })
	for some := range slices.Chunk(children, 1+int(taskWork/parent.weight())) {
		all.urgent = append(all.urgent, &batch{parent: parent, left: some, record: new(record)})
	}
}

func (all *batches) isEmpty() bool { return len(all.waiting)+len(all.urgent) == 0 }

// take removes an urgent one, or else the most promising of many.
func (all *batches) take(random *rand.Rand, p *pool) *batch {
	const rivals = 64
	if len(all.urgent) > 0 {
		b := all.urgent[0]
		all.urgent = all.urgent[1:]
		return b
	}
	best := len(all.waiting) - 1
	for range rivals {
		if i := random.IntN(len(all.waiting)); all.waiting[i].promise(p) > all.waiting[best].promise(p) {
			best = i
		}
	}
	b := all.waiting[best]
	all.waiting = slices.Delete(all.waiting, best, best+1)
	return b
}
