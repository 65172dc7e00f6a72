package concolic

import (
	"errors"
	"sync/atomic"

	"github.com/binexec/binexec/binexec/expr"
	"github.com/binexec/binexec/binexec/machine"
	"github.com/binexec/binexec/binexec/solver"
	"github.com/binexec/binexec/posixmodel/guest"
	"github.com/binexec/binexec/posixmodel/linux"
	"github.com/binexec/binexec/posixmodel/memcheck"
	"github.com/binexec/binexec/posixmodel/syminput"
	"github.com/binexec/binexec/posixmodel/world"
	blocks "github.com/binexec/binexec/search/coverage"
	"github.com/binexec/binexec/search/engine"
)

// A stream is the domain of a Seeder: inputs of any length.
type stream struct {
	form
	seeder  *Seeder
	program *guest.Program
	options Options

	// For each worker, just before the input is first used. Only its runner has the screened one.
	booted, screened []*machine.State
	isUnread         bool
	givenBlocks      atomic.Int64 // that were covered once the given inputs had run
}

// A form says how the bytes of an input get to the program. They hold one text or more, such as a file or an argument.
type form interface {
	// input returns all that a run is given.
	input(data []byte) world.Input
	// runToInput returns the program's state just before it first uses its input, and its end if it never does.
	runToInput(host *engine.Worker, config machine.Config) (latest, end *machine.State)
	// fill gives a running copy of that state an input, and reports whether there can be such a one.
	fill(m *machine.Machine, data []byte) bool
	// unpack returns the parts of an input, and pack the input that is nearest to some.
	unpack(data []byte) syminput.Parts
	pack(parts syminput.Parts) []byte
	// blanks are the inputs to start from nothing with.
	blanks() [][]byte
	// grown lengthens an input to about a size, as far as it may be.
	grown(data []byte, size int) []byte

	// textAt returns the bounds of the text that holds an offset, or ends there.
	textAt(data []byte, offset int) (start, end int)
	// withText returns a copy of an input with another text in the place of that one.
	withText(data []byte, offset int, text []byte) []byte
}

func (d *stream) configure(options Options) (err error) {
	if shape := d.program.Shape(); shape.Size() > 0 && shape.OnlySocket() == 0 {
		return errors.New("seeds takes concrete arguments: the input is the file at @@, or else standard input")
	}
	d.options = options
	if stated := d.program.Shape().First(); options.Infers {
		d.form = &wholeInput{d.program, &d.options, stated}
	} else {
		d.form, err = newOneFile(d.program, &d.options, stated)
	}
	return errors.Join(err, d.options.complete())
}

func (d *stream) boot(host *engine.Worker) {
	config := machine.Config{Code: d.seeder.search.Code, Hooks: d.seeder.search.Stubs}
	plain, end := d.runToInput(host, config)
	if d.isUnread = end != nil; d.isUnread {
		if e := end.End(); e.Kind == machine.Abandoned || e.Kind == machine.Exhausted {
			host.Counters.AddGap(e.Reason, end.SiteOf(end.PC()))
		}
		return
	}
	screened := plain // whose blocks go unchecked
	if d.screens() {
		if latest, end := d.runToInput(host, d.program.Screened(config, func(memcheck.Suspicion) {})); latest != nil && end == nil {
			screened = latest
		}
	}
	for i := 0; i < len(d.seeder.workers) && plain != nil; i++ {
		d.booted, d.screened = append(d.booted, plain.Clone()), append(d.screened, screened.Clone())
	}
}

func (d *stream) checked(w *worker, config machine.Config) machine.Config {
	if !d.screens() {
		return witnesses{}.checked(w, config)
	}
	return d.program.Screened(config, w.suspicions.note)
}

// screens holds only where errors are sought, since the checks make a run two or three times as slow.
func (d *stream) screens() bool { return d.options.ChecksEveryRun || d.seeder.search.Goals.WantError() }

func (d *stream) start(w *worker, m *machine.Machine, data []byte) *machine.State {
	if d.seeder.spill.isCrowded() {
		w.search.Queue.Checkpoint()
	}
	if m != w.runner {
		return d.filled(m, d.booted[w.host.Index].Clone(), data)
	}
	if w.origin == nil {
		if d.screens() {
			m.Enter(d.screened[w.host.Index], func() { memcheck.MapScreenedHeap(m.Memory()) })
		}
		w.origin = machine.NewOrigin(d.screened[w.host.Index])
	}
	if d.options.Infers && d.allows(data) {
		return d.startLate(w, data, atFile)
	}
	return d.filled(m, m.Rewind(w.origin), data)
}

func (d *stream) allows(data []byte) bool {
	return !d.options.Infers || len(data) <= d.options.MaxSize && d.program.Shape().AllowsTexts(data)
}

func (d *stream) filled(m *machine.Machine, s *machine.State, data []byte) *machine.State {
	var isPossible bool
	if m.Enter(s, func() { isPossible = d.allows(data) && d.fill(m, data) }); !isPossible {
		return nil
	}
	return s
}

func (d *stream) budget(*worker) uint64 { return solver.WorkIn(d.options.TimePerInput) }

func (d *stream) publish(w *worker, data []byte, s *machine.State, n novelty) {
	if d.seeder.write(data, s); n.gain > 0 && !d.options.Infers { // or else the cases say which blocks have run
		d.noteBlocks(w, data)
	}
	w.finds += n.worth()
	announce(w, data, s, n)
}

// announce tells the other parts of the last run.
func announce(w *worker, data []byte, s *machine.State, n novelty) {
	edges, acceptance := w.hits.list(!n.defers), acceptanceOf(s)
	if len(edges) < len(w.hits.taken) || !linux.IsOrderly(s.End()) { // its mutants would mostly be of a sideline, or not end
		acceptance = 0
	}
	w.search.Steering.Publish(engine.Find{
		Witness: expr.NewWitness(data), Instructions: w.ran, Skipped: w.skipped, Distance: w.nearest, HasEdges: n.worth() > 0, Worth: n.worth(),
		Edges: edges, Acceptance: acceptance, Progress: int(w.hits.progress),
	})
}

// noteBlocks runs a kept input once more, for the report. Doing so on a machine
// of its own leaves out the inputs that are not kept, and costs them nothing.
func (d *stream) noteBlocks(w *worker, data []byte) {
	if w.surveyor == nil {
		w.surveyor = machine.New(machine.Config{Code: w.search.Code, Hooks: w.search.Stubs, Observer: blocks.Recorder{Set: w.search.Confirmed}})
	}
	d.runPlainly(w, w.surveyor, data)
}

func (d *stream) survives(w *worker, data []byte) bool {
	if w.control == nil {
		w.control = w.host.NewMachine(machine.Config{Code: w.search.Code, Hooks: w.search.Stubs})
	}
	return linux.IsOrderly(d.runPlainly(w, w.control, data))
}

func (d *stream) runPlainly(w *worker, m *machine.Machine, data []byte) machine.End {
	const slice = 1_000_000
	s, deadline := d.filled(m, d.booted[w.host.Index].Clone(), data), m.Work()+d.budget(w)
	for ended := false; !ended; {
		ended = m.Run(s, slice) == machine.Ended || m.Work() > deadline || w.host.IsStopped()
	}
	return s.End()
}

// isUrgent holds for the first input, whose whole run notes the blocks of start-up, and for one that is to be a case.
func (d *stream) isUrgent(w *worker, gain int) bool {
	return gain == w.coverage.edgeCount() || d.options.Infers && gain > 0 || !d.options.Infers && len(w.search.Goals) > 0
}

func (d *stream) examine(w *worker, data []byte, instructions uint64) {
	const costOfChecks = 3
	w.host.Runner.Examine(d.input(data), instructions)
	w.runner.Spend(costOfChecks * instructions)
}

func (d *stream) offerDeep(w *worker, data []byte) { w.host.Runner.OfferDeep(d.input(data)) }

func (d *stream) addGap(w *worker, reason string, site machine.Site) {
	if !w.host.IsStopped() {
		w.host.Counters.AddGap(reason, site)
	}
}

func (d *stream) countPath(w *worker) { w.host.Counters.AddPath() }
