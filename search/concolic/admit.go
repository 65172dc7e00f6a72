package concolic

import (
	"fmt"
	"math"
)

// An origin says where an input that has yet to be run comes from.
type origin uint8

const (
	fromNothing origin = iota
	given              // by Offer
	recalled           // by Recall
	proposed           // by another part, or by the cluster
)

// A Source reads an input when its turn has come, so that a corpus need not fit in memory.
// It returns nil if there is none after all. Calls may overlap.
type Source = func() []byte

// Offer adds an input to start from, unless an earlier run has had it. Once the Seeder has joined a search, any goroutine may call it.
func (s *Seeder) Offer(name string, source Source) {
	if s.queue.add(&entry{class: offered, origin: given, name: name, source: source}); s.search != nil {
		s.search.Queue.Wake()
	}
}

// Recall adds an input of the corpus that is being resumed, which may be later than the checkpoint.
func (s *Seeder) Recall(source Source) {
	s.queue.add(&entry{class: offered, origin: recalled, source: source})
}

// HasOffers reports whether some input waits for its first run.
func (s *Seeder) HasOffers() bool {
	s.queue.mutex.Lock()
	defer s.queue.mutex.Unlock()
	return s.duty != following && len(s.queue.byClass[offered]) > 0
}

// HasSamples reports whether some offered input has run.
func (s *Seeder) HasSamples() bool {
	read, _, _ := s.history.counts()
	return read > 0
}

func (d *stream) passOver(name, reason string) {
	if d.options.PassOver != nil && name != "" {
		d.options.PassOver(name, reason)
	}
}

// isNews reports whether what a source gave is to be run.
func (d *stream) isNews(e *entry, data []byte) bool {
	switch {
	case data == nil:
		return false
	case len(data) > d.options.MaxSize:
		d.passOver(e.name, fmt.Sprintf("is larger than %d bytes", d.options.MaxSize))
		return false
	case e.origin == recalled:
		return d.seeder.history.standingOf(data)&wasWritten == 0
	}
	return d.seeder.history.standingOf(data) == 0
}

func (d *stream) admit(w *worker, e *entry, data []byte) {
	if e.origin == proposed {
		w.tryProposed(e, data)
		return
	}
	if e.source != nil {
		if data = e.source(); !d.isNews(e, data) {
			return
		}
	}
	result := w.try(data, math.MaxUint64)
	if result != kept && w.host.IsStopped() {
		return
	}
	w.settling.RLock()
	defer w.settling.RUnlock()
	switch e.origin {
	case given:
		if d.seeder.history.mark(data, wasRead); d.options.Infers && !d.seeder.HasOffers() {
			covered, _ := w.search.Confirmed.Blocks()
			d.givenBlocks.Store(int64(covered))
		}
	case recalled:
		d.seeder.write(data, nil) // others may now cover what it does, but it is there
	}
	switch result {
	case kept:
		return
	case hung:
		if d.passOver(e.name, "hangs"); e.origin != fromNothing {
			return
		}
	case crashed:
		d.passOver(e.name, "crashes")
	case abandoned:
		d.passOver(e.name, "cannot be run to its end in the model")
	}
	// Its branches may yet lead somewhere.
	input := w.spill.put(data)
	if e.origin == fromNothing || result != nothingNew {
		w.queue.remember(input)
	}
	w.enqueue(&entry{class: newCounts, input: input, distance: w.nearest})
}
