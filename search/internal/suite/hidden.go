package suite

import (
	"bytes"
	"math/rand/v2"
	"slices"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/posixmodel/syminput"
)

// A hiddenBlock is one that a case runs, but whose effect shows in no output yet.
type hiddenBlock struct {
	unit *machine.Unit
	origin
	numbers []byte // that it has left
	tries   int
}

// hiddenBlocks edits the cases of such blocks until their effects show.
type hiddenBlocks struct {
	blocks []*hiddenBlock
	known  map[*machine.Unit]worth
	donors []expr.Witness // the cases that succeed
}

// add takes in a case that a meter has just run.
func (h *hiddenBlocks) add(c *candidate, t *meter, l *ledger) {
	if c.worth > fails {
		h.donors = append(h.donors, c.witness)
	}
	for _, b := range t.ran {
		if w := min(c.worth, succeeds); b.hasNumbers && h.known[b.unit] < w && l.isLacking(effectOf(b.unit), w) {
			h.known[b.unit], h.blocks = w, append(h.blocks, &hiddenBlock{b.unit, c.origin, slices.Clone(b.numbers), 0})
		}
	}
}

// cost puts last the blocks of failing cases, of which many can only fail.
func (b *hiddenBlock) cost() int {
	const failingFactor = 4
	if b.worth == fails {
		return failingFactor * (b.tries + 1)
	}
	return b.tries + 1
}

// try returns a variant in which the effect of a block shows, if one edit gives that.
func (h *hiddenBlocks) try(t *meter, l *ledger) (v variant, shows bool) {
	const rivals, mostCost = 4, 64
	shape, random := t.program.Shape(), t.worker.Random
	i := random.IntN(len(h.blocks))
	for range rivals {
		if other := random.IntN(len(h.blocks)); h.blocks[other].cost() < h.blocks[i].cost() {
			i = other
		}
	}
	b := h.blocks[i]
	if b.tries++; b.cost() > mostCost || !l.isLacking(effectOf(b.unit), succeeds) {
		takeAt(&h.blocks, i)
		return v, false
	}
	d := shape.Draft(b.witness)
	edits := random.IntN(2)
	if b.worth == fails {
		edits++
	}
	for ; len(h.donors) > 0 && edits > 0; edits-- {
		splice(d, shape.Draft(h.donors[random.IntN(len(h.donors))]).Arguments, random)
	}
	fill(d, b.numbers, random)
	v = variant{witness: d.Fit(random), earned: effectOf(b.unit)}
	return v, t.showsEffect(v.witness, b.unit)
}

// splice gives a draft some of the arguments with which the program has succeeded.
// That may lead a case past its complaint, or add the option that prints what it has computed.
func splice(d *syminput.Draft, donated [][]byte, random *rand.Rand) {
	if len(d.Arguments) == 0 || len(donated) == 0 {
		return
	}
	at, argument := random.IntN(len(d.Arguments)), donated[random.IntN(len(donated))]
	switch random.IntN(4) {
	case 0:
		d.Arguments = slices.Insert(d.Arguments, at, argument)
	case 1:
		d.Arguments[at] = argument
	case 2:
		d.Arguments = append(d.Arguments[:at+1], donated[min(at+1, len(donated)):]...)
	default:
		d.Arguments = append(donated[:1:1], d.Arguments[at:]...)
	}
}

// fill draws a draft's data afresh, in part from its arguments and some numbers. Data that is unrelated to those often goes through unchanged.
func fill(d *syminput.Draft, numbers []byte, random *rand.Rand) {
	sources := [][]byte{numbers, bytes.Join(d.Arguments, nil), []byte(characters), {byte(random.Uint32()), byte(random.IntN(' '))}}
	for _, text := range d.Texts {
		for i := range text {
			if source := sources[random.IntN(len(sources))]; i > 0 && random.IntN(8) == 0 {
				text[i] = text[i-1]
			} else if len(source) > 0 {
				text[i] = source[random.IntN(len(source))]
			}
		}
	}
}
