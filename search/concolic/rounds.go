package concolic

import (
	"bytes"
	"slices"
)

const (
	// lastRound ends the rounds, of which each follows the kept inputs again, four times as long and with more effort.
	lastRound = 4
	blankSize = 256
)

// renew returns more to do when the queue has run dry: inputs from nothing first, then those kept so far.
// The queue's lock is held.
func (d *stream) renew(round int, kept []*blob) (entries []*entry) {
	// With nothing read, what is kept so early is from a run that was killed.
	if read, _ := d.seeder.history.counts(); round == 0 && (len(kept) == 0 || read == 0) {
		entries = d.blanks()
	}
	for _, input := range kept {
		again := &entry{class: revisited, input: input}
		if round > 0 {
			again.length = max(1, min(input.Size, blankSize)<<(2*round))
		}
		entries = append(entries, again)
	}
	return entries
}

// blanks returns one input that suits binary formats, and one that suits text.
func (d *stream) blanks() []*entry {
	binary, text := min(blankSize, d.options.MaxSize), min(16, d.options.MaxSize)
	if d.options.Size > 0 {
		binary, text = d.options.Size, d.options.Size
	}
	return []*entry{
		{class: offered, input: d.seeder.spill.put(make([]byte, binary))},
		{class: offered, input: d.seeder.spill.put(bytes.Repeat([]byte{'a'}, text))},
	}
}

// grown fills with letters if it is text, and else with zeros.
func (d *stream) grown(data []byte, size int) []byte {
	if size = min(max(size, 16), d.options.MaxSize); d.options.Size > 0 || size <= len(data) {
		return data
	}
	filler := []byte{0}
	if bytes.IndexByte(data, 0) < 0 {
		filler[0] = 'a'
	}
	return slices.Concat(data, bytes.Repeat(filler, size-len(data)))
}
