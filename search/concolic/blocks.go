package concolic

import (
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
)

// An edgeRecorder hears of each edge once.
type edgeRecorder func(from, to *machine.Unit)

// Edge implements machine.Observer.
func (record edgeRecorder) Edge(_ *machine.Machine, from, to *machine.Unit) bool {
	record(from, to)
	return false
}

// noteBlocks runs a kept input once more, for the report. Doing so on a machine
// of its own leaves out the inputs that are not kept, and costs them nothing.
func (w *worker) noteBlocks(data []byte) {
	const slice = 1_000_000
	if w.surveyor == nil {
		covered := w.examiner.Covered()
		w.surveyor = machine.New(machine.Config{Code: w.examiner.Code(), Observer: edgeRecorder(func(from, to *machine.Unit) { covered.Add(from, to) })})
	}
	s, deadline := refill(w.surveyor, w.start, data), w.surveyor.Work()+solver.WorkIn(w.options.TimePerInput)
	for ended := false; !ended; {
		ended = w.surveyor.Run(s, slice) == machine.Ended || w.surveyor.Work() > deadline || w.ctx.Err() != nil
	}
}

// recoverGraphs readies what the report of blocks needs, which must not wait until the time is up.
func (e *Engine) recoverGraphs() {
	for _, m := range e.program.Modules() {
		if !m.IsRuntime {
			m.Graph()
		}
	}
}
