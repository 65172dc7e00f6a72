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
func (e *Engine) renew(round int, kept []*blob) (entries []*entry) {
	// With nothing read, what is kept so early is from a run that was killed.
	if round == 0 && (len(kept) == 0 || e.statistics.total().Read == 0) {
		entries = e.blanks()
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
func (e *Engine) blanks() []*entry {
	binary, text := min(blankSize, e.options.MaxSize), min(16, e.options.MaxSize)
	if e.options.Size > 0 {
		binary, text = e.options.Size, e.options.Size
	}
	return []*entry{
		{class: offered, input: e.spill.put(make([]byte, binary))},
		{class: offered, input: e.spill.put(bytes.Repeat([]byte{'a'}, text))},
	}
}

// grown returns data lengthened to size, as far as the options allow: with letters if it is text, and else with zeros.
func (e *Engine) grown(data []byte, size int) []byte {
	if size = min(max(size, 16), e.options.MaxSize); e.options.Size > 0 || size <= len(data) {
		return data
	}
	filler := []byte{0}
	if bytes.IndexByte(data, 0) < 0 {
		filler[0] = 'a'
	}
	return slices.Concat(data, bytes.Repeat(filler, size-len(data)))
}
