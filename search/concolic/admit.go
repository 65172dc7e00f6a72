package concolic

import "fmt"

// An origin says where an input that has yet to be run comes from.
type origin uint8

const (
	fromNothing origin = iota
	given              // by Offer
	recalled           // by Recall
	proposed           // by the cluster
)

// A Source reads an input when its turn has come, so that a corpus need not fit in memory.
// It returns nil if there is none after all. Calls may overlap.
type Source = func() []byte

// Offer adds an input to start from, unless an earlier run has had it. Any goroutine may call it, before or during Run.
func (e *Engine) Offer(name string, source Source) {
	e.enqueue(&entry{class: offered, origin: given, name: name, source: source})
}

// Recall adds an input of the corpus that is being resumed, which may be later than the checkpoint.
func (e *Engine) Recall(source Source) {
	e.enqueue(&entry{class: offered, origin: recalled, source: source})
}

func (e *Engine) passOver(name, reason string) {
	if e.options.PassOver != nil && name != "" {
		e.options.PassOver(name, reason)
	}
}

// isNews reports whether what a source gave is to be run.
func (w *worker) isNews(e *entry, data []byte) bool {
	switch {
	case data == nil:
		return false
	case len(data) > w.options.MaxSize:
		w.passOver(e.name, fmt.Sprintf("is larger than %d bytes", w.options.MaxSize))
		return false
	case e.origin == recalled:
		return w.statistics.standingOf(data)&wasWritten == 0
	}
	return w.statistics.standingOf(data) == 0
}

// admit gives an input its first run here.
func (w *worker) admit(e *entry, data []byte) {
	if e.source != nil {
		if data = e.source(); !w.isNews(e, data) {
			return
		}
	}
	result := w.try(data, ^uint64(0))
	if e.origin == proposed || result != kept && w.ctx.Err() != nil {
		return
	}
	w.settling.RLock()
	defer w.settling.RUnlock()
	switch e.origin {
	case given:
		w.statistics.mark(data, wasRead)
	case recalled:
		w.publish(data) // others may now cover what it does, but it is there
	}
	switch result {
	case kept:
		return
	case hung:
		if w.passOver(e.name, "hangs"); e.origin != fromNothing {
			return
		}
	case crashed:
		w.passOver(e.name, "crashes")
	case abandoned:
		w.passOver(e.name, "cannot be run to its end in the model")
	}
	// Its branches may yet lead somewhere.
	input := w.spill.put(data)
	if e.origin == fromNothing || result != nothingNew {
		w.queue.remember(input)
	}
	w.enqueue(&entry{class: newCounts, input: input, distance: w.nearest})
}
