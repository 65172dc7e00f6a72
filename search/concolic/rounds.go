package concolic

const (
	// lastRound ends the rounds, of which each follows the kept inputs again, four times as long and with more effort.
	lastRound = 4
	blankSize = 256
)

// renew returns more to do when the queue has run dry: inputs from nothing first, then those kept so far.
// The queue's lock is held.
func (d *stream) renew(round int, kept []*blob) (entries []*entry) {
	// With nothing read, what is kept so early is from a run that was killed.
	if read, _, _ := d.seeder.history.counts(); round == 0 && (len(kept) == 0 || read == 0) {
		for _, blank := range d.blanks() {
			entries = append(entries, &entry{class: offered, input: d.seeder.spill.put(blank)})
		}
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
